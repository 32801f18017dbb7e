package actors

import (
	"slices"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/vec"
)

// A Mean is the messages that an actor heard, mixed into one.
type Mean struct {
	Values  []float32
	Extra   [][]float32
	Numbers []float64
	// Weight is the sum of theirs, and Share is that over the sum of all servers'.
	Weight, Share float64

	trainable int
	// terms and factors are what Values is the weighted sum of, unless a defence made it.
	terms   [][]float32
	factors []float32
}

// Delta returns the mean update ⟨y − x⟩, over the trainable values. It is the
// mean of the differences, so a value that no server moved gives exactly 0.
func (m Mean) Delta(x []float32) []float32 {
	require(len(x) == len(m.Values), "Delta was given %d values, and the mean has %d", len(x), len(m.Values))
	if m.terms == nil {
		return vec.Sub(m.Values[:m.trainable], x[:m.trainable])
	}
	sum, next, update := make([]float32, m.trainable), make([]float32, m.trainable), make([]float32, m.trainable)
	for i, y := range m.terms {
		kernel.Binary(kernel.Sub, update, y[:m.trainable], x[:m.trainable])
		kernel.WeightedSum(next, [][]float32{sum, update}, []float32{1, m.factors[i]})
		sum, next = next, sum
	}
	return sum
}

// Step returns the model whose trainable values are x + rate·direction, and
// whose running statistics are the mean's.
func (m Mean) Step(x []float32, rate float64, direction []float32) []float32 {
	require(len(x) == len(m.Values), "Step was given %d values, and the mean has %d", len(x), len(m.Values))
	return slices.Concat(vec.Add(x[:m.trainable], rate, direction), m.Values[m.trainable:])
}
