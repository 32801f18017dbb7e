package onnx

import (
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// matMul follows NumPy's rules.
func matMul(a, b value) value {
	switch {
	case a.rank() == 0 || b.rank() == 0:
		fail("a scalar is no matrix")
	case a.rank() == 1:
		y := matMul(a.padded(2), b)
		return y.without([]int{y.axis(max(-2, -b.rank()))})
	case b.rank() == 1:
		y := matMul(a, b.as(b.size(), 1))
		return y.without([]int{y.rank()})
	}
	a, b = a.lift(), b.lift()
	rows, depth, columns := a.dims[a.rank()-2], a.dims[a.rank()-1], b.dims[b.rank()-1]
	if depth != b.dims[b.rank()-2] {
		fail("a tensor of shape %v cannot be multiplied by one of shape %v", a.dims, b.dims)
	}
	if b.rank() == 2 && b.groups == 0 { // a dense layer: one product for all rows, in any order
		order, full := a.order(a.rank()), with(a.full(), a.rank(), columns)
		checkDims(full)
		right, summed := b.matrices()
		y := graph.DotGeneral(a.arrange(order, product(full)/columns, depth), []int{1}, nil, reshape(right, right.Shape().Dimensions[1:]...), []int{summed - 1}, nil)
		return a.laid(y, full, order)
	}
	groups, stack := max(a.groups, b.groups), broadcastDims(a.dims[:a.rank()-2], b.dims[:b.rank()-2])
	full := slices.Concat([]int{max(groups, 1)}, stack, []int{rows, columns})
	checkDims(full)
	left, leftRows := a.expand(groups, slices.Concat(stack, []int{rows, depth})).matrices()
	right, rightRows := b.expand(groups, slices.Concat(stack, []int{depth, columns})).matrices()
	a.groups = groups
	return a.holding(graph.DotGeneral(left, []int{3 - leftRows}, []int{0}, right, []int{rightRows}, []int{0}), full)
}

// matrices gives a stack of matrices, each transposed if that is how it lies, and the axis of their rows.
func (v value) matrices() (stack *graph.Node, rows int) {
	order, last := count(v.rank()+1), v.rank()
	rows = 1
	if lying := v.order(); slices.Index(lying, last) < slices.Index(lying, last-1) {
		order[last-1], order[last], rows = last, last-1, 2
	}
	dims := pick(v.full(), order)
	return v.arrange(order, product(dims[:last-1]), dims[last-1], dims[last]), rows
}

func gemm(c *call) value {
	operand := func(i int, flag string) value {
		if c.int(flag, 0) != 0 {
			return c.in(i).transpose(1, 0)
		}
		return c.in(i).transpose(0, 1)
	}
	scaled := func(v value, factor string) value {
		if c.float(factor, 1) == 1 {
			return v
		}
		return multiply.of(v, v.number(c.float(factor, 1)))
	}
	y := scaled(matMul(operand(0, "transA"), operand(1, "transB")), "alpha")
	if !c.has(2) {
		return y
	}
	return add.of(y, scaled(c.in(2), "beta"))
}

// A term is an operand of Einsum, with a label for each axis.
type term struct {
	value
	labels []rune
}

func einsum(c *call) value {
	equation := strings.ReplaceAll(firstOr(c.texts("equation"), ""), " ", "")
	left, right, explicit := strings.Cut(equation, "->")
	operands, inputs := strings.Split(left, ","), c.all()
	if !explicit || len(operands) != len(inputs) || len(equation) > 100 {
		fail("the equation %.100q needs a term for each input, and its result after ->", equation)
	}
	const unnamed = "0123456789!@#" // stand for the axes of an ellipsis, counted from the end
	terms, widest := make([]term, len(inputs)), 0
	for i, v := range inputs {
		spare := max(0, v.rank()-len(strings.ReplaceAll(operands[i], "...", "")))
		terms[i], widest = term{v, []rune(strings.Replace(operands[i], "...", unnamed[len(unnamed)-spare:], 1))}, max(widest, spare)
		if len(slices.Compact(slices.Sorted(slices.Values(terms[i].labels)))) != v.rank() || len(terms[i].labels) != v.rank() {
			fail("the term %.100q needs a different label for each axis of %v", operands[i], v.dims)
		}
	}
	wanted := []rune(strings.Replace(right, "...", unnamed[len(unnamed)-widest:], 1))
	result := terms[0]
	for i := 1; i < len(terms); i++ {
		needed := slices.Clone(wanted)
		for _, later := range terms[i+1:] {
			needed = append(needed, later.labels...)
		}
		result = contract(result.keeping(slices.Concat(needed, terms[i].labels)), terms[i].keeping(slices.Concat(needed, result.labels)), needed)
	}
	return result.keeping(wanted).ordered(wanted)
}

// among gives the labels that are in the list or, without inside, those that are not.
func among(labels, list []rune, inside bool) []rune {
	return slices.DeleteFunc(slices.Clone(labels), func(label rune) bool { return slices.Contains(list, label) != inside })
}

func (t term) positions(labels []rune) []int {
	positions := make([]int, len(labels))
	for i, label := range labels {
		positions[i] = slices.Index(t.labels, label)
	}
	return positions
}

func (t term) ordered(labels ...[]rune) value {
	return t.transpose(t.positions(slices.Concat(labels...))...)
}
func (t term) lengths(labels []rune) []int { return pick(t.dims, t.positions(labels)) }

// keeping sums over every label that is not needed.
func (t term) keeping(needed []rune) term {
	axes := t.axes(t.positions(among(t.labels, needed, false)))
	if len(axes) == 0 {
		return t
	}
	return term{t.sum(axes).without(axes), among(t.labels, needed, true)}
}

func contract(a, b term, needed []rune) term {
	shared := among(a.labels, b.labels, true)
	stack, summed := among(shared, needed, true), among(shared, needed, false)
	rows, columns := among(a.labels, shared, false), among(b.labels, shared, false)
	matrices := func(t term, first, second []rune) value {
		return t.ordered(stack, first, second).as(append(t.lengths(stack), product(t.lengths(first)), product(t.lengths(second)))...)
	}
	y := matMul(matrices(a, rows, summed), matrices(b, summed, columns))
	return term{y.as(slices.Concat(y.dims[:len(stack)], a.lengths(rows), b.lengths(columns))...), slices.Concat(stack, rows, columns)}
}
