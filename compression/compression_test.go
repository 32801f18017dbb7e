package compression

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var all = []Compressor{TopK{0.05}, TopK{0.6}, TopK{1}, RandomK{0.05}, RandomK{1}, QSGD{2}, QSGD{4}, QSGD{32}, Sign{}}

func stream(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func sample(length int) []float32 {
	v, rng := make([]float32, length), stream(length)
	for i := range v {
		v[i] = float32(rng.IntN(2_000_001)-1_000_000) / 1024
	}
	return v
}

func roundTrip(t *testing.T, c Compressor, v []float32, seed int) []float32 {
	t.Helper()
	dst := slices.Repeat([]float32{12345}, len(v))
	if err := c.Decode(dst, c.Encode(v, stream(seed)), stream(seed)); err != nil {
		t.Fatalf("%#v of %d values: %v", c, len(v), err)
	}
	return dst
}

func TestKeptIsTheCeilingOfTheDecimalProduct(t *testing.T) {
	for thousandths := 1; thousandths <= 1000; thousandths++ {
		for _, length := range []int{0, 1, 7, 30, 100, 1000, 61706, 25_000_000} {
			if got, want := must(kept(float64(thousandths)/1000, length)), (thousandths*length+999)/1000; got != want {
				t.Fatalf("%d‰ of %d is %d, not %d", thousandths, length, want, got)
			}
		}
	}
}

func TestTopKAgreesWithAStableSort(t *testing.T) {
	rng := stream(1)
	for trial := range 600 {
		v := sample(trial / 2)
		for i := range v {
			if trial%2 == 0 { // ties, and values that differ in the last bit
				v[i] = signed(math.Float32frombits(uint32(rng.IntN(2)<<29+rng.IntN(2)<<12+rng.IntN(3))), uint32(rng.IntN(2)))
			}
		}
		percent := 1 + rng.IntN(100)
		order := rng.Perm(len(v))
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Or(cmp.Compare(math.Abs(float64(v[b])), math.Abs(float64(v[a]))), a-b)
		})
		want := make([]float32, len(v))
		for _, i := range order[:(percent*len(v)+99)/100] {
			want[i] = v[i]
		}
		if got := roundTrip(t, TopK{float64(percent) / 100}, v, 0); !slices.Equal(got, want) {
			t.Fatalf("%d%% of %v gave %v", percent, v, got)
		}
	}
}

func TestRandomKKeepsEachValueEquallyOften(t *testing.T) {
	const trials = 5000
	v, counts := sample(10), make([]int, 10)
	for seed := range trials {
		zeros := 0
		for i, x := range roundTrip(t, RandomK{0.3}, v, seed) {
			switch x {
			case v[i]:
				counts[i]++
			case 0:
				zeros++
			}
		}
		if zeros != 7 {
			t.Fatalf("seed %d left %d zeros", seed, zeros)
		}
	}
	for i, count := range counts {
		if math.Abs(float64(count)-0.3*trials) > 4*math.Sqrt(0.3*0.7*trials) {
			t.Errorf("value %d was kept %d times in %d", i, count, trials)
		}
	}
}

func TestQSGDRoundsToANeighbouringLevelWithoutBias(t *testing.T) {
	const trials, norm = 20000, 13
	v := []float32{3, -4, 0, 12}
	for bits, levels := range map[int]float64{2: 1, 4: 7, 8: 127} {
		means, step := make([]float64, len(v)), norm/levels
		for seed := range trials {
			for i, x := range roundTrip(t, QSGD{bits}, v, seed) {
				if level := float64(x) / step; math.Abs(level-math.Round(level)) > 1e-4 || math.Abs(float64(x-v[i])) >= step {
					t.Fatalf("%d bits rounded %v to %v", bits, v[i], x)
				}
				means[i] += float64(x) / trials
			}
		}
		for i, mean := range means { // a draw's standard deviation is at most half a step
			if math.Abs(mean-float64(v[i])) > 4*step/2/math.Sqrt(trials) {
				t.Errorf("%d bits round %v to %v on average", bits, v[i], mean)
			}
		}
	}
}

func TestEncodingsAreAsDocumented(t *testing.T) {
	for _, c := range []struct {
		compressor Compressor
		v, decoded []float32
		fields     []byte
	}{
		{Sign{}, []float32{1, -5, 0, -2}, []float32{2, -2, 2, -2}, []byte{0, 0, 0, 0x40, 0b1010}},
		{QSGD{4}, []float32{2, -3, 6}, []float32{2, -3, 6}, []byte{0, 0, 0xe0, 0x40, 0x74, 0x0c}},
		// b is 1, so 5 skipped values are the bits 1, 1, 0 and 1.
		{TopK{0.1}, []float32{1, 0, 0, 0, 0, 2}, []float32{0, 0, 0, 0, 0, 2}, []byte{0b1011, 0, 0, 0, 0x04}},
	} {
		encoded := c.compressor.Encode(c.v, stream(0))
		if got := roundTrip(t, c.compressor, c.v, 0); !slices.Equal(got, c.decoded) || !bytes.Equal(encoded[:len(encoded)-4], c.fields) {
			t.Errorf("%#v gave %x and %v", c.compressor, encoded, got)
		}
	}
	for c, want := range map[Compressor]int{TopK{0.01}: 511, RandomK{0.01}: 404, QSGD{4}: 5008, Sign{}: 1258} {
		if got := len(c.Encode(sample(10_000), stream(0))); got != want {
			t.Errorf("%#v takes %d bytes, not %d", c, got, want)
		}
	}
}

func TestZeroStaysZeroAndDivergenceShows(t *testing.T) {
	for _, c := range all {
		for _, zeros := range [][]float32{{}, make([]float32, 50)} {
			if got := roundTrip(t, c, zeros, 0); !slices.Equal(got, zeros) {
				t.Errorf("%#v made %v of zeros", c, got)
			}
		}
		for i := range 60 {
			v := sample(60)
			v[i] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
			if !slices.ContainsFunc(roundTrip(t, c, v, i), func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }) {
				t.Errorf("%#v lost the %v at %d", c, v[i], i)
			}
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	v := sample(40)
	for _, c := range all {
		encoded := c.Encode(v, stream(0))
		damaged := [][]byte{append(slices.Clone(encoded), 0)}
		for i := range encoded {
			flipped := slices.Clone(encoded)
			flipped[i] ^= 1 << (i % 8)
			damaged = append(damaged, encoded[:i], flipped)
		}
		for _, bad := range damaged {
			if c.Decode(make([]float32, len(v)), bad, stream(0)) == nil {
				t.Fatalf("%#v took %x for %x", c, bad, encoded)
			}
		}
	}
	_, bits := riceCode(2, len(v))
	pastTheEnd := newWriter(bits)
	pastTheEnd.put(math.MaxUint32, 32)
	if (TopK{0.05}).Decode(v, pastTheEnd.finish(), nil) == nil {
		t.Error("a position past the end was taken")
	}
}

func TestSettingsOutOfRangeAreRefused(t *testing.T) {
	for _, c := range []Compressor{TopK{}, TopK{math.NaN()}, RandomK{1.5}, QSGD{1}, QSGD{33}} {
		func() {
			defer func() {
				if panicked, err := recover(), c.Decode(nil, nil, nil); err == nil || fmt.Sprint(panicked) != err.Error() {
					t.Errorf("%#v: Encode said %v and Decode %v", c, panicked, err)
				}
			}()
			c.Encode(sample(5), stream(0))
		}()
	}
}

func TestSameBitsOnEveryCPU(t *testing.T) {
	hash, v := sha256.New(), sample(5000)
	for _, c := range all {
		hash.Write(c.Encode(v, stream(1)))
		if err := binary.Write(hash, binary.LittleEndian, roundTrip(t, c, v, 1)); err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != "54ce437fd46ee658" {
		t.Errorf("the hash is %s", got)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, length := range []int{100_000, 1_000_000} {
		v, dst := sample(length), make([]float32, length)
		for _, c := range []Compressor{TopK{0.05}, RandomK{0.05}, QSGD{4}, Sign{}} {
			b.Run(fmt.Sprintf("%T/%d", c, length), func(b *testing.B) {
				for b.Loop() {
					if err := c.Decode(dst, c.Encode(v, stream(0)), stream(0)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
