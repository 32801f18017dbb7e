// Package telemetry serves metrics.listen: Prometheus metrics at /metrics, and
// the report as a live page at /. It serves nothing else.
//
// It only watches: no result depends on it, and a run never waits for a
// scraper. Every round reaches every scraper however fast rounds come, and yet
// a scrape has a bounded size. docs/monitoring.md lists the metrics and limits.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/starling-fl/starling/internal/config"
)

// Server watches one run or one sweep. A nil Server is valid, and serves nothing.
type Server struct {
	log  io.Writer
	http *http.Server
	// abandon ends soon after the run is interrupted, and with it any wait for a last scrape.
	abandon context.Context
	release func()
	page    page

	mu                   sync.Mutex
	dir                  string // whose page is served; "" until there is one to show
	changes              int    // rises whenever the page would change
	closing, interrupted bool
	pace                 pace
	lost                 []string   // workers
	running              []*attempt // oldest first
	sweep                *sweepTally
	history              history
	audience             audience
}

// afterInterrupt leaves time to exit within two seconds of Ctrl-C.
const afterInterrupt = 1200 * time.Millisecond

// Listen starts serving where the config says, and returns nil if that is nowhere. An address
// that cannot be had is a [config.Invalid] error. ctx is the run's.
func Listen(ctx context.Context, where config.Metrics, log io.Writer) (*Server, error) {
	address := where.Address()
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if failure := new(net.OpError); errors.As(err, &failure) {
		err = failure.Err
	}
	if err != nil {
		return nil, config.Invalid(fmt.Errorf("metrics.listen: cannot listen on %s (%w); stop what is using it, or give a free port of this machine", address, err))
	}
	s := &Server{log: log, audience: audience{}}
	abandon, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(afterInterrupt, cancel)
		s.update(func() { s.interrupted = !s.closing })
	})
	s.abandon, s.release = abandon, func() { stop(); cancel() }

	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", s.serveMetrics)
	routes.HandleFunc("GET /{$}", s.servePage)
	s.http = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	go func() { _ = s.http.Serve(listener) }() // ends with Close

	s.logf("live page at http://%s/ and metrics at http://%[1]s/metrics", listener.Addr())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.logf("note: whoever can reach %s can read this run's results and config", listener.Addr())
	}
	return s, nil
}

// Close stops serving, once those who have been watching have seen the end or
// have stopped coming. With nobody watching, it returns at once.
func (s *Server) Close() {
	if s == nil {
		return
	}
	defer s.release()
	s.update(func() { s.closing = true })
	s.awaitAudience()
	// A watcher counts as served just before its answer's last bytes are sent.
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx)
	_ = s.http.Close()
}

func (s *Server) awaitAudience() {
	ctx, cancel := context.WithTimeout(s.abandon, longestWait)
	defer cancel()
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	remark := time.After(3 * time.Second)
	for s.isAwaited() {
		select {
		case <-ctx.Done():
			return
		case <-remark:
			s.logf("waiting for a last scrape of the metrics; the results are saved, and Ctrl-C skips this")
		case <-poll.C:
		}
	}
}

func (s *Server) isAwaited() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.audience.awaited(time.Now())
}

// update makes a change that the page shows.
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes++
	change()
}

func (s *Server) logf(format string, values ...any) {
	if s.log != nil {
		_, _ = fmt.Fprintf(s.log, format+"\n", values...) // a closed log must not end the run
	}
}
