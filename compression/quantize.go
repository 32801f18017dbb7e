package compression

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// QSGD rounds each value at random, without bias, to a multiple of ‖v‖₂/s
// (Alistarh et al. 2017). Bits is from 2 to 32 and counts the sign, so
// s = 2^(Bits−1) − 1. The whole vector shares one norm.
//
// The norm is sent, and then for each value a bit that is 1 if it is negative,
// and the multiple in Bits−1 bits.
type QSGD struct{ Bits int }

func (c QSGD) levels() (int, error) {
	if c.Bits < 2 || c.Bits > 32 {
		return 0, fmt.Errorf("compression.bits: must be from 2 to 32, one of them for the sign, not %d", c.Bits)
	}
	return 1<<(c.Bits-1) - 1, nil
}

// Encode draws the rounding from rng.
func (c QSGD) Encode(v []float32, rng *rand.Rand) []byte {
	levels := float64(must(c.levels()))
	squares := 0.0
	for _, x := range v {
		squares += float64(float64(x) * float64(x))
	}
	norm := plain(math.Sqrt(squares))
	w := newWriter(numberBits + len(v)*c.Bits)
	w.putNumber(norm)
	if norm == 0 || !isFinite(norm) {
		return w.finish()
	}
	for _, x := range v {
		// Dividing by the norm as it was sent keeps its rounding from adding a bias.
		multiple := float64(math.Abs(float64(x)) / float64(norm) * levels)
		level := uint32(multiple)
		if rng.Float64() < multiple-float64(level) {
			level++
		}
		w.put(level<<1|negative(x), c.Bits)
	}
	return w.finish()
}

// Decode draws nothing, so rng may be nil.
func (c QSGD) Decode(dst []float32, encoded []byte, _ *rand.Rand) error {
	levels, err := c.levels()
	if err != nil {
		return err
	}
	r, err := newReader(encoded, numberBits+len(dst)*c.Bits)
	if err != nil {
		return err
	}
	step := float64(r.takeNumber()) / float64(levels)
	for i := range dst {
		field := r.take(c.Bits)
		dst[i] = signed(float32(float64(field>>1)*step), field&1)
	}
	return nil
}

// Sign gives every value the mean size, and keeps its sign; 0 counts as positive
// (Karimireddy et al. 2019). It draws nothing, so rng may be nil.
//
// The mean size is sent, and then for each value a bit that is 1 if it is negative.
type Sign struct{}

// Encode sums the sizes in float64.
func (Sign) Encode(v []float32, _ *rand.Rand) []byte {
	sum := 0.0
	for _, x := range v {
		sum += math.Abs(float64(x))
	}
	w := newWriter(numberBits + len(v))
	w.putNumber(plain(sum / float64(max(len(v), 1))))
	for _, x := range v {
		w.put(negative(x), 1)
	}
	return w.finish()
}

// Decode sets each value to plus or minus the mean size.
func (Sign) Decode(dst []float32, encoded []byte, _ *rand.Rand) error {
	r, err := newReader(encoded, numberBits+len(dst))
	if err != nil {
		return err
	}
	size := r.takeNumber()
	for i := range dst {
		dst[i] = signed(size, r.take(1))
	}
	return nil
}

// plain rounds to float32, with one NaN for all, since CPUs differ in which a sum keeps.
func plain(x float64) float32 {
	if math.IsNaN(x) {
		return math.Float32frombits(0x7fc00000)
	}
	return float32(x)
}

func negative(x float32) uint32 {
	if x < 0 {
		return 1
	}
	return 0
}

func signed(size float32, negative uint32) float32 {
	return math.Float32frombits(math.Float32bits(size) ^ negative<<31)
}
