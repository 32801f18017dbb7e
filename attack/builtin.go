package attack

import (
	"math"

	"github.com/starling-fl/starling/internal/exact"
)

// huge is a loss or centrality far above any true one.
const huge = 1e6

// SignFlip sends each vector times minus the strength.
func SignFlip() Attack {
	return Attack{Strength: 1, Vector: func(v []float32, s Situation) {
		for i := range v {
			v[i] = float32(-s.Strength) * v[i]
		}
	}}
}

// Noise adds Gaussian noise to each vector. The strength is its standard deviation.
func Noise() Attack {
	return Attack{Strength: 1, Vector: func(v []float32, s Situation) {
		for i := range v {
			v[i] += float32(s.Strength * exact.Normal(s.Rand))
		}
	}}
}

// NaN sends NaN in place of a share of each vector.
func NaN() Attack {
	return Attack{Strength: 1, Share: "parameters", Vector: func(v []float32, s Situation) {
		for i := range v {
			if s.Rand.Float64() < s.Strength {
				v[i] = float32(math.NaN())
			}
		}
	}}
}

// LabelFlip trains a share of the samples of class y as class K−1−y.
func LabelFlip() Attack {
	return Attack{Strength: 1, Share: "labels", Label: func(class, classes int, s Situation) int {
		if s.Rand.Float64() < s.Strength {
			return flip(class, classes, s)
		}
		return class
	}}
}

// InflateCentrality flips all its labels, and claims the strength as its centrality.
func InflateCentrality() Attack {
	return Attack{Strength: huge, Label: flip, Centrality: claimStrength}
}

// Slander reports the strength as the loss of each neighbour's model.
func Slander() Attack {
	return Attack{Strength: huge, Loss: claimStrength}
}

func flip(class, classes int, _ Situation) int { return classes - 1 - class }

func claimStrength(_ float64, s Situation) float64 { return s.Strength }
