package models

import (
	"testing"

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
