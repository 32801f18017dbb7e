package kernel

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRandomBitsAreXoshiro(t *testing.T) {
	var word [1]float32
	var state [4][1]float32
	for i := range state {
		state[i][0] = math.Float32frombits(uint32(i + 1))
	}
	// What the authors' code gives from the state 1, 2, 3, 4.
	for i, want := range []uint32{5, 12295, 25178119, 27286542, 39879690, 1140358681} {
		randomBits(word[:], state[0][:], state[1][:], state[2][:], state[3][:])
		if got := math.Float32bits(word[0]); got != want {
			t.Errorf("word %d is %d, want %d", i, got, want)
		}
	}
}

func TestDrawsAreBoxAndMullers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	words := []uint32{0, 1, 1<<31 - 1, 1 << 31, math.MaxUint32}
	for range 20000 {
		words = append(words, rng.Uint32()>>rng.IntN(32), rng.Uint32())
	}
	for _, word := range words {
		u := float64(float32(word&math.MaxInt32)+0.5) / (1 << 31)
		want := math.Copysign(math.Sqrt(-2*math.Log(u)), float64(int32(word)))
		if got := float64(radius(math.Float32frombits(word))); !(math.Abs(got-want) <= 1e-6*math.Abs(want)) {
			t.Fatalf("the radius of %#x is %v, want %v", word, got, want)
		}
		x, y := []float32{0}, []float32{0}
		addTurned(x, y, []float32{2}, []float32{math.Float32frombits(word)}, 0.5)
		if sin, cos := math.Sincos(float64(int32(word)) * math.Pi / (1 << 32)); !(math.Hypot(float64(x[0])-cos, float64(y[0])-sin) < 1e-6) {
			t.Fatalf("the point at %#x is %v, %v, want %v, %v", word, x, y, cos, sin)
		}
	}
}

// Each bound is five standard errors, or as unlikely as that.
func TestNoiseIsNormalAndIndependent(t *testing.T) {
	const n, start, deviation = 1<<19 + 77, 3, 0.25
	v, rng := make([]float32, 2*n), rand.New(rand.NewPCG(1, 1))
	Fill(v, start)
	AddNoise(v[:n], deviation, rng)
	AddNoise(v[n:], deviation, rng)
	z, count := make([]float64, len(v)), float64(len(v))
	for i := range v {
		z[i] = (float64(v[i]) - start) / deviation
	}
	expect := func(what string, want, variance float64, f func(i int) float64) {
		sum := 0.0
		for i := range z {
			sum += f(i)
		}
		if got := sum / count; !(math.Abs(got-want) < 5*math.Sqrt(variance/count)) {
			t.Errorf("%s is %v, want %v", what, got, want)
		}
	}
	expect("the mean", 0, 1, func(i int) float64 { return z[i] })
	expect("the variance", 1, 2, func(i int) float64 { return z[i] * z[i] })
	expect("the fourth moment", 3, 96, func(i int) float64 { return z[i] * z[i] * z[i] * z[i] })
	for x := -4.0; x <= 4; x += 0.5 {
		p := math.Erfc(-x/math.Sqrt2) / 2
		expect(fmt.Sprint("the share under ", x), p, p*(1-p), func(i int) float64 { return float64(truth(z[i] < x)) })
	}
	// Neighbours, one generator's next word, the two of a pair, the next block, and the next call.
	for _, lag := range []int{1, noiseStreams, noiseBlock / 2, noiseBlock, n} {
		product := func(i int) float64 { return z[i] * z[(i+lag)%len(z)] }
		expect(fmt.Sprint("the correlation at ", lag), 0, 2, product)
		expect(fmt.Sprint("the mean product of squares at ", lag), 1, 16, func(i int) float64 { return product(i) * product(i) })
	}
}

func TestNoiseReachesEveryValueWithTheSameBitsOnEveryCPU(t *testing.T) {
	hash := sha256.New()
	for _, n := range []int{0, 1, 17, noiseBlock, 3*noiseBlock - 1} {
		v := onEveryPath(t, func() [][]float32 {
			v := guardedCopy(t, make([]float32, n))
			AddNoise(v, 1.5, rand.New(rand.NewPCG(2, uint64(n))))
			return [][]float32{v}
		})[0]
		if i := slices.Index(v, 0); i >= 0 {
			t.Errorf("value %d of %d has no noise", i, n)
		}
		if err := binary.Write(hash, binary.LittleEndian, v); err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:8]); got != "32c1e1265a5739b0" {
		t.Errorf("the noise hashes to %s: if it was meant to change, raise NumericsVersion", got)
	}
}

func TestSquaredLengths(t *testing.T) {
	for _, width := range []int{1, 10, 300, 784, 40000} {
		x := random(rand.New(rand.NewPCG(3, 3)), 3*width)
		lengths := onEveryPath(t, func() [][]float32 {
			lengths := guarded(t, 3)
			SquaredLengths(lengths, x)
			return [][]float32{lengths}
		})[0]
		for i, got := range lengths {
			if want := SquaredDistance(x[i*width:][:width], make([]float32, width)); !(math.Abs(float64(got)-want) <= 1e-6*want) {
				t.Errorf("row %d of width %d has %v, want %v", i, width, got, want)
			}
		}
	}
}

func BenchmarkNoise(b *testing.B) {
	v, rng := aligned(1<<17), rand.New(rand.NewPCG(1, 1))
	b.ReportAllocs()
	for b.Loop() {
		AddNoise(v, 1, rng)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(v)), "ns/draw")
}
