package kernel

import "math"

// fma returns a*b + c rounded once, as the hardware's float32 instruction does.
func fma(a, b, c float32) float32 {
	return float32(sumRoundedToOdd(float64(a)*float64(b), float64(c)))
}

// addScaled sets dst[i] = fma(factor, x[i], dst[i]), and is the portable path's
// hot loop. The product is exact in float64, but the sum is rounded to 53 bits
// and then to 24. That goes wrong only when the first rounding lands half way
// between two float32 values, or the result is subnormal: both rare, and easy to see.
func addScaled(dst, x []float32, factor float32) {
	const dropped, half = 1<<29 - 1, 1 << 28
	const smallestNormal = (1023 - 126) << 52
	x, wide := x[:len(dst)], float64(factor)
	for i, c := range dst {
		sum := wide*float64(x[i]) + float64(c)
		// Doubling drops the sign, and the subtraction takes zero out of the way.
		if bits := math.Float64bits(sum); bits&dropped == half || 2*bits-1 < 2*smallestNormal {
			dst[i] = fma(factor, x[i], c)
		} else {
			dst[i] = float32(sum)
		}
	}
}

// sumRoundedToOdd returns a + b, with its last bit set if it is inexact, so
// that a later rounding to fewer bits still sees which side it lies on.
func sumRoundedToOdd(a, b float64) float64 {
	sum := a + b
	fromB := sum - a
	lost := (a - (sum - fromB)) + (b - fromB)
	bits := math.Float64bits(sum)
	switch {
	case lost == 0 || math.IsNaN(lost) || bits&1 == 1:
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
