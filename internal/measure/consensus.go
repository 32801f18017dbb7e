package measure

import (
	"math"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// Consensus says how far models are from agreeing.
type Consensus struct {
	// Mean is the mean model. It has the same bits on every CPU.
	Mean []float32
	// Distances holds each model's Euclidean distance from Mean, and Error their mean.
	Distances []float64
	Error     float64
}

// ConsensusOf takes at least one model, and measures over the first trainable values.
func ConsensusOf(models [][]float32, trainable int) Consensus {
	count := float64(len(models))
	sums := make([]float64, len(models[0]))
	for _, model := range models {
		for k, value := range model {
			sums[k] += float64(value)
		}
	}
	c := Consensus{Mean: make([]float32, len(sums)), Distances: make([]float64, len(models))}
	for k, sum := range sums {
		c.Mean[k] = float32(sum / count)
	}
	for i, model := range models {
		c.Distances[i] = math.Sqrt(kernel.SquaredDistance(model[:trainable], c.Mean[:trainable]))
		c.Error += c.Distances[i]
	}
	c.Error /= count
	return c
}
