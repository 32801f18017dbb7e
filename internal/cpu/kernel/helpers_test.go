package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

// random returns values from -1 to 1, the same on every architecture.
func random(rng *rand.Rand, n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(rng.Int32()-1<<30) / (1 << 30)
	}
	return v
}

// guarded returns n NaNs at an odd alignment, between cells that must be
// unchanged when the test ends.
func guarded(t *testing.T, n int) []float32 {
	const guard, mark = 67, 12345
	all := make([]float32, n+2*guard)
	Fill(all, mark)
	Fill(all[guard:guard+n], nan)
	t.Cleanup(func() {
		for i := range guard {
			if all[i] != mark || all[guard+n+i] != mark {
				t.Errorf("a kernel wrote outside a buffer of %d values", n)
				return
			}
		}
	})
	return all[guard : guard+n : guard+n]
}

// onEveryPath checks that every path gives the same bits, and returns them.
func onEveryPath(t *testing.T, compute func() [][]float32) [][]float32 {
	t.Helper()
	defer func(p path) { active = p }(active)
	active = portable
	want := compute()
	for _, active = range available[:len(available)-1] {
		for i, got := range compute() {
			sameBits(t, Path(), got, want[i])
		}
	}
	return want
}

// sameBits takes all NaNs as one, since their payloads differ by architecture.
func sameBits(t *testing.T, name string, got, want []float32) {
	t.Helper()
	for i, w := range want {
		if g := got[i]; math.Float32bits(g) != math.Float32bits(w) && !(isNaN(g) && isNaN(w)) {
			t.Fatalf("%s: element %d of %d is %g, want %g", name, i, len(want), g, w)
		}
	}
}

func isNaN(x float32) bool { return math.IsNaN(float64(x)) }

// near allows an error of 3e-6 of the largest value.
func near(t *testing.T, name string, got []float32, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", name, len(got), len(want))
	}
	largest := 1.0
	for _, w := range want {
		largest = max(largest, math.Abs(w))
	}
	for i, w := range want {
		if !(math.Abs(float64(got[i])-w) <= 3e-6*largest) {
			t.Fatalf("%s: element %d of %d is %g, want %g", name, i, len(want), got[i], w)
		}
	}
}
