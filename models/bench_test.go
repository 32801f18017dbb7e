package models

import (
	"slices"
	"testing"
	"time"

	"github.com/starling-fl/starling/data"
)

func BenchmarkModels(b *testing.B) { benchmarkModels(b, cpuEngine) }

func BenchmarkCUDA(b *testing.B) { benchmarkModels(b, cudaEngine) }

// benchmarkModels trains with Adam at batch 16, and evaluates, on noise.
func benchmarkModels(b *testing.B, engine func(testing.TB, *Model) *Engine) {
	const samples = 256
	for _, c := range []struct {
		name    string
		network Network
		input   data.Shape
	}{
		{"lenet", LeNet(), mnistShape},
		{"cnn", CNN(), mnistShape},
		{"mlp", MLP(128), mnistShape},
		{"resnet20", ResNet(20), cifarShape},
		{"resnet56", ResNet(56), cifarShape},
	} {
		m := need(New(c.network, c.input, 10))(b)
		e, params, state := engine(b, m), m.Init(seeded(1)), OptimizerState{}
		training := oneEpoch(noiseSet(b, c.input, 10, samples), 16)
		training.Rate = 1e-4
		measure := func(phase string, work func(*testing.B) (Score, error)) {
			b.Run(c.name+"/"+phase, func(b *testing.B) {
				need(work(b))(b) // compiles
				for b.Loop() {
					need(work(b))(b)
				}
				b.ReportMetric(float64(b.N*samples)/b.Elapsed().Seconds(), "samples/s")
			})
		}
		measure("train", func(b *testing.B) (Score, error) { return e.Train(b.Context(), params, &state, training) })
		measure("eval", func(b *testing.B) (Score, error) {
			return e.Evaluate(b.Context(), params, training.Set, training.Indices, nil)
		})
	}
}

// BenchmarkCorrections gives the time of a corrected SGD step over that of a plain one. The two
// alternate, and the median of their ratios is taken, so that a busy machine matters little.
func BenchmarkCorrections(b *testing.B) {
	m := need(New(LeNet(), mnistShape, 10))(b)
	e, first, params := cpuEngine(b, m), m.Init(seeded(1)), make([]float32, m.Size())
	plain := oneEpoch(noiseSet(b, mnistShape, 10, 8*16), 16)
	plain.Optimizer = Optimizer{Name: "sgd"}
	seconds := func(b *testing.B, t Training) float64 {
		copy(params, first)
		start := time.Now()
		need(e.Train(b.Context(), params, &OptimizerState{}, t))(b)
		return time.Since(start).Seconds()
	}
	shift := scaled(m.Init(seeded(2)), 1e-3)
	for _, c := range []struct {
		name       string
		correction Correction
		clipNorm   float64
	}{
		{"none", Correction{}, 0},
		{"anchor", Correction{Anchor: first, Mu: 0.01}, 0},
		{"shift", Correction{Shift: shift}, 0},
		{"both", Correction{Anchor: first, Mu: 0.01, Shift: shift}, 0},
		{"clip", Correction{}, 0.01},
	} {
		b.Run(c.name, func(b *testing.B) {
			corrected := plain
			corrected.Correction, corrected.ClipNorm = c.correction, c.clipNorm
			var ratios []float64
			for b.Loop() {
				ratios = append(ratios, seconds(b, corrected)/seconds(b, plain))
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "x-plain")
		})
	}
}
