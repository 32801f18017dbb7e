package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCheckShowsAFilesLayers(t *testing.T) {
	check, file := "check|-c|"+absolute(t, "../testdata/oracle/onnx-transformer.yaml"), absolute(t, "../testdata/oracle/onnx-transformer.onnx")
	workspace(t)
	stdout, _ := sim(t, exitDone, check+"|--set|model.frozen=[embed]")
	contains(t, strings.Join(strings.Fields(stdout), " "), "3,585 parameters", "embed . 1,040 weight 65x16", "fc 1,105 . weight 65x16, bias 65", "mask . 256")
	_, stderr := sim(t, exitBadInput, check+"|--set|model.frozen=[embedding]")
	contains(t, stderr, `model.frozen: `, `"embedding" matches no weight`)
	content, _ := os.ReadFile(file)
	write(t, "cut.onnx", string(content[:len(content)/2]))
	_, stderr = sim(t, exitBadInput, check+"|--set|model.path=cut.onnx")
	contains(t, stderr, "cut.onnx: cut short")
}

func TestPredictGivesPyTorchsOutputs(t *testing.T) {
	zoo := absolute(t, "../models/testdata/onnx")
	workspace(t)
	tensor := func(path, name string) []float32 {
		content, _ := os.ReadFile(path)
		file, err := safetensors.Deserialize(content)
		if err != nil {
			t.Fatal(err)
		}
		view, _ := file.Tensor(name)
		return decoded[float32](view)
	}
	model, samples := filepath.Join(zoo, "residual.eval-2.onnx"), filepath.Join(zoo, "residual.safetensors")
	sim(t, exitDone, "predict|"+model+"|"+samples+"|y")
	if got, want := tensor("y", "y"), tensor(samples, "outputs"); len(got) != len(want) || !(kernel.SquaredDistance(got, want) < 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, stderr := sim(t, exitBadInput, "predict|"+model+"|"+filepath.Join(zoo, "table.safetensors")+"|y")
	contains(t, stderr, "takes a batch of [3, 9, 8]")
}
