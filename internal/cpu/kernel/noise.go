package kernel

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	noiseStreams = 4 * lanes
	noiseBlock   = 1024
)

// AddNoise adds to each value of v a normal draw of mean 0 and that standard deviation.
//
// rng is too slow to give every draw. It seeds 64 generators that run side by side, and the
// method of Box and Muller turns each two of their words into two draws. None passes 6.7 deviations.
func AddNoise(v []float32, deviation float64, rng *rand.Rand) {
	// A vector that straddles two cache lines is slow to store, so start on one.
	var room [noiseBlock + 4*noiseStreams + lanes]float32
	scratch := room[-uintptr(unsafe.Pointer(&room))/4%lanes:] //nolint:gosec // The address is only measured.
	words, state := scratch[:noiseBlock], scratch[noiseBlock:][:4*noiseStreams]
	for i := range state {
		state[i] = math.Float32frombits(rng.Uint32())
	}
	radii, angles := words[:noiseBlock/2], words[noiseBlock/2:]
	draw := sweep{rows: noiseBlock / noiseStreams, width: noiseStreams}
	draw.operands = flat(words, state, state[noiseStreams:], state[2*noiseStreams:], state[3*noiseStreams:])
	draw.operands[0].stride = noiseStreams
	stretch := sweep{rows: 1, width: len(radii), operands: flat(radii, radii)}
	add := func(block []float32) {
		draw.run(opRandomBits)
		stretch.run(opRadius)
		turn := sweep{rows: 1, width: len(radii), operands: flat(block, block[len(radii):], radii, angles)}
		turn.scalars[0] = float32(deviation)
		turn.run(opAddTurned)
	}
	for ; len(v) >= noiseBlock; v = v[noiseBlock:] {
		add(v)
	}
	if len(v) > 0 {
		var last [noiseBlock]float32
		copy(last[:], v)
		add(last[:])
		copy(v, last[:])
	}
}

// randomBits is a step of xoshiro128+ (Blackman and Vigna 2021) in each column.
// Its operands are 32-bit words, held as the bits of float32 values.
func randomBits(dst, state0, state1, state2, state3 []float32) {
	word, value := math.Float32bits, math.Float32frombits
	for i := range dst {
		s0, s1, s2, s3 := word(state0[i]), word(state1[i]), word(state2[i]), word(state3[i])
		dst[i] = value(s0 + s3)
		s2, s3 = s2^s0, s3^s1
		state0[i], state1[i], state2[i], state3[i] = value(s0^s3), value(s1^s2), value(s2^s1<<9), value(bits.RotateLeft32(s3, 11))
	}
}

// radius turns a random word into ±sqrt(-2 ln u). The first bit is the sign, and
// the other 31 are u, between 0 and 1.
func radius(random float32) float32 {
	const one, rootHalf = 0x3f800000, 0x3f3504f3
	word := math.Float32bits(random)
	size := word & math.MaxInt32
	// u = m * 2^power, with m within a factor of √2 of 1, where the series for ln m is short.
	moved := math.Float32bits(float32(int32(size))+0.5) + (one - rootHalf)
	m, power := math.Float32frombits(moved&(1<<23-1)+rootHalf), float32(moved>>23)-(127+31)
	s := (m - 1) / (m + 1)
	series := s * polynomial(s*s, -4.0/7, -4.0/5, -4.0/3, -4)
	return math.Float32frombits(math.Float32bits(sqrt(fma(power, -2*math.Ln2, series))) ^ word ^ size)
}

// addTurned adds to x and y the point at deviation*radius and a random word's angle,
// from -π/2 to π/2. The radius's sign gives the other half of the circle.
func addTurned(x, y, radii, angles []float32, deviation float32) {
	for i := range x {
		half := float32(int32(math.Float32bits(angles[i]))) * (math.Pi / 4 / (1 << 31)) //nolint:gosec // The word is meant to wrap.
		square := half * half
		sin := float32(half * polynomial(square, -1.0/5040, 1.0/120, -1.0/6, 1))
		cos := polynomial(square, 1.0/40320, -1.0/720, 1.0/24, -1.0/2, 1)
		length := deviation * radii[i]
		x[i] = fma((cos-sin)*(cos+sin), length, x[i])
		y[i] = fma((sin+sin)*cos, length, y[i])
	}
}
