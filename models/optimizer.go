package models

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// An Optimizer follows PyTorch's formulas and defaults. So weight decay is added to the
// gradient, also under Adam, whose betas are 0.9 and 0.999 and whose epsilon is 1e-8.
type Optimizer struct {
	Name        string  // "adam" or "sgd"
	Momentum    float64 // of SGD
	WeightDecay float64
}

// OptimizerState is what an optimizer remembers between steps. The zero value is a fresh start.
type OptimizerState struct {
	Steps   int64
	Moments []float32 // Optimizer.Vectors() vectors, end to end; Train allocates them when empty
}

// Vectors is how many vectors of Model.Trainable() values the optimizer's state holds.
func (o Optimizer) Vectors() int {
	switch {
	case o.Name == "adam":
		return 2
	case o.Momentum != 0:
		return 1
	}
	return 0
}

func (o Optimizer) prepare(state *OptimizerState, trainable int) error {
	if o.Name != "adam" && o.Name != "sgd" {
		return fmt.Errorf("unknown optimizer %q: use adam or sgd", o.Name)
	}
	want := o.Vectors() * trainable
	if state.Steps == 0 && len(state.Moments) == 0 {
		state.Moments = resize(state.Moments, want)
		clear(state.Moments)
	}
	if len(state.Moments) != want {
		return fmt.Errorf("the optimizer's state has %d values, and %s needs %d for this model", len(state.Moments), o.Name, want)
	}
	return nil
}

// step updates params on the CPU.
func (o Optimizer) step(params, gradient []float32, state *OptimizerState, rate float64) {
	state.Steps++
	if o.Name == "adam" {
		mean, square := state.Moments[:len(params)], state.Moments[len(params):]
		kernel.Adam(params, gradient, mean, square, kernel.AdamStep{Rate: rate, WeightDecay: o.WeightDecay, Step: state.Steps})
		return
	}
	var velocity []float32
	if o.Momentum != 0 {
		velocity = state.Moments
	}
	kernel.SGD(params, gradient, velocity, kernel.SGDStep{Rate: rate, Momentum: o.Momentum, WeightDecay: o.WeightDecay})
}

// stepGraph is step as a graph, for devices. The scalars are those of stepScalars.
func (o Optimizer) stepGraph(params, gradient *graph.Node, moments []*graph.Node, stepSize, correction *graph.Node) (*graph.Node, []*graph.Node) {
	if o.WeightDecay != 0 {
		gradient = graph.Add(gradient, graph.MulScalar(params, o.WeightDecay))
	}
	direction := gradient
	switch {
	case o.Name == "adam":
		mean := blend(moments[0], gradient, 1-kernel.AdamBeta1)
		square := blend(moments[1], graph.Square(gradient), 1-kernel.AdamBeta2)
		direction = graph.Div(mean, graph.AddScalar(graph.Div(graph.Sqrt(square), correction), kernel.AdamEpsilon))
		moments = []*graph.Node{mean, square}
	case o.Momentum != 0:
		direction = graph.Add(graph.MulScalar(moments[0], o.Momentum), gradient)
		moments = []*graph.Node{direction}
	}
	return graph.Sub(params, graph.Mul(stepSize, direction)), moments
}

// stepScalars works out Adam's bias corrections on the host, where there is float64.
func (o Optimizer) stepScalars(rate float64, step int64) (stepSize, correction float32) {
	if o.Name != "adam" {
		return float32(rate), 1
	}
	return float32(rate / (1 - math.Pow(kernel.AdamBeta1, float64(step)))), float32(math.Sqrt(1 - math.Pow(kernel.AdamBeta2, float64(step))))
}

// blend moves an average that share of the way to a value.
func blend(average, value *graph.Node, share float64) *graph.Node {
	return graph.Add(graph.MulScalar(average, 1-share), graph.MulScalar(value, share))
}
