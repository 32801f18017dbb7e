package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Folder finds a data set's files, however their names were respelled.
type Folder struct {
	fsys  fs.FS
	path  string            // for messages
	files map[string]string // by Key
}

// Key is what the spellings of a file's name have in common. Unpacking tools
// turn "train-images-idx3-ubyte.gz" into "train-images.idx3-ubyte".
func Key(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	return strings.NewReplacer(".", "-", "_", "-").Replace(name)
}

// OpenFolder is [NewFolder] for a path on disk.
func OpenFolder(dir string, inner ...string) (*Folder, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s: is a file; give the folder that holds the set's files", dir)
	}
	return NewFolder(os.DirFS(dir), dir, inner...)
}

// NewFolder lists the files at the top of fsys, and in the chain of inner
// folders that leads to where another tool keeps them, such as MNIST/raw. Any
// link of the chain may be missing. Messages call the folder dir.
func NewFolder(fsys fs.FS, dir string, inner ...string) (*Folder, error) {
	f := &Folder{fsys, dir, map[string]string{}}
	if err := f.list(".", inner); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, Cause(err))
	}
	return f, nil
}

func (f *Folder) list(dir string, inner []string) error {
	entries, err := fs.ReadDir(f.fsys, dir)
	if err != nil {
		return err
	}
	var problems []error
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if info, err := fs.Stat(f.fsys, name); err == nil && info.IsDir() {
			if i := slices.IndexFunc(inner, func(s string) bool { return Key(s) == Key(entry.Name()) }); i >= 0 {
				problems = append(problems, f.list(name, inner[i+1:]))
			}
			continue
		}
		// The file nearest the top wins.
		if first, ok := f.files[Key(entry.Name())]; !ok || strings.Count(name, "/") < strings.Count(first, "/") {
			f.files[Key(entry.Name())] = name
		}
	}
	return errors.Join(problems...)
}

// Has reports whether the folder holds the file, gzipped or not.
func (f *Folder) Has(name string) bool { return f.files[Key(name)] != "" }

// Open opens the file, and gives its path for messages.
func (f *Folder) Open(ctx context.Context, name string) (*File, string, error) {
	if !f.Has(name) {
		return nil, "", missingError{f.path, name}
	}
	found := f.files[Key(name)]
	if info, err := fs.Stat(f.fsys, name); err == nil && !info.IsDir() {
		found = name // the exact name goes before other spellings
	}
	shown := filepath.Join(f.path, filepath.FromSlash(found))
	file, err := Open(ctx, f.fsys, found)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", shown, err)
	}
	return file, shown, nil
}

// Path is what messages call the folder.
func (f *Folder) Path() string { return f.path }

type missingError struct{ dir, name string }

func (e missingError) Is(target error) bool { return target == fs.ErrNotExist }

func (e missingError) Error() string {
	return fmt.Sprintf("%s: has no file %s, gzipped or not", e.dir, strings.TrimSuffix(e.name, ".gz"))
}
