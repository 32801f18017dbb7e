package models

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// LeNet has two unpadded convolutions of 32 and 64 channels, each pooled, and a hidden layer
// of 128. It needs images of at least 10 x 10.
func LeNet() Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		requireImages("lenet", x)
		x = b.MaxPool(b.ReLU(b.Conv("conv1", x, ConvOptions{Channels: 32, Kernel: 3})), 2)
		x = b.MaxPool(b.ReLU(b.Conv("conv2", x, ConvOptions{Channels: 64, Kernel: 3})), 2)
		x = b.ReLU(b.Dense("fc1", b.Flatten(x), 128))
		return b.Dense("fc2", x, b.Classes())
	}
}

// CNN has three padded convolutions of 16, 12 and 10 channels, the first two pooled, and one
// dense layer. It needs images of at least 4 x 4.
func CNN() Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		requireImages("cnn", x)
		x = b.MaxPool(b.ReLU(b.Conv("conv1", x, ConvOptions{Channels: 16, Kernel: 3, Padding: 1})), 2)
		x = b.MaxPool(b.ReLU(b.Conv("conv2", x, ConvOptions{Channels: 12, Kernel: 3, Padding: 1})), 2)
		x = b.ReLU(b.Conv("conv3", x, ConvOptions{Channels: 10, Kernel: 3, Padding: 1}))
		return b.Dense("fc", b.Flatten(x), b.Classes())
	}
}

// MLP has a dense layer with ReLU for each hidden width, then one for the logits. They are
// called fc1, fc2 and so on. With no widths it is logistic regression.
func MLP(hidden ...int) Network {
	hidden = slices.Clone(hidden)
	return func(b *Builder, x *graph.Node) *graph.Node {
		x = b.Flatten(x)
		for i, width := range hidden {
			x = b.ReLU(b.Dense(fmt.Sprint("fc", i+1), x, width))
		}
		return b.Dense(fmt.Sprint("fc", len(hidden)+1), x, b.Classes())
	}
}

// ResNet is the CIFAR network of He et al. (2016), with shortcuts that have no parameters.
// Its depth is 6n+2 for n blocks at each of the widths 16, 32 and 64: 20, 32, 44, 56 and so on.
func ResNet(depth int) Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		if depth < 8 || depth%6 != 2 {
			fail("a ResNet's depth is 6n+2, such as 20 or 56, not %d", depth)
		}
		requireImages(fmt.Sprint("resnet", depth), x)
		x = b.ReLU(normalizedConv(b, "conv1", "bn1", x, 16, 1))
		for stage, width := range []int{16, 32, 64} {
			for block := range depth / 6 {
				x = residualBlock(b, fmt.Sprintf("layer%d.%d.", stage+1, block), x, width)
			}
		}
		return b.Dense("fc", graph.ReduceMean(x, 1, 2), b.Classes())
	}
}

func residualBlock(b *Builder, prefix string, x *graph.Node, width int) *graph.Node {
	stride, shortcut := 1, x
	if width != dim(x, -1) {
		stride, shortcut = 2, halveAndWiden(x, width)
	}
	y := b.ReLU(normalizedConv(b, prefix+"conv1", prefix+"bn1", x, width, stride))
	y = normalizedConv(b, prefix+"conv2", prefix+"bn2", y, width, 1)
	return b.ReLU(graph.Add(y, shortcut))
}

func normalizedConv(b *Builder, conv, norm string, x *graph.Node, width, stride int) *graph.Node {
	return b.BatchNorm(norm, b.Conv(conv, x, ConvOptions{Channels: width, Kernel: 3, Stride: stride, Padding: 1, NoBias: true}))
}

// halveAndWiden takes every second pixel and puts channels of zeros on both sides.
func halveAndWiden(x *graph.Node, width int) *graph.Node {
	all, side := graph.AxisRange(), (width-dim(x, 3))/2
	return padWithZeros(graph.Slice(x, all, all.Stride(2), all.Stride(2), all), 3, side, side)
}

func requireImages(network string, x *graph.Node) {
	if dim(x, 1) == 1 && dim(x, 2) == 1 {
		fail("%s is for images, and the data is a table of %d features: use mlp, or give data.shape if each row is an image", network, dim(x, 3))
	}
}
