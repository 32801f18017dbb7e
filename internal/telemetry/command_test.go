//go:build full

package telemetry_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/internal/config"
)

// get returns the status 0 if nothing answers.
func get(url string, headers ...string) (status int, body string) {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func awaitText(t *testing.T, url, text string) {
	t.Helper()
	eventually(t, text, func() bool {
		_, body := get(url)
		return strings.Contains(body, text)
	})
}

func TestAPortInUseIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	address, dir := taken.Addr().String(), workspace(t, "")
	_, port, _ := net.SplitHostPort(address)
	sim(t, dir, 0, "-c tiny.yaml -o old").finish(t, 0)
	before := read(t, filepath.Join(dir, "old", "config.yaml"))
	for _, line := range []string{
		"-c tiny.yaml --set metrics.listen=" + port,
		"-c tiny.yaml --set sweep.seed=[1,2] --set metrics.listen=:" + port,
		"resume old --set rounds=40 --set metrics.listen=" + address,
	} {
		if output := sim(t, dir, 0, line).finish(t, 2); !strings.Contains(output, "metrics.listen: cannot listen on "+address) {
			t.Errorf("sim %s: %s", line, output)
		}
	}
	_, err = starling.Run(t.Context(), filepath.Join(dir, "tiny.yaml"), starling.Options{
		Set: []string{"algorithm=simple", "metrics.listen=" + address}, Out: filepath.Join(dir, "runs"),
	})
	if !config.IsInvalid(err) || !strings.Contains(err.Error(), address) {
		t.Errorf("Run: %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "runs")); err == nil || read(t, filepath.Join(dir, "old", "config.yaml")) != before {
		t.Error("a folder was made or changed")
	}
}

func TestRunServesItsMetricsAndItsPageAndNoFile(t *testing.T) {
	address, dir := freeAddresses(t, 1)[0], workspace(t, "")
	url, seen := "http://"+address, false
	_, err := starling.Run(t.Context(), filepath.Join(dir, "tiny.yaml"), starling.Options{
		Set: []string{"algorithm=fedavg", "rounds=1", "metrics.listen=" + address}, Out: filepath.Join(dir, "out"),
		OnRound: func(starling.Round) {
			seen = true
			for path, want := range map[string]int{
				"/": 200, "/metrics": 200, "/config.yaml": 404, "/rounds.csv": 404, "/../table.csv": 404, "/%2e%2e/table.csv": 404, "/debug/pprof/": 404,
			} {
				if status, _ := get(url + path); status != want {
					t.Errorf("%s: %d, want %d", path, status, want)
				}
			}
			go func() { // keeps watching, so that Run need not wait to give up on us
				for status := 200; status != 0; status, _ = get(url + "/metrics") {
					get(url)
				}
			}()
		},
	})
	must(t, err)
	if status, _ := get(url); status != 0 || !seen {
		t.Errorf("after Run, the status is %d; a round was seen: %v", status, seen)
	}
}

func TestCtrlCEndsTheWaitForALastScrape(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	t.Parallel()
	address, dir := freeAddresses(t, 1)[0], workspace(t, "")
	p := sim(t, dir, 2, "-c tiny.yaml -o out --set metrics.listen="+address)
	awaitText(t, "http://"+address+"/metrics", "starling_round{")
	get("http://"+address+"/metrics", "X-Prometheus-Scrape-Timeout-Seconds", "10")
	must(t, p.stdin.Close())
	awaitText(t, "http://"+address+"/metrics", `state="done"} 1`)
	must(t, p.Process.Signal(os.Interrupt))
	p.finish(t, 0) // had it gone on waiting, sim would have cut it short with 130
}

func TestAnInterruptedRunSaysSoAndWritesItsReport(t *testing.T) {
	address, dir := freeAddresses(t, 1)[0], workspace(t, "")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := starling.Run(ctx, filepath.Join(dir, "tiny.yaml"), starling.Options{
		Set: []string{"algorithm=simple", "metrics.listen=" + address}, Out: filepath.Join(dir, "out"),
		OnRound: func(r starling.Round) {
			if r.Round == 3 {
				interrupt()
				awaitText(t, "http://"+address, `data-live="stopped"`)
			}
		},
	})
	if page := read(t, filepath.Join(dir, "out", "report.html")); err == nil || !strings.Contains(page, "interrupted, ") || !strings.Contains(page, "figure-weights") {
		t.Errorf("after %v, the report does not show the interrupted run", err)
	}
}
