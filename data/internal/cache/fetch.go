package cache

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/portable"
)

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
			if err == nil || portable.IsDiskFull(err) {
				return err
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

// downloadPrefix starts the names of downloads in progress.
const downloadPrefix = ".download-"

// get passes store what the address serves, unpacked. A download that fails is
// kept, for the next run to resume.
func (w *writer) get(ctx context.Context, source *url.URL, store func(io.Reader) error) error {
	// Named for the address, since mirrors compress the same file differently.
	path := filepath.Join(w.dir, fmt.Sprintf("%s%08x", downloadPrefix, crc32.ChecksumIEEE([]byte(source.Redacted()))))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	t, keep := &transfer{source: source, file: file, progress: w.progress}, true
	defer func() {
		if _ = file.Close(); !keep || t.size == 0 {
			_ = portable.Remove(path)
		}
	}()
	if t.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	fmt.Fprintf(w.progress, "Fetching %s\n", source.Redacted())
	for again := true; ; again = false {
		if err := t.run(ctx); err != nil {
			keep = t.size <= maxArchiveBytes
			return err
		}
		contents, err := t.contents(ctx)
		if err == nil {
			err = store(contents)
		}
		wrong := errors.Is(err, ErrInput) && ctx.Err() == nil
		if keep = err != nil && !wrong; !wrong || !t.resumed || !again {
			return err
		}
		// The file may have changed on the server between the pieces.
		if err := t.restart(); err != nil {
			return err
		}
	}
}

// downloadsIn lists the downloads that failed runs have left.
func downloadsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), downloadPrefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// newsInterval is the time between lines of progress. Tests shorten it.
var newsInterval = 3 * time.Second

// newMeter shows a download's progress: a bar on a terminal, and elsewhere a
// line now and then. The total is -1 if unknown.
func newMeter(w io.Writer, total int64) (add func(bytes int), finish func()) {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && total > 0 {
		bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		return func(bytes int) { _ = bar.Add(bytes) }, func() { _ = bar.Clear() }
	}
	of := ""
	if total > 0 {
		of = " of " + humanize.Bytes(uint64(total))
	}
	done, shown := 0, time.Now()
	return func(bytes int) {
		if done += bytes; time.Since(shown) > newsInterval {
			fmt.Fprintf(w, "  %s%s\n", humanize.Bytes(uint64(done)), of)
			shown = time.Now()
		}
	}, func() {}
}
