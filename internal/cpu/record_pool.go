package cpu

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

func slidesOf(x *node, sizes, strides []int, paddings [][2]int) []slide {
	slides := make([]slide, x.shape.Rank())
	for axis := range slides {
		size, padding := at(sizes, axis, 1), at(paddings, axis, [2]int{})
		slides[axis] = slide{size, at(strides, axis, size), padding[0], padding[1]}
	}
	return slides
}

var stillSlide = slide{size: 1, stride: 1}

// poolShape describes pooling over one axis or two adjacent ones; the axes before
// them count as the batch, and those after as channels.
func poolShape(dims []int, slides []slide) (kernel.PoolShape, error) {
	dims, slides = append(slices.Clone(dims), 1, 1), append(slides, stillSlide, stillSlide)
	moves := func(s slide) bool { return s != stillSlide }
	h := max(0, slices.IndexFunc(slides, moves))
	if slices.ContainsFunc(slides[h+2:], moves) {
		return kernel.PoolShape{}, lacks("max pooling over anything but one axis or two adjacent ones")
	}
	shape := kernel.PoolShape{
		Batch: product(dims[:h]), Height: dims[h], Width: dims[h+1], Channels: product(dims[h+2:]),
		Window: windowOf([2]slide(slides[h:])),
	}
	if !moves(slides[h+1]) {
		shape.Width, shape.Channels = 1, shape.Width*shape.Channels
	}
	return shape, nil
}

func (f *function) ReduceWindow(v value, op backends.ReduceOpType, sizes, strides, baseSteps, windowSteps []int, paddings [][2]int) (value, error) {
	x := v.(*node)
	shape, err := shapeinference.ReduceWindowOp(x.shape, sizes, strides, baseSteps, windowSteps, paddings)
	if err != nil {
		return nil, err
	}
	if err := checkFloat(backends.OpTypeReduceWindow, x); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(baseSteps, windowSteps), func(step int) bool { return step != 1 }) {
		return nil, lacks("the operation ReduceWindow with dilations")
	}
	slides := slidesOf(x, sizes, strides, paddings)
	switch op {
	case backends.ReduceOpSum:
		return f.sumPool(x, slides, shape.Dimensions), nil
	case backends.ReduceOpMax:
		pool, err := poolShape(x.dims(), slides)
		return f.add(&node{kind: kindMaxPool, shape: shape, in: []*node{x}, pool: pool}), err
	default:
		return nil, lacks("the operation ReduceWindow with " + op.String())
	}
}

// sumPool adds shifted slices of x, one axis after another.
func (f *function) sumPool(x *node, slides []slide, dims []int) *node {
	pads := make([]backends.PadAxis, len(slides))
	for axis, s := range slides {
		pads[axis] = backends.PadAxis{Start: s.before, End: s.after}
	}
	x = f.pad(x, f.number(0), pads...)
	for axis, s := range slides {
		sum := f.slice(x, axis, 0, dims[axis], s.stride)
		for tap := 1; tap < s.size; tap++ {
			sum = f.apply(backends.OpTypeAdd, sum, f.slice(x, axis, tap, dims[axis], s.stride))
		}
		x = sum
	}
	return x
}

func (f *function) SelectAndScatterMax(input, dy value, sizes, strides []int, paddings [][2]int) (value, error) {
	x := input.(*node)
	pool, err := poolShape(x.dims(), slidesOf(x, sizes, strides, paddings))
	return f.add(&node{kind: kindMaxPoolGrad, shape: x.shape, in: []*node{dy.(*node), x}, pool: pool}), err
}
