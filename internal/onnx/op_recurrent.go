package onnx

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// cell also gives the count of its gates, whose order is ONNX's.
func (c *call) cell(directions int) (cell layer.Cell, gates int) {
	if c.has(4) {
		fail("sequence lengths, as from pack_padded_sequence, are not supported: run the layer on the padded batch")
	}
	if c.has(7) || c.list("clip") != nil || c.int("input_forget", 0) != 0 || c.int("layout", 0) != 0 {
		fail("peepholes, clip, input_forget and layout are not supported")
	}
	uses := func(functions ...string) bool {
		return slices.Equal(c.texts("activations"), slices.Repeat(functions, directions))
	}
	usual := c.texts("activations") == nil
	switch {
	case c.op == "LSTM" && (usual || uses("Sigmoid", "Tanh", "Tanh")):
		return layer.LSTM(0, 2, 3, 1), 4
	case c.op == "GRU" && (usual || uses("Sigmoid", "Tanh")) && c.int("linear_before_reset", 0) != 0:
		return layer.GRU(1, 0), 3
	case c.op == "RNN" && (usual || uses("Tanh") || uses("Relu")):
		return layer.Elman(uses("Relu")), 1
	}
	fail("only PyTorch's form of it is supported: the usual activations and, in a GRU, linear_before_reset")
	return nil, 0
}

// recurrent is LSTM, GRU and RNN.
func recurrent(c *call) value {
	direction, directions := c.choice("direction", "forward", "reverse", "bidirectional"), 1
	if direction == "bidirectional" {
		directions = 2
	}
	cell, gates := c.cell(directions)
	x, inputWeights, stateWeights := c.in(0).lift(), c.in(1), c.in(2)
	if x.rank() != 3 || stateWeights.rank() != 3 || x.groups == 0 || inputWeights.groups+stateWeights.groups > 0 {
		fail("it needs samples shaped [steps, batch, features], and weights that do not depend on them")
	}
	steps, batch, width := x.dims[0], x.dims[1], stateWeights.dims[2]
	c.checkNotAlongBatch(steps, batch)
	if steps > maxSteps {
		fail("its %d steps are past the limit of %d", steps, maxSteps)
	}
	c.reserve(25 * steps * directions)
	// of gives one direction's part of an input, which is zero if it is absent.
	of := func(i, d int, dims ...int) value {
		if !c.has(i) {
			return x.number(0).expand(0, dims)
		}
		if v := c.in(i); !slices.Equal(v.dims, slices.Concat([]int{directions}, dims)) {
			fail("input %d has the shape %v, and needs %d of %v", i+1, v.dims, directions, dims)
		}
		return c.in(i).stretch(0, d, 1, 1).as(dims...)
	}
	first := func(i, d int) *graph.Node {
		return of(i, d, batch, width).expand(x.groups, []int{batch, width}).flat(x.groups*batch, width)
	}
	timeFirst := []int{1, 0, 2, 3}
	x = x.laid(x.arrange(timeFirst), x.full(), timeFirst)
	var outputs [3][]value
	for d := range directions {
		biases := of(3, d, 2*gates*width)
		r := layer.Recurrence{
			Cell: cell, Backwards: d == 1 || direction == "reverse", First: layer.State{H: first(5, d)},
			Weights: of(2, d, gates*width, width).transpose(1, 0).flat(width, gates*width),
			Bias:    biases.stretch(0, gates*width, gates*width, 1).flat(gates * width),
		}
		if c.op == "LSTM" {
			r.First.C = first(6, d)
		}
		share := add.of(matMul(x, of(1, d, gates*width, x.dims[2]).transpose(1, 0)), biases.stretch(0, 0, gates*width, 1))
		hs, final := r.Run(share.arrange(timeFirst, steps, x.groups*batch, gates*width))
		outputs[0] = append(outputs[0], x.laid(hs, []int{x.groups, steps, 1, batch, width}, []int{1, 0, 3, 2, 4}))
		for i, state := range []*graph.Node{final.H, cmp.Or(final.C, final.H)} {
			outputs[1+i] = append(outputs[1+i], x.holding(state, []int{x.groups, 1, batch, width}))
		}
	}
	return value{items: []value{joinDirections(outputs[0]), concatenate(0, outputs[1]...), concatenate(0, outputs[2]...)}}
}

// joinDirections lays them side by side in each step and sample, which is how PyTorch goes on to read them.
func joinDirections(parts []value) value {
	for i, part := range parts {
		parts[i] = part.transpose(0, 2, 1, 3)
	}
	return concatenate(2, parts...).transpose(0, 2, 1, 3)
}
