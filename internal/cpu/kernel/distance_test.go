package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestSquareSumsHaveTheBitsOfTheirTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 0; n <= 400; n += 4 {
		a, b := random(rng, n+1)[1:], random(rng, n+7)[3:][:n]
		if got, want := squareSums(a, b), squareSumsPortable(a, b); got != want {
			t.Errorf("%d values: got %v, want %v", n, got, want)
		}
	}
}
