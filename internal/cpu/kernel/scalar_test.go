package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func exactFMA(a, b, c float32) float32 {
	wide := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	sum := wide(a)
	rounded, _ := sum.Add(sum.Mul(sum, wide(b)), wide(c)).Float32()
	return rounded
}

func TestFMARoundsOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	roundedTwice := map[bool]int{}
	for i := range 20000 {
		// (1+e)(1-e) is just under 1, so a*b falls just short of half of c's last bit.
		e := float32(1+rng.IntN(200)) * 0x1p-23
		a, b, c := (1+e)*0x1p-12, (1-e)*0x1p-12, 1+abs(random(rng, 1)[0])
		subnormal := i%2 == 0
		if subnormal {
			a, b, c = a*0x1p-63, b*0x1p-63, math.Float32frombits(rng.Uint32N(1<<23))
		}
		if rng.IntN(2) == 0 {
			a = -a
		}
		if rng.IntN(2) == 0 {
			c = -c
		}
		want := exactFMA(a, b, c)
		got := []float32{fma(a, b, c), c}
		addScaled(got[1:], []float32{b}, a)
		sameBits(t, "fma", got, []float32{want, want})
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			roundedTwice[subnormal]++
		}
	}
	if roundedTwice[false] == 0 || roundedTwice[true] == 0 {
		t.Errorf("the cases are too easy: math.FMA failed only %v", roundedTwice)
	}
}

func TestUnaryFunctions(t *testing.T) {
	references := map[UnaryOp]func(float64) float64{
		Neg: func(x float64) float64 { return -x }, Abs: math.Abs, Sqrt: math.Sqrt,
		Exp: math.Exp, Log: math.Log, Log1p: math.Log1p, Tanh: math.Tanh, Erf: math.Erf,
		Sign:     func(x float64) float64 { return max(-1, min(1, x*1e300)) },
		Rsqrt:    func(x float64) float64 { return 1 / math.Sqrt(x) },
		Logistic: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		ReLU:     func(x float64) float64 { return max(x, 0) },
	}
	rng := rand.New(rand.NewPCG(4, 4))
	x := awkward(rng, 4000)
	for i := range x {
		x[i] *= float32(math.Ldexp(1, 7-rng.IntN(1+i%40)))
	}
	for op, f := range references {
		y := onEveryPath(t, func() [][]float32 {
			y := guarded(t, len(x))
			Unary(op, y, x)
			return [][]float32{y}
		})
		for i, got := range y[0] {
			want := float32(f(float64(x[i])))
			if (op == Exp || op == Logistic) && x[i] < expCutoff {
				want = 0
			}
			lastPlaces := int64(math.Float32bits(got)) - int64(math.Float32bits(want))
			if isNaN(got) != isNaN(want) || (got != want && !isNaN(want) && max(lastPlaces, -lastPlaces) > 5) {
				t.Fatalf("operation %d of %g is %g, want %g", op, x[i], got, want)
			}
		}
	}
}
