package kernel

import (
	"math/rand/v2"

	"github.com/starling-fl/starling/internal/exact"
)

// AddNoise adds to each value of v a normal draw of mean 0 and that standard deviation.
func AddNoise(v []float32, deviation float64, rng *rand.Rand) {
	for i := range v {
		v[i] += float32(exact.Normal(rng) * deviation)
	}
}
