package layer

import (
	"math"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// A Slide is how a window moves along one axis of an image.
type Slide struct {
	Size, Stride, Dilation int
	Before, After          int // padding
}

// Still is the slide of an axis that a window leaves alone.
var Still = Slide{Size: 1, Stride: 1, Dilation: 1}

// Extent is the distance that the window covers.
func (s Slide) Extent() int { return (s.Size-1)*s.Dilation + 1 }

// Positions is how many times the window fits along an axis, which it must at least once.
func (s Slide) Positions(length int) int { return (s.Before+length+s.After-s.Extent())/s.Stride + 1 }

// A Window has a slide for the height and one for the width.
type Window [2]Slide

func (w Window) paddings() [][2]int {
	return [][2]int{{w[0].Before, w[0].After}, {w[1].Before, w[1].After}}
}

// taps gives, for each place in the window in reading order, what it sees at every position.
func (w Window) taps(x *graph.Node, fill float64) (taps []*graph.Node) {
	down, across := w[0].Positions(x.Shape().Dim(1)), w[1].Positions(x.Shape().Dim(2))
	x = Pad(x, fill, backends.PadAxis{}, backends.PadAxis{Start: w[0].Before, End: w[0].After}, backends.PadAxis{Start: w[1].Before, End: w[1].After})
	for i := range w[0].Size {
		for j := range w[1].Size {
			taps = append(taps, Slice(Slice(x, 1, i*w[0].Dilation, down, w[0].Stride), 2, j*w[1].Dilation, across, w[1].Stride))
		}
	}
	return taps
}

// tapsBack gives, for each place in the window, the part of dy that reaches each pixel of x through it.
func (w Window) tapsBack(dy, x *graph.Node) (taps []*graph.Node) {
	pads := make([]backends.PadAxis, 3)
	for i, s := range w {
		spread := (dy.Shape().Dim(i+1)-1)*s.Stride + 1
		pads[i+1] = backends.PadAxis{Start: s.Extent() - 1, End: max(0, s.Before+x.Shape().Dim(i+1)-spread), Interior: s.Stride - 1}
	}
	dy = Pad(dy, 0, pads...)
	for i := range w[0].Size {
		for j := range w[1].Size {
			rows := Slice(dy, 1, w[0].Before+(w[0].Size-1-i)*w[0].Dilation, x.Shape().Dim(1), 1)
			taps = append(taps, Slice(rows, 2, w[1].Before+(w[1].Size-1-j)*w[1].Dilation, x.Shape().Dim(2), 1))
		}
	}
	return taps
}

func sum(terms []*graph.Node) *graph.Node {
	total := terms[0]
	for _, term := range terms[1:] {
		total = graph.Add(total, term)
	}
	return total
}

// Conv convolves x with weights shaped [height, width, inputs of a group, outputs].
func Conv(x, weights *graph.Node, w Window, groups int) *graph.Node {
	if groups > 1 && weights.Shape().Dim(2) == 1 {
		return depthwise(x, weights, w)
	}
	for axis := range w {
		// GoMLX shifts the input's gradient by a pixel under an even extent, so make it odd.
		if s := &w[axis]; s.Extent()%2 == 0 {
			zeros := weights.Shape().Clone()
			zeros.Dimensions[axis] = 1
			weights = graph.Concatenate([]*graph.Node{weights, graph.Zeros(x.Graph(), zeros)}, axis)
			s.Size, s.After = s.Size+1, s.After+s.Dilation
		}
	}
	// Explicit, since at stride 2 GoMLX's PadSame pads other sides than PyTorch.
	conv := graph.Convolve(x, weights).PaddingPerDim(w.paddings()).ChannelGroupCount(groups)
	if w[0].Dilation*w[1].Dilation == 1 {
		return conv.StridePerAxis(w[0].Stride, w[1].Stride).Done()
	}
	// GoMLX refuses strides together with dilations.
	y := conv.DilationPerAxis(w[0].Dilation, w[1].Dilation).Done()
	for i, s := range w {
		y = Slice(y, i+1, 0, s.Positions(x.Shape().Dim(i+1)), s.Stride)
	}
	return y
}

// depthwise takes all channels at once, where a grouped convolution would take them one by one.
func depthwise(x, weights *graph.Node, w Window) *graph.Node {
	outputs := weights.Shape().Dim(3)
	if d := dims(x); outputs > d[3] {
		x = graph.Reshape(graph.BroadcastToDims(graph.InsertAxes(x, -1), append(d, outputs/d[3])...), d[0], d[1], d[2], outputs)
	}
	rows := graph.Reshape(weights, -1, 1, 1, outputs)
	weigh := func(taps []*graph.Node) *graph.Node {
		terms := make([]*graph.Node, len(taps))
		for i, tap := range taps {
			terms[i] = graph.Mul(tap, Slice(rows, 0, i, 1, 1))
		}
		return sum(terms)
	}
	taps := w.taps(x, 0)
	return WithGradient(weigh(taps), func(dy *graph.Node) []*graph.Node {
		slopes := make([]*graph.Node, len(taps))
		for i, tap := range taps {
			slopes[i] = graph.ReduceSum(graph.Mul(tap, dy), 0, 1, 2)
		}
		return []*graph.Node{weigh(w.tapsBack(dy, x)), graph.Reshape(graph.Concatenate(slopes, 0), dims(weights)...)}
	}, x, weights)
}

// MaxPool takes the largest value of each window. Padding never wins.
func MaxPool(x *graph.Node, w Window) *graph.Node {
	if w[0].Dilation*w[1].Dilation == 1 {
		return graph.MaxPool(x).WindowPerAxis(w[0].Size, w[1].Size).StridePerAxis(w[0].Stride, w[1].Stride).PaddingPerDim(w.paddings()).Done()
	}
	taps := w.taps(x, math.Inf(-1))
	best := taps[0]
	for _, tap := range taps[1:] {
		best = graph.Where(graph.GreaterThan(tap, best), tap, best)
	}
	return best
}

// SumPool adds up each window.
func SumPool(x *graph.Node, w Window) *graph.Node {
	d := dims(x)
	tiles := func(s Slide, length int) bool {
		return s == Slide{Size: s.Size, Stride: s.Size, Dilation: 1} && length%s.Size == 0
	}
	if tiles(w[0], d[1]) && tiles(w[1], d[2]) && w[0].Size*w[1].Size > 16 {
		return graph.ReduceSum(graph.Reshape(x, d[0], -1, w[0].Size, d[2]/w[1].Size, w[1].Size, d[3]), 2, 4)
	}
	for _, along := range []Window{{w[0], Still}, {Still, w[1]}} {
		before := x
		x = withSlope(sum(along.taps(x, 0)), x, func(dy *graph.Node) *graph.Node { return sum(along.tapsBack(dy, before)) })
	}
	return x
}
