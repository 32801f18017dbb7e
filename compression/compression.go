// Package compression turns an update into fewer bytes, and back into an
// approximation of it.
//
// Every encoding here has the same bits on any CPU, and a size that depends on
// the vector's length alone. It is a stream of fields, each least significant
// bit first, padded with zeros to whole bytes and followed by a little-endian
// CRC-32C. A number is an IEEE 754 float32. The length and the compressor's
// settings are not sent, since both ends know them.
//
// A vector that holds a NaN or an infinity decodes to one that does, so that a
// diverged model shows. Encode panics if a setting is out of range.
package compression

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
)

// A Compressor encodes vectors, with some loss. Encode and Decode must be given
// random streams in the same state, so what both can draw need not be sent.
type Compressor interface {
	// Encode leaves v alone.
	Encode(v []float32, rng *rand.Rand) []byte
	// Decode overwrites all of dst, which has the length of the encoded vector.
	// After an error, dst holds nothing of use.
	Decode(dst []float32, encoded []byte, rng *rand.Rand) error
}

// kept returns ⌈fraction·length⌉. It compares quotients, which round as the
// fraction itself did, where the product 0.07·100 comes out above 7.
func kept(fraction float64, length int) (int, error) {
	if !(fraction > 0 && fraction <= 1) {
		return 0, fmt.Errorf("compression.fraction: must be above 0 and at most 1, not %g", fraction)
	}
	return sort.Search(length, func(k int) bool { return float64(k)/float64(length) >= fraction }), nil
}

func must(n int, err error) int {
	if err != nil {
		panic(err)
	}
	return n
}

// magnitude orders values by size, with NaN above infinity.
func magnitude(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }

func isFinite(x float32) bool { return magnitude(x) < 0xff<<23 }
