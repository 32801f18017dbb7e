package data

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starling-fl/starling/data/internal/picture"
	"github.com/starling-fl/starling/data/internal/table"
	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

// siteIsFolder is the data.site of images that lie in a folder for each site.
const siteIsFolder = "folder"

// A classRoot is a folder that has a folder for each class.
type classRoot struct{ dir, site string }

// findRoots finds the roots of each split: one, or under bySite one for each
// site, from train/SITE/CLASS or from SITE/train/CLASS.
func (f *imageFolder) findRoots(dir string) (roots [len(roleNames)][]classRoot, err error) {
	splits, err := f.splitFolders(dir, false)
	if err != nil {
		return roots, err
	}
	for role, split := range splits {
		if split == "" {
			continue
		}
		var sites []string
		if f.bySite {
			if sites, err = f.siteFolders(split); err != nil {
				return roots, err
			}
		}
		if sites == nil && f.bySite && role == training && !f.heldOut {
			return roots, fmt.Errorf("%s: under data.site: folder, each folder here must be a site that holds a folder for each class", split)
		}
		if sites == nil {
			roots[role] = append(roots[role], classRoot{dir: split})
		}
		for _, site := range sites {
			inner := [len(roleNames)]string{}
			if inner[role] = filepath.Join(split, site); split == dir {
				if inner, err = f.splitFolders(inner[role], true); err != nil {
					return roots, err
				}
			}
			for role, root := range inner {
				if root != "" {
					roots[role] = append(roots[role], classRoot{root, site})
				}
			}
		}
	}
	return roots, nil
}

// siteFolders gives nil if dir's folders hold no folders, and so are classes.
func (f *imageFolder) siteFolders(dir string) ([]string, error) {
	sites, files, err := subfolders(dir)
	if err != nil {
		return nil, err
	}
	for _, site := range sites {
		if classes, _, err := subfolders(filepath.Join(dir, site)); err != nil || len(classes) > 0 {
			f.skipped = append(f.skipped, files...)
			return sites, err
		}
	}
	return nil, nil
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
		if input.IsFolder(dir, entry) {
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

// splitFolders finds the folder of each split. A folder called train may also
// be a class, of vehicles: then it holds images and no folders. A site may have
// no training split.
func (f *imageFolder) splitFolders(dir string, isSite bool) (splits [len(roleNames)]string, err error) {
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
	first := splits[training]
	if isSite {
		first = cmp.Or(splits[:]...)
	}
	if first != "" {
		classes, _, err := subfolders(first)
		if err != nil || len(classes) > 0 || len(others) == 0 {
			f.skipped = append(f.skipped, others...)
			return splits, err
		}
	}
	return [len(roleNames)]string{training: dir}, checkAreNotSplits(dir, folders)
}

// checkAreNotSplits looks for signs that folders are splits by other names: a
// model would learn to tell seg_train from seg_test, at a believable accuracy.
func checkAreNotSplits(dir string, folders []string) error {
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
	return nil
}

// imagesIn lists the images at any depth, with slashes, so that every system gives the same order.
func (f *imageFolder) imagesIn(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && err == nil && input.Hidden(entry.Name())
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", filepath.Join(dir, name), input.Cause(err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains(picture.Extensions, strings.ToLower(filepath.Ext(name))):
			paths = append(paths, name)
		default:
			f.skipped = append(f.skipped, filepath.Base(dir)+"/"+name)
		}
		return nil
	})
	slices.SortFunc(paths, table.CompareNames)
	return paths, err
}
