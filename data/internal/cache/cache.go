// Package cache keeps published data sets in the user's cache folder.
//
// A file enters under its name only after its checksum has matched, by a
// rename, and is checked again at each use. Writers hold a lock, so runs may
// start together, and the next run resumes the download of one that was killed.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/portable"
)

// lockPatience bounds the wait for another process whose download stands still.
const lockPatience = 30 * time.Minute

// Set is a published set of files.
type Set struct {
	Name      string
	Addresses []string // of folders that serve it, tried in order
	Archive   string   // the .tar.gz that holds the files; without one, each is served as NAME.gz
	Files     []File
	Inner     []string // the folders in which other tools keep them: see [input.NewFolder]
}

// File is one of a set's files, unpacked.
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

// ErrInput matches the errors of [BadInput].
var ErrInput = errors.New("bad input")

// BadInput marks an error as lying in what the user gave.
func BadInput(err error) error { return inputError{err} }

type inputError struct{ error }

func (e inputError) Is(target error) bool { return target == ErrInput }
func (e inputError) Unwrap() error        { return e.error }

// Dir is the set's folder in the cache, which may not exist yet.
func (s *Set) Dir() (string, error) {
	if root := os.Getenv("STARLING_CACHE"); root != "" {
		return filepath.Abs(filepath.Join(portable.ExpandHome(root), s.Name))
	}
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set STARLING_CACHE", err)
	}
	return filepath.Join(root, "starling", s.Name), nil
}

// Missing lists the files that dir lacks, or holds damaged.
func (s *Set) Missing(ctx context.Context, dir string) []File {
	return slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool {
		file, err := input.OpenPath(ctx, filepath.Join(dir, f.Name))
		return err == nil && f.Is(file)
	})
}

// Is reports whether r holds exactly this file, and closes it.
func (f File) Is(r io.ReadCloser) bool {
	defer r.Close()
	return f.copy(io.Discard, r) == nil
}

// copy copies r, which must be exactly this file. Faults of r are marked as
// bad input, and those of w are not.
func (f File) copy(w io.Writer, r io.Reader) error {
	sum, buffer := sha256.New(), make([]byte, 1<<16)
	r = io.LimitReader(r, f.Size+1)
	for size := int64(0); ; {
		n, err := r.Read(buffer)
		size += int64(n)
		if _, err := io.MultiWriter(sum, w).Write(buffer[:n]); err != nil {
			return err
		}
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			return BadInput(input.Cause(err))
		case size > f.Size:
			return BadInput(fmt.Errorf("is longer than the %d bytes of the published %s", f.Size, f.Name))
		}
		if got := hex.EncodeToString(sum.Sum(nil)); got != f.SHA256 {
			return BadInput(fmt.Errorf("wrong checksum for %s: %d bytes with SHA-256 %.12s, where the published file has %d and %.12s", f.Name, size, got, f.Size, f.SHA256))
		}
		return nil
	}
}

// writer fills a set's folder, and holds its lock.
type writer struct {
	*Set
	dir      string
	missing  []File
	progress io.Writer
}

// fill calls add under the lock, unless the cache has the whole set already,
// which needs no right to write.
func (s *Set) fill(ctx context.Context, progress io.Writer, add func(*writer) error) (string, error) {
	dir, err := s.Dir()
	if err != nil || len(s.Missing(ctx, dir)) == 0 {
		return dir, err
	}
	if progress == nil {
		progress = io.Discard
	}
	lock, err := acquire(ctx, dir, progress)
	if err == nil {
		defer lock.Close()
		if w := (&writer{s, dir, s.Missing(ctx, dir), progress}); len(w.missing) > 0 {
			err = add(w)
		}
		if err == nil {
			for _, leftover := range downloadsIn(dir) {
				_ = portable.Remove(leftover)
			}
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return dir, err
}

func acquire(ctx context.Context, dir string, progress io.Writer) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, ".lock"))
	locked, err := false, os.MkdirAll(dir, 0o755)
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the cache: %w; STARLING_CACHE names another folder", err)
	}
	if !locked {
		if err := await(ctx, lock, dir, progress); err != nil {
			return nil, fmt.Errorf("waiting for the run that holds %s: %w", lock.Path(), err)
		}
	}
	return lock, nil
}

// await takes the lock once another process is done, and shows how that is getting on.
func await(ctx context.Context, lock *flock.Flock, dir string, progress io.Writer) error {
	fmt.Fprintf(progress, "Waiting for another run that is filling %s\n", dir)
	size, changed := int64(-1), time.Now()
	for time.Since(changed) < lockPatience {
		turn, cancel := context.WithTimeout(ctx, newsInterval)
		_, err := lock.TryLockContext(turn, 50*time.Millisecond)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
		news := ""
		if now := folderSize(dir); now != size {
			size, changed = now, time.Now()
		} else {
			news = fmt.Sprintf(", unchanged for %v", time.Since(changed).Round(time.Second))
		}
		fmt.Fprintf(progress, "  %s so far%s\n", humanize.Bytes(uint64(size)), news)
	}
	return fmt.Errorf("it has added nothing for %v; stop it, and try again", lockPatience)
}

func folderSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// Not entry.Info, which on Windows is stale for a file that is being written.
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil {
			size += info.Size()
		}
	}
	return size
}

// store puts a file in place, if r is that file.
func (w *writer) store(f File, r io.Reader) error {
	// The lock makes one name enough, so killed runs leave no growing litter.
	partial, err := os.Create(filepath.Join(w.dir, ".partial"))
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(f.copy(partial, r), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := portable.Rename(partial.Name(), filepath.Join(w.dir, f.Name)); err != nil {
		return err
	}
	w.missing = slices.DeleteFunc(slices.Clone(w.missing), func(other File) bool { return other == f })
	return nil
}
