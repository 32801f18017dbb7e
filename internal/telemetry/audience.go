package telemetry

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"time"
)

const (
	mostWatchers = 32
	// longestWait covers Prometheus's default interval of a minute.
	longestWait = 70 * time.Second
	// shortestWait is all that a browser or curl is waited for.
	shortestWait = 5 * time.Second
	// assumedInterval stands in until a Prometheus has scraped twice.
	assumedInterval = 15 * time.Second
)

// audience is everyone who has asked for the metrics or the page.
type audience map[identity]*watcher

// identity tells watchers apart, so that a look with curl takes no round away from Prometheus.
type identity struct{ host, agent, url, timeout string }

type watcher struct {
	came, due time.Time     // when it last asked, and when to stop expecting it again
	patience  time.Duration // how long after an answer it is expected
	next      int           // the first entry of the history that it has not had
	sawEnd    bool
}

// arrive notes a request, and returns who made it. Each is followed by a leave.
func (a audience) arrive(r *http.Request, now time.Time) *watcher {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	id := identity{host, r.UserAgent(), r.URL.RequestURI(), r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds")}
	w, interval := a[id], assumedInterval
	if w != nil {
		interval = now.Sub(w.came)
	} else {
		a.makeRoom()
		w = &watcher{patience: shortestWait}
		a[id] = w
	}
	if isPrometheus := id.timeout != ""; isPrometheus {
		w.patience = max(interval*3/2, shortestWait)
	}
	w.came, w.due = now, now.Add(longestWait)
	return w
}

// leave notes an answer, and reports whether it was delivered.
func (w *watcher) leave(r *http.Request, isLast bool) bool {
	delivered := r.Method == http.MethodGet && r.Context().Err() == nil
	w.due, w.sawEnd = time.Now().Add(w.patience), w.sawEnd || delivered && isLast
	return delivered
}

// makeRoom forgets the watcher who is least expected. If it does come back, it is sent everything again.
func (a audience) makeRoom() {
	if len(a) >= mostWatchers {
		delete(a, slices.MinFunc(slices.Collect(maps.Keys(a)), func(x, y identity) int { return a[x].due.Compare(a[y].due) }))
	}
}

// awaited reports whether someone who is still expected has yet to see the end.
func (a audience) awaited(now time.Time) bool {
	for _, w := range a {
		if !w.sawEnd && now.Before(w.due) {
			return true
		}
	}
	return false
}
