package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func widened(v []float32) []float64 {
	wide := make([]float64, len(v))
	for i, x := range v {
		wide[i] = float64(x)
	}
	return wide
}

func TestAdamFollowsPyTorchsFormula(t *testing.T) {
	const n, rate, decay = 37, 0.05, 1e-9
	rng := rand.New(rand.NewPCG(8, 8))
	params, m, v := random(rng, n), make([]float32, n), make([]float32, n)
	want, wantM, wantV := widened(params), make([]float64, n), make([]float64, n)
	for step := 1.0; step <= 10; step++ {
		grads := random(rng, n)
		for i := range grads {
			grads[i] *= float32(math.Pow(10, -float64(i%10))) // down to where epsilon and decay matter
			g := float64(grads[i]) + decay*want[i]
			wantM[i] = 0.9*wantM[i] + 0.1*g
			wantV[i] = 0.999*wantV[i] + 0.001*g*g
			want[i] -= rate * wantM[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(wantV[i]/(1-math.Pow(0.999, step))) + 1e-8)
		}
		Adam(params, grads, m, v, AdamStep{Rate: rate, WeightDecay: decay, Step: int64(step)})
		near(t, "params", params, want)
	}
}

func TestSGDFollowsPyTorchsFormula(t *testing.T) {
	const n, rate, decay = 37, 0.05, 0.1
	rng := rand.New(rand.NewPCG(9, 9))
	for keep, momentum := range map[float64][]float32{0: nil, 0.9: make([]float32, n)} {
		params := random(rng, n)
		want, buffer := widened(params), make([]float64, n)
		for range 10 {
			grads := random(rng, n)
			for i, g := range grads {
				buffer[i] = keep*buffer[i] + float64(g) + decay*want[i]
				want[i] -= rate * buffer[i]
			}
			SGD(params, grads, momentum, SGDStep{Rate: rate, Momentum: keep, WeightDecay: decay})
			near(t, "params", params, want)
		}
	}
}

func TestMomentsNeverTurnSubnormal(t *testing.T) {
	const n = 17
	params, grads := make([]float32, n), make([]float32, n)
	m, v, momentum := make([]float32, n), make([]float32, n), make([]float32, n)
	Fill(grads, 1e-13)
	for step := range int64(1000) {
		Adam(params, grads, m, v, AdamStep{Rate: 1e-3, Step: step + 1})
		SGD(params, grads, momentum, SGDStep{Rate: 1e-3, Momentum: 0.9})
		clear(grads)
		if step == 0 && (m[0] == 0 || v[0] == 0 || momentum[0] == 0) {
			t.Fatal("the gradient was too small to test anything")
		}
	}
	for range 2000 {
		Adam(params, grads, m, v, AdamStep{Rate: 1e-3, Step: 1000})
	}
	for name, state := range map[string][]float32{"m": m, "v": v, "momentum": momentum} {
		sameBits(t, name, state, make([]float32, n))
	}
}

func TestNormIsCloseToFloat64AndTheSameOnEveryPath(t *testing.T) {
	for _, n := range []int{0, 1, 127, 129, 70_001} {
		v := random(rand.New(rand.NewPCG(10, 10)), n)
		want := math.Sqrt(SquaredDistance(v, make([]float32, n)))
		onEveryPath(t, func() [][]float32 {
			got := Norm(v)
			if !(math.Abs(got-want) <= 1e-6*want) {
				t.Errorf("the norm of %d values is %v, want %v", n, got, want)
			}
			high := float32(got)
			return [][]float32{{high, float32(got - float64(high))}}
		})
	}
}
