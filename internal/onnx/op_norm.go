package onnx

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// batchNorm takes its statistics over all groups together, less the samples that pad the last.
func batchNorm(c *call) value {
	x := c.in(0).lift()
	if x.rank() < 2 || x.groups == 0 || len(c.inputs) != 5 || c.tensors[c.inputs[3]] == nil || c.tensors[c.inputs[3]].Role != Statistic {
		fail("it needs samples with channels, and running statistics")
	}
	channels, batch := x.dims[1], c.x.dims[0]
	vector := func(i int) *graph.Node { return c.in(i).as(channels).flat(channels) }
	if x.dims[0] != batch && c.input.dims[0] > 1 {
		fail("its first axis is not the batch, which was fixed at %d: export with a dynamic batch axis, or a batch of 1", batch)
	}
	order := slices.Concat([]int{0, 1}, progression(3, x.rank()-2, 1), []int{2})
	rows := x.groups * x.dims[0]
	dims := slices.Concat([]int{rows}, x.dims[2:], []int{channels})
	if shape := x.node.Shape(); shape.Rank() > 1 && shape.Dim(0) == rows && shape.Dim(-1) == channels {
		dims = shape.Dimensions
	}
	padding := x.groups*batch - c.samples
	y := c.host.BatchNorm(layer.Slice(x.arrange(order, dims...), 0, 0, rows-padding, 1),
		vector(1), vector(2), vector(3), vector(4), c.float("epsilon", 1e-5), 1-c.float("momentum", 0.9))
	return x.laid(layer.Pad(y, 0, backends.PadAxis{End: padding}), x.full(), order)
}

// standardize works over the file's axes from first on. It leaves them where they lie, even if they
// are scattered, as a group's are in a channels-last image.
func (c *call) standardize(x value, first int) value {
	x, axes := x.lift().split()
	if x.size() == product(x.dims[:first]) {
		return subtract.of(x, x)
	}
	inside, stored := slices.Concat(axes[first+1:]...), slices.SortedFunc(slices.Values(slices.Concat(axes...)), outermostFirst)
	if slices.Contains(inside, stored[0]) && len(inside) < len(stored) { // the batch must stay outside the sums
		x = x.holding(x.flat(x.full()...), x.full())
		return c.standardize(x, first)
	}
	dims, folded := []int{1}, []int(nil)
	for _, r := range stored {
		within := slices.Contains(inside, r)
		if last := len(dims) - 1; within != slices.Contains(folded, last) {
			if dims = append(dims, 1); within {
				folded = append(folded, last+1)
			}
		}
		dims[len(dims)-1] *= r.size
	}
	return x.mapped(func(x *graph.Node) *graph.Node {
		return reshape(layer.Standardize(reshape(x, dims...), c.float("epsilon", 1e-5), folded...), x.Shape().Dimensions...)
	})
}

// affine applies the node's scale and offset, unless they are constants that change nothing.
func (c *call) affine(x value, shaped func(value) value) value {
	for i, op := range []binary{multiply, add} {
		if !c.has(i + 1) {
			continue
		}
		v, neutral := shaped(c.in(i+1)), float64(1-i)
		if !v.isKnown() || slices.ContainsFunc(v.known, func(x float64) bool { return x != neutral }) {
			x = op.of(x, v)
		}
	}
	return x
}

func instanceNorm(c *call) value {
	x := c.image(0)
	return c.affine(c.standardize(x, 2), func(v value) value { return v.alongChannels(x) })
}

func groupNorm(c *call) value {
	x, groups := c.in(0), c.int("num_groups", 0)
	if x.rank() < 2 || groups < 1 || x.dims[1]%groups != 0 || c.opset < 21 {
		fail("it needs opset 21, and channels that divide into its %d groups", groups)
	}
	y := c.standardize(x.as(x.dims[0], groups, product(x.dims[1:])/groups), 2).as(x.dims...)
	return c.affine(y, func(v value) value { return v.alongChannels(x) })
}

func layerNorm(c *call) value {
	x := c.in(0)
	return c.affine(c.standardize(x, x.axis(c.int("axis", -1))-1), func(v value) value { return v })
}

// dropout ignores the node's training_mode, which only tells the mode of the export.
func dropout(c *call) value {
	rate := c.scalar(1, "ratio", 0.5)
	if !(rate >= 0 && rate < 1) {
		fail("its rate must be at least 0 and under 1, not %v", rate)
	}
	return c.in(0).mapped(func(x *graph.Node) *graph.Node { return c.host.Dropout(x, rate) })
}
