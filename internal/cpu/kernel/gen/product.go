package main

import (
	"fmt"
	"slices"
)

// The innermost loop of a product keeps a pointer to each row of a in the first
// registers, and these in the last. Outside it, the first ones are temporaries.
const (
	depthEnd reg = regs - 1 - iota
	depthIndex
	offsetInA
	rowOfB
	strideOfB
)

// What does not fit in registers. Each pointer is to the next tile.
const (
	argument   slot = "p+0(FP)"
	column     slot = "column+8(FP)"
	repeatsNow slot = "repeat-8(SP)"
	nextA      slot = "a-16(SP)"
	nextB      slot = "b-24(SP)"
	nextC      slot = "c-32(SP)"
	nextStart  slot = "start-40(SP)"
	nextRows   slot = "rows-48(SP)"
	rowsLeft   slot = "left-56(SP)"
	localBytes      = 56
)

// writeProduct writes the kernel for one strip of columns of a product. For each
// repeat, it covers the rows with the tallest tiles that fit.
func writeProduct(m machine, strip tile) {
	t := m.target()
	const p, repeat, x, y, first = reg(0), reg(1), reg(2), reg(3), reg(4)
	t.begin(t.productName(strip), localBytes, 16)
	m.get(p, argument)
	m.loadWord(strideOfB, field(p, "(product_b+matrix_stride)"))
	m.shift(strideOfB, 2)
	m.loadWord(depthEnd, field(p, "product_depth"))
	m.loadWord(x, field(p, "(product_depth+8)"))
	m.address(depthEnd, indexed(depthEnd, x, 4))
	m.clear(x)
	m.put(repeatsNow, x)

	t.label("repeat")
	m.get(p, argument)
	m.get(repeat, repeatsNow)
	m.get(first, column)
	for _, o := range []struct {
		next       slot
		name, step string
	}{{nextA, "a", "a"}, {nextB, "b", "b"}, {nextC, "c", "c"}, {nextStart, "start", "c"}} {
		m.loadWord(x, field(p, "product_"+o.name))
		m.loadWord(y, field(p, "product_"+o.step+"Step"))
		m.multiply(y, repeat)
		m.address(x, indexed(x, y, 4))
		if o.next != nextA {
			m.address(x, indexed(x, first, 4))
		}
		m.put(o.next, x)
	}
	m.loadWord(x, field(p, "product_rows"))
	m.put(nextRows, x)
	m.loadWord(x, field(p, "(product_rows+8)"))
	m.put(rowsLeft, x)

	m.loadByte(x, field(p, "product_pool"))
	m.jumpIfLess(x, 1, "plain")
	for height := strip.heights[0] &^ 3; height > 0; height -= 4 {
		writeTiles(m, height, strip.vectors, true)
	}
	t.label("plain") // a pool leaves no rows for these
	for _, height := range strip.heights {
		writeTiles(m, height, strip.vectors, false)
	}

	m.get(p, argument)
	m.get(repeat, repeatsNow)
	m.loadWord(x, field(p, "product_repeats"))
	m.negate(x)
	m.address(x, indexed(x, repeat, 1))
	m.address(repeat, at(repeat, 1))
	m.put(repeatsNow, repeat)
	m.jumpIfLess(x, 0, "repeat")
	m.ret()
}

// writeTiles writes a loop that takes height rows at a time, while it can.
func writeTiles(m machine, height, vectors int, pool bool) {
	t := m.target()
	const p, pointer, stride = reg(0), reg(1), reg(2)
	label := func(name string) string {
		if pool {
			name += "Pooled"
		}
		return fmt.Sprint(name, height)
	}
	sums := make([][]vec, height)
	for i := range sums {
		sums[i] = consecutive(i*vectors, vectors)
	}
	// eachSum walks a matrix of the product, and leaves next at its next tile.
	eachSum := func(name string, next slot, visit func(vec, mem)) {
		m.get(pointer, next)
		m.loadWord(stride, field(p, "(product_"+name+"+matrix_stride)"))
		for _, row := range sums {
			for j, sum := range row {
				visit(sum, at(pointer, j*t.vectorBytes()))
			}
			m.address(pointer, indexed(pointer, stride, 4))
		}
		m.put(next, pointer)
	}

	t.label(label("tile"))
	m.get(p, rowsLeft)
	m.jumpIfLess(p, height, label("done"))
	m.address(p, at(p, -height))
	m.put(rowsLeft, p)

	m.get(p, argument)
	m.loadWord(depthIndex, field(p, "(product_depth+8)"))
	m.negate(depthIndex)
	m.loadWord(pointer, field(p, "(product_start+8)"))
	m.jumpIfLess(pointer, 1, label("zero"))
	eachSum("start", nextStart, m.load)
	m.jump(label("started"))
	t.label(label("zero"))
	for _, sum := range consecutive(0, height*vectors) {
		m.zero(sum)
	}
	t.label(label("started"))

	writeChains(m, sums, label("depth"))

	m.get(p, argument)
	if pool {
		sums = writePool(m, sums, field(p, "product_floor"))
	}
	eachSum("c", nextC, func(sum vec, to mem) { m.store(to, sum) })
	m.jump(label("tile"))
	t.label(label("done"))
}

// writeChains writes the innermost loop, in which depthIndex rises to 0.
func writeChains(m machine, sums [][]vec, label string) {
	t := m.target()
	table, a := offsetInA, rowOfB // free until the loop starts
	m.get(table, nextRows)
	m.get(a, nextA)
	for i := range reg(len(sums)) {
		m.loadInt32(i, at(table, 4*int(i)))
		m.address(i, indexed(a, i, 4))
	}
	m.address(table, at(table, 4*len(sums)))
	m.put(nextRows, table)
	m.get(rowOfB, nextB)

	vectors := len(sums[0])
	b, temps := consecutive(len(sums)*vectors, vectors), consecutive((len(sums)+1)*vectors, 2)
	t.loop(label)
	m.loadInt32(offsetInA, indexed(depthEnd, depthIndex, 4))
	for j, v := range b {
		m.load(v, at(rowOfB, j*t.vectorBytes()))
	}
	m.address(rowOfB, indexed(rowOfB, strideOfB, 1))
	for i, row := range sums {
		m.multiplyAdd(row, indexed(reg(i), offsetInA, 4), b, temps[i%2])
	}
	m.countdown(depthIndex, 1, label)
}

// writePool takes the maximum of each four rows, and returns the rows that hold them.
func writePool(m machine, sums [][]vec, floorAt mem) (pooled [][]vec) {
	floor := vec(len(sums) * len(sums[0]))
	temp := floor + 1
	m.splat(floor, floorAt)
	for window := range slices.Chunk(sums, 4) {
		for j, best := range window[0] {
			m.compute(opLarger, temp, window[1][j], best)
			m.compute(opLarger, best, window[2][j], temp)
			m.compute(opLarger, temp, window[3][j], best)
			m.compute(opLarger, best, floor, temp)
		}
		pooled = append(pooled, window[0])
	}
	return pooled
}

func consecutive(first, n int) []vec {
	v := make([]vec, n)
	for i := range v {
		v[i] = vec(first + i)
	}
	return v
}
