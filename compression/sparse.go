package compression

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// TopK keeps the ⌈Fraction·d⌉ values of largest size, of d. Ties go to the
// earlier. Fraction is above 0 and at most 1. It draws nothing, so rng may be nil.
//
// Each kept value, in order, is sent as the count of values skipped before it,
// and then the number. The count is in Rice's code: a 1 for each whole 2^b in
// it, a 0, and its low b bits. The encoding has room for the worst case of
// k(33+b) + ⌊(d−k)/2^b⌋ bits, and b is the least that minimises that.
type TopK struct{ Fraction float64 }

// Encode takes time linear in the length of v.
func (c TopK) Encode(v []float32, _ *rand.Rand) []byte {
	k := must(kept(c.Fraction, len(v)))
	low, bits := riceCode(k, len(v))
	w := newWriter(bits)
	least, ties := kthLargest(v, k)
	next := 0
	for i, x := range v {
		if size := magnitude(x); size < least || size == least && ties == 0 {
			continue
		} else if size == least {
			ties--
		}
		skipped := i - next
		for range skipped >> low {
			w.put(1, 1)
		}
		w.put(0, 1)
		w.put(uint32(skipped&(1<<low-1)), low)
		w.putNumber(x)
		next = i + 1
	}
	return w.finish()
}

// Decode sets the values that were not kept to 0.
func (c TopK) Decode(dst []float32, encoded []byte, _ *rand.Rand) error {
	k, err := kept(c.Fraction, len(dst))
	if err != nil {
		return err
	}
	low, bits := riceCode(k, len(dst))
	r, err := newReader(encoded, bits)
	if err != nil {
		return err
	}
	clear(dst)
	for i := 0; k > 0; i, k = i+1, k-1 {
		for r.take(1) == 1 {
			i += 1 << low
		}
		if i += int(r.take(low)); i+k > len(dst) {
			return errDamaged
		}
		dst[i] = r.takeNumber()
	}
	return nil
}

// riceCode returns how many low bits of a gap are sent plainly, and the size of the encoding.
func riceCode(k, length int) (low, bits int) {
	size := func(low int) int { return k*(numberBits+1+low) + (length-k)>>low }
	for low < 32 && size(low+1) < size(low) {
		low++
	}
	return low, size(low)
}

// kthLargest returns the least of the k largest magnitudes, and how many of the
// k have it. It finds one digit a pass, so no input is slow.
func kthLargest(v []float32, k int) (least uint32, ties int) {
	const digitBits = 11
	for shift := 2 * digitBits; shift >= 0; shift -= digitBits {
		var counts [1 << digitBits]int
		for _, x := range v {
			if digit := (magnitude(x) ^ least) >> shift; digit < 1<<digitBits {
				counts[digit]++
			}
		}
		digit := len(counts) - 1
		for ; counts[digit] < k; digit-- {
			k -= counts[digit]
		}
		least |= uint32(digit) << shift
	}
	return least, k
}

// RandomK keeps ⌈Fraction·d⌉ values, of d, each as likely as any other, and does
// not scale them. Fraction is above 0 and at most 1.
//
// Only the numbers are sent, in the order drawn. If the vector holds a NaN or an
// infinity, that is sent in place of the first.
type RandomK struct{ Fraction float64 }

// Encode draws the positions from rng.
func (c RandomK) Encode(v []float32, rng *rand.Rand) []byte {
	k := must(kept(c.Fraction, len(v)))
	w := newWriter(k * numberBits)
	diverged := slices.IndexFunc(v, func(x float32) bool { return !isFinite(x) })
	for i := range draw(k, len(v), rng) {
		if diverged >= 0 {
			i, diverged = diverged, -1
		}
		w.putNumber(v[i])
	}
	return w.finish()
}

// Decode draws the same positions, and sets the other values to 0.
func (c RandomK) Decode(dst []float32, encoded []byte, rng *rand.Rand) error {
	k, err := kept(c.Fraction, len(dst))
	if err != nil {
		return err
	}
	r, err := newReader(encoded, k*numberBits)
	if err != nil {
		return err
	}
	clear(dst)
	for i := range draw(k, len(dst), rng) {
		dst[i] = r.takeNumber()
	}
	return nil
}

// draw yields k distinct positions by Floyd's method, at one random number each.
func draw(k, length int, rng *rand.Rand) iter.Seq[int] {
	return func(yield func(int) bool) {
		taken := make([]bool, length)
		for last := length - k; last < length; last++ {
			i := rng.IntN(last + 1)
			if taken[i] {
				i = last
			}
			if taken[i] = true; !yield(i) {
				return
			}
		}
	}
}
