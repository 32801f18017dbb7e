package data

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data/internal/cache"
	"github.com/starling-fl/starling/internal/input"
)

// The files of mnist-mini stand in for a published set, with no address of its own.
func TestLoadFetchesWhatTheCacheLacks(t *testing.T) {
	t.Setenv("STARLING_CACHE", t.TempDir())
	mirror := httptest.NewServer(http.FileServerFS(embedded))
	defer mirror.Close()
	standIn := *findPublished("mnist")
	standIn.Set = cache.Set{Name: "stand-in"}
	for _, f := range findPublished("mnist").Files {
		file, err := input.Open(t.Context(), embedded, miniName+"/"+f.Name+".gz")
		if err != nil {
			t.Fatal(err)
		}
		sum := sha256.New()
		size, _ := io.Copy(sum, file)
		standIn.Files = append(standIn.Files, cache.File{Name: f.Name, Size: size, SHA256: fmt.Sprintf("%x", sum.Sum(nil))})
	}
	defer func(saved []*published) { catalog = saved }(catalog)
	catalog = []*published{&standIn, findPublished("fashion-mnist")}

	var digests []string
	for _, src := range []Source{{}, {Name: "stand-in", Mirror: mirror.URL + "/" + miniName}, {Name: "stand-in"}} {
		d, err := Load(t.Context(), src, nil)
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, d.Digest)
	}
	if len(slices.Compact(digests)) != 1 {
		t.Error("the built-in, fetched and cached sets differ")
	}
	if list, err := List(t.Context()); err != nil || !list[1].Ready {
		t.Errorf("got %v, %v", list, err)
	}
	_, err := Load(t.Context(), Source{Name: "fashion-mnist", Path: miniName}, nil)
	if err == nil || !strings.Contains(err.Error(), "holds stand-in, not fashion-mnist") {
		t.Errorf("one set passed for another: %v", err)
	}
}
