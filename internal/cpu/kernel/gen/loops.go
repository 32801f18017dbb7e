package main

import (
	"fmt"
	"maps"
	"slices"
)

// The registers of a sweep's loops. Its operands take those that follow.
const (
	sweepArgs reg = iota
	sweepTemp
	sweepRows
	sweepColumns
	sweepRewind // minus the bytes that a row advances a pointer by
	sweepOperands
)

// A cursor holds the registers of an operand. Only one with squares has the last three.
type cursor struct {
	base              reg
	squares           bool
	down, across, row reg
	rowNow            int // which row of the square the register row points to; 0 for none
}

// A sweepWriter turns a body into two nested loops, and gives its values registers.
type sweepWriter struct {
	machine
	name    string
	cursors []cursor
	uses    map[*node]int
	homes   map[*node]vec
	busy    []bool
}

func writeSweep(m machine, s sweep) {
	b := &body{loads: map[tap]*node{}, scalars: map[int]*node{}, constants: map[uint32]*node{}}
	s.body(b)
	order, uses := b.schedule()
	t := m.target()
	w := &sweepWriter{machine: m, name: s.name, uses: uses, homes: map[*node]vec{}, busy: make([]bool, t.vectors)}

	t.begin(t.sweepName(s), 0, 8)
	m.get(sweepArgs, "s+0(FP)")
	w.setUpInvariants(b)
	w.setUpCursors(order)
	m.loadWord(sweepRows, field(sweepArgs, "sweep_rows"))
	m.loadWord(sweepRewind, field(sweepArgs, "sweep_width"))
	m.shift(sweepRewind, -4)
	m.shift(sweepRewind, 6)
	m.negate(sweepRewind)

	t.label("row")
	m.address(sweepColumns, at(sweepRewind, 0))
	t.label("column")
	for _, n := range order {
		w.write(n)
	}
	for _, c := range w.cursors {
		m.address(c.base, at(c.base, t.vectorBytes()))
	}
	m.countdown(sweepColumns, t.vectorBytes(), "column")
	for i, c := range w.cursors {
		m.loadWord(sweepTemp, operandField(i, "stride"))
		m.address(sweepTemp, indexed(sweepRewind, sweepTemp, 4))
		m.address(c.base, indexed(c.base, sweepTemp, 1))
	}
	m.countdown(sweepRows, -1, "row")
	m.ret()
}

func operandField(i int, name string) mem {
	return field(sweepArgs, fmt.Sprintf("(sweep_operands+%d*operand__size+operand_%s)", i, name))
}

// setUpInvariants loads the scalars and constants, which keep their registers.
func (w *sweepWriter) setUpInvariants(b *body) {
	for _, i := range slices.Sorted(maps.Keys(b.scalars)) {
		if n := b.scalars[i]; w.uses[n] > 0 {
			w.uses[n]++
			w.splat(w.allocate(n), field(sweepArgs, fmt.Sprintf("(sweep_scalars+%d)", 4*i)))
		}
	}
	for _, bits := range slices.Sorted(maps.Keys(b.constants)) {
		if n := b.constants[bits]; w.uses[n] > 0 {
			w.uses[n]++
			w.splatBits(w.allocate(n), bits, sweepTemp)
		}
	}
}

func (w *sweepWriter) setUpCursors(order []*node) {
	for _, n := range order {
		for len(w.cursors) <= n.tap.operand {
			w.cursors = append(w.cursors, cursor{})
		}
		if n.tap.i+n.tap.j > 0 {
			w.cursors[n.tap.operand].squares = true
		}
	}
	next := sweepOperands
	for i := range w.cursors {
		c := &w.cursors[i]
		c.base, next = next, next+1
		w.loadWord(c.base, operandField(i, "data"))
		if c.squares {
			c.down, c.across, c.row, next = next, next+1, next+2, next+3
			w.loadWord(c.down, operandField(i, "down"))
			w.shift(c.down, 2)
			w.loadWord(c.across, operandField(i, "across"))
			w.shift(c.across, 2)
		}
	}
	if next > regs {
		panic("too few general registers for " + w.name)
	}
}

// locate returns the address of a tap, and writes what it takes to get there.
func (w *sweepWriter) locate(t tap) mem {
	c := &w.cursors[t.operand]
	row := c.base
	if t.i > 0 {
		if c.rowNow != t.i {
			w.address(c.row, w.stepped(c.base, c.down, t.i))
		}
		row, c.rowNow = c.row, t.i
	}
	return w.stepped(row, c.across, t.j)
}

// stepped returns the address base + n*step, for n up to 3.
func (w *sweepWriter) stepped(base, step reg, n int) mem {
	switch n {
	case 0:
		return at(base, 0)
	case 3:
		w.address(sweepTemp, indexed(base, step, 1))
		return indexed(sweepTemp, step, 2)
	}
	return indexed(base, step, n)
}

func (w *sweepWriter) allocate(n *node) vec {
	free := slices.Index(w.busy, false)
	if free < 0 {
		panic("too few vector registers for " + w.name)
	}
	w.busy[free], w.homes[n] = true, vec(free)
	return vec(free)
}

func (w *sweepWriter) write(n *node) {
	args := make([]vec, len(n.args))
	for i, arg := range n.args {
		args[i] = w.homes[arg]
		w.uses[arg]--
	}
	switch {
	case n.op == opLoad:
		w.load(w.allocate(n), w.locate(n.tap))
	case n.op == opLiteral:
		w.splatBits(w.allocate(n), n.bits, sweepTemp)
	case n.op == opStore:
		w.store(w.locate(n.tap), args[0])
	case n.op != opFMA:
		w.compute(n.op, w.allocate(n), args...)
	case w.uses[n.args[2]] == 0:
		w.homes[n] = args[2]
		w.compute(opFMA, args[2], args[:2]...)
	default:
		w.move(w.allocate(n), args[2])
		w.compute(opFMA, w.homes[n], args[:2]...)
	}
	for i, arg := range n.args {
		if home, ok := w.homes[n]; w.uses[arg] == 0 && (!ok || home != args[i]) {
			w.busy[args[i]] = false
		}
	}
}
