// Package portable holds the file operations that Windows does differently.
package portable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// Rename is [os.Rename]. Windows refuses while any program has either file
// open, be it a report or a virus scanner, so there it tries for two seconds.
func Rename(from, to string) error { return explain(robustio.Rename(from, to)) }

// Remove deletes a file, if it exists, with the patience of [Rename].
func Remove(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return os.Remove(path) // only if it is empty
	}
	return explain(robustio.RemoveAll(path))
}

func explain(err error) error {
	if isOneOf(err, inUse) {
		return fmt.Errorf("%w (is it open in another program?)", err)
	}
	return err
}

// IsDiskFull reports whether a write failed for want of space or quota.
func IsDiskFull(err error) bool { return isOneOf(err, diskFull) }

func isOneOf(err error, codes []syscall.Errno) bool {
	return slices.ContainsFunc(codes, func(code syscall.Errno) bool { return errors.Is(err, code) })
}

// ExpandHome replaces a leading "~" with the user's home folder. Windows's
// shells leave that to the program, and no shell does it inside a config.
func ExpandHome(path string) string {
	if path == "" || path[0] != '~' || len(path) > 1 && !os.IsPathSeparator(path[1]) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, path[1:])
}
