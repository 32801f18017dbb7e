package models

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/nlpodyssey/safetensors"

	"github.com/starling-fl/starling/data"
)

// A fixture is a case of testdata/generate.py.
type fixture struct {
	Name, Network                   string
	Shape                           data.Shape
	Classes, Samples, Batch, Epochs int
	Rate                            float64
	Optimizer                       Optimizer
	Trained, Evaluated              Score
	LastLogits                      []float64
	Tensors                         []struct {
		Name           string
		Shape          []uint64
		Centre, Spread float32
		Length         float64
		Probes         []float64
	}
}

const sampleStream, firstProbeStream, firstTensorStream = 1, 2, 10

// noise is the generator's formula.
func noise(stream, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		z := (uint64(i) + uint64(stream)<<32) * 0x9E3779B97F4A7C15
		z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		values[i] = float32(z>>48)/32768 - 1
	}
	return values
}

// highest is a random source under which a shuffle moves nothing and dropout drops nothing.
type highest struct{}

func (highest) Uint64() uint64 { return math.MaxUint64 }

func layersNetwork(b *Builder, x *graph.Node) *graph.Node {
	gain := b.Param("gain", Normal(1), b.Classes())
	x = b.Conv("conv1", x, ConvOptions{Channels: 6, Kernel: 5, Stride: 2, Padding: 2})
	x = b.MeanPool(b.ReLU(b.GroupNorm("group", x, 3)), 2)
	x = b.Flatten(graph.Tanh(b.Conv("conv2", x, ConvOptions{Channels: 5, Kernel: 4, Stride: 2, Padding: 3})))
	x = graph.Sigmoid(b.Dense("fc1", b.Dropout(x, 0.25), 9))
	x = b.LayerNorm("layer", b.BatchNorm("batch", x))
	return graph.Mul(b.Dense("fc2", x, b.Classes()), graph.InsertAxes(gain, 0))
}

var testNetworks = map[string]Network{
	"lenet": LeNet(), "cnn": CNN(), "resnet20": ResNet(20), "mlp": MLP(12, 7), "layers": layersNetwork,
	"linear": Linear(), "lstm": LSTM(8, 6, 2), "transformer": Transformer(6, 2, 2), "resnet18": GroupNormResNet(18, 2),
}

func fixtures(t *testing.T) []fixture {
	t.Helper()
	var all []fixture
	must(t, json.Unmarshal(need(os.ReadFile("testdata/pytorch.json"))(t), &all))
	if len(all) == 0 {
		t.Fatal("no fixtures")
	}
	return all
}

func TestTrainingMatchesPyTorch(t *testing.T) {
	for _, f := range fixtures(t) {
		t.Run(f.Name, func(t *testing.T) {
			m := need(New(testNetworks[f.Network], f.Shape, f.Classes))(t)
			f.check(t, m, cpuEngine(t, m))
		})
	}
}

// check goes in and out through files, so it also covers PyTorch's names, layouts and order.
func (f fixture) check(t *testing.T, m *Model, e *Engine) {
	var first [][]float32
	views := map[string]safetensors.TensorView{}
	for i, want := range f.Tensors {
		size := 1
		for _, d := range want.Shape {
			size *= int(d)
		}
		values := noise(firstTensorStream+i, size)
		for j := range values {
			values[j] = want.Centre + want.Spread*values[j]
		}
		first, views[want.Name] = append(first, values), view(t, safetensors.F32, values, want.Shape...)
	}
	params := need(m.Load(writeTensors(t, views)))(t)

	set := noiseSet(t, f.Shape, f.Classes, f.Samples)
	training := Training{
		Set: set, Indices: upTo(f.Samples), Epochs: f.Epochs, BatchSize: f.Batch,
		Rate: f.Rate, Optimizer: f.Optimizer, Rand: rand.New(highest{}),
	}
	checkScore(t, "training", need(e.Train(t.Context(), params, &OptimizerState{}, training))(t), f.Trained)
	logits := make([]float32, f.Samples*f.Classes)
	checkScore(t, "evaluation", need(e.Evaluate(t.Context(), params, set, upTo(f.Samples), logits))(t), f.Evaluated)
	for class, want := range f.LastLogits {
		near(t, "a logit of the last sample", float64(logits[len(logits)-f.Classes+class]), want, 1e-4*(1+math.Abs(want)))
	}

	var saved, values bytes.Buffer
	must(t, m.Save(&saved, params))
	must(t, m.WriteValues(&values, params))
	file := need(safetensors.Deserialize(saved.Bytes()))(t)
	for i, want := range f.Tensors {
		got, ok := file.Tensor(want.Name)
		if !ok || !bytes.Equal(got.Data(), values.Next(len(got.Data()))) {
			t.Fatalf("%s was not saved, or WriteValues does not have it next", want.Name)
		}
		change := make([]float32, len(first[i]))
		need(binary.Decode(got.Data(), binary.LittleEndian, change))(t)
		for j := range change {
			change[j] -= first[i][j]
		}
		// The second term allows for storing the weights as float32.
		tolerance := 2e-4*want.Length + 2e-7*math.Sqrt(dot(first[i], first[i]))
		near(t, want.Name+": the length of its change", math.Sqrt(dot(change, change)), want.Length, tolerance)
		for j, probe := range want.Probes {
			near(t, want.Name+": a probe of its change", dot(change, noise(firstProbeStream+j, len(change))), probe, tolerance)
		}
	}
}

func checkScore(t *testing.T, what string, got, want Score) {
	t.Helper()
	if got.Samples != want.Samples || got.Correct != want.Correct {
		t.Errorf("%s scored %+v, want %+v", what, got, want)
	}
	near(t, "the loss of "+what, got.LossSum, want.LossSum, 2e-5*want.LossSum)
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
