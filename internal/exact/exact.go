// Package exact has elementary functions that give the same bits on every CPU.
//
// The standard library's Exp, Log and Pow use assembly on some architectures
// and let the compiler fuse multiplications on others. These use only
// operations that IEEE 754 rounds correctly, in a fixed order. "Exact" means
// repeatable: the results are close to the true values, not correctly rounded.
package exact

import (
	"math"
	"math/rand/v2"
)

// ln 2 as the sum of two floats.
const (
	ln2High = 0x1.62e42fefa39efp-1
	ln2Low  = math.Ln2 - ln2High
)

// Exp returns e to the power x, within 2 units in the last place.
func Exp(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	}
	// x = k ln 2 + r with |r| ≤ 0.35, where 14 terms of Taylor's series suffice.
	k := math.Round(float64(x * math.Log2E))
	r := math.FMA(-k, ln2Low, math.FMA(-k, ln2High, x))
	sum := 1.0
	for n := 14.0; n >= 1; n-- {
		sum = math.FMA(sum, r/n, 1)
	}
	return math.Ldexp(sum, int(k))
}

// Log returns the natural logarithm of x, within 2 units in the last place.
func Log(x float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 1):
		return x
	case x < 0:
		return math.NaN()
	case x == 0:
		return math.Inf(-1)
	}
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	// ln m = 2s + 2s(s²/3 + s⁴/5 + …) with s = f/(2+f), f = m−1 and |s| < 0.18.
	// Writing 2s as f − sf keeps the leading term free of rounding.
	f := m - 1
	s := f / (2 + f)
	square := float64(s * s)
	series := 0.0
	for n := 23.0; n >= 3; n -= 2 {
		series = math.FMA(series, square, 2/n)
	}
	logM := math.FMA(s, math.FMA(series, square, -f), f)
	return math.FMA(float64(k), ln2High, math.FMA(float64(k), ln2Low, logM))
}

// Pow returns x to the power y. Its relative error is about 2⁻⁵² times the
// larger of |y| and |y ln x|, and whole powers of two are exact. A negative x
// needs a whole y.
func Pow(x, y float64) float64 {
	switch {
	case x == 1:
		return 1
	case y == math.Trunc(y) && math.Abs(y) <= 1<<53:
		if y < 0 {
			x, y = 1/x, -y
		}
		return wholePower(x, uint64(y))
	}
	return Exp(float64(y * Log(x)))
}

func wholePower(x float64, n uint64) float64 {
	power := 1.0
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			power = float64(power * x)
		}
		x = float64(x * x)
	}
	return power
}

// CosPi returns the cosine of πx, within 2e-15.
func CosPi(x float64) float64 {
	// Symmetry brings x into [0, 1/4] with no rounding.
	x = math.Mod(math.Abs(x), 2)
	if x > 1 {
		x = 2 - x
	}
	sign := 1.0
	if x > 0.5 {
		x, sign = 1-x, -1
	}
	if x > 0.25 {
		angle := float64(math.Pi * (0.5 - x))
		return float64(sign * angle * alternatingSeries(angle, 19))
	}
	return float64(sign * alternatingSeries(float64(math.Pi*x), 18))
}

// alternatingSeries sums Taylor's series up to the term with n!: that of cos t
// for an even n, and of (sin t)/t for an odd one.
func alternatingSeries(t float64, n int) float64 {
	square, sum := float64(t*t), 1.0
	for ; n >= 2; n -= 2 {
		sum = math.FMA(sum, -square/float64(n*(n-1)), 1)
	}
	return sum
}

// Normal draws from the standard normal distribution by Marsaglia's polar method.
func Normal(rng *rand.Rand) float64 {
	for {
		u := math.FMA(2, rng.Float64(), -1)
		v := math.FMA(2, rng.Float64(), -1)
		if s := math.FMA(u, u, float64(v*v)); s > 0 && s < 1 {
			return float64(u * math.Sqrt(-2*Log(s)/s))
		}
	}
}
