package portable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/starling-fl/starling/internal/portable"
)

// beingRead makes a file that a reader keeps open for a moment.
func beingRead(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "summary.json")
	if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	return path
}

func TestRenameAndRemoveOutlastAReader(t *testing.T) {
	from, to := beingRead(t, "new"), beingRead(t, "old")
	err := portable.Rename(from, to)
	if got, _ := os.ReadFile(to); err != nil || string(got) != "new" {
		t.Errorf("the file holds %q: %v", got, err)
	}
	path := beingRead(t, "old")
	err = errors.Join(portable.Remove(path), portable.Remove(path))
	if _, absent := os.Stat(path); err != nil || absent == nil {
		t.Errorf("the file is not gone: %v", err)
	}
	if portable.Remove(filepath.Dir(to)) == nil {
		t.Error("a folder was removed with its files")
	}
}

func TestIsDiskFull(t *testing.T) {
	full := syscall.ENOSPC
	if runtime.GOOS == "windows" {
		full = 112 // ERROR_DISK_FULL
	}
	if !portable.IsDiskFull(&fs.PathError{Op: "write", Err: full}) || portable.IsDiskFull(&fs.PathError{Op: "write", Err: syscall.EACCES}) {
		t.Error("a full disk is not told from a forbidden one")
	}
}

func TestExpandHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	cases := map[string]string{"~": home, "~/data": filepath.Join(home, "data"), "~data": "~data", "a/~": "a/~", "": "", `~\data`: `~\data`}
	if runtime.GOOS == "windows" {
		cases[`~\data`] = filepath.Join(home, "data")
	}
	for path, want := range cases {
		if got := portable.ExpandHome(path); got != want {
			t.Errorf("%q became %q, want %q", path, got, want)
		}
	}
}
