package models

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/layer"
)

// maxSteps bounds a sequence, since a recurrent layer is unrolled and attention is quadratic.
const maxSteps = 4096

// Embedding is PyTorch's: it gives a row of that width for each of ids, along a new last axis.
// An id outside the vocabulary gives NaN.
func (b *Builder) Embedding(name string, ids *graph.Node, vocabulary, width int) *graph.Node {
	return layer.Lookup(b.Param(name+".weight", Normal(1), vocabulary, width), ids)
}

// matrix declares a weight that PyTorch holds as [outputs, inputs], and gives it as [inputs, outputs].
func (b *Builder) matrix(name string, init Initializer, inputs, outputs int) *graph.Node {
	return b.declare(tensor{
		name: name, init: init, dims: []int{inputs, outputs}, torchDims: []int{outputs, inputs}, pixels: 1, inputs: inputs, outputs: outputs,
	})
}

func checkSequence(name string, x *graph.Node) (batch, steps, features int) {
	if x.Rank() != 3 || dim(x, 1) > maxSteps {
		fail("%s needs sequences shaped [batch, steps, features], of at most %d steps, and got %s", name, maxSteps, x.Shape())
	}
	return dim(x, 0), dim(x, 1), dim(x, 2)
}

// LSTM is PyTorch's, with batch_first and a first state of zeros. It takes [batch, steps, features],
// and gives the last layer's output at each step.
func (b *Builder) LSTM(name string, x *graph.Node, width, layers int) *graph.Node {
	batch, steps, _ := checkSequence(name, x)
	if width < 1 || layers < 1 || layers*steps > 4*maxSteps {
		fail("%s: the width (%d) and the layers (%d) must be at least 1, and layers times steps at most %d", name, width, layers, 4*maxSteps)
	}
	init, zeros := torchDefault(width), graph.Zeros(b.graph, shapes.Make(dtypes.Float32, batch, width))
	x = graph.Transpose(x, 0, 1)
	for i := range layers {
		named := func(part string) string { return fmt.Sprintf("%s.%s_l%d", name, part, i) }
		weights := b.matrix(named("weight_ih"), init, dim(x, -1), 4*width)
		r := layer.Recurrence{Cell: layer.LSTM(0, 1, 2, 3), First: layer.State{H: zeros, C: zeros}}
		r.Weights = b.matrix(named("weight_hh"), init, width, 4*width)
		share := layer.AddBias(layer.MatMul(graph.Reshape(x, steps*batch, -1), weights), b.Param(named("bias_ih"), init, 4*width))
		r.Bias = b.Param(named("bias_hh"), init, 4*width)
		x, _ = r.Run(graph.Reshape(share, steps, batch, -1))
	}
	return graph.Transpose(x, 0, 1)
}

// Attention is PyTorch's MultiheadAttention of a sequence to itself, shaped [batch, steps, width].
// If it is causal, no step sees a later one.
func (b *Builder) Attention(name string, x *graph.Node, heads int, causal bool) *graph.Node {
	batch, steps, width := checkSequence(name, x)
	if heads < 1 || width%heads != 0 {
		fail("%s: a width of %d does not divide into %d heads", name, width, heads)
	}
	weights := b.matrix(name+".in_proj_weight", Uniform(math.Sqrt(1.5/float64(width))), width, 3*width) // Xavier's bound
	all := layer.AddBias(layer.MatMul(graph.Reshape(x, -1, width), weights), b.Param(name+".in_proj_bias", Constant(0), 3*width))
	all = graph.TransposeAllAxes(graph.Reshape(all, batch, steps, 3, heads, -1), 2, 0, 3, 1, 4)
	parts := layer.Split(graph.Reshape(all, 3*batch*heads, steps, -1), 3)
	queries := graph.MulScalar(parts[0], 1/math.Sqrt(float64(width/heads)))
	scores := graph.DotGeneral(queries, []int{2}, []int{0}, parts[1], []int{2}, []int{0})
	if causal {
		pairs := shapes.Make(dtypes.Float32, 1, steps, steps)
		later := graph.GreaterThan(graph.Iota(b.graph, pairs, 2), graph.Iota(b.graph, pairs, 1))
		scores = graph.Add(scores, graph.Where(later, graph.Infinity(b.graph, dtypes.Float32, -1), graph.ScalarZero(b.graph, dtypes.Float32)))
	}
	y := graph.DotGeneral(layer.Softmax(scores), []int{2}, []int{0}, parts[2], []int{1}, []int{0})
	y = graph.Reshape(graph.Transpose(graph.Reshape(y, batch, heads, steps, -1), 1, 2), -1, width)
	weights = b.matrix(name+".out_proj.weight", torchDefault(width), width, width)
	return graph.Reshape(layer.AddBias(layer.MatMul(y, weights), b.Param(name+".out_proj.bias", Constant(0), width)), batch, steps, width)
}

// LSTM embeds ids at one width, and has so many LSTM layers of another, then a dense layer. LEAF's
// model for Shakespeare is LSTM(8, 256, 2). Samples of numbers are not embedded: see [Transformer].
func LSTM(embedding, width, layers int) Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		x = asSequence(x)
		if vocabulary := b.Spec().Vocabulary; vocabulary > 0 {
			x = b.Embedding("embed", graph.Reshape(x, dim(x, 0), -1), vocabulary, embedding)
		}
		return b.Dense("fc", answering(b, b.LSTM("lstm", x, width, layers)), b.Classes())
	}
}

// Transformer is a causal one, with learned positions. Each layer is PyTorch's TransformerEncoderLayer
// with norm_first, ReLU, a feed-forward width four times its own, and no dropout.
//
// In place of ids it takes numbers: a table's row is a step for each value, and an image a step for each row.
func Transformer(width, layers, heads int) Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		x = asSequence(x)
		batch, steps := dim(x, 0), dim(x, 1)
		if vocabulary := b.Spec().Vocabulary; vocabulary > 0 {
			x = b.Embedding("embed", graph.Reshape(x, batch, steps), vocabulary, width)
		} else {
			x = b.Dense("embed", x, width)
		}
		x = graph.Add(x, graph.InsertAxes(b.Param("place.weight", Normal(1), steps, width), 0))
		for i := range layers {
			named := func(part string) string { return fmt.Sprintf("layers.%d.%s", i, part) }
			x = graph.Add(x, b.Attention(named("self_attn"), b.quickLayerNorm(named("norm1"), x), heads, true))
			// As one matrix, so that the backend fuses the ReLU.
			y := b.ReLU(b.Dense(named("linear1"), graph.Reshape(b.quickLayerNorm(named("norm2"), x), -1, width), 4*width))
			x = graph.Add(x, graph.Reshape(b.Dense(named("linear2"), y, width), batch, steps, width))
		}
		return b.Dense("fc", b.quickLayerNorm("norm", answering(b, x)), b.Classes())
	}
}

func asSequence(x *graph.Node) *graph.Node {
	if dim(x, 1)*dim(x, 2) == 1 {
		return graph.Reshape(x, dim(x, 0), -1, 1)
	}
	return graph.Reshape(x, dim(x, 0), dim(x, 1), -1)
}

// answering keeps the steps that the task wants an answer from: all, or the last.
func answering(b *Builder, x *graph.Node) *graph.Node {
	if b.Spec().Positions > 0 {
		return x
	}
	return graph.Reshape(layer.Slice(x, 1, dim(x, 1)-1, 1, 1), dim(x, 0), -1)
}
