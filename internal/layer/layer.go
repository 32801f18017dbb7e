// Package layer builds PyTorch's layers from GoMLX operations, for the built-in models and for
// imported ones alike. It declares no tensors. Images are channels-last.
//
// Where GoMLX's gradient is missing, wrong or slow, a layer states its own, again in plain
// operations, so it runs on any backend.
package layer

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// WithGradient gives y, which was computed from the inputs, a gradient of its own: backward
// turns that of y into one for each input.
//
// GoMLX only lets an identity have its own gradient. So one follows y, to see its gradient, and
// one follows each input, to hand over the result. A branch that is never taken joins them.
func WithGradient(y *graph.Node, backward func(dy *graph.Node) []*graph.Node, inputs ...*graph.Node) *graph.Node {
	var gradients []*graph.Node
	untaken := number(y, 0)
	for i, x := range inputs {
		x = graph.IdentityWithCustomGradient(x, func(_, _ *graph.Node) *graph.Node { return gradients[i] })
		untaken = graph.Add(untaken, graph.ReduceAllSum(x))
	}
	joined := graph.Where(graph.Const(y.Graph(), true), graph.StopGradient(y), untaken)
	return graph.IdentityWithCustomGradient(joined, func(_, dy *graph.Node) *graph.Node {
		gradients = backward(dy)
		return dy
	})
}

// withSlope is WithGradient for one input.
func withSlope(y, x *graph.Node, backward func(dy *graph.Node) *graph.Node) *graph.Node {
	return WithGradient(y, func(dy *graph.Node) []*graph.Node { return []*graph.Node{backward(dy)} }, x)
}

func number(like *graph.Node, value float64) *graph.Node {
	return graph.Scalar(like.Graph(), like.DType(), value)
}

func dims(x *graph.Node) []int { return slices.Clone(x.Shape().Dimensions) }

// Slice keeps count positions of an axis, from start and step apart.
func Slice(x *graph.Node, axis, start, count, step int) *graph.Node {
	if count == x.Shape().Dim(axis) {
		return x
	}
	return graph.SliceAxis(x, axis, graph.AxisRange(start, start+(count-1)*step+1).Stride(step))
}

// Split cuts the first axis into equal parts. Their gradients are joined, where GoMLX would pad
// each to the full size and add them up.
func Split(x *graph.Node, count int) []*graph.Node {
	parts, gradients := graph.Split(x, 0, count), make([]*graph.Node, count)
	// A part's hook leads to this one, which GoMLX reaches after all of those.
	whole := graph.ReduceAllSum(graph.IdentityWithCustomGradient(x, func(_, _ *graph.Node) *graph.Node { return graph.Concatenate(gradients, 0) }))
	for i, part := range parts {
		gradients[i] = graph.ZerosLike(part)
		parts[i] = withSlope(part, whole, func(dy *graph.Node) *graph.Node {
			gradients[i] = dy
			return graph.ZerosLike(whole)
		})
	}
	return parts
}

// Pad is GoMLX's, with a gradient. No count may be negative.
func Pad(x *graph.Node, fill float64, pads ...backends.PadAxis) *graph.Node {
	if !slices.ContainsFunc(pads, func(p backends.PadAxis) bool { return p != backends.PadAxis{} }) {
		return x
	}
	pads = append(slices.Clone(pads), make([]backends.PadAxis, x.Rank()-len(pads))...)
	return withSlope(graph.Pad(x, number(x, fill), pads...), x, func(dy *graph.Node) *graph.Node {
		for axis, p := range pads {
			dy = Slice(dy, axis, p.Start, x.Shape().Dim(axis), p.Interior+1)
		}
		return dy
	})
}

// MatMul multiplies two matrices.
func MatMul(a, b *graph.Node) *graph.Node {
	return graph.DotGeneral(a, []int{1}, nil, b, []int{0}, nil)
}

// AddBias adds a vector along the last axis.
func AddBias(x, bias *graph.Node) *graph.Node {
	return graph.Add(x, graph.ExpandLeftToRank(bias, x.Rank()))
}

// Lookup gives the row of table for each of ids, which are whole numbers of any type.
func Lookup(table, ids *graph.Node) *graph.Node {
	return graph.Gather(table, graph.InsertAxes(graph.ConvertDType(graph.StopGradient(ids), dtypes.Int32), -1))
}
