package kernel

import (
	"math"

	"github.com/starling-fl/starling/internal/exact"
)

// fma returns a*b + c rounded once, as the hardware's float32 instruction does.
//
// The product is exact in float64, but the sum is rounded to 53 bits and then
// to 24. That goes wrong only when the first rounding lands exactly half way
// between two float32 values, which is rare and easy to see.
func fma(a, b, c float32) float32 {
	const dropped, half = 1<<29 - 1, 1 << 28
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if math.Float64bits(sum)&dropped == half || (sum != 0 && math.Abs(sum) < smallestNormal) {
		return float32(sumRoundedToOdd(product, float64(c)))
	}
	return float32(sum)
}

const smallestNormal = 0x1p-126

// sumRoundedToOdd returns a + b, with its last bit set if it is inexact, so
// that a later rounding to fewer bits still sees which side it lies on.
func sumRoundedToOdd(a, b float64) float64 {
	sum := a + b
	fromB := sum - a
	lost := (a - (sum - fromB)) + (b - fromB)
	bits := math.Float64bits(sum)
	switch {
	case lost == 0 || bits&1 == 1:
		return sum
	case (lost > 0) == (sum > 0):
		return math.Float64frombits(bits + 1)
	default:
		return math.Float64frombits(bits - 1)
	}
}

// larger is the maximum as x86 takes it: b, unless a is greater. So it keeps a
// NaN in b, and prefers b in a tie.
func larger(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}

// flush returns 0 for a value smaller in size than limit. It keeps NaN.
func flush(x, limit float32) float32 {
	if limit > abs(x) {
		return 0
	}
	return x
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// sqrt is correctly rounded, since float64 has over twice the bits of float32.
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// exp flushes results under 2^-64. The probabilities of a confident softmax
// would otherwise fill the backward pass with subnormal numbers, which are slow.
func exp(x float32) float32 { return flush(float32(exact.Exp(float64(x))), 0x1p-64) }

func log(x float32) float32 { return float32(exact.Log(float64(x))) }

func log1p(x float32) float32 {
	if abs(x) < 0x1p-25 {
		return x
	}
	return float32(exact.Log(1 + float64(x)))
}

func logistic(x float32) float32 { return flush(float32(1/(1+exact.Exp(-float64(x)))), 0x1p-64) }

func tanh(x float32) float32 {
	if abs(x) < 0x1p-13 {
		return x
	}
	e := exact.Exp(-2 * float64(abs(x)))
	return float32(math.Copysign((1-e)/(1+e), float64(x)))
}

// erf sums the series 2/sqrt(pi) exp(-x^2) (x + 2x^3/3 + 4x^5/15 + ...), whose
// terms all have one sign.
func erf(x float32) float32 {
	if abs(x) > 4 {
		return sign(x)
	}
	square := float64(x) * float64(x)
	term, sum := float64(x), float64(x)
	for n := 3.0; math.Abs(term) > 0x1p-40*math.Abs(sum); n += 2 {
		term = term * 2 * square / n
		sum += term
	}
	return float32(2 / math.SqrtPi * exact.Exp(-square) * sum)
}

func sign(x float32) float32 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}
