package models_test

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/models"
)

func ExampleBuilder() {
	network := func(b *models.Builder, x *graph.Node) *graph.Node {
		x = b.Conv("conv", x, models.ConvOptions{Channels: 8, Kernel: 5, Padding: 2})
		x = b.MaxPool(b.ReLU(b.GroupNorm("norm", x, 2)), 2)
		x = graph.Tanh(b.Dense("hidden", b.Flatten(x), 32))
		return b.Dense("head", b.Dropout(x, 0.25), b.Classes())
	}
	model, err := models.New(network, data.Shape{Height: 28, Width: 28, Channels: 1}, 10)
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Trainable(), "parameters")
	// Output: 50762 parameters
}
