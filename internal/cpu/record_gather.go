package cpu

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// This file records and lowers lookups of whole rows, which is what an embedding and its gradient are.

// picksRows reports whether each index stands for one position along the first axis of a table.
func picksRows(indices *node, indexAxis int, dropped, indexed []int) bool {
	first := []int{0}
	return indexAxis == indices.shape.Rank()-1 && indices.shape.Dim(-1) == 1 && slices.Equal(dropped, first) && slices.Equal(indexed, first)
}

func (f *function) Gather(operand, starts value, indexAxis int, offsetAxes, collapsed, indexed, sizes []int, _ bool) (value, error) {
	table, indices := operand.(*node), starts.(*node)
	if !picksRows(indices, indexAxis, collapsed, indexed) || !slices.Equal(sizes[1:], table.dims()[1:]) ||
		!slices.Equal(offsetAxes, sequence(indexAxis, indexAxis+len(sizes)-1)) {
		return nil, lacks("the operation Gather of anything but whole rows")
	}
	shape := shapes.Make(table.shape.DType, slices.Concat(indices.dims()[:indexAxis], sizes[1:])...)
	return f.add(&node{kind: kindGather, shape: shape, in: []*node{table, indices}}), nil
}

func (f *function) ScatterSum(operand, starts, updates value, indexAxis int, windowAxes, inserted, indexed []int, _, _ bool) (value, error) {
	table, indices, rows := operand.(*node), starts.(*node), updates.(*node)
	if !picksRows(indices, indexAxis, inserted, indexed) || !slices.Equal(windowAxes, sequence(indexAxis, rows.shape.Rank())) ||
		!slices.Equal(rows.dims(), slices.Concat(indices.dims()[:indexAxis], table.dims()[1:])) {
		return nil, lacks("the operation ScatterSum of anything but whole rows")
	}
	return f.add(&node{kind: kindScatter, shape: table.shape, in: []*node{table, indices, rows}}), checkFloat(backends.OpTypeScatterSum, table)
}

func (l *lowering) gather(n *node) tensor {
	dst, table, indices := newTensor(n.dims()...), l.span(n.in[0]), l.span(n.in[1])
	l.emit("gather", buffersOf(table, indices), []*buffer{dst.buffer}, nil, func() {
		kernel.Gather(dst.buffer.data, table.floats(), indices.floats())
	})
	return dst
}

func (l *lowering) scatter(n *node) tensor {
	dst, table, indices, rows := newTensor(n.dims()...), l.tensor(n.in[0]), l.span(n.in[1]), l.span(n.in[2])
	start := copier(dst, table)
	l.emit("scatter", append(buffersOf(indices, rows), table.buffer), []*buffer{dst.buffer}, nil, func() {
		start()
		kernel.ScatterAdd(dst.buffer.data, rows.floats(), indices.floats())
	})
	return dst
}
