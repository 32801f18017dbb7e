package main

import "math"

// These follow noise.go of package kernel, which explains them.

func xor(a, b *node) *node    { return apply(opXor, a, b) }
func intAdd(a, b *node) *node { return apply(opIntAdd, a, b) }

func randomBits(b *body) {
	s0, s1, s2, s3 := b.get(1), b.get(2), b.get(3), b.get(4)
	b.set(0, intAdd(s0, s3))
	s2, s3 = xor(s2, s0), xor(s3, s1)
	b.set(1, xor(s0, s3))
	b.set(2, xor(s1, s2))
	b.set(3, xor(s2, apply(opShift9, s1)))
	b.set(4, xor(apply(opShift11, s3), apply(opShiftDown21, s3)))
}

// heldPolynomial is polynomial with its coefficients in registers.
func (b *body) heldPolynomial(x *node, coefficients ...float32) *node {
	sum := b.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		sum = fma(sum, x, b.constant(c))
	}
	return sum
}

func radius(b *body) {
	const one, rootHalf = 0x3f800000, 0x3f3504f3
	size := apply(opAnd, b.get(1), b.bits(math.MaxInt32))
	moved := intAdd(add(apply(opFromInt, size), literal(0.5)), b.bits(one-rootHalf))
	m := intAdd(apply(opAnd, moved, b.bits(1<<23-1)), b.bits(rootHalf))
	moved.siblings = []*node{m}
	s := div(sub(m, b.constant(1)), add(m, b.constant(1)))
	series := mul(s, b.heldPolynomial(mul(s, s), -4.0/7, -4.0/5, -4.0/3, -4))
	power := sub(apply(opFromInt, apply(opShiftDown23, moved)), literal(127+31))
	b.set(0, xor(xor(b.get(1), size), sqrt(fma(power, literal(-2*math.Ln2), series))))
}

func addTurned(b *body) {
	half := mul(apply(opFromInt, b.get(3)), b.constant(math.Pi/4/(1<<31)))
	square := mul(half, half)
	sin := mul(half, b.heldPolynomial(square, -1.0/5040, 1.0/120, -1.0/6, 1))
	cos := b.heldPolynomial(square, 1.0/40320, -1.0/720, 1.0/24, -1.0/2, 1)
	across, up := mul(sub(cos, sin), add(cos, sin)), mul(add(sin, sin), cos)
	across.siblings = []*node{up}
	length := mul(b.scalar(0), b.get(2))
	b.set(0, fma(across, length, b.get(0)))
	b.set(1, fma(up, length, b.get(1)))
}
