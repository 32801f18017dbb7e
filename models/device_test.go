package models

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/data"
)

// GoMLX's pure-Go backend stands in for a GPU. It cannot differentiate a convolution.
func deviceEngine(t testing.TB, m *Model) *Engine {
	t.Helper()
	return engineOn(t, m, need(simplego.New(""))(t))
}

func engineOn(t testing.TB, m *Model, backend backends.Backend) *Engine {
	runner := newDeviceRunner(m, backend)
	e := &Engine{m, runner}
	t.Cleanup(func() {
		if len(runner.live) > 0 {
			t.Errorf("%d tensors are left on the device", len(runner.live))
		}
		e.Close()
	})
	return e
}

func TestDeviceMatchesPyTorch(t *testing.T) {
	checked := 0
	for _, f := range fixtures(t) {
		if slices.Contains([]string{"mlp", "linear", "lstm", "transformer"}, f.Network) {
			m := need(New(testNetworks[f.Network], f.Shape, f.Classes))(t)
			f.check(t, m, deviceEngine(t, m))
			checked++
		}
	}
	if checked == 0 {
		t.Fatal("no fixture without convolutions")
	}
}

func TestDeviceMatchesCPUOverRounds(t *testing.T) { matchCPUOverRounds(t, deviceEngine) }

func matchCPUOverRounds(t *testing.T, engine func(testing.TB, *Model) *Engine) {
	withDropout := then(func(b *Builder, x *graph.Node) *graph.Node {
		return b.Dropout(b.ReLU(b.Dense("hidden", b.Flatten(x), 8)), 0.3)
	})
	withStatistics := then(func(b *Builder, x *graph.Node) *graph.Node {
		// No batch norm runs on this backend, so a running mean stands in for it.
		mean := b.runningStatistic("mean", 0, x)
		b.updated[mean] = blend(mean, graph.ReduceMean(x, 0, 1, 2), normMomentum)
		return graph.Sub(x, alongChannels(mean, x))
	})
	for name, c := range map[string]struct {
		network   Network
		optimizer Optimizer
		augment   data.Augment
		batch     int
	}{
		"adam":               {MLP(8), Optimizer{Name: "adam", WeightDecay: 0.1}, data.Augment{}, 8},
		"momentum, augment":  {MLP(8), Optimizer{Name: "sgd", Momentum: 0.9}, data.Augment{Crop: 1, Flip: true}, 8},
		"dropout, one batch": {withDropout, Optimizer{Name: "sgd"}, data.Augment{}, math.MaxInt},
		"running statistics": {withStatistics, Optimizer{Name: "sgd"}, data.Augment{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			shape := data.Shape{Height: 3, Width: 4, Channels: 2}
			m, set := need(New(c.network, shape, 3))(t), noiseSet(t, shape, 3, deviceEvalBatch+9)
			run := func(e *Engine) (params, logits []float32, trained, evaluated Score) {
				params, logits = m.Init(seeded(1)), make([]float32, set.Len()*3)
				training, state := oneEpoch(set, c.batch), OptimizerState{}
				training.Epochs, training.Rate, training.Optimizer, training.Augment = 2, 0.01, c.optimizer, c.augment
				for _, training.Indices = range [][]int32{upTo(40)[21:], upTo(100)[30:]} {
					trained = need(e.Train(t.Context(), params, &state, training))(t)
				}
				return params, logits, trained, need(e.Evaluate(t.Context(), params, set, upTo(set.Len()), logits))(t)
			}
			params, logits, trained, evaluated := run(engine(t, m))
			wantParams, wantLogits, wantTrained, wantEvaluated := run(cpuEngine(t, m))
			checkScore(t, "training", trained, wantTrained)
			checkScore(t, "evaluation", evaluated, wantEvaluated)
			want := append(wantParams, wantLogits...)
			for i, got := range append(params, logits...) {
				near(t, "a parameter or logit", float64(got), float64(want[i]), 1e-5)
			}
		})
	}
}

func TestDeviceShowsANaN(t *testing.T) { showNaN(t, deviceEngine) }

func showNaN(t *testing.T, engine func(testing.TB, *Model) *Engine) {
	m := need(New(MLP(8), tableRow, 2))(t)
	params := m.Init(seeded(1))
	params[0] = float32(math.NaN())
	if score := need(engine(t, m).Evaluate(t.Context(), params, noiseSet(t, tableRow, 2, 8), upTo(8), nil))(t); !math.IsNaN(score.LossSum) {
		t.Errorf("a model with a NaN has a loss of %v", score.LossSum)
	}
}

func TestUnequalShardsCompileOnce(t *testing.T) {
	m := need(New(MLP(2), tableRow, 2))(t)
	e, training := deviceEngine(t, m), oneEpoch(noiseSet(t, tableRow, 2, 128), 64)
	graphs := &e.runner.(*deviceRunner).graphs
	compile, compiled := graphs.compile, 0
	graphs.compile = func(key deviceKey) (deviceGraph, error) { compiled++; return compile(key) }
	for range 2 {
		for last := 1; last <= 64; last++ {
			training.Indices = upTo(64 + last)
			need(e.Train(t.Context(), m.Init(seeded(1)), &OptimizerState{}, training))(t)
		}
	}
	if compiled != 64 {
		t.Errorf("compiled the network %d times for 64 sizes of batch", compiled)
	}
}

// An uploadCounter notes the floats that are sent to a device.
type uploadCounter struct {
	backends.Backend
	floats int
}

func (c *uploadCounter) BufferFromFlatData(device backends.DeviceNum, flat any, shape shapes.Shape) (backends.Buffer, error) {
	if values, ok := flat.([]float32); ok {
		c.floats += len(values)
	}
	return c.Backend.BufferFromFlatData(device, flat, shape)
}

func TestShardAndStateGoToTheDeviceOnceARound(t *testing.T) {
	m := need(New(MLP(8), tableRow, 2))(t)
	backend := &uploadCounter{Backend: need(simplego.New(""))(t)}
	training := oneEpoch(noiseSet(t, tableRow, 2, 32), 8)
	training.Epochs = 3
	need(engineOn(t, m, backend).Train(t.Context(), m.Init(seeded(1)), &OptimizerState{}, training))(t)
	// The vector and Adam's two; rows with their labels; two scalars for each of 12 steps.
	if want := 3*m.Size() + 32*(6+2) + 2*12; backend.floats != want {
		t.Errorf("sent %d floats, want %d", backend.floats, want)
	}
}
