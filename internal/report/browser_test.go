//go:build full

package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/starling-fl/starling/internal/report/browsertest"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// browser is a headless Chromium that notes every request and console message.
type browser struct {
	ctx    context.Context
	mu     sync.Mutex
	events []string
}

func startBrowser(t *testing.T) *browser {
	ctx := browsertest.Start(t)
	b := &browser{ctx: ctx}
	must(t, chromedp.Listen(ctx, b.note))
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *cdpnetwork.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			b.events = append(b.events, e.Request.URL)
		}
	case *cdplog.EventEntryAdded:
		b.events = append(b.events, "log: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.events = append(b.events, fmt.Sprintf("console: %+v", e))
	}
}

// surprises returns what happened since the last call, other than requests for address.
func (b *browser) surprises(address string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return slices.DeleteFunc(events, func(e string) bool { return e == address })
}

// layoutFaults lists figures that are blank or have text outside their frame, and a page that scrolls sideways.
const layoutFaults = `[...document.querySelectorAll("figure")].flatMap((figure) => {
	const svg = figure.querySelector("svg"), frame = svg.getBoundingClientRect();
	const drawn = [...svg.querySelectorAll("path, image")].filter((e) => e.getBoundingClientRect().width > 0);
	const outside = [...svg.querySelectorAll("text")].filter((text) => {
		const box = text.getBoundingClientRect();
		return box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
	});
	return outside.map((text) => figure.id + " cuts " + text.textContent)
		.concat(frame.width < 250 || frame.height < 40 || drawn.length < 4 ? [figure.id + " is blank"] : []);
}).concat(document.querySelectorAll("figure").length < 15 ? ["figures are missing"] : [])
  .concat(document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : [])`

// darkFaults lists what is light in the dark, and text below the contrast of 4.5 that WCAG asks for.
const darkFaults = `(() => {
	const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4)
		.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => getComputedStyle(e).backgroundColor === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
	const faint = [...document.querySelectorAll("h1, dt, dd, li, a, th, td, .note, pre")].filter((e) => light(getComputedStyle(e).color) / light(behind(e)) < 4.5);
	const glaring = [...document.querySelectorAll("figure svg")].filter((svg) => !getComputedStyle(svg).filter.includes("invert"));
	return [...new Set([...faint, ...glaring].map((e) => "in the dark: " + e.tagName))];
})()`

// printFaults lists what paper would cut off, and a page that would print dark.
const printFaults = `[...document.querySelectorAll("table, figure svg, td, th")]
	.filter((e) => e.getBoundingClientRect().right > document.body.clientWidth + 1 || e.matches("td, th") && e.scrollWidth > e.clientWidth + 1)
	.slice(0, 3).map((e) => "print cuts " + e.closest("[id]").id)
	.concat(getComputedStyle(document.body).backgroundColor !== "rgb(255, 255, 255)" ? ["print is dark"] : [])`

func (b *browser) emulate(t *testing.T, media string, features []*emulation.MediaFeature) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features})
	must(t, err)
}

func (b *browser) open(t *testing.T, path string) (faults []string) {
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	must(t, chromedp.Do(b.ctx, chromedp.Navigate(address)))
	for _, width := range []int64{1280, 360} {
		must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)))
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](layoutFaults))
		must(t, err)
		faults = append(faults, found...)
	}
	for _, c := range []struct {
		media, script string
		width         int64
	}{{"screen", darkFaults, 360}, {"print", printFaults, 718}} { // A4, less Chromium's margins
		dark := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
		must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(c.width, 800)))
		b.emulate(t, c.media, dark)
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](c.script))
		must(t, err)
		faults = append(faults, found...)
	}
	b.emulate(t, "", nil)
	return append(faults, b.surprises(address)...)
}

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	one := write(t, shape{"dynaweight", 1, 1000, 100, 5, 256}.run().Write(t, t.TempDir()))
	grid := small.sweep(t, axis("algorithm.name", "simple", "dynaweight"), 2, axis("servers", "8", "16", "32"))
	t.Run("from the disk", func(t *testing.T) {
		for _, page := range []string{one, write(t, grid), write(t, hostileSweep(t)), write(t, troubled().Write(t, t.TempDir()))} {
			if faults := b.open(t, page); len(faults) > 0 {
				t.Errorf("%s: %q", page, faults)
			}
		}
	})
	t.Run("in a wider font", func(t *testing.T) {
		page := write(t, grid)
		wider := strings.ReplaceAll(read(t, page), "'Liberation Sans', Arial", "monospace, Arial")
		if wider == read(t, page) {
			t.Fatal("the figures name no font to replace")
		}
		must(t, os.WriteFile(page, []byte(wider), 0o666))
		if faults := b.open(t, page); len(faults) > 0 {
			t.Errorf("%q", faults)
		}
	})
	t.Run("planted faults are seen", func(t *testing.T) {
		one := write(t, grid)
		page := strings.NewReplacer("<h1>", `<img src="missing.png"><h1>`, "<path ", "<desc ", "@media print", "@media none", "prefers-color-scheme", "none").Replace(read(t, one))
		must(t, os.WriteFile(one, []byte(page), 0o666))
		if faults := strings.Join(b.open(t, one), "\n"); !strings.Contains(faults, "missing.png") || !strings.Contains(faults, "is blank") ||
			!strings.Contains(faults, "in the dark") || !strings.Contains(faults, "print cuts") {
			t.Errorf("saw only %s", faults)
		}
	})
	t.Run("live", func(t *testing.T) { followLiveRun(t, b) })
}

func followLiveRun(t *testing.T, b *browser) {
	run := small.run()
	folder, err := runfolder.Create(t.TempDir(), "", []byte(run.Config), run.Setup, runfolder.Columns{})
	must(t, err)
	defer func() { must(t, folder.Close()) }()
	var interrupted atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Starling-Interrupted", fmt.Sprint(interrupted.Load()))
		s, err := stats.Load(folder.Dir())
		if err == nil {
			err = Page(w, s, &Live{Ended: s.Runs[0].Summary != nil})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	waitFor := func(selector string) {
		t.Helper()
		must(t, chromedp.Do(b.ctx, chromedp.WaitReady(chromedp.CSS(selector))))
	}
	must(t, chromedp.Do(b.ctx, chromedp.Navigate(server.URL+"/")))
	waitFor("main[data-live]:not(:has(#figure-test-accuracy))")
	must(t, folder.Append(run.Rounds[0]))
	waitFor("main[data-live] #figure-test-accuracy svg")
	interrupted.Store(true)
	waitFor("main[data-live=stopped]")
	interrupted.Store(false)
	run.Summary.Rounds = 1
	must(t, folder.WriteSummary(*run.Summary))
	waitFor("main[data-live=done] #figure-confusion svg")
	if surprises := b.surprises(server.URL + "/"); len(surprises) > 0 {
		t.Errorf("%q", surprises)
	}
}
