// Training is sim with a data format, an optimizer, a loss and an attack of its own.
package main

import (
	"context"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/attack"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/models"
	"github.com/starling-fl/starling/vec"
)

// quadrants makes points whose class is the quadrant that they lie in. A reader of files would open the path.
func quadrants(context.Context, string) (data.Splits, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	var points []float32
	var labels []int32
	for range 2000 {
		class := rng.IntN(4)
		points = append(points, rng.Float32()-float32(class%2), rng.Float32()-float32(class/2))
		labels = append(labels, int32(class))
	}
	train, err := data.NewTable(data.Shape{Height: 1, Width: 1, Channels: 2}, []string{"ne", "nw", "se", "sw"}, points, labels)
	return data.Splits{Train: train}, err
}

// signum steps by the sign of a moving average of the gradient.
type signum struct {
	Beta float64 `range:"[0,1)"`
}

func (signum) Vectors() int { return 1 }

func (o signum) Step(s models.Step) {
	copy(s.Moments[0], vec.Add(vec.Scale(o.Beta, s.Moments[0]), 1-o.Beta, s.Gradient))
	copy(s.Params, vec.Add(s.Params, -s.Rate, vec.Sign(s.Moments[0])))
}

// smoothed is cross-entropy against labels that give a tenth to all classes alike.
func smoothed(logits, labels *graph.Node) *graph.Node {
	targets := graph.AddScalar(graph.MulScalar(labels, 0.9), 0.1/float64(labels.Shape().Dim(1)))
	return graph.Neg(graph.ReduceSum(graph.Mul(targets, graph.LogSoftmax(logits)), 1))
}

// freeRide returns the model that the server was given, as if it had trained it.
var freeRide = attack.Attack{Vector: func(v []float32, s attack.Situation) {
	if s.Index == 0 {
		copy(v, s.Start)
	}
}}

func main() {
	registry := starling.NewRegistry()
	registry.AddFormat("quadrants", func(starling.Settings) (data.Reader, error) { return quadrants, nil })
	registry.AddOptimizer("signum", func(settings starling.Settings) (models.Stepper, error) {
		optimizer := signum{Beta: 0.9}
		err := settings.Decode(&optimizer)
		return optimizer, err
	})
	registry.AddLoss("smoothed", func(starling.Settings) (models.Loss, error) { return smoothed, nil })
	registry.AddAttack("free-ride", func(starling.Settings) (attack.Attack, error) { return freeRide, nil })
	cli.Main(registry)
}
