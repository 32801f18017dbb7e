package telemetry

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// runsInDetail is how many of the runs in progress have series by server. The
// others get theirs when their turn comes, or when they end.
const runsInDetail = 8

// scrape is one answer of /metrics.
type scrape []series

// Describe is silent, since which metrics a scrape has depends on the run.
func (scrape) Describe(chan<- *prometheus.Desc) {}

func (s scrape) Collect(out chan<- prometheus.Metric) {
	for _, one := range s {
		metric, err := prometheus.NewConstMetric(one.desc, one.kind, one.value, one.labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(one.desc, err)
		}
		out <- metric
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	now := time.Now()
	s.mu.Lock()
	scraper := s.audience.arrive(r, now)
	all := s.present(now)
	past, next := s.history.window(scraper.next)
	isLast := s.closing && next == s.history.end()
	s.mu.Unlock()

	for _, e := range past { // entries never change, so the run need not wait for this
		all = e.appendTo(all)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(scrape(all), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)

	s.mu.Lock()
	defer s.mu.Unlock()
	if scraper.leave(r, isLast) {
		scraper.next = next
	}
}

// present returns the series of all that is still going on.
func (s *Server) present(now time.Time) []series {
	all := s.sweep.appendTo([]series{{historyDropped, float64(s.history.dropped), nil}}, len(s.running))
	for i, a := range s.running {
		all = a.appendRunning(all, now)
		if i < runsInDetail {
			all = a.appendServers(all)
		}
	}
	return all
}
