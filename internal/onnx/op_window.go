package onnx

import (
	"maps"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// image gives an input that has a batch, channels and at least one more axis.
func (c *call) image(i int) value {
	x := c.in(i).lift()
	if x.rank() < 3 {
		fail("input %d has the shape %v, and needs a batch, channels and a length", i+1, x.dims)
	}
	return x
}

// planar gives an image or a filter two spatial axes: a series is one row high.
func (v value) planar() value {
	if v.rank() > 4 {
		fail("only one or two spatial axes are supported, and the shape is %v", v.dims)
	}
	return v.as(slices.Concat(v.dims[:2], slices.Repeat([]int{1}, 4-v.rank()), v.dims[2:])...)
}

var channelsLast = []int{0, 1, 3, 4, 2}

// onPixels applies a layer to a planar image, channels last, and gives the result the rank of the node's input.
func (c *call) onPixels(x value, f func(x *graph.Node) *graph.Node) value {
	y := f(x.arrange(channelsLast, x.full()[0]*x.dims[0], x.dims[2], x.dims[3], x.dims[1]))
	d := y.Shape().Dimensions
	result := x.laid(y, []int{x.full()[0], x.dims[0], d[3], d[1], d[2]}, channelsLast)
	if c.in(0).rank() == 3 {
		return result.without([]int{3})
	}
	return result
}

// perAxis gives an attribute that has some values for each spatial axis, as if there were two of those.
func (c *call) perAxis(name string, times, otherwise int) []int {
	axes, values := c.in(0).rank()-2, toInts(c.list(name))
	if values == nil {
		return slices.Repeat([]int{otherwise}, 2*times)
	}
	if len(values) != axes*times || slices.Min(values) < otherwise || slices.Max(values) > maxRows {
		fail("its %s %.20v do not suit %d spatial axes", name, values, axes)
	}
	for i := 0; axes == 1 && i < times; i++ {
		values = slices.Insert(values, 2*i, otherwise)
	}
	return values
}

// window reads how a kernel of the given size moves over a planar image.
func (c *call) window(x value, sizes []int) (w layer.Window) {
	strides, dilations, pads := c.perAxis("strides", 1, 1), c.perAxis("dilations", 1, 1), c.perAxis("pads", 2, 0)
	mode := c.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
	for i := range w {
		s, length := &w[i], x.dims[2+i]
		*s = layer.Slide{Size: sizes[i], Stride: strides[i], Dilation: dilations[i], Before: pads[i], After: pads[2+i]}
		if s.Size == 1 {
			s.Dilation = 1
		}
		if missing := max(0, (length-1)/s.Stride*s.Stride+s.Extent()-length); mode == "SAME_UPPER" {
			s.Before, s.After = missing/2, missing-missing/2
		} else if mode == "SAME_LOWER" {
			s.Before, s.After = missing-missing/2, missing/2
		}
	}
	return w
}

// check refuses a window that does not fit, or that would cost more than the limits allow.
func (c *call) check(x value, w layer.Window) {
	padded := x.full()
	for i, s := range w {
		if padded[3+i] += s.Before + s.After; padded[3+i] < s.Extent() {
			fail("its window of %d does not fit the shape %v", s.Extent(), c.in(0).dims)
		}
		if s.Stride > maxTaps {
			fail("its stride of %d is past the limit of %d", s.Stride, maxTaps)
		}
	}
	checkDims(padded)
}

func conv(c *call) value {
	x, weights := c.image(0).planar(), c.filter()
	return c.convolve(x, weights, c.window(x, weights.dims[2:]))
}

func (c *call) filter() value {
	weights := c.image(1)
	if weights.rank() != c.in(0).rank() || weights.groups > 0 {
		fail("its weights %v must have the rank of its input %v, and not depend on the samples", weights.dims, c.in(0).dims)
	}
	return weights.planar()
}

func (c *call) convolve(x, weights value, w layer.Window) value {
	groups, outputs, inputs := c.int("group", 1), weights.dims[0], weights.dims[1]
	if groups < 1 || inputs*groups != x.dims[1] || outputs%groups != 0 {
		fail("weights of shape %v in %d groups do not suit an input of shape %v", c.in(1).dims, groups, c.in(0).dims)
	}
	c.check(x, w)
	checkDims([]int{outputs, inputs, w[0].Extent() + 1, w[1].Extent() + 1})
	checkDims([]int{x.full()[0], x.dims[0], outputs, w[0].Positions(x.dims[2]), w[1].Positions(x.dims[3])})
	if inputs == 1 && groups > 1 {
		c.reserveTaps(w)
	} else {
		c.reserve(40 * groups)
	}
	filter := weights.arrange([]int{0, 3, 4, 2, 1}, weights.dims[2], weights.dims[3], inputs, outputs)
	y := c.onPixels(x, func(x *graph.Node) *graph.Node { return layer.Conv(x, filter, w, groups) })
	if !c.has(2) {
		return y
	}
	return add.of(y, c.in(2).alongChannels(y))
}

func (c *call) reserveTaps(w layer.Window) {
	if w[0].Size*w[1].Size > maxTaps {
		fail("its window of %d by %d is past the limit of %d values", w[0].Size, w[1].Size, maxTaps)
	}
	c.reserve(10 * w[0].Size * w[1].Size)
}

// alongChannels shapes a vector to broadcast along the second axis of x.
func (v value) alongChannels(x value) value {
	return v.as(with(slices.Repeat([]int{1}, x.rank()-1), 0, x.dims[1])...)
}

// convTranspose puts zeros between the pixels, and convolves them with the kernel turned round.
func convTranspose(c *call) value {
	x, weights, groups := c.image(0).planar(), c.filter(), max(1, c.int("group", 1))
	if c.choice("auto_pad", "NOTSET"); c.list("output_shape") != nil {
		fail("output_shape is not supported")
	}
	w, extra := c.window(x, weights.dims[2:]), c.perAxis("output_padding", 1, 0)
	for i, s := range w {
		x = x.pad(2+i, s.Extent()-1-s.Before, s.Extent()-1-s.After+extra[i], s.Stride-1, "constant", 0)
		weights = weights.stretch(2+i, s.Size-1, s.Size, -1)
		w[i] = layer.Slide{Size: s.Size, Stride: 1, Dilation: s.Dilation}
	}
	d := weights.dims
	weights = weights.as(groups, d[0]/groups, d[1], d[2], d[3]).transpose(0, 2, 1, 3, 4).as(groups*d[1], d[0]/groups, d[2], d[3])
	return c.convolve(x, weights, w)
}

// poolWindow also gives the window as it is before ceil_mode pads it further.
func (c *call) poolWindow(x value) (w, stated layer.Window) {
	w = c.window(x, c.perAxis("kernel_shape", 1, 1))
	stated = w
	for i := range w {
		s, length := &w[i], x.dims[2+i]
		positions := max(0, s.Before+length+s.After-s.Extent()+s.Stride-1)/s.Stride + 1
		if c.int("ceil_mode", 0) != 0 && (positions-1)*s.Stride < s.Before+length { // no window starts in the padding
			s.After = max(s.After, (positions-1)*s.Stride+s.Extent()-s.Before-length)
		}
	}
	c.check(x, w)
	return w, stated
}

// covers reports whether the window is the whole image.
func covers(x value, w layer.Window) bool {
	return w[0].Size == x.dims[2] && w[1].Size == x.dims[3] && w[0].Before+w[0].After+w[1].Before+w[1].After == 0
}

func maxPool(c *call) value {
	x := c.image(0).planar()
	w, _ := c.poolWindow(x)
	if !covers(x, w) {
		c.reserveTaps(w)
	}
	return c.onPixels(x, func(x *graph.Node) *graph.Node { return layer.MaxPool(x, w) })
}

// acrossChannels is the average pool of a local response norm. It has three spatial axes and moves
// along the first, so the other two are joined.
func (c *call) acrossChannels() value {
	x, planar := c.in(0), *c.node
	planar.inputs, planar.attributes = planar.outputs[:1], maps.Clone(c.attributes)
	for name, still := range map[string]float64{"kernel_shape": 1, "strides": 1, "dilations": 1, "pads": 0} {
		var numbers []float64
		for axes := range slices.Chunk(c.list(name), 3) {
			if !slices.Equal(axes[1:], []float64{still, still}) {
				fail("only one or two spatial axes are supported, and the shape is %v", x.dims)
			}
			numbers = append(numbers, axes[0], still)
		}
		planar.attributes[name] = &attribute{numbers: numbers}
	}
	c.values[planar.inputs[0]] = x.as(x.dims[0], x.dims[1], x.dims[2], x.dims[3]*x.dims[4])
	y := averagePool(&call{c.builder, &planar})
	return y.as(with(x.dims, 2, y.dims[2])...)
}

func averagePool(c *call) value {
	if c.in(0).rank() == 5 {
		return c.acrossChannels()
	}
	x := c.image(0).planar()
	w, stated := c.poolWindow(x)
	if covers(x, w) {
		return globalPool(value.mean)(c)
	}
	c.reserveTaps(w)
	y := c.onPixels(x, func(x *graph.Node) *graph.Node { return layer.SumPool(x, w) })
	divisor := x.number(1)
	for i, s := range stated {
		low, high := 0, x.dims[2+i]
		counts := make([]float64, w[i].Positions(high))
		if c.int("count_include_pad", 0) != 0 {
			low, high = -s.Before, high+s.After
		}
		for at := range counts {
			for tap := range s.Size {
				place := at*s.Stride - s.Before + tap*s.Dilation
				counts[at] += truth(place >= low && place < high)
			}
		}
		if slices.Min(counts) == slices.Max(counts) {
			counts = counts[:1]
		}
		divisor = multiply.of(divisor, x.constant(floating, with([]int{1, 1}, i, len(counts)), counts...))
	}
	return divide.of(y, divisor)
}
