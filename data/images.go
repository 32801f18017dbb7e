package data

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/gif"  // decoder
	_ "image/jpeg" // decoder
	_ "image/png"  // decoder
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // decoder
	_ "golang.org/x/image/tiff" // decoder
	_ "golang.org/x/image/webp" // decoder

	"github.com/starling-fl/starling/data/internal/table"
	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

var imageExtensions = []string{".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}

// imageFolder reads a folder of images by class, or one that holds such
// folders called train, test and val.
type imageFolder struct {
	parts
	paths       [len(roleNames)][]string
	shape       Shape
	first       string // the image that set the shape
	skipped     []string
	transparent []string
}

func readImageFolder(ctx context.Context, dir string) (*parts, error) {
	var f imageFolder
	splits, err := f.splitFolders(dir)
	if err != nil {
		return nil, err
	}
	total := 0
	for role, split := range splits {
		if split == "" {
			continue
		}
		if err := f.list(ctx, role, split); err != nil {
			return nil, err
		}
		total += len(f.paths[role])
	}
	if err := input.CheckSize(float64(total), float64(total)*float64(f.shape.Size())); err != nil {
		return nil, fmt.Errorf("%s: at %v, %w; shrink the images", dir, f.shape, err)
	}
	for role, s := range f.each {
		s.shape, s.rows = f.shape, sequence(s.Len())
		s.pixels = make([]byte, s.Len()*f.shape.Size())
		for i, path := range f.paths[role] {
			if err := f.decode(ctx, path, row(s.pixels, int32(i), f.shape.Size())); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	f.noteNames("skipped, as not images in a class's folder: %s", f.skipped)
	f.noteNames("transparency is ignored in %s", f.transparent)
	return &f.parts, nil
}

// subfolders lists the visible folders in dir, in the order of classes.
func subfolders(dir string) (folders, files []string, err error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, nil, fmt.Errorf("%s: is a file; give a folder that has a folder of images for each class", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", dir, input.Cause(err))
	}
	for _, entry := range entries {
		if input.Hidden(entry.Name()) {
			continue
		}
		if isFolder(dir, entry) {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	slices.SortFunc(folders, table.CompareNames)
	for i := 1; i < len(folders); i++ {
		if phrase.Fold(folders[i-1]) == phrase.Fold(folders[i]) {
			return nil, nil, fmt.Errorf("%s: the folders %q and %q differ only in letter case; merge them or rename one", dir, folders[i-1], folders[i])
		}
	}
	return folders, files, nil
}

// isFolder follows links, and spares a class's many images a system call each.
func isFolder(dir string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() {
		return false
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}

// splitFolders finds the folder of each split. A folder called train may also
// be a class, of vehicles: then it holds images and no folders.
func (f *imageFolder) splitFolders(dir string) (splits [len(roleNames)]string, err error) {
	folders, _, err := subfolders(dir)
	if err != nil {
		return splits, err
	}
	var others []string
	for _, name := range folders {
		role, ok := splitWords[strings.TrimSuffix(strings.ToLower(name), "ing")]
		if !ok || splits[role] != "" {
			others = append(others, name)
			continue
		}
		splits[role] = filepath.Join(dir, name)
	}
	if splits[training] != "" {
		classes, _, err := subfolders(splits[training])
		if err != nil || len(classes) > 0 || len(others) == 0 {
			f.skipped = others
			return splits, err
		}
	}
	return [len(roleNames)]string{training: dir}, f.checkAreClasses(dir, folders)
}

// checkAreClasses looks for signs that the classes lie a level below folders: a
// model would learn to tell seg_train from seg_test, at a believable accuracy.
func (f *imageFolder) checkAreClasses(dir string, folders []string) error {
	var splits [len(roleNames)]string
	holders := map[string]int{}
	for _, name := range folders {
		inner, _, err := subfolders(filepath.Join(dir, name))
		if err != nil || len(inner) < 2 {
			continue // listing its images gives any error
		}
		for _, class := range inner {
			holders[class]++
		}
		for word, role := range splitWords {
			if word != "" && strings.Contains(strings.ToLower(name), word) {
				splits[role] = filepath.Join(dir, name)
			}
		}
	}
	shared := slices.DeleteFunc(slices.SortedFunc(maps.Keys(holders), table.CompareNames), func(name string) bool { return holders[name] < 2 })
	if len(shared) < 2 {
		return nil
	}
	if heldOut := cmp.Or(splits[test], splits[validation]); splits[training] != "" && heldOut != "" {
		return fmt.Errorf("%s: its folders look like splits, not classes; set data.path to %s and data.test to %s", dir, splits[training], heldOut)
	}
	f.note("the classes are %s, not the folders inside them (%s)", input.List(folders), input.List(shared))
	return nil
}

// list finds a split's classes and images, and checks their headers.
func (f *imageFolder) list(ctx context.Context, role int, dir string) error {
	classes, files, err := subfolders(dir)
	if err != nil {
		return err
	}
	if len(classes) == 0 || len(classes) > input.MaxClasses {
		return fmt.Errorf("%s: has %d folders; put the images in a folder for each class, up to %d", dir, len(classes), input.MaxClasses)
	}
	f.skipped = append(f.skipped, files...)
	s := &Set{classes: classes}
	for label, class := range classes {
		paths, err := f.imagesIn(filepath.Join(dir, class))
		if err != nil {
			return err
		}
		if len(paths) == 0 && (role == training || len(s.labels) == 0 && label == len(classes)-1) {
			return fmt.Errorf("%s: has no image that ends in %s", filepath.Join(dir, class), strings.Join(imageExtensions, ", "))
		}
		for _, path := range paths {
			if err := f.measure(ctx, path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			s.labels = append(s.labels, int32(label))
		}
		f.paths[role] = append(f.paths[role], paths...)
	}
	f.sets[role] = s
	return nil
}

func (f *imageFolder) imagesIn(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && err == nil && input.Hidden(entry.Name())
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", filepath.Join(dir, name), input.Cause(err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(name))):
			paths = append(paths, name)
		default:
			f.skipped = append(f.skipped, filepath.Base(dir)+"/"+name)
		}
		return nil
	})
	// Sorted with slashes, so that every system gives the same order.
	slices.SortFunc(paths, table.CompareNames)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths, err
}

// measure reads an image's header. One image in colour makes all three-channel.
func (f *imageFolder) measure(ctx context.Context, path string) error {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	config, _, err := image.DecodeConfig(file)
	if err != nil {
		return fmt.Errorf("cannot be read as an image: %w", input.Cause(err))
	}
	shape := Shape{config.Height, config.Width, 3}
	if isGray(config.ColorModel) {
		shape.Channels = 1
	}
	if err := shape.check(); err != nil {
		return err
	}
	if f.first == "" {
		f.first, f.shape = path, shape
	}
	if shape.Height != f.shape.Height || shape.Width != f.shape.Width {
		return fmt.Errorf("is %d wide and %d high, but %s is %d by %d; resize all images to one size",
			shape.Width, shape.Height, f.first, f.shape.Width, f.shape.Height)
	}
	f.shape.Channels = max(f.shape.Channels, shape.Channels)
	return nil
}

func isGray(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return !slices.ContainsFunc(palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		})
	}
	return model == color.GrayModel || model == color.Gray16Model
}

func (f *imageFolder) decode(ctx context.Context, path string, dst []byte) error {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		return fmt.Errorf("cannot be read as an image: %w", input.Cause(err))
	}
	opaque := true
	for y := range f.shape.Height {
		for x := range f.shape.Width {
			c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
			rgb := [...]byte{c.R, c.G, c.B}
			dst = dst[copy(dst, rgb[:f.shape.Channels]):]
			opaque = opaque && c.A == 0xff
		}
	}
	if !opaque {
		f.transparent = append(f.transparent, filepath.Base(path))
	}
	return nil
}
