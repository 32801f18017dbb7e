package telemetry

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/starling-fl/starling/internal/report"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// restPerDrawing keeps the page to a twentieth of one core, however many poll it.
const restPerDrawing = 19

// page is the last drawing of the report.
type page struct {
	mu        sync.Mutex
	changes   int // the server's count when it was drawn
	restUntil time.Time
	drawing   drawing
	err       error
}

type drawing struct {
	html []byte
	tag  string // spares a browser a page that it already has
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	reader := s.audience.arrive(r, time.Now())
	dir, changes, closing := s.dir, s.changes, s.closing
	s.mu.Unlock()

	w.Header().Set("Cache-Control", "no-cache")
	if dir == "" {
		tryAgain(w, "The run is starting.")
	} else if drawn, err := s.page.draw(dir, changes, closing); err != nil {
		tryAgain(w, err.Error())
	} else {
		w.Header().Set("ETag", drawn.tag)
		http.ServeContent(w, r, runfolder.ReportFile, time.Time{}, bytes.NewReader(drawn.html))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reader.leave(r, closing)
}

func tryAgain(w http.ResponseWriter, why string) {
	w.Header().Set("Refresh", "1")
	http.Error(w, why, http.StatusServiceUnavailable)
}

// draw returns the page, drawn anew only if it has changed and its rest is over. The last drawing needs no rest.
func (p *page) draw(dir string, changes int, isLast bool) (drawing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	began := time.Now()
	if changes <= p.changes && p.err == nil || !isLast && began.Before(p.restUntil) {
		return p.drawing, p.err
	}
	var html bytes.Buffer
	study, err := stats.Load(dir)
	if err == nil {
		err = report.Page(&html, study, !isLast)
	}
	p.drawing, p.err, p.changes = drawing{html.Bytes(), fmt.Sprintf(`"%x"`, sha256.Sum256(html.Bytes()))}, err, changes
	p.restUntil = time.Now().Add(restPerDrawing * time.Since(began))
	return p.drawing, p.err
}
