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

// Linear is one dense layer, called fc: logistic regression or, under that task, linear regression.
func Linear() Network {
	return func(b *Builder, x *graph.Node) *graph.Node { return b.Dense("fc", b.Flatten(x), b.Classes()) }
}

func requireImages(network string, x *graph.Node) {
	if dim(x, 1) == 1 && dim(x, 2) == 1 {
		fail("%s is for images, and the data is a table of %d features: use mlp, or give data.shape if each row is an image", network, dim(x, 3))
	}
}
