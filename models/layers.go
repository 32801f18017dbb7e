package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// ConvOptions describes a square convolution, as PyTorch's Conv2d does.
type ConvOptions struct {
	Channels int // of the output
	Kernel   int // its height and width
	Stride   int // 0 means 1
	Padding  int // zeros on each of the four sides; less than Kernel
	NoBias   bool
}

// Conv is PyTorch's Conv2d.
func (b *Builder) Conv(name string, x *graph.Node, o ConvOptions) *graph.Node {
	if o.Channels < 1 || o.Kernel < 1 || o.Stride < 0 || o.Padding < 0 || o.Padding >= o.Kernel {
		fail("%s: Channels and Kernel must be at least 1, Stride at least 0 and Padding from 0 to Kernel-1, in %+v", name, o)
	}
	b.checkWindow(name, x, o.Kernel, o.Padding)
	inputs, pixels := dim(x, -1), o.Kernel*o.Kernel
	init := torchDefault(pixels * inputs)
	kernel := b.declare(tensor{
		name: name + ".weight", init: init,
		dims:      []int{o.Kernel, o.Kernel, inputs, o.Channels},
		torchDims: []int{o.Channels, inputs, o.Kernel, o.Kernel},
		pixels:    pixels, inputs: inputs, outputs: o.Channels,
	})
	slide := layer.Slide{Size: o.Kernel, Stride: max(o.Stride, 1), Dilation: 1, Before: o.Padding, After: o.Padding}
	y := layer.Conv(x, kernel, layer.Window{slide, slide}, 1)
	if o.NoBias {
		return y
	}
	bias := b.Param(name+".bias", init, o.Channels)
	return b.applyIncreasing(y, func(y *graph.Node) *graph.Node { return graph.Add(y, alongChannels(bias, y)) })
}

// Dense is PyTorch's Linear: it maps the last axis of x to that many outputs.
func (b *Builder) Dense(name string, x *graph.Node, outputs int) *graph.Node {
	features, pixels := dim(x, -1), 1
	outputDims := append(slices.Clone(x.Shape().Dimensions[:x.Rank()-1]), outputs)
	image, flattened := b.flattened[x]
	if flattened {
		// Reordering the weights once, in files, saves reordering every batch.
		pixels = features / dim(image, -1)
	}
	init := torchDefault(features)
	weight := b.declare(tensor{
		name: name + ".weight", init: init,
		dims:      []int{features, outputs},
		torchDims: []int{outputs, features},
		pixels:    pixels, inputs: features / pixels, outputs: outputs,
	})
	// The first call of the network fixed the order of the weights, and this one may differ in
	// what follows Flatten, as it does with Dropout.
	switch stored := b.model.tensors[b.model.byName[name+".weight"]]; stored.pixels {
	case 1:
	case pixels:
		x = image
	default:
		x = graph.Transpose(graph.Reshape(x, -1, stored.inputs, stored.pixels), 1, 2)
	}
	bias := b.Param(name+".bias", init, outputs)
	y := graph.DotGeneral(graph.Reshape(x, -1, features), []int{1}, nil, weight, []int{0}, nil)
	return graph.Reshape(graph.Add(y, alongChannels(bias, y)), outputDims...)
}

// Flatten gives [batch, features]. Images are flattened in PyTorch's order: channel by channel.
func (b *Builder) Flatten(x *graph.Node) *graph.Node {
	if x.Rank() != 4 || dim(x, 1)*dim(x, 2) == 1 || dim(x, 3) == 1 {
		return graph.Reshape(x, dim(x, 0), -1)
	}
	flat := graph.Reshape(graph.TransposeAllAxes(x, 0, 3, 1, 2), dim(x, 0), -1)
	b.flattened[flat] = x
	return flat
}

// ReLU has PyTorch's gradient of 0 at 0, where GoMLX's own has 1. It keeps
// a NaN on any backend, which testing for x > 0 would not.
func (b *Builder) ReLU(x *graph.Node) *graph.Node {
	return b.applyIncreasing(x, layer.ReLU)
}

// MaxPool takes the largest of each size x size block, and drops rows and columns left over.
func (b *Builder) MaxPool(x *graph.Node, size int) *graph.Node {
	b.checkWindow("max-pool", x, size, 0)
	if step, ok := b.increasing[x]; ok {
		return b.applyIncreasing(b.MaxPool(step.input, size), step.apply)
	}
	return graph.MaxPool(x).Window(size).Done()
}

// MeanPool takes the mean of each size x size block, and drops rows and columns left over.
// The mean of a whole image is graph.ReduceMean(x, 1, 2).
func (b *Builder) MeanPool(x *graph.Node, size int) *graph.Node {
	b.checkWindow("mean-pool", x, size, 0)
	return graph.MeanPool(x).Window(size).Done()
}

// An increasingStep, such as a bias or a ReLU, keeps the order of a channel's values. So a
// max-pool can go before it, and leave it a fraction of the work for the same result.
type increasingStep struct {
	input *graph.Node
	apply func(*graph.Node) *graph.Node
}

func (b *Builder) applyIncreasing(x *graph.Node, apply func(*graph.Node) *graph.Node) *graph.Node {
	y := apply(x)
	b.increasing[y] = increasingStep{x, apply}
	return y
}

// Dropout zeroes each value with probability rate and scales up the rest, in training only.
// Masks are drawn from Training.Rand.
func (b *Builder) Dropout(x *graph.Node, rate float64) *graph.Node {
	if !(rate >= 0 && rate < 1) {
		fail("dropout: the rate must be at least 0 and under 1, not %v", rate)
	}
	if !b.training || rate == 0 {
		return x
	}
	d := dropout{rate: rate, dims: x.Shape().Dimensions}
	b.dropouts = append(b.dropouts, d)
	return graph.Mul(x, parameter(b.graph, fmt.Sprint("mask ", len(b.dropouts)), d.dims...))
}

type dropout struct {
	rate float64
	dims []int
}

func (d dropout) size() int { return product(d.dims) }

func (d dropout) draw(mask []float32, rng *rand.Rand) {
	kept := math.Float32bits(float32(1 / (1 - d.rate)))
	for i := range mask {
		bits := kept // an integer is chosen without a branch, which would often be mispredicted
		if rng.Float64() < d.rate {
			bits = 0
		}
		mask[i] = math.Float32frombits(bits)
	}
}

func (b *Builder) checkWindow(name string, x *graph.Node, size, padding int) {
	switch {
	case x.Rank() != 4:
		fail("%s needs images, shaped [batch, height, width, channels], and got %s", name, x.Shape())
	case size < 1:
		fail("%s: the window must be at least 1, not %d", name, size)
	case min(dim(x, 1), dim(x, 2))+2*padding < size:
		fail("an input of %s is too small for this network: %s has a window of %dx%d, and only %dx%d pixels reach it",
			b.model.input, name, size, size, dim(x, 1), dim(x, 2))
	}
}

// alongChannels shapes a vector so that it broadcasts along the last axis of x.
func alongChannels(vector, x *graph.Node) *graph.Node {
	return graph.ExpandLeftToRank(vector, x.Rank())
}

// padWithZeros concatenates, because GoMLX's Pad has no gradient.
func padWithZeros(x *graph.Node, axis, before, after int) *graph.Node {
	zeros := func(count int) *graph.Node {
		shape := x.Shape().Clone()
		shape.Dimensions[axis] = count
		return graph.Zeros(x.Graph(), shape)
	}
	parts := []*graph.Node{x, zeros(after)}
	if before > 0 {
		parts = slices.Insert(parts, 0, zeros(before))
	}
	return graph.Concatenate(parts, axis)
}
