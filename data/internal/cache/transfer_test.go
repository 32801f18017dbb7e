package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// onNews calls do at each line of progress that has the text.
func onNews(text string, do func()) io.Writer {
	return writerFunc(func(line []byte) (int, error) {
		if bytes.Contains(line, []byte(text)) {
			do()
		}
		return len(line), nil
	})
}

func TestBusyServersAreAskedAgain(t *testing.T) {
	s, _ := newSet(t)
	var asked atomic.Int32
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch asked.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			honest(w, r)
		}
	})
	var progress strings.Builder
	start := time.Now()
	dir, err := s.Fetch(t.Context(), mirror, &progress)
	if wantWhole(t, dir, err); time.Since(start) < time.Second || !strings.Contains(progress.String(), "429 Too Many Requests; trying again in 1s") {
		t.Errorf("after %v: %s", time.Since(start), &progress)
	}
}

func TestRetriesEnd(t *testing.T) {
	for _, c := range []struct {
		status      int
		wait, want  string
		wantedAsked int32
	}{
		{http.StatusServiceUnavailable, "", "503", 1 + retries},
		{http.StatusServiceUnavailable, "3600", "asks for a wait of 1h", 1},
		{http.StatusForbidden, "", "403", 1},
	} {
		s, dir := newSet(t)
		var asked atomic.Int32
		_, err := s.Fetch(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.Header().Set("Retry-After", c.wait)
			w.WriteHeader(c.status)
		}), nil)
		if wantNothing(t, dir, err, c.want); asked.Load() != c.wantedAsked {
			t.Errorf("%s: asked %d times, want %d", c.want, asked.Load(), c.wantedAsked)
		}
	}
	s, dir := newSet(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	_, err := s.Fetch(t.Context(), gone.URL, onNews("trying again", func() { t.Error("an address that never answered was tried again") }))
	wantNothing(t, dir, err, "cannot fetch toy")
}

// dribbler serves ranges, but breaks the connection after each few bytes.
type dribbler struct {
	mu     sync.Mutex
	each   int
	starts []int // of the answers for the first file
}

func (d *dribbler) serve(w http.ResponseWriter, r *http.Request) {
	body, start := gzipped(contents[strings.TrimSuffix(path.Base(r.URL.Path), ".gz")]), 0
	_, noRange := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
	d.mu.Lock()
	defer d.mu.Unlock()
	if strings.Contains(r.URL.Path, "a-ubyte") {
		d.starts = append(d.starts, start)
	}
	w.Header().Set("Content-Length", fmt.Sprint(len(body)-start))
	if noRange == nil {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(body)-1, len(body)))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(body[start:min(len(body), start+d.each)])
}

func TestBrokenTransfersResume(t *testing.T) {
	s, _ := newSet(t)
	server := dribbler{each: 5}
	dir, err := s.Fetch(t.Context(), serve(t, server.serve), nil)
	wantWhole(t, dir, err)
	var want []int
	for start := 0; start < len(gzipped(contents["a-ubyte"])); start += server.each {
		want = append(want, start)
	}
	if len(want) <= 1+retries || !slices.Equal(server.starts, want) || downloadsIn(dir) != nil {
		t.Errorf("asked from %v, want %v; left %v", server.starts, want, downloadsIn(dir))
	}
}

func TestTheNextRunResumes(t *testing.T) {
	for _, c := range []struct {
		damage bool
		starts []int
	}{{false, []int{0, 20}}, {true, []int{0, 20, 0}}} {
		s, dir := newSet(t)
		server := dribbler{each: 20}
		mirror := serve(t, server.serve)
		ctx, interrupt := context.WithCancel(t.Context())
		if _, err := s.Fetch(ctx, mirror, onNews("trying again", interrupt)); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		if c.damage {
			put(t, downloadsIn(dir)[0], make([]byte, 20))
		}
		server.mu.Lock()
		server.each = 1000
		server.mu.Unlock()
		_, err := s.Fetch(t.Context(), mirror, nil)
		if wantWhole(t, dir, err); !slices.Equal(server.starts, c.starts) {
			t.Errorf("asked from %v, want %v", server.starts, c.starts)
		}
	}
}

func TestAServerWithoutRangesStartsAgain(t *testing.T) {
	s, _ := newSet(t)
	var asked atomic.Int32
	broken := dribbler{each: 20}
	dir, err := s.Fetch(t.Context(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 1 {
			broken.serve(w, r)
		} else {
			honest(w, r)
		}
	}), nil)
	wantWhole(t, dir, err)
}

func TestWaitingShowsProgressAndCanBeInterrupted(t *testing.T) {
	s, dir := newSet(t)
	put(t, filepath.Join(dir, downloadPrefix+"other"), make([]byte, 5000))
	other := flock.New(filepath.Join(dir, ".lock"))
	if err := other.Lock(); err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	_, err := s.Fetch(ctx, serve(t, honest), onNews("5.0 kB so far", interrupt))
	if _, absent := os.Stat(filepath.Join(dir, "a-ubyte")); !errors.Is(err, context.Canceled) || absent == nil {
		t.Errorf("got %v", err)
	}
}
