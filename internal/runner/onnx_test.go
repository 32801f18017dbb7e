package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
	"github.com/starling-fl/starling/internal/task"
)

func TestAFileTrainsUnderEveryAlgorithm(t *testing.T) {
	t.Parallel()
	for _, entry := range algorithms.BuiltIn() {
		t.Run(entry.Name, func(t *testing.T) {
			file := "onnx-regression.yaml"
			if entry.Name == "fedbn" {
				file = "onnx-residual.yaml"
			}
			sets := append([]string{"servers=5", "partition={name: iid, path: ''}", "train={learning_rate: 0.02, momentum: 0}", "network.compute.samples_per_second=100"}, least(entry.Name)...)
			rounds := mustRun(t, mustPrepare(t, filepath.Join(oracleDir, file), sets...), runner.Options{}).Rounds
			if first, last := rounds[0].TestLoss, rounds[2].TestLoss; !(last < first) {
				t.Errorf("the test loss goes from %v to %v", first, last)
			}
		})
	}
}

// As in TestSameBitsOnEveryCPU, the hashes were recorded on amd64.
func TestSameBitsForFiles(t *testing.T) {
	defer func(path string) { _ = kernel.Use(path) }(kernel.Path())
	shards := filepath.Join(t.TempDir(), "shards.json")
	few := []string{"servers=2", "rounds=1", "eval.samples=2", "train={local_epochs: 1, batch_size: 3}", "partition.path=" + shards}
	if err := os.WriteFile(shards, []byte("[[0,1,2,3],[4,5]]"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"lstm": "e6769cf2bbdd3abd", "transformer": "9688abea097f50b7", "group-norm": "306c57adf5921719", "residual": "95c7b7d4122dd27b",
	} {
		plan := mustPrepare(t, filepath.Join(oracleDir, "onnx-"+name+".yaml"), few...)
		for _, path := range kernel.Paths() {
			if err := kernel.Use(path); err != nil {
				t.Fatal(err)
			}
			if got := mustRun(t, plan, runner.Options{}).Summary.ParamsSHA256; !strings.HasPrefix(got, want) {
				t.Errorf("%s with %s kernels: got %.16s, want %s", name, path, got, want)
			}
		}
	}
}

// The next letter is the first one, which only a model with a memory can use.
func TestSequenceModelsRemember(t *testing.T) {
	data := leafOf(t, task.NextToken, `"a": {"x": ["acc", "bcc"], "y": ["a", "b"]}, "b": {"x": ["aca", "bca"], "y": ["a", "b"]}`)
	for _, name := range []string{"lstm", "transformer"} {
		plan, err := prepare("", nil, data, "servers=2", "partition=site", "algorithm=fedavg", "rounds=20", "model={name: "+name+", width: 8, layers: 1}", "train={learning_rate: 0.03, local_epochs: 3}")
		if err != nil {
			t.Fatal(err)
		}
		if got := mustRun(t, plan, runner.Options{}).Summary.Score(runfolder.Test, task.Perplexity); !(got < 1.2) {
			t.Errorf("%s has a perplexity of %v, where guessing gives 2", name, got)
		}
	}
}

// The file has five outputs.
func TestLabelsAreNumbersOfAFilesOutputs(t *testing.T) {
	file, err := filepath.Abs("../../models/testdata/onnx/table.train-any.onnx")
	if err != nil {
		t.Fatal(err)
	}
	for labels, want := range map[string]string{
		"4, 0, 2, 2, 0": "[4 0 2 2 0] of [0 1 2 3 4] note: the model has 5 outputs, and the data 3 classes",
		"4, 0, 2, 1, 3": "[4 0 2 1 3] of [0 1 2 3 4] end",
		"5, 1, 3, 2, 4": "[4 0 2 1 3] of [1 2 3 4 5] note: the classes are not named 0, 1, 2 and so on",
		"5, 1, 3, 3, 1": "its outputs number 5, and the data's classes 3",
	} {
		rows := strings.Repeat(", [1, 2, 3, 4, 5, 6, 7]", 4)
		data := leafOf(t, task.Classification, `"a": {"x": [[0, 1, 0, 1, 0, 1, 0.5]`+rows+`], "y": [`+labels+`]}`)
		plan, err := prepare("", nil, data, "servers=1", "rounds=1", "algorithm=fedavg", "model={name: onnx, path: '"+file+"'}")
		got := fmt.Sprint(err)
		if err == nil {
			var tested []int
			for sample := range plan.Data.Test.Len() {
				tested = append(tested, plan.Data.Test.Label(sample))
			}
			got = fmt.Sprint(tested, " of ", plan.Data.Train.Classes())
			for _, note := range plan.Notes {
				if strings.Contains(note, "outputs") || strings.Contains(note, "ceiling") {
					got += " note: " + note
				}
			}
			mustRun(t, plan, runner.Options{})
		}
		if got += " end"; !strings.Contains(got, want) || strings.Contains(got, "ceiling") {
			t.Errorf("the labels %s give %s, want %s", labels, got, want)
		}
	}
}
