package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/internal/exact"
)

// A tensor is a named stretch of the parameter vector.
//
// Weights are stored as [pixels, inputs, outputs], which suits channels-last kernels, where
// PyTorch has [outputs, inputs, pixels]. That one transposition covers convolutions, dense
// layers (one pixel), dense layers over a flattened image, and plain tensors (one output too).
type tensor struct {
	name                    string
	dims, torchDims         []int // in the graph, and in a file
	pixels, inputs, outputs int
	offset                  int
	running                 bool // a running statistic, which no optimizer touches
	batchNorm               bool
	init                    Initializer
}

// TensorInfo says where a tensor lies in a parameter vector. The order of its values there is
// given by Model.Order. Running statistics lie after Model.Trainable().
type TensorInfo struct {
	Name         string // as in PyTorch's state_dict, such as "conv1.weight"
	Shape        []int  // as in PyTorch
	Offset, Size int
	BatchNorm    bool // the weight, bias, running mean or running variance of a batch norm
}

// Tensors lists the tensors in the order of their declaration. They cover the vector once.
func (m *Model) Tensors() []TensorInfo {
	infos := make([]TensorInfo, len(m.tensors))
	for i, t := range m.tensors {
		infos[i] = TensorInfo{t.name, slices.Clone(t.torchDims), t.offset, t.size(), t.batchNorm}
	}
	return infos
}

// Order gives the place in a vector of each trainable value, in the order and layout of PyTorch's
// state_dict. The places of a tensor are at its own Offset and Size in the result.
func (m *Model) Order() []int32 {
	order := make([]int32, 0, m.trainable)
	for _, t := range m.tensors {
		if !t.running {
			for at := range t.torchOrder {
				order = append(order, int32(at))
			}
		}
	}
	return order
}

// plainTensor is stored just as PyTorch stores it.
func plainTensor(name string, init Initializer, dims ...int) tensor {
	return tensor{name: name, dims: dims, torchDims: dims, pixels: 1, inputs: product(dims), outputs: 1, init: init}
}

func (t tensor) size() int { return product(t.dims) }

// in gives the tensor's part of a vector.
func (t tensor) in(vector []float32) []float32 { return vector[t.offset:][:t.size()] }

// torchOrder yields where in the vector each value lies, in PyTorch's order.
func (t tensor) torchOrder(yield func(at int) bool) {
	for output := range t.outputs {
		for input := range t.inputs {
			for pixel := range t.pixels {
				if !yield(t.offset + (pixel*t.inputs+input)*t.outputs + output) {
					return
				}
			}
		}
	}
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// An Initializer draws one first value of a tensor.
type Initializer func(rng *rand.Rand) float32

// Constant starts every value the same.
func Constant(value float32) Initializer {
	return func(*rand.Rand) float32 { return value }
}

// Uniform draws from -bound to bound.
func Uniform(bound float64) Initializer {
	return func(rng *rand.Rand) float32 { return float32((float64(2*rng.Float64()) - 1) * bound) }
}

// Normal draws with mean 0 and a standard deviation. Unlike rand.NormFloat64, it gives the same
// bits on every CPU.
func Normal(deviation float64) Initializer {
	return func(rng *rand.Rand) float32 { return float32(exact.Normal(rng) * deviation) }
}

// torchDefault is how PyTorch starts the weights and biases of Linear and Conv2d.
func torchDefault(fanIn int) Initializer { return Uniform(1 / math.Sqrt(float64(fanIn))) }
