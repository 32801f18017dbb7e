package cli

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling"
)

func TestSampleOfAConfigOnStandardInput(t *testing.T) {
	workspace(t)
	write(t, "pixels.csv", "a,b,c,d,label\n"+strings.Repeat("0,51,102,255,x\n0,51,102,255,y\n", 3))
	stdin := strings.NewReader("{data: {name: csv, path: pixels.csv}, sweep: {data.shape: [[1, 2, 2], [2, 2]]}}")
	a := &app{registry: starling.NewRegistry(), stdin: stdin, stdout: io.Discard, stderr: t.Output()}
	if code := a.execute(t.Context(), strings.Fields("sample --config - x.safetensors")); code != exitDone {
		t.Fatalf("exit %d", code)
	}
	x, dims, err := readSamples("x.safetensors")
	if err != nil || !slices.Equal(dims[1:], []int{2, 1, 2}) || !slices.Equal(x[:4], []float32{0, 0.4, 0.2, 1}) {
		t.Errorf("got %v of the shape %v: %v", x, dims, err)
	}
}

func TestAFolderMayHoldItsSourcesAlready(t *testing.T) {
	workspace(t)
	for _, dir := range []string{"run/sources", "other/sources", "other/more"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	sim(t, exitDone, "--config tiny.yaml --out run")
	for _, dir := range []string{"run", "other"} {
		_, stderr := sim(t, exitBadInput, "--config tiny.yaml --out "+dir)
		contains(t, stderr, "not empty")
	}
}
