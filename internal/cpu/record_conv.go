package cpu

import (
	"errors"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// A convolution is a ConvGeneral brought to two spatial axes. GoMLX writes both
// gradients of a convolution as further convolutions; they are recognised here,
// since their own kernels are far faster. Each reading gives the same values, so
// a wrong guess could only cost time.
type convolution struct {
	f       *function
	axes    backends.ConvolveAxesConfig
	spatial [2]convAxis
	shape   shapes.Shape
}

type convAxis struct{ out, stride, inputStep, kernelStep, before, after int }

// at returns list[i], or the default if the list is empty.
func at[T any](list []T, i int, otherwise T) T {
	if len(list) == 0 {
		return otherwise
	}
	return list[i]
}

func (f *function) ConvGeneral(input, weights value, axes backends.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputSteps, kernelSteps []int, channelGroups, batchGroups int,
) (value, error) {
	x, w := input.(*node), weights.(*node)
	if len(strides) == 0 { // GoMLX's way of saying 1, which its shape inference refuses
		strides = slices.Repeat([]int{1}, len(axes.InputSpatial))
	}
	shape, err := shapeinference.ConvGeneralOp(x.shape, w.shape, axes, strides, paddings, inputSteps, kernelSteps, channelGroups, batchGroups)
	switch {
	case err != nil:
		return nil, err
	case len(axes.InputSpatial) > 2:
		return nil, lacks("the operation ConvGeneral over more than two spatial axes")
	case batchGroups > 1:
		return nil, lacks("the operation ConvGeneral with batch groups")
	case shape.DType != dtypes.Float32:
		return nil, checkFloat(backends.OpTypeConvGeneral, x)
	}
	c := convolution{f: f, axes: axes, shape: shape.Clone(), spatial: [2]convAxis{{1, 1, 1, 1, 0, 0}}}
	for i, axis := range axes.OutputSpatial {
		padding := at(paddings, i, [2]int{})
		c.spatial[2-len(axes.OutputSpatial)+i] = convAxis{
			shape.Dimensions[axis], strides[i], at(inputSteps, i, 1), at(kernelSteps, i, 1), padding[0], padding[1],
		}
	}
	if channelGroups <= 1 {
		return c.record(x, w), nil
	}
	c.shape.Dimensions[axes.OutputChannels] /= channelGroups
	groups := make([]value, channelGroups)
	for i := range groups {
		groups[i] = c.record(f.part(x, axes.InputChannels, i, channelGroups), f.part(w, axes.KernelOutputChannels, i, channelGroups))
	}
	return f.Concatenate(axes.OutputChannels, groups...)
}

func (c convolution) record(x, w *node) *node {
	if y := c.asInputGrad(x, w); y != nil {
		return y
	}
	if y := c.asWeightGrad(x, w); y != nil {
		return y
	}
	return c.forward(x, w)
}

// image views x as [batch, height, width, channels].
func (c convolution) image(x *node, batch int, spatial []int, channels int) *node {
	x = c.f.transpose(x, slices.Concat([]int{batch}, spatial, []int{channels})...)
	if len(spatial) == 1 {
		return c.f.reshape(x, slices.Insert(slices.Clone(x.dims()), 1, 1)...)
	}
	return x
}

// filter views w as [height, width, in, out], with zeros between dilated taps.
func (c convolution) filter(w *node, in, out int) *node {
	w = c.f.transpose(w, slices.Concat(c.axes.KernelSpatial, []int{in, out})...)
	if len(c.axes.KernelSpatial) == 1 {
		w = c.f.reshape(w, slices.Insert(slices.Clone(w.dims()), 0, 1)...)
	}
	return c.f.pad(w, c.f.number(0),
		backends.PadAxis{Interior: c.spatial[0].kernelStep - 1}, backends.PadAxis{Interior: c.spatial[1].kernelStep - 1})
}

// result turns y, which has the output's axes in the given order, into the output.
func (c convolution) result(y *node, order ...[]int) *node {
	axes := slices.Concat(order...)
	return c.f.untranspose(c.f.reshape(y, pick(c.shape.Dimensions, axes)...), axes)
}

func (c convolution) imageResult(y *node) *node {
	return c.result(y, []int{c.axes.OutputBatch}, c.axes.OutputSpatial, []int{c.axes.OutputChannels})
}

// A slide is how a window moves along one axis.
type slide struct{ size, stride, before, after int }

func windowOf(s [2]slide) kernel.Window {
	return kernel.Window{
		KernelH: s[0].size, StrideH: s[0].stride, PadTop: s[0].before, PadBottom: s[0].after,
		KernelW: s[1].size, StrideW: s[1].stride, PadLeft: s[1].before, PadRight: s[1].after,
	}
}

// fit sets the padding after an axis of length in, so that the window takes out
// positions, and reports whether that can be done.
func (s *slide) fit(in, out int) bool {
	s.after = max(0, (out-1)*s.stride+s.size-in-s.before)
	return s.before >= 0 && (s.before+in+s.after-s.size)/s.stride+1 == out
}

func (c convolution) node(k kind, x []int, out int, slides [2]slide, dims []int, in ...*node) *node {
	shape := kernel.ConvShape{Batch: x[0], Height: x[1], Width: x[2], In: x[3], Out: out, Window: windowOf(slides)}
	return c.f.add(&node{kind: k, shape: shapes.Make(dtypes.Float32, dims...), conv: shape, in: append(in, nil)})
}

func (c convolution) forward(x, w *node) *node {
	x = c.image(x, c.axes.InputBatch, c.axes.InputSpatial, c.axes.InputChannels)
	w = c.filter(w, c.axes.KernelInputChannels, c.axes.KernelOutputChannels)
	var slides [2]slide
	var pads [3]backends.PadAxis
	for i, a := range c.spatial {
		pads[i+1] = backends.PadAxis{Start: min(a.before, 0), End: min(a.after, 0), Interior: a.inputStep - 1}
		slides[i] = slide{w.dims()[i], a.stride, max(a.before, 0), max(a.after, 0)}
	}
	x = c.f.pad(x, c.f.number(0), pads[:]...)
	out := w.dims()[3]
	return c.imageResult(c.node(kindConv, x.dims(), out, slides, []int{x.dims()[0], c.spatial[0].out, c.spatial[1].out, out}, x, w))
}

// GoMLX v0.27.2 pads this gradient one position too early, on any backend.
var errEvenKernel = errors.New("GoMLX gets the input gradient of a convolution wrong when the kernel's size is even: " +
	"use an odd size, or concatenate a row and a column of zeros to the kernel")

// asInputGrad recognises a convolution of dy by the reversed weights, in which
// the forward strides have become input dilations.
func (c convolution) asInputGrad(dy, w *node) *node {
	if w.op != backends.OpTypeReverse || !slices.Equal(w.axes, c.axes.KernelSpatial) {
		return nil
	}
	dy = c.image(dy, c.axes.InputBatch, c.axes.InputSpatial, c.axes.InputChannels)
	w = c.filter(w.in[0], c.axes.KernelOutputChannels, c.axes.KernelInputChannels)
	if w.dims()[0]%2 == 0 || w.dims()[1]%2 == 0 {
		// Not an error yet: on a network's first layer, nothing needs this gradient.
		return c.f.add(&node{kind: kindConvInputGrad, shape: c.shape, refusal: errEvenKernel})
	}
	var slides [2]slide
	for i, a := range c.spatial {
		slides[i] = slide{size: w.dims()[i], stride: a.inputStep, before: w.dims()[i] - 1 - a.before}
		if a.stride != 1 || !slides[i].fit(a.out, dy.dims()[i+1]) {
			return nil
		}
	}
	dx := []int{dy.dims()[0], c.spatial[0].out, c.spatial[1].out, w.dims()[2]}
	return c.imageResult(c.node(kindConvInputGrad, dx, w.dims()[3], slides, dx, dy, w))
}

// asWeightGrad recognises a convolution of x by dy that sums over the batch, in
// which the forward strides and kernel dilations have changed places.
func (c convolution) asWeightGrad(x, dy *node) *node {
	if c.axes.InputChannels != 0 {
		return nil
	}
	x = c.image(x, c.axes.InputChannels, c.axes.InputSpatial, c.axes.InputBatch)
	dy = c.image(dy, c.axes.KernelInputChannels, c.axes.KernelSpatial, c.axes.KernelOutputChannels)
	var slides [2]slide
	for i, a := range c.spatial {
		slides[i] = slide{size: dilated(a.out, a.stride), stride: a.kernelStep, before: a.before}
		if a.inputStep != 1 || !slides[i].fit(x.dims()[i+1], dy.dims()[i+1]) {
			return nil
		}
	}
	out := dy.dims()[3]
	dw := c.node(kindConvWeightGrad, x.dims(), out, slides, []int{slides[0].size, slides[1].size, x.dims()[3], out}, dy, x)
	for i, a := range c.spatial {
		dw = c.f.slice(dw, i, 0, a.out, a.stride)
	}
	return c.result(dw, c.axes.OutputSpatial, []int{c.axes.OutputBatch, c.axes.OutputChannels})
}
