// Model is sim with one more network, written with Starling's layers and GoMLX.
package main

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/models"
)

type gated struct {
	Width   int     `range:"[1,4096]"`
	Dropout float64 `range:"[0,1)"`
}

// network takes [batch, height, width, channels] and returns logits.
func (g gated) network(b *models.Builder, x *graph.Node) *graph.Node {
	x = b.Conv("conv", x, models.ConvOptions{Channels: 8, Kernel: 5, Stride: 2, Padding: 2})
	x = b.Flatten(b.MaxPool(b.ReLU(b.GroupNorm("norm", x, 2)), 2))
	x = graph.Mul(b.Dense("value", x, g.Width), graph.Sigmoid(b.Dense("gate", x, g.Width)))
	return b.Dense("head", b.Dropout(x, g.Dropout), b.Classes())
}

func main() {
	registry := starling.NewRegistry()
	registry.AddModel("gated", func(settings starling.Settings) (models.Network, error) {
		model := gated{Width: 32, Dropout: 0.1}
		err := settings.Decode(&model)
		return model.network, err
	})
	cli.Main(registry)
}
