//go:build full

package telemetry_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/starling-fl/starling/internal/report/browsertest"
)

// shows waits for a page in this state, with its curve and with these texts in its header.
func shows(tab context.Context, t *testing.T, state string, texts ...string) {
	t.Helper()
	script := `document.querySelector("main[data-live=` + state + `]:has(#figure-test-accuracy svg) header")?.innerText ?? ""`
	eventually(t, state+": "+strings.Join(texts, ", "), func() bool {
		header, _ := chromedp.Run(tab, chromedp.Evaluate[string](script))
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(header, text) })
	})
}

func TestThePageUpdatesInABrowser(t *testing.T) {
	t.Parallel()
	tab := browsertest.Start(t)
	for _, c := range []struct{ sweep, during, after string }{
		{"", "unfinished, 3 of 30 rounds", "done, 30 of 30 rounds"},
		{"sweep: {seed: [1, 2]}", "not started", "2 done"},
	} {
		address := freeAddresses(t, 1)[0]
		p := sim(t, workspace(t, c.sweep), 4, "-c tiny.yaml --one-at-a-time --set metrics.listen="+address)
		awaitText(t, "http://"+address, "figure-test-accuracy")
		must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address)))
		shows(tab, t, "running", c.during)
		p.finish(t, 0)
		shows(tab, t, "done", c.after)
	}
}

func TestThePageTellsOfAKillAndFollowsTheResume(t *testing.T) {
	t.Parallel()
	tab, address, dir := browsertest.Start(t), freeAddresses(t, 1)[0], workspace(t, "")
	p := sim(t, dir, 5, "-c tiny.yaml -o out --set metrics.listen="+address)
	awaitText(t, "http://"+address, "figure-test-accuracy")
	must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address)))
	shows(tab, t, "running", " left.", "Test accuracy in round 3")
	p.kill(t)
	shows(tab, t, "silent", "No answer", "sim report out", "sim resume out")

	p = sim(t, dir, 25, "resume out")
	shows(tab, t, "running", "Test accuracy in round 24")
	p.finish(t, 0)
	shows(tab, t, "done", "Done.", "Test accuracy in round 30")
}
