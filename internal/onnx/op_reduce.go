package onnx

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// A reducer folds some axes, and leaves them with length 1.
type reducer func(v value, axes []int) value

func reduction(f reducer) operator {
	return func(c *call) value {
		x, listed := c.in(0), c.ints(1, "axes")
		if len(listed) == 0 && c.int("noop_with_empty_axes", 0) == 0 {
			listed = count(x.rank())
		}
		if len(listed) == 0 {
			return x
		}
		axes := x.axes(listed)
		return c.keepOrDrop(f(x, axes), axes)
	}
}

// axes turns the file's axes into ours, in rising order.
func (v value) axes(listed []int) []int {
	axes := make([]int, len(listed))
	for i, axis := range listed {
		axes[i] = v.axis(axis)
	}
	slices.Sort(axes)
	return slices.Compact(axes)
}

func (c *call) keepOrDrop(y value, axes []int) value {
	if c.int("keepdims", 1) != 0 {
		return y
	}
	return y.without(axes)
}

// without drops axes of length 1, given in rising order.
func (v value) without(axes []int) value {
	dims := slices.Clone(v.dims)
	for _, axis := range slices.Backward(axes) {
		dims = slices.Delete(dims, axis-1, axis)
	}
	return v.as(dims...)
}

// reduce leaves at most one kept axis inside the folded ones. So the batch stays outside,
// where its size cannot change the order of a sum.
func (v value) reduce(axes []int, build func(x *graph.Node, axes ...int) *graph.Node, fold func(a, b float64) float64) value {
	full := v.full()
	for _, axis := range axes {
		full[axis] = 1
	}
	if v.isKnown() && v.size() > 0 && product(full) == 1 {
		result := v.known[0]
		for _, x := range v.known[1:] {
			result = fold(result, x)
		}
		return v.constant(v.kind, full[1:], v.kind.round(result))
	}
	v = v.lift()
	order := v.order()
	folded := slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return !slices.Contains(axes, axis) })
	last, inner := slices.Clone(folded), 1
	long := slices.DeleteFunc(order, func(axis int) bool { return v.full()[axis] == 1 })
	if n := len(long); n > 0 && long[n-1] > 1 && !slices.Contains(axes, long[n-1]) {
		last, inner = append(last, long[n-1]), full[long[n-1]]
	}
	order = v.order(last...)
	return v.laid(build(v.arrange(order, product(full)/inner, product(pick(v.full(), folded)), inner), 1), full, order)
}

func (v value) sum(axes []int) value { return v.reduce(axes, graph.ReduceSum, add.fold) }
func (v value) max(axes []int) value { return v.reduce(axes, layer.Largest, math.Max) }

func (v value) negated() value       { return multiply.of(v, v.number(-1)) }
func (v value) min(axes []int) value { return v.negated().max(axes).negated() }

func (v value) mean(axes []int) value {
	return divide.of(v.sum(axes), v.number(float64(product(pick(v.full(), axes)))))
}

func (v value) product(axes []int) value {
	return v.reduce(axes, func(*graph.Node, ...int) *graph.Node {
		fail("only a whole shape or constant can be multiplied out")
		return nil
	}, multiply.fold)
}

func (v value) norm1(axes []int) value { return v.mapped(absolute).sum(axes) }

// norm2 has PyTorch's gradient of 0 for a vector of zeros.
func (v value) norm2(axes []int) value {
	return multiply.of(v, v).sum(axes).mapped(func(squares *graph.Node) *graph.Node {
		return graph.Sqrt(layer.ReLU(squares))
	})
}

func (v value) logSumExp(axes []int) value {
	top := v.max(axes).mapped(graph.StopGradient)
	return add.of(subtract.of(v, top).mapped(graph.Exp).sum(axes).mapped(graph.Log), top)
}

func extremeIndex(find func(x *graph.Node, axis int, dtype ...dtypes.DType) *graph.Node) operator {
	return func(c *call) value {
		if c.int("select_last_index", 0) != 0 {
			fail("select_last_index is not supported")
		}
		x := c.in(0).lift()
		axes := []int{x.axis(c.int("axis", 0))}
		y := x.reduce(axes, func(x *graph.Node, axes ...int) *graph.Node {
			return graph.StopGradient(graph.ConvertDType(find(x, axes[0]), x.DType()))
		}, nil)
		y.kind = integer
		return c.keepOrDrop(y, axes)
	}
}

// runningSum adds ever longer shifts of the sum so far.
func runningSum(c *call) value {
	if c.int("exclusive", 0) != 0 || c.int("reverse", 0) != 0 {
		fail("exclusive and reverse are not supported")
	}
	x := c.in(0)
	axis := x.axis(toInt(c.scalar(1, "", 0))) - 1
	for shift, length := 1, x.dims[axis]; shift < length; shift *= 2 {
		zeros := x.number(0).expand(0, with(x.dims, axis, shift))
		x = add.of(x, concatenate(axis, zeros, x.stretch(axis, 0, length-shift, 1)))
	}
	return x
}

func globalPool(f reducer) operator {
	return func(c *call) value { return f(c.image(0), progression(3, c.in(0).rank()-2, 1)) }
}
