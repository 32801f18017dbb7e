package cache

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	firstWait, newsInterval = time.Millisecond, 20*time.Millisecond
	goleak.VerifyTestMain(m)
}

var contents = map[string]string{"a-ubyte": strings.Repeat("first ", 1000), "b-ubyte": "second"}

// newSet makes a set with an empty cache. Its own address is a local server
// that no test may reach, since each names a mirror.
func newSet(t *testing.T) (s *Set, dir string) {
	root := t.TempDir()
	t.Setenv("STARLING_CACHE", root)
	maker := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the maker's address was tried") })
	s = &Set{Name: "toy", Addresses: []string{maker}, Inner: []string{"Toy", "raw"}}
	for _, name := range []string{"a-ubyte", "b-ubyte"} {
		s.Files = append(s.Files, File{name, int64(len(contents[name])), fmt.Sprintf("%x", sha256.Sum256([]byte(contents[name])))})
	}
	return s, filepath.Join(root, "toy")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func gzipped(text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.Bytes()
}

func honest(w http.ResponseWriter, r *http.Request) {
	_, _ = w.Write(gzipped(contents[strings.TrimSuffix(path.Base(r.URL.Path), ".gz")]))
}

func put(t *testing.T, name string, body []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, body, 0o644)); err != nil {
		t.Fatal(err)
	}
	return name
}

func wantWhole(t *testing.T, dir string, err error) {
	t.Helper()
	for name, want := range contents {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			t.Errorf("%s is not in the cache: %v", name, err)
		}
	}
}

func wantNothing(t *testing.T, dir string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1+len(downloadsIn(dir)) {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestFetchFollowsRedirectsAndRepairsDamage(t *testing.T) {
	s, _ := newSet(t)
	var served atomic.Int32
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if name, moved := strings.CutPrefix(r.URL.Path, "/old/"); moved {
			http.Redirect(w, r, "/new/"+name, http.StatusFound)
			return
		}
		served.Add(1)
		honest(w, r)
	}) + "/old"
	var progress strings.Builder
	for i, want := range []int32{2, 2, 3} {
		dir, err := s.Fetch(t.Context(), mirror, &progress)
		if wantWhole(t, dir, err); served.Load() != want {
			t.Errorf("fetch %d: %d files served, want %d", i, served.Load(), want)
		}
		if i == 1 {
			put(t, filepath.Join(dir, "b-ubyte"), []byte("secund"))
		}
	}
	if !strings.Contains(progress.String(), "Fetching "+mirror+"/a-ubyte.gz") {
		t.Errorf("progress: %q", &progress)
	}
}

func TestFailedFetchStoresNothingAndSaysWhatToDo(t *testing.T) {
	defer func(limit time.Duration) { silenceLimit = limit }(silenceLimit)
	half := func(w http.ResponseWriter) {
		body := gzipped(contents["a-ubyte"])
		_, _ = w.Write(body[:len(body)/2])
		w.(http.Flusher).Flush()
	}
	for _, c := range []struct {
		want    string
		handler http.HandlerFunc
	}{
		{"no answer", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"no answer", func(w http.ResponseWriter, r *http.Request) { half(w); <-r.Context().Done() }},
		{"connection broke", func(w http.ResponseWriter, _ *http.Request) { half(w); panic(http.ErrAbortHandler) }},
		{"404", http.NotFound},
		{"redirects", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }},
		{"wrong checksum", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(gzipped(strings.Repeat("other ", 1000))) }},
		{"longer than", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(gzipped(strings.Repeat("0", 1<<20))) }},
	} {
		if silenceLimit = time.Minute; c.want == "no answer" {
			silenceLimit = 30 * time.Millisecond
		}
		s, dir := newSet(t)
		_, err := s.Fetch(t.Context(), serve(t, c.handler), nil)
		if wantNothing(t, dir, err, c.want, "put a-ubyte.gz, b-ubyte.gz in "+dir); errors.Is(err, ErrInput) {
			t.Errorf("%s is blamed on the user", c.want)
		}
	}
}

func TestFetchTakesFilesPutByHand(t *testing.T) {
	s, dir := newSet(t)
	put(t, filepath.Join(dir, "a-ubyte"), []byte("damaged"))
	for name, text := range contents {
		put(t, filepath.Join(dir, name+".gz"), gzipped(text))
	}
	_, err := s.Fetch(t.Context(), serve(t, http.NotFound), nil)
	wantWhole(t, dir, err)
}

func TestTwoFetchesDownloadOnce(t *testing.T) {
	s, _ := newSet(t)
	var served atomic.Int32
	waiting := make(chan struct{})
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		<-waiting
		served.Add(1)
		honest(w, r)
	})
	progress := onNews("Waiting", func() { close(waiting) })
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() {
			dir, err := s.Fetch(t.Context(), mirror, progress)
			wantWhole(t, dir, err)
		})
	}
	if runs.Wait(); served.Load() != 2 {
		t.Errorf("%d files served", served.Load())
	}
}

func TestCancelledFetch(t *testing.T) {
	s, dir := newSet(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.Fetch(ctx, serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }), nil)
	if wantNothing(t, dir, err); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// archive packs the entries, which are headers alone, then the set's files.
func archive(entries ...tar.Header) []byte {
	var out strings.Builder
	for _, entry := range entries {
		_ = tar.NewWriter(&out).WriteHeader(&entry)
	}
	w := tar.NewWriter(&out)
	for _, name := range []string{"a-ubyte", "b-ubyte"} {
		_ = w.WriteHeader(&tar.Header{Name: "toy/" + name, Size: int64(len(contents[name]))})
		_, _ = io.WriteString(w, contents[name])
	}
	_ = w.Close()
	return gzipped(out.String())
}

func TestFetchAnArchive(t *testing.T) {
	s, dir := newSet(t)
	s.Archive = "toy.tar.gz"
	files := t.TempDir()
	put(t, filepath.Join(files, s.Archive), archive(tar.Header{Name: "a-ubyte", Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}))
	_, err := s.Fetch(t.Context(), serve(t, http.FileServer(http.Dir(files)).ServeHTTP), nil)
	wantWhole(t, dir, err)
}

func TestImportAFolder(t *testing.T) {
	s, dir := newSet(t)
	from := t.TempDir()
	put(t, filepath.Join(from, "Toy/raw/A.ubyte"), []byte("another set"))
	_, err := s.Import(t.Context(), from, nil)
	if wantNothing(t, dir, err, "A.ubyte: wrong checksum", "no file b-ubyte"); !errors.Is(err, ErrInput) {
		t.Errorf("not marked as bad input: %v", err)
	}
	put(t, filepath.Join(from, "Toy/raw/A.ubyte"), []byte(contents["a-ubyte"]))
	put(t, filepath.Join(from, "Toy/raw/b-ubyte.gz"), gzipped(contents["b-ubyte"]))
	_, err = s.Import(t.Context(), from, nil)
	wantWhole(t, dir, err)
}

func TestBadArchives(t *testing.T) {
	for _, c := range []struct {
		want string
		file []byte
	}{
		{"outside its folder", archive(tar.Header{Name: "../a-ubyte"})},
		{"outside its folder", archive(tar.Header{Name: `toy\..\..\a-ubyte`})},
		{"past the limit", archive(tar.Header{Name: "padding", Size: 2 << 30})},
		{"truncated", archive()[:40]},
		{"has no a-ubyte", gzipped(strings.Repeat("\x00", 1024))},
	} {
		s, dir := newSet(t)
		_, err := s.Import(t.Context(), put(t, filepath.Join(t.TempDir(), "toy.tgz"), c.file), nil)
		wantNothing(t, dir, err, "toy.tgz", c.want)
	}
}
