package data_test

import (
	"bytes"
	"compress/gzip"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
)

func stream(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(t testing.TB, src data.Source) *data.Dataset {
	t.Helper()
	d, err := data.Load(t.Context(), src, stream(1))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func wantRefusal(t *testing.T, src data.Source, parts ...string) {
	t.Helper()
	_, err := data.Load(t.Context(), src, stream(1))
	wantError(t, err, parts...)
}

func wantNote(t *testing.T, d *data.Dataset, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(d.Notes, "\n"), part) {
		t.Errorf("no note has %q: %q", part, d.Notes)
	}
}

func wantClose(t *testing.T, got, want []float32) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantEqual[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func write(t testing.TB, dir, name string, contents []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, contents, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(contents []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(contents))
	must(0, w.Close())
	return out.Bytes()
}

func count[T int32 | byte | float32](from, to int) (list []T) {
	for i := from; i < to; i++ {
		list = append(list, T(i))
	}
	return list
}

// features gives every sample as a model sees it.
func features(s *data.Set) []float32 {
	dst := make([]float32, s.Len()*s.Shape().Size())
	s.Fill(dst, count[int32](0, s.Len()), data.Augment{}, nil)
	return dst
}

func pixels(s *data.Set) (list []byte) {
	for _, v := range features(s) {
		list = append(list, byte(math.Round(float64(v)*255)))
	}
	return list
}

func labels(s *data.Set) (list []int) {
	for i := range s.Len() {
		list = append(list, s.Label(i))
	}
	return list
}

func classCounts(s *data.Set) []int {
	counts := make([]int, len(s.Classes()))
	for _, label := range labels(s) {
		counts[label]++
	}
	return counts
}

// balanced makes a set of one-pixel images, with as many of each class.
func balanced(classes, each int) *data.Set {
	names, labels := make([]string, classes), make([]int32, classes*each)
	for i := range labels {
		names[i%classes], labels[i] = strconv.Itoa(i%classes), int32(i%classes)
	}
	return must(data.NewImages(data.Shape{Height: 1, Width: 1, Channels: 1}, names, make([]byte, len(labels)), labels))
}
