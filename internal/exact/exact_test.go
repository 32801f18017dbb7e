package exact

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCloseToTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	check := func(name string, x, got, want, units float64) {
		t.Helper()
		if !(math.Abs(got-want) <= units*0x1p-52*math.Abs(want)) {
			t.Fatalf("%s at %v = %v, want %v", name, x, got, want)
		}
	}
	for range 50_000 {
		x := (rng.Float64() - 0.5) * 1400
		check("Exp", x, Exp(x), math.Exp(x), 3)
		for _, x := range []float64{math.Exp(x), 0.5 + rng.Float64()} {
			check("Log", x, Log(x), math.Log(x), 3)
		}
		x, y := rng.Float64()*4, rng.Float64()*8-4
		check("Pow", x, Pow(x, y), math.Pow(x, y), 100)
		check("whole Pow", x, Pow(x, math.Round(y)), math.Pow(x, math.Round(y)), 8)
	}
}

func TestCosPi(t *testing.T) {
	var bits []byte
	for i := -3000; i <= 3000; i++ {
		x := float64(i) / 1000
		bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(CosPi(x)))
		if got, want := CosPi(x), math.Cos(math.Pi*x); !(math.Abs(got-want) <= 2e-15) {
			t.Fatalf("CosPi(%v) = %v, want %v", x, got, want)
		}
	}
	sum := sha256.Sum256(bits) // taken on amd64; other architectures must agree
	if got, want := fmt.Sprintf("%x", sum[:8]), "a1379fed30bb4c04"; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
	for x, want := range map[float64]float64{0: 1, 0.5: 0, 1: -1, -1.5: 0, 1e300: 1} {
		if got := CosPi(x); got != want {
			t.Errorf("CosPi(%v) = %v, want exactly %v", x, got, want)
		}
	}
}

func TestSpecialValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for i, c := range [][2]float64{
		{Exp(0), 1}, {Exp(-inf), 0}, {Exp(inf), inf}, {Exp(709.9), inf}, {Exp(-745), 5e-324}, {Exp(nan), nan},
		{Log(1), 0}, {Log(2), math.Ln2}, {Log(0), -inf}, {Log(inf), inf}, {Log(-1), nan}, {Log(5e-324), -1074 * math.Ln2},
		{Pow(0.5, 10), 1.0 / 1024}, {Pow(2, -3), 0.125}, {Pow(-2, 3), -8}, {Pow(0, 0), 1}, {Pow(0, 0.5), 0},
		{Pow(0, -0.5), inf}, {Pow(1, inf), 1}, {Pow(0.5, inf), 0}, {Pow(-2, 0.5), nan}, {Pow(0.999, 1e9), 0},
	} {
		if c[0] != c[1] && (!math.IsNaN(c[0]) || !math.IsNaN(c[1])) {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestNormalFollowsItsDistribution(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	draws := make([]float64, 40_000)
	for i := range draws {
		draws[i] = Normal(rng)
	}
	slices.Sort(draws)
	n := float64(len(draws))
	for i, x := range draws {
		// Kolmogorov and Smirnov's test, at a level of 0.001.
		if gap := math.Abs(math.Erfc(-x/math.Sqrt2)/2 - float64(i)/n); gap > 1.95/math.Sqrt(n) {
			t.Fatalf("the distribution is off by %v at %v", gap, x)
		}
	}
}

// The digest was taken on amd64. Other architectures must agree with it, and a
// change to it changes users' results.
func TestSameBitsEverywhere(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var bits []byte
	for range 5000 {
		x := Normal(rng)
		for _, v := range []float64{x, Exp(50 * x), Log(math.Abs(x)), Pow(math.Abs(x), rng.Float64()), Pow(x, 7)} {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v))
		}
	}
	sum := sha256.Sum256(bits)
	if got, want := fmt.Sprintf("%x", sum[:8]), "d625de3e79831bf7"; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
}
