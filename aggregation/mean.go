package aggregation

import (
	"errors"
	"fmt"
	"math"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

var errNoPeers = errors.New("there are no models to mix")

// Mean sets dst, which is none of the peers' vectors, to their weighted sum in
// the order given. A peer of weight 0 has no effect, even if it is not finite.
func Mean(dst []float32, peers []Peer, weights []float64) {
	vectors := make([][]float32, 0, len(peers))
	factors := make([]float32, 0, len(peers))
	for j, peer := range peers {
		if factor := float32(weights[j]); factor != 0 {
			vectors = append(vectors, peer.Params)
			factors = append(factors, factor)
		}
	}
	kernel.WeightedSum(dst, vectors, factors)
}

// CheckWeights reports whether weights are those of a mean over so many peers:
// one each, none negative or NaN, and summing to 1 within 1e-6.
func CheckWeights(weights []float64, peers int) error {
	if len(weights) != peers {
		return fmt.Errorf("%d weights for %d peers", len(weights), peers)
	}
	sum := 0.0
	for j, weight := range weights {
		if weight < 0 || math.IsNaN(weight) {
			return fmt.Errorf("the weight at index %d is %g, but must be from 0 to 1", j, weight)
		}
		sum += weight
	}
	if math.Abs(sum-1) > 1e-6 {
		return fmt.Errorf("the weights sum to %g, not 1", sum)
	}
	return nil
}
