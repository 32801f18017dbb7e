package data

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/starling-fl/starling/data/internal/cache"
	"github.com/starling-fl/starling/internal/input"
)

const miniName = "mnist-mini"

// The folder's README credits the images and says how they were cut.
//
//go:embed mnist-mini/*.gz
var embedded embed.FS

func readMini(ctx context.Context, path string) (*parts, error) {
	if path != "" { // a test or validation set
		return readIDXFolder(ctx, path)
	}
	dir, err := input.NewFolder(embedded, "", miniName)
	if err != nil {
		return nil, err
	}
	var p parts
	p.sets[training], p.sets[test], err = readMNISTLayout(ctx, dir, numbered(10))
	return &p, err
}

// published is a set that the cache can fetch.
type published struct {
	cache.Set
	about   string
	classes []string
	read    func(ctx context.Context, dir *input.Folder, classes []string) (train, test *Set, err error)
}

func findPublished(name string) *published {
	if i := slices.IndexFunc(catalog, func(set *published) bool { return set.Name == name }); i >= 0 {
		return catalog[i]
	}
	return nil
}

func (set *published) readFolder(ctx context.Context, path string) (*parts, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && set.Archive != "" {
		return nil, fmt.Errorf("%s: is a file; unpack it and give the folder, or run `sim data import %s %s` and leave data.path out", path, set.Name, path)
	}
	dir, err := input.OpenFolder(path, set.Inner...)
	if err != nil {
		return nil, err
	}
	if other := identify(ctx, dir); other != nil && other != set {
		return nil, fmt.Errorf("%s: holds %s, not %s", path, other.Name, set.Name)
	}
	var p parts
	p.sets[training], p.sets[test], err = set.read(ctx, dir, set.classes)
	return &p, err
}

// identify tells sets whose files have the same names apart, by the checksum
// of their test labels. It gives nil for any other folder.
func identify(ctx context.Context, dir *input.Folder) *published {
	for _, set := range catalog {
		for _, f := range set.Files {
			if f.Name != "t10k"+idxLabels {
				continue
			}
			if file, _, err := dir.Open(ctx, f.Name); err == nil && f.Is(file) {
				return set
			}
		}
	}
	return nil
}

func readMNISTLayout(ctx context.Context, dir *input.Folder, classes []string) (train, test *Set, err error) {
	train, trainErr := readIDX(ctx, dir, "train")
	test, testErr := readIDX(ctx, dir, "t10k")
	if err := errors.Join(trainErr, testErr); err != nil {
		return nil, nil, err
	}
	for _, s := range []*Set{train, test} {
		if s.shape != (Shape{28, 28, 1}) || len(s.classes) > len(classes) {
			return nil, nil, fmt.Errorf("%s: holds images of %v in %d classes, not of 28x28x1 in %d; data.name: idx reads any such set",
				dir.Path(), s.shape, len(s.classes), len(classes))
		}
		s.classes = classes
	}
	return train, test, nil
}

// Listing describes a set that needs no path.
type Listing struct {
	Name, About string
	// Folder is its place in the cache, or empty if it is built in.
	Folder string
	// Bytes is its size there.
	Bytes int64
	// Ready is true if it loads without a download.
	Ready bool
}

// List describes the built-in and published sets. The cache is the folder
// $STARLING_CACHE, or else "starling" in the user's cache folder.
func List(ctx context.Context) ([]Listing, error) {
	list := []Listing{{Name: miniName, About: "14,000 of MNIST's digits, 28x28", Ready: true}}
	for _, set := range catalog {
		dir, err := set.Dir()
		if err != nil {
			return nil, err
		}
		entry := Listing{Name: set.Name, About: set.about, Folder: dir, Ready: len(set.Missing(ctx, dir)) == 0}
		for _, file := range set.Files {
			entry.Bytes += file.Size
		}
		list = append(list, entry)
	}
	return list, ctx.Err()
}

// ErrInput marks a failure of [Fetch] or [Import] that lies in the name, the
// mirror's address or the files given, not in the network or the disk.
var ErrInput = cache.ErrInput

// Fetch makes sure that the cache holds a published set, with the right
// checksums, and returns its folder. It downloads from the mirror alone if one
// is given, and else from the set's usual addresses. Several processes may
// fetch at once. Progress may be nil.
func Fetch(ctx context.Context, name, mirror string, progress io.Writer) (string, error) {
	set, err := cached(name)
	if err != nil {
		return "", err
	}
	return set.Fetch(ctx, mirror, progress)
}

// Import copies a published set into the cache, from a folder or an archive
// that the user has, and returns its folder. The checksums must match.
func Import(ctx context.Context, name, path string, progress io.Writer) (string, error) {
	set, err := cached(name)
	if err != nil {
		return "", err
	}
	return set.Import(ctx, path, progress)
}

func cached(name string) (*published, error) {
	if set := findPublished(name); set != nil {
		return set, nil
	}
	return nil, cache.BadInput(fmt.Errorf("%q is not a set that the cache holds: those are %s", name, strings.Join(Names()[1:1+len(catalog)], ", ")))
}
