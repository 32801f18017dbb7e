package cpu

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// This file records the operations that only move values.

// view records other strides over x's memory. restride is tried on a dummy
// tensor to learn the shape.
func (f *function) view(x *node, restride func(tensor) tensor) *node {
	shape := shapes.Make(x.shape.DType, restride(denseTensor(nil, x.dims())).dims...)
	return f.add(&node{kind: kindView, shape: shape, in: []*node{x}, restride: restride})
}

func (f *function) reshape(x *node, dims ...int) *node {
	if slices.Equal(x.dims(), dims) {
		return x
	}
	return f.add(&node{kind: kindReshape, shape: shapes.Make(x.shape.DType, dims...), in: []*node{x}})
}

func (f *function) transpose(x *node, order ...int) *node {
	if slices.IsSorted(order) {
		return x
	}
	if x.kind == kindMatMul && len(order) == 2 {
		// Cheaper than moving the product afterwards.
		return f.matMul(f.transpose(x.in[1], 1, 0), f.transpose(x.in[0], 1, 0))
	}
	order = slices.Clone(order)
	return f.view(x, func(t tensor) tensor { return t.transpose(order...) })
}

// untranspose undoes a transpose by order.
func (f *function) untranspose(x *node, order []int) *node {
	inverse := make([]int, len(order))
	for to, from := range order {
		inverse[from] = to
	}
	return f.transpose(x, inverse...)
}

func (f *function) slice(x *node, axis, start, count, step int) *node {
	if count == x.dims()[axis] {
		return x
	}
	return f.view(x, func(t tensor) tensor { return t.slice(axis, start, count, step) })
}

// part records the i-th of count equal parts of x along an axis.
func (f *function) part(x *node, axis, i, count int) *node {
	size := x.dims()[axis] / count
	return f.slice(x, axis, i*size, size, 1)
}

func (f *function) Identity(x value) (value, error) { return x, nil }

func (f *function) Reshape(x value, dims ...int) (value, error) {
	if _, err := shapeinference.ReshapeOp(x.(*node).shape, dims); err != nil {
		return nil, err
	}
	return f.reshape(x.(*node), dims...), nil
}

func (f *function) Transpose(x value, order ...int) (value, error) {
	if _, err := shapeinference.TransposeOp(x.(*node).shape, order); err != nil {
		return nil, err
	}
	return f.transpose(x.(*node), order...), nil
}

func (f *function) BroadcastInDim(x value, shape shapes.Shape, axes []int) (value, error) {
	if err := shapeinference.BroadcastInDimOp(x.(*node).shape, shape, axes); err != nil {
		return nil, err
	}
	dims, axes := slices.Clone(shape.Dimensions), slices.Clone(axes)
	return f.view(x.(*node), func(t tensor) tensor { return t.spread(dims, axes) }), nil
}

func (f *function) Slice(x value, starts, limits, strides []int) (value, error) {
	shape, err := shapeinference.SliceOp(x.(*node).shape, starts, limits, strides)
	if err != nil {
		return nil, err
	}
	starts, strides = slices.Clone(starts), slices.Clone(strides)
	return f.view(x.(*node), func(t tensor) tensor {
		for axis, dim := range shape.Dimensions {
			t = t.slice(axis, starts[axis], dim, strides[axis])
		}
		return t
	}), nil
}

func (f *function) Reverse(x value, axes ...int) (value, error) {
	axes = slices.Clone(axes)
	n := f.view(x.(*node), func(t tensor) tensor {
		for _, axis := range axes {
			t = t.slice(axis, t.dims[axis]-1, t.dims[axis], -1)
		}
		return t
	})
	n.op, n.axes = backends.OpTypeReverse, axes
	return n, nil
}

func (f *function) Concatenate(axis int, operands ...value) (value, error) {
	in := nodesOf(operands)
	shape, err := shapeinference.ConcatenateOp(shapesOf(in), axis)
	if err != nil {
		return nil, err
	}
	return f.add(&node{kind: kindConcatenate, shape: shape, in: in, axes: []int{axis}}), nil
}

func (f *function) Pad(x, fill value, config ...backends.PadAxis) (value, error) {
	if _, err := shapeinference.PadOp(x.(*node).shape, config...); err != nil {
		return nil, err
	}
	return f.pad(x.(*node), fill.(*node), config...), nil
}

func (f *function) pad(x, fill *node, config ...backends.PadAxis) *node {
	pads := make([]backends.PadAxis, x.shape.Rank())
	copy(pads, config)
	if !slices.ContainsFunc(pads, func(p backends.PadAxis) bool { return p != backends.PadAxis{} }) {
		return x
	}
	shape := x.shape.Clone()
	for axis, p := range pads {
		shape.Dimensions[axis] = p.Start + dilated(x.dims()[axis], p.Interior+1) + p.End
	}
	return f.add(&node{kind: kindPad, shape: shape, in: []*node{x, fill}, pads: pads})
}

// dilated returns the extent of n positions that lie step apart.
func dilated(n, step int) int { return (n-1)*step + 1 }
