package kernel

import (
	"math"

	"github.com/starling-fl/starling/internal/exact"
)

// The functions here replace those of package math, whose bits differ by
// architecture. Those that serve as activations are twins of sweeps, and work in
// float32 throughout.

// expCutoff is about ln 2^-64. Smaller results of exp and logistic are flushed:
// the probabilities of a confident softmax would otherwise fill the backward
// pass with subnormal numbers, which are slow.
const expCutoff = -44.36

func clamp(x, low, high float32) float32 {
	if x > high {
		return high
	}
	return larger(low, x)
}

// polynomial takes its coefficients from the highest power down.
func polynomial(x float32, coefficients ...float32) float32 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = fma(sum, x, c)
	}
	return sum
}

// splitExp returns q and half such that e^x = (1+q) * 2*half, where half is a
// power of two. x must lie from -80 to 89.
func splitExp(x float32) (q, half float32) {
	// Adding this rounds x/ln 2 to a whole k, and leaves the exponent field of
	// 2^(k-1) in the last bits.
	const shifter = 0x1.8p23 + 126
	const ln2High, ln2Low = 0x1.62e4p-1, math.Ln2 - 0x1.62e4p-1
	shifted := fma(x, math.Log2E, shifter)
	k := shifted - shifter
	r := fma(k, -ln2Low, fma(k, -ln2High, x))
	taylor := polynomial(r, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2)
	return fma(r*r, taylor, r), math.Float32frombits(math.Float32bits(shifted) << 23)
}

func exp(x float32) float32 {
	if expCutoff > x {
		return 0
	}
	q, half := splitExp(clamp(x, expCutoff, 89))
	return fma(q, 2, 2) * half
}

func logistic(x float32) float32 {
	if expCutoff > x {
		return 0
	}
	q, half := splitExp(clamp(-x, expCutoff, -expCutoff))
	return 1 / fma(fma(q, 2, 2), half, 1)
}

// tanh works from e^2x - 1, which keeps its accuracy near zero.
func tanh(x float32) float32 {
	q, half := splitExp(clamp(x+x, -20, 20))
	power := half + half
	lessOne := fma(q, power, power-1)
	return lessOne / (lessOne + 2)
}

// erf is tanh of an odd polynomial, fitted for the least relative error up to 4.
func erf(x float32) float32 {
	x = clamp(x, -4, 4)
	return tanh(float32(x * polynomial(x*x,
		1.418529e-07, -5.6684876e-06, 8.76374e-05, -0.00061978487, -0.00019183055, 0.102769054, 1.1283792)))
}

func log(x float32) float32 { return float32(exact.Log(float64(x))) }

func log1p(x float32) float32 {
	if abs(x) < 0x1p-25 {
		return x
	}
	return float32(exact.Log(1 + float64(x)))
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

func apply(f func(float32) float32, dst, x []float32) {
	for i := range dst {
		dst[i] = f(x[i])
	}
}
