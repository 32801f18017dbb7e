package models

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/starling-fl/starling/data"
)

var (
	mnistShape = data.Shape{Height: 28, Width: 28, Channels: 1}
	cifarShape = data.Shape{Height: 32, Width: 32, Channels: 3}
	smallImage = data.Shape{Height: 12, Width: 11, Channels: 3}
	tableRow   = data.Shape{Height: 1, Width: 1, Channels: 6}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need(f())(t) is f's value, or the end of the test.
func need[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g within %.2g", what, got, want, tolerance)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func upTo(n int) []int32 {
	indices := make([]int32, n)
	for i := range indices {
		indices[i] = int32(i)
	}
	return indices
}

// noiseSet has the samples and labels of testdata/generate.py.
func noiseSet(t testing.TB, shape data.Shape, classes, samples int) *data.Set {
	t.Helper()
	names, labels := make([]string, classes), make([]int32, samples)
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	for i := range labels {
		labels[i] = int32(i * 7 % classes)
	}
	return need(data.NewTable(shape, names, noise(sampleStream, samples*shape.Size()), labels))(t)
}

// oneEpoch trains on a whole set with Adam.
func oneEpoch(set *data.Set, batch int) Training {
	return Training{
		Set: set, Indices: upTo(set.Len()), Epochs: 1, BatchSize: batch,
		Rate: 1e-3, Optimizer: Optimizer{Name: "adam"}, Rand: seeded(2),
	}
}

func cpuEngine(t testing.TB, m *Model) *Engine {
	t.Helper()
	e := need(NewEngine(m, "cpu"))(t)
	t.Cleanup(e.Close)
	return e
}

func view[T any](t *testing.T, dtype safetensors.DType, values []T, shape ...uint64) safetensors.TensorView {
	t.Helper()
	raw := need(binary.Append(nil, binary.LittleEndian, values))(t)
	return need(safetensors.NewTensorView(dtype, shape, raw))(t)
}

func writeTensors(t *testing.T, views map[string]safetensors.TensorView) string {
	t.Helper()
	return writeFile(t, need(safetensors.Serialize(views, nil))(t))
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "first.safetensors")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}
