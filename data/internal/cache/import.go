package cache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/input"
)

// An archive may unpack to this much, five times the largest published set.
const (
	maxArchiveBytes   = 1 << 30
	maxArchiveEntries = 1000
)

// Import fills the cache from a folder or a tar archive, and returns the set's folder.
func (s *Set) Import(ctx context.Context, from string, progress io.Writer) (string, error) {
	info, err := os.Stat(from)
	if err != nil {
		return "", BadInput(fmt.Errorf("%s: %w", from, input.Cause(err)))
	}
	return s.fill(ctx, progress, func(w *writer) error {
		if info.IsDir() {
			err := w.importFolder(ctx, from)
			if errors.Is(err, os.ErrNotExist) {
				err = fmt.Errorf("%w\n%s", err, s.wanted())
			}
			return err
		}
		file, err := input.OpenPath(ctx, from)
		if err != nil {
			return BadInput(fmt.Errorf("%s: %w", from, err))
		}
		defer file.Close()
		return in(from, w.unpack(file))
	})
}

func in(where string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", where, err)
}

// importFolder takes every missing file that it can.
func (w *writer) importFolder(ctx context.Context, from string) error {
	dir, err := input.OpenFolder(from, w.Inner...)
	if err != nil {
		return BadInput(err)
	}
	take := func(name string, store func(io.Reader) error) error {
		file, path, err := dir.Open(ctx, name)
		if err != nil {
			return BadInput(err)
		}
		defer file.Close()
		return in(path, store(file))
	}
	if w.Archive != "" && dir.Has(w.Archive) {
		return take(w.Archive, w.unpack)
	}
	var problems []error
	for _, f := range w.missing {
		name := f.Name
		if from == w.dir && dir.Has(name+".gz") {
			name += ".gz" // the unpacked one there is missing or damaged
		}
		problems = append(problems, take(name, func(r io.Reader) error { return w.store(f, r) }))
	}
	return errors.Join(problems...)
}

// unpack takes the missing files from a tar archive. It writes no other
// entry, and never uses an entry's path.
func (w *writer) unpack(r io.Reader) error {
	archive := tar.NewReader(io.LimitReader(r, 2*maxArchiveBytes))
	for entries, room := 0, int64(maxArchiveBytes); len(w.missing) > 0; entries++ {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return BadInput(fmt.Errorf("has no %s; %s", w.missing[0].Name, w.wanted()))
		case err != nil:
			return BadInput(fmt.Errorf("%w; %s", input.Cause(err), w.wanted()))
		case !filepath.IsLocal(strings.ReplaceAll(entry.Name, `\`, "/")):
			return BadInput(fmt.Errorf("the entry %q would unpack outside its folder", entry.Name))
		case entry.Size > room || entries == maxArchiveEntries:
			return BadInput(fmt.Errorf("at the entry %q, unpacks past the limit of %d GiB or %d entries", entry.Name, maxArchiveBytes>>30, maxArchiveEntries))
		}
		room -= entry.Size
		i := slices.IndexFunc(w.missing, func(f File) bool { return input.Key(f.Name) == input.Key(path.Base(entry.Name)) })
		if i >= 0 && entry.Typeflag == tar.TypeReg {
			if err := w.store(w.missing[i], archive); err != nil {
				return in("entry "+entry.Name, err)
			}
		}
	}
	return nil
}

func (s *Set) wanted() string {
	if s.Archive == "" {
		return "give the folder that holds the files of " + s.Name
	}
	return fmt.Sprintf("give %s, packed or unpacked; the Python version cannot be read", s.Archive)
}
