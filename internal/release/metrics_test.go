//go:build full

package release_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMetricsAndRoutesOnlyGrow(t *testing.T) {
	const file = "testdata/metrics.txt"
	released, address := readLines(t, file), startSweep(t)
	// Some series appear only after a few rounds, so the scrapes add up.
	var seen []string
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		page, _ := get(t, address, "/")
		route, scrape := get(t, address, "/metrics")
		seen = append(seen, lacking(append(describeMetrics(scrape), page, route), seen)...)
		if !*record && len(lacking(released, seen)) == 0 {
			break
		}
	}
	checkGrowth(t, file, released, seen)
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// startSweep runs a sweep until the test ends, and returns where it serves.
func startSweep(t *testing.T) string {
	args := []string{"--out", filepath.Join(t.TempDir(), "sweep")}
	for _, set := range slices.Concat(base, []string{"rounds=1000000", "sweep={seed: [1]}", "metrics.listen=127.0.0.1:0"}) {
		args = append(args, "--set", set)
	}
	command := sim(t, args...)
	log, err := command.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // killed by the test's context
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if address := loopbackURL.FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return address
		}
	}
	t.Fatalf("sim named no address: %q", said)
	return ""
}

// get returns a fact about the route, which is empty unless it answered well, and its body.
func get(t *testing.T, address, route string) (fact, body string) {
	response, err := (&http.Client{Timeout: time.Minute}).Get(address + route)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode != http.StatusOK {
		return "", ""
	}
	kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return fmt.Sprintf("GET %s gives %s", route, kind), string(content)
}

var (
	metricType   = regexp.MustCompile(`(?m)^# TYPE (starling_\w+) (\w+)`)
	metricSeries = regexp.MustCompile(`(?m)^(starling_\w+)\{(.*)\}`)
	metricLabel  = regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)
	// Queries select by the values of these labels.
	enumeratedLabels = []string{"type", "phase", "state"}
)

func describeMetrics(scrape string) []string {
	facts := map[string]bool{}
	for _, match := range metricType.FindAllStringSubmatch(scrape, -1) {
		if !strings.HasPrefix(match[1], "starling_process_") { // these are the library's, and differ by system
			facts[match[1]+" is a "+match[2]] = true
		}
	}
	for _, series := range metricSeries.FindAllStringSubmatch(scrape, -1) {
		for _, label := range metricLabel.FindAllStringSubmatch(series[2], -1) {
			fact := series[1] + " has label " + label[1]
			if slices.Contains(enumeratedLabels, label[1]) {
				fact += "=" + label[2]
			}
			facts[fact] = true
		}
	}
	return slices.Collect(maps.Keys(facts))
}

func TestTheMetricsCheckTellsBreaksFromGrowth(t *testing.T) {
	const scrape = "# TYPE starling_sent counter\nstarling_sent{run=\"a\",type=\"params\"} 7\n"
	for edit, breaks := range map[[2]string]bool{
		{"sent", "bytes"}: true, {"counter", "gauge"}: true, {"run=", "job="}: true, {"params", "model"}: true,
		{`"a"`, `"b"`}: false, {"run=", `role="x",run=`}: false,
	} {
		if lost := lacking(describeMetrics(scrape), describeMetrics(strings.ReplaceAll(scrape, edit[0], edit[1]))); (len(lost) > 0) != breaks {
			t.Errorf("%q lost %q", edit, lost)
		}
	}
}
