package models

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cpu/kernel"
)

var zooFolder = flag.String("zoo", "testdata/onnx", "the folder that testdata/onnx/generate.py wrote")

const zooClasses, zooWords = 5, 11

// A zooCase is what PyTorch computed for one model of testdata/onnx/zoo.py.
type zooCase struct {
	safetensors.SafeTensors
	set *data.Set
}

func floatsOf(t testing.TB, file safetensors.SafeTensors, name string) []float32 {
	view, ok := file.Tensor(name)
	if !ok {
		return nil
	}
	values := make([]float32, len(view.Data())/4)
	need(binary.Decode(view.Data(), binary.LittleEndian, values))(t)
	return values
}

func readZooCase(t testing.TB, path string) zooCase {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	file := need(safetensors.Deserialize(need(os.ReadFile(filepath.Join(filepath.Dir(path), name+".safetensors")))(t)))(t)
	view, _ := file.Tensor("x")
	x, d := floatsOf(t, file, "x"), view.Shape()
	shape := data.Shape{Height: 1, Width: 1, Channels: int(d[1])}
	switch len(d) {
	case 3:
		shape = data.Shape{Height: int(d[1]), Width: int(d[2]), Channels: 1}
	case 4:
		shape.Height, shape.Width = int(d[2]), int(d[3])
		for sample := range slices.Chunk(x, shape.Size()) {
			kernel.Transpose(sample, slices.Clone(sample), shape.Channels, shape.Height*shape.Width)
		}
	}
	return zooCase{file, need(data.NewTable(shape, strings.Split("abcde", ""), x, upTo(zooClasses)))(t)}
}

func (c zooCase) model(file *ONNX) (*Model, error) {
	spec := c.set.Spec()
	if file.TakesIDs() {
		spec.Vocabulary = zooWords
	}
	return file.Model(spec)
}

// step takes one of plain SGD on the whole batch, and gives the file that is then saved.
func (c zooCase) step(t *testing.T, m *Model, e *Engine, params []float32) safetensors.SafeTensors {
	training := oneEpoch(c.set, c.set.Len())
	training.Rate, training.Optimizer, training.InOrder = 1, Optimizer{Name: "sgd"}, true
	need(e.Train(t.Context(), params, &OptimizerState{}, training))(t)
	var saved bytes.Buffer
	must(t, m.Save(&saved, params))
	return need(safetensors.Deserialize(saved.Bytes()))(t)
}

func (c zooCase) checkOutputs(t *testing.T, e *Engine, params []float32, name string) {
	want := floatsOf(t, c.SafeTensors, name)
	got := make([]float32, len(want))
	need(e.Evaluate(t.Context(), params, c.set, upTo(c.set.Len()), got))(t)
	if distance := math.Sqrt(kernel.SquaredDistance(got, want)); !(distance <= 1e-4*kernel.Norm(want)) {
		t.Errorf("the %s are %v, want %v", name, got, want)
	}
}

// checkChanges compares each tensor's change with PyTorch's.
func (c zooCase) checkChanges(t *testing.T, saved safetensors.SafeTensors, renamed bool) {
	for _, key := range c.Names() {
		name, ok := strings.CutPrefix(key, "after.")
		want, before, got := floatsOf(t, c.SafeTensors, key), floatsOf(t, c.SafeTensors, "before."+name), floatsOf(t, saved, name)
		if !ok || got == nil && renamed {
			continue
		}
		if len(got) != len(want) {
			t.Errorf("%s has %d values, want %d", name, len(got), len(want))
			continue
		}
		change, miss := math.Sqrt(kernel.SquaredDistance(want, before)), math.Sqrt(kernel.SquaredDistance(want, got))
		if !slices.Equal(got, want) && !(miss <= 2e-4*change+2e-6*(1+kernel.Norm(want))) {
			t.Errorf("%s changes by %.3g in PyTorch, and ours ends %.3g away", name, change, miss)
		}
	}
	for _, name := range saved.Names() {
		if _, ok := c.Tensor("after." + name); !ok && !renamed {
			t.Errorf("%s is saved, and PyTorch has no such tensor", name)
		}
	}
}

// refusals are the exports that have lost something, and what they are told.
var refusals = map[string]string{
	"residual.folded": "folded a batch norm", "series.folded": "folded a batch norm", "residual.dynamo": `"bn1.bias"`,
	"gpt.folded": "weights that PyTorch ties",
}

func TestONNXMatchesPyTorch(t *testing.T) { matchZoo(t, "*", cpuEngine) }

// The stand-in for a GPU has no gradient of a convolution, and no batch norm.
func TestONNXMatchesPyTorchOnADevice(t *testing.T) {
	for _, name := range []string{"activations", "mixed", "bilstm", "gru", "causal", "padded", "gpt"} {
		matchZoo(t, name+".train-any", deviceEngine)
	}
}

func matchZoo(t *testing.T, pattern string, engine func(testing.TB, *Model) *Engine) {
	paths := need(filepath.Glob(filepath.Join(*zooFolder, pattern+".onnx")))(t)
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".onnx")
		t.Run(name, func(t *testing.T) {
			file, err := ReadONNX(path)
			way, _, _ := strings.Cut(name, "-")
			if want, refused := refusals[way]; refused {
				wantError(t, err, want, "TrainingMode.TRAINING")
				return
			}
			must(t, err)
			c := readZooCase(t, path)
			m := need(c.model(file))(t)
			e, params := engine(t, m), m.Init(nil)
			renamed := strings.Contains(strings.Join(file.Notes(), ""), "rearranged")
			c.checkOutputs(t, e, params, "outputs")
			c.checkChanges(t, c.step(t, m, e, params), renamed)
			c.checkOutputs(t, e, params, "trained outputs")
		})
	}
}

// withMetadata reads a file of the zoo with one more entry.
func withMetadata(t *testing.T, path, key, value string) (*ONNX, error) {
	field := func(b []byte, id protowire.Number, text string) []byte {
		return protowire.AppendString(protowire.AppendTag(b, id, protowire.BytesType), text)
	}
	return ParseONNX(field(need(os.ReadFile(path))(t), 14, string(field(field(nil, 1, key), 2, value))))
}

func TestATiedWeightIsSavedAndReadUnderEachName(t *testing.T) {
	const path = "testdata/onnx/gpt.train-any.onnx"
	c := readZooCase(t, path)
	m := need(c.model(need(withMetadata(t, path, "starling.tied", `{"out.weight": "embed.weight"}`))(t)))(t)
	params := m.Init(nil)
	saved := c.step(t, m, cpuEngine(t, m), params)
	if got := floatsOf(t, saved, "out.weight"); got == nil || !slices.Equal(got, floatsOf(t, saved, "embed.weight")) {
		t.Errorf("the second name has %v", got)
	}
	var file bytes.Buffer
	must(t, m.Save(&file, params))
	if !slices.Equal(need(m.decode(file.Bytes()))(t), params) {
		t.Error("the weights change on being read")
	}
	view, _ := saved.Tensor("out.weight")
	file.Bytes()[bytes.Index(file.Bytes(), view.Data())]++
	_, err := m.decode(file.Bytes())
	wantError(t, err, "the model ties them")
	for _, bad := range []string{`["out.weight"]`, `{"out.weight": "absent"}`, `{"qkv.weight": "embed.weight"}`} {
		_, err := withMetadata(t, path, "starling.tied", bad)
		wantError(t, err, "starling.tied")
	}
}
