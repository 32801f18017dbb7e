package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/starling-fl/starling/internal/input"
)

// silenceLimit is how long a server may send nothing. Tests shorten it.
var silenceLimit = 20 * time.Second

// Fetch fills the cache and returns the set's folder. It first takes what the
// user has put there by hand. A mirror, if given, is the only address tried.
func (s *Set) Fetch(ctx context.Context, mirror string, progress io.Writer) (string, error) {
	addresses := s.Addresses
	if mirror != "" {
		if u, err := url.Parse(mirror); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return "", BadInput(fmt.Errorf("the mirror %q is not an http or https address; for files on this machine, use `sim data import`", mirror))
		}
		addresses = []string{mirror}
	}
	return s.fill(ctx, progress, func(w *writer) error {
		var failures []string
		for _, problem := range input.Problems(w.importFolder(ctx, w.dir)) {
			if problem != nil && !errors.Is(problem, os.ErrNotExist) {
				failures = append(failures, problem.Error())
			}
		}
		for _, address := range addresses {
			err := w.download(ctx, address)
			if err == nil {
				return nil
			}
			failures = append(failures, err.Error())
		}
		return fmt.Errorf("cannot fetch %s: %s. To do without, put %s in %s (from %s), or run `sim data import %s PATH`, or name a mirror",
			s.Name, strings.Join(failures, "; "), strings.Join(w.downloads(), ", "), w.dir, s.Addresses[0], s.Name)
	})
}

// downloads names what must be downloaded for the missing files.
func (w *writer) downloads() []string {
	var names []string
	for _, f := range w.missing {
		if w.Archive != "" {
			return []string{w.Archive}
		}
		names = append(names, f.Name+".gz")
	}
	return names
}

func (w *writer) download(ctx context.Context, address string) error {
	base, err := url.Parse(address)
	if err != nil {
		return err
	}
	for _, name := range w.downloads() {
		store := w.unpack
		if w.Archive == "" {
			store = func(r io.Reader) error { return w.store(w.missing[0], r) }
		}
		source := base.JoinPath(name)
		if err := w.get(ctx, source, store); err != nil {
			return in(source.Redacted(), err)
		}
	}
	return nil
}

// get passes store what the address serves, unpacked.
func (w *writer) get(ctx context.Context, source *url.URL, store func(io.Reader) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(fmt.Errorf("no answer for %v", silenceLimit)) })
	defer silence.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return err
	}
	request.Close = true // leaves no idle connection behind
	fmt.Fprintf(w.progress, "Fetching %s\n", source.Redacted())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the *url.Error around it repeats the address
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	meter, finish := newMeter(w.progress, response.ContentLength)
	defer finish()
	body, _, err := input.Unpack(io.TeeReader(io.LimitReader(response.Body, maxArchiveBytes), writerFunc(func(p []byte) {
		silence.Reset(silenceLimit)
		meter(len(p))
	})))
	if err != nil {
		return err
	}
	return store(body)
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// newMeter shows a download's progress: a bar on a terminal, and elsewhere a
// line now and then. The total is -1 if unknown.
func newMeter(w io.Writer, total int64) (add func(bytes int), finish func()) {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && total > 0 {
		bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		return func(bytes int) { _ = bar.Add(bytes) }, func() { _ = bar.Clear() }
	}
	const interval = 5 * time.Second
	of := ""
	if total > 0 {
		of = " of " + humanize.Bytes(uint64(total))
	}
	done, shown := 0, time.Now()
	return func(bytes int) {
		if done += bytes; time.Since(shown) > interval {
			fmt.Fprintf(w, "  %s%s\n", humanize.Bytes(uint64(done)), of)
			shown = time.Now()
		}
	}, func() {}
}
