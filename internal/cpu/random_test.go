package cpu

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// TestRandomGraphs wires layers together at random, so that values are shared,
// viewed and overwritten in ways that nobody thought of. A test's name is its seed.
func TestRandomGraphs(t *testing.T) {
	const side, layers = 4, 10
	cube := dims(side, side, side, side)
	for seed := range uint64(100) {
		e := example{name: fmt.Sprint(seed), dims: [][]int{cube, cube, {3, 3, side, side}, {side}}}
		e.fn = func(x []*graph.Node) *graph.Node {
			r := randomGraph{rand.New(rand.NewPCG(seed, 0)), []*graph.Node{x[0], x[1]}, x[2], x[3]}
			for range layers {
				r.values = append(r.values, r.layer())
			}
			return graph.Add(r.values[len(r.values)-1], r.value())
		}
		t.Run(e.name, e.check)
	}
}

// A randomGraph's values all have one shape, whose four axes are equally long.
type randomGraph struct {
	*rand.Rand
	values          []*graph.Node
	weights, vector *graph.Node
}

// value favours the latest, since that makes chains to fuse.
func (r *randomGraph) value() *graph.Node {
	if r.IntN(3) > 0 {
		return r.values[len(r.values)-1]
	}
	return r.values[r.IntN(len(r.values))]
}

func (r *randomGraph) layer() *graph.Node {
	x, other, axis := r.value(), r.values[r.IntN(len(r.values))], r.IntN(4)
	shape := x.Shape().Dimensions
	layers := []func() *graph.Node{
		func() *graph.Node { return relu(x) },
		func() *graph.Node { return graph.Tanh(x) },
		func() *graph.Node { return addBias(x, r.vector) },
		func() *graph.Node { return graph.Add(other, x) },
		func() *graph.Node { return graph.Mul(x, graph.Tanh(other)) },
		func() *graph.Node { return graph.TransposeAllAxes(x, r.Perm(4)...) },
		func() *graph.Node { return graph.Sub(x, graph.ReduceAndKeep(other, graph.ReduceMean, axis)) },
		func() *graph.Node { return graph.Add(x, graph.SliceAxis(other, axis, graph.AxisElem(r.IntN(4)))) },
		func() *graph.Node { return convSame(x, graph.MulScalar(r.weights, 0.3)) },
		func() *graph.Node { return batchNorm(graph.Add(x, r.values[0]), r.vector, graph.Neg(r.vector), axis) },
		func() *graph.Node { return graph.MulScalar(graph.Einsum("abij,abjk->abik", x, other), 0.5) },
		func() *graph.Node {
			even := graph.SliceAxis(x, axis, graph.AxisRange().Stride(2))
			return graph.Concatenate([]*graph.Node{even, graph.SliceAxis(other, axis, graph.AxisRange(1, 3))}, axis)
		},
		func() *graph.Node {
			pooled := graph.Reshape(halve(convSame(x, graph.MulScalar(r.weights, 0.3))), 4, 4, 1, 4)
			return graph.BroadcastToDims(pooled, shape...)
		},
		func() *graph.Node { return graph.BroadcastToDims(graph.Reshape(halve(x), 4, 1, 4, 4), shape...) },
	}
	return layers[r.IntN(len(layers))]()
}
