package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBinaryOperations(t *testing.T) {
	a, b := []float32{1, 3, 4, nan}, []float32{2, 3, 0.5, 1}
	for op, want := range map[BinaryOp][]float32{
		Add: {3, 6, 4.5, nan}, Sub: {-1, 0, 3.5, nan}, Mul: {2, 9, 2, nan}, Div: {0.5, 1, 8, nan},
		Max: {2, 3, 4, nan}, Min: {1, 3, 0.5, nan}, Pow: {1, 27, 2, nan},
		Equal: {0, 1, 0, 0}, NotEqual: {1, 0, 1, 1}, Less: {1, 0, 0, 0}, LessOrEqual: {1, 1, 0, 0},
		Greater: {0, 0, 1, 0}, GreaterOrEqual: {0, 1, 1, 0},
	} {
		got := guarded(t, 4*9)
		Binary(op, got, slices.Repeat(a, 9), b)
		sameBits(t, fmt.Sprint("operation ", op), got, slices.Repeat(want, 9))
	}
}

func TestShortOperandsRepeat(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	const n = 2 * 3 * 5 * 7 * 16
	lengths := []int{1, 3, 10, 16, 35, 48, 336, 560, n}
	for _, lenA := range lengths {
		for _, lenB := range lengths {
			a, b, cond := random(rng, lenA), random(rng, lenB), random(rng, lengths[rng.IntN(len(lengths))])
			Unary(ReLU, cond, cond)
			difference, chosen := guarded(t, n), guarded(t, n)
			Binary(Sub, difference, a, b)
			Select(chosen, cond, a, b)
			for i := range n {
				want := a[i%lenA]
				if cond[i%len(cond)] == 0 {
					want = b[i%lenB]
				}
				if difference[i] != a[i%lenA]-b[i%lenB] || chosen[i] != want {
					t.Fatalf("lengths %d, %d and %d: element %d is wrong", lenA, lenB, len(cond), i)
				}
			}
		}
	}
}

func TestReLUKeepsNaNAndHasNoGradientAtZero(t *testing.T) {
	x, y := slices.Repeat([]float32{-1, 0, 2, nan}, 5), guarded(t, 20)
	Unary(ReLU, y, x)
	sameBits(t, "ReLU", y, slices.Repeat([]float32{0, 0, 2, nan}, 5))
	ReLUGrad(y, slices.Repeat([]float32{7}, 20), y)
	sameBits(t, "ReLUGrad", y, slices.Repeat([]float32{0, 0, 7, 0}, 5))
}

func TestFill(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 16, 23, 80, 1001} {
		got := onEveryPath(t, func() [][]float32 {
			dst := guarded(t, n)
			Fill(dst, 2.5)
			return [][]float32{dst}
		})
		sameBits(t, "Fill", got[0], slices.Repeat([]float32{2.5}, n))
	}
}

// Beside 2^60 a double loses a 1, so the sum tells the order in which a row was added.
func TestRowsAreSummedFromLeftToRight(t *testing.T) {
	row := []float32{1, 0x1p60, -0x1p60, 2, 4, 8, 16, 32, 64}
	got := onEveryPath(t, func() [][]float32 {
		sums := guarded(t, 13)
		ReduceRows(Add, sums, slices.Repeat(row, 13))
		return [][]float32{sums}
	})
	sameBits(t, "ReduceRows", got[0], slices.Repeat([]float32{126}, 13))
}

func TestReductionsAndTranspose(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for _, rows := range []int{1, 7, 200} {
		for _, cols := range []int{1, 10, 16, 33, 130} {
			x, turned := random(rng, rows*cols), guarded(t, rows*cols)
			Transpose(turned, x, rows, cols)
			sums, largest := make([]float64, cols), slices.Repeat([]float64{math.Inf(-1)}, cols)
			for i, value := range x {
				sums[i%cols] += float64(value)
				largest[i%cols] = max(largest[i%cols], float64(value))
				if turned[i%cols*rows+i/cols] != value {
					t.Fatalf("%d by %d: Transpose lost element %d", rows, cols, i)
				}
			}
			for op, want := range map[BinaryOp][]float64{Add: sums, Max: largest} {
				got := onEveryPath(t, func() [][]float32 {
					down, across := guarded(t, cols), guarded(t, cols)
					ReduceColumns(op, down, x)
					ReduceRows(op, across, turned)
					return [][]float32{down, across}
				})
				near(t, "ReduceColumns", got[0], want)
				near(t, "ReduceRows", got[1], want)
			}
		}
	}
}

func TestWeightedSumAndDistance(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, n := range []int{0, 3, 2048, 5003} {
		vectors, weights := [][]float32{random(rng, n), random(rng, n), random(rng, n)}, random(rng, 3)
		want, distance := make([]float64, n), 0.0
		for i := range want {
			for j, v := range vectors {
				want[i] += float64(weights[j]) * float64(v[i])
			}
			d := float64(vectors[0][i]) - float64(vectors[1][i])
			distance += d * d
		}
		got := guarded(t, n)
		WeightedSum(got, vectors, weights)
		near(t, "WeightedSum", got, want)
		if d := SquaredDistance(vectors[0], vectors[1]); math.Abs(d-distance) > 1e-12*distance {
			t.Errorf("SquaredDistance of %d values is %g, want %g", n, d, distance)
		}
	}
	if d := SquaredDistance([]float32{0x1p127}, []float32{-0x1p127}); d != 0x1p256 {
		t.Errorf("SquaredDistance of huge values is %g", d)
	}
}

func TestAllFiniteSeesEveryPlace(t *testing.T) {
	v := slices.Repeat([]float32{math.MaxFloat32}, 300)
	if !AllFinite(v) || !AllFinite(nil) {
		t.Error("finite values were refused")
	}
	for i := range v {
		for _, v[i] = range []float32{nan, inf, -inf} {
			if AllFinite(v) {
				t.Fatalf("%g at %d was missed", v[i], i)
			}
		}
		v[i] = math.MaxFloat32
	}
}
