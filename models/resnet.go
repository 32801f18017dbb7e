package models

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// ResNet is a network of He et al. (2016), with batch norm.
//
// A depth of 6n+2, such as 20 or 56, gives their CIFAR network: n blocks at each of the widths 16,
// 32 and 64, with shortcuts that have no parameters. A depth of 18 gives torchvision's ResNet-18,
// except that images of up to 64 pixels a side get a first layer of 3 x 3, with no stride or pool.
func ResNet(depth int) Network { return resNet{depth: depth, norm: (*Builder).BatchNorm}.build }

// GroupNormResNet is [ResNet] with a group norm, of that many groups, under each batch norm's name.
func GroupNormResNet(depth, groups int) Network {
	norm := func(b *Builder, name string, x *graph.Node) *graph.Node { return b.quickGroupNorm(name, x, groups) }
	return resNet{depth, norm}.build
}

type resNet struct {
	depth int
	norm  func(b *Builder, name string, x *graph.Node) *graph.Node
}

func (r resNet) build(b *Builder, x *graph.Node) *graph.Node {
	widths, blocks := []int{16, 32, 64}, r.depth/6
	if r.depth == 18 {
		widths, blocks = []int{64, 128, 256, 512}, 2
	} else if r.depth < 8 || r.depth%6 != 2 {
		fail("a ResNet's depth is 18 or 6n+2, such as 20 or 56, not %d", r.depth)
	}
	requireImages(fmt.Sprint("resnet", r.depth), x)
	if r.depth == 18 && max(dim(x, 1), dim(x, 2)) > 64 {
		pool := layer.Slide{Size: 3, Stride: 2, Dilation: 1, Before: 1, After: 1}
		x = layer.MaxPool(b.ReLU(r.conv(b, "conv1", "bn1", x, widths[0], 7, 2)), layer.Window{pool, pool})
	} else {
		x = b.ReLU(r.conv(b, "conv1", "bn1", x, widths[0], 3, 1))
	}
	for stage, width := range widths {
		for block := range blocks {
			x = r.block(b, fmt.Sprintf("layer%d.%d.", stage+1, block), x, width)
		}
	}
	return b.Dense("fc", graph.ReduceMean(x, 1, 2), b.Classes())
}

func (r resNet) block(b *Builder, prefix string, x *graph.Node, width int) *graph.Node {
	stride, shortcut := 1, x
	if width != dim(x, -1) {
		stride = 2
	}
	if stride == 2 && r.depth != 18 {
		shortcut = halveAndWiden(x, width)
	}
	y := b.ReLU(r.conv(b, prefix+"conv1", prefix+"bn1", x, width, 3, stride))
	y = r.conv(b, prefix+"conv2", prefix+"bn2", y, width, 3, 1)
	if stride == 2 && r.depth == 18 {
		shortcut = r.conv(b, prefix+"downsample.0", prefix+"downsample.1", x, width, 1, 2)
	}
	return b.ReLU(graph.Add(y, shortcut))
}

// conv is a convolution and its norm.
func (r resNet) conv(b *Builder, conv, norm string, x *graph.Node, width, kernel, stride int) *graph.Node {
	return r.norm(b, norm, b.Conv(conv, x, ConvOptions{Channels: width, Kernel: kernel, Stride: stride, Padding: kernel / 2, NoBias: true}))
}

// halveAndWiden takes every second pixel and puts channels of zeros on both sides.
func halveAndWiden(x *graph.Node, width int) *graph.Node {
	all, side := graph.AxisRange(), (width-dim(x, 3))/2
	return padWithZeros(graph.Slice(x, all, all.Stride(2), all.Stride(2), all), 3, side, side)
}
