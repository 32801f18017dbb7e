package models

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cpu"
	"github.com/starling-fl/starling/internal/layer"
	"github.com/starling-fl/starling/internal/onnx"
)

// An ONNX is a network that was read from an ONNX file, with the file's weights. It is safe for concurrent use.
type ONNX struct {
	content []byte
	file    *onnx.Model
}

// ReadONNX reads a file, and any external data, which must lie in the file's folder. frozen names
// initializers, or whole layers, that are not to be trained; a * stands for any text.
func ReadONNX(path string, frozen ...string) (*ONNX, error) {
	content, err := onnx.Read(path)
	var o *ONNX
	if err == nil {
		o, err = ParseONNX(content, frozen...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return o, nil
}

// ParseONNX is [ReadONNX] for the content of a file that has no external data, or for [ONNX.Bytes].
func ParseONNX(content []byte, frozen ...string) (*ONNX, error) {
	file, err := onnx.Parse(content, frozen)
	if err != nil {
		return nil, err
	}
	return &ONNX{content, file}, nil
}

// Bytes gives the file and its external data as one, for [ParseONNX]. The caller must not change them.
func (o *ONNX) Bytes() []byte { return o.content }

// Notes tell what was assumed about the file, a line each.
func (o *ONNX) Notes() []string { return slices.Clone(o.file.Notes) }

// TakesIDs reports whether the file's input is of integers.
func (o *ONNX) TakesIDs() bool { return o.file.TakesIntegers() }

// Fixed lists the masks, buffers and frozen weights. They are saved with the model, but are no
// part of its vector, so their Offset is -1.
func (o *ONNX) Fixed() (infos []TensorInfo) {
	for _, t := range o.fixed() {
		infos = append(infos, TensorInfo{Name: t.Name, Shape: slices.Clone(t.Dims), Offset: -1, Size: len(t.Values), BatchNorm: t.BatchNorm})
	}
	return infos
}

func (o *ONNX) fixed() []*onnx.Tensor {
	return slices.DeleteFunc(slices.Clone(o.file.Tensors), func(t *onnx.Tensor) bool { return t.Role != onnx.Fixed })
}

// Classes counts those that the file tells apart in samples of that shape, for [data.Dataset.ForOutputs].
// It is 0 if they do not fit, and [ONNX.Model] then says why.
func (o *ONNX) Classes(shape data.Shape) int {
	sample, _, ok := fitSample(o.file.InputDims(), shape)
	if !ok {
		return 0
	}
	if outputs := o.file.Outputs(sample); outputs != 1 {
		return outputs
	}
	return 2 // one logit
}

// Model is [NewFor] for the file's graph. The model's Init gives the file's weights.
func (o *ONNX) Model(spec data.Spec) (*Model, error) {
	if o.TakesIDs() && spec.Vocabulary == 0 {
		return nil, fmt.Errorf("its input is of integers, and the samples, of %v, are not rows of whole numbers from 0", spec.Shape)
	}
	sample, channelsFirst, ok := fitSample(o.file.InputDims(), spec.Shape)
	if !ok {
		return nil, fmt.Errorf("it takes samples shaped %s, channels first, and the data's are %v (height, width, channels)", o.file.DescribeInput(), spec.Shape)
	}
	m, err := NewFor(func(b *Builder, x *graph.Node) *graph.Node {
		y, err := o.file.Build(onnxHost{b}, x, sample, channelsFirst)
		if err != nil {
			panic(err)
		}
		return o.fitOutput(y, spec)
	}, spec)
	if err != nil {
		return nil, err
	}
	m.first, m.aliases = make([]float32, m.size), o.file.Aliases
	for _, t := range o.file.Tensors {
		switch t.Role {
		case onnx.Fixed:
			m.fixed = append(m.fixed, fixedTensor{t.Name, t.Dims, t.Values})
		case onnx.Trainable, onnx.Statistic:
			values := t.Values
			for at := range m.tensors[m.byName[t.Name]].torchOrder {
				m.first[at], values = values[0], values[1:]
			}
		}
	}
	if err := o.file.CheckSamplesApart(sample); err != nil {
		return nil, err
	}
	// NewFor tries 2 samples, which may be just what the model was traced on.
	if _, err := m.compileCPU(cpu.New(), pass{true, probeBatch + 1}); err != nil {
		return nil, fmt.Errorf("it takes a batch of 2 but not of 3, as when forward has len(x) in place of x.size(0): %w", err)
	}
	return m, nil
}

// fitSample gives the shape in which a file sees a sample, and whether the channels must move to the front for that.
func fitSample(wanted []int, s data.Shape) (dims []int, channelsFirst, ok bool) {
	// fill gives wanted's axes the lengths of have, whose axes of length 1 it may lack, and the reverse.
	fill := func(have ...int) bool {
		if len(have) != len(wanted) {
			have = slices.DeleteFunc(have, func(length int) bool { return length == 1 })
		}
		dims = slices.Clone(wanted)
		for i, length := range dims {
			switch {
			case len(have) > 0 && (length == have[0] || length == 0):
				dims[i], have = have[0], have[1:]
			case length <= 1:
				dims[i] = 1
			default:
				return false
			}
		}
		return product(have) == 1
	}
	isRow := s.Height*s.Width == 1
	switch {
	case fill(s.Channels, s.Height, s.Width), fill(s.Size()):
		return dims, true, true
	case fill(s.Height, s.Width, s.Channels):
		return dims, false, true
	}
	return wanted, false, isRow && product(wanted) == s.Size()
}

// fitOutput takes the shapes that PyTorch's losses take.
func (o *ONNX) fitOutput(y *graph.Node, spec data.Spec) *graph.Node {
	batch := dim(y, 0)
	dims := slices.DeleteFunc(slices.Clone(y.Shape().Dimensions[1:]), func(length int) bool { return length == 1 })
	switch {
	case len(dims) == 0 && spec.Task == "" && spec.Outputs == 2:
		if o.file.LastOperator() == "Sigmoid" {
			fail("its one output is a probability: leave out the last sigmoid, as for BCEWithLogitsLoss")
		}
		return layer.Pad(graph.Reshape(y, batch, 1), 0, backends.PadAxis{}, backends.PadAxis{Start: 1}) // cross-entropy on 0 and z is the binary one on z
	case len(dims) <= 1 && spec.Task == "" && product(dims) != spec.Outputs:
		fail("its outputs number %d, and the data's classes %d: give its last layer an output for each class, "+
			"or let each label be the number of its output, from 0; for numbers to predict, set data.task: regression", product(dims), spec.Outputs)
	case len(dims) == 0:
		dims = []int{1}
	case len(dims) == 2 && dims[0] != spec.Positions && dims[1] == spec.Positions:
		return graph.Transpose(graph.Reshape(y, batch, dims[0], dims[1]), 1, 2)
	}
	return graph.Reshape(y, append([]int{batch}, dims...)...)
}

// An onnxHost declares a file's tensors in a model.
type onnxHost struct{ *Builder }

func (h onnxHost) Tensor(from *onnx.Tensor) *graph.Node {
	t := plainTensor(from.Name, Constant(0), from.StoredDims()...)
	t.torchDims, t.running, t.batchNorm = from.Dims, from.Role == onnx.Statistic, from.BatchNorm
	if from.OutputsLast {
		t.outputs, t.inputs, t.pixels = from.Dims[0], from.Dims[1], product(from.Dims[2:])
	}
	return h.declare(t)
}

func (h onnxHost) BatchNorm(x, scale, offset, mean, variance *graph.Node, epsilon, momentum float64) *graph.Node {
	return h.normalize(x, scale, offset, mean, variance, epsilon, momentum)
}

func (h onnxHost) Vocabulary(rows int) {
	if have := h.Spec().Vocabulary; have > rows {
		fail("its embedding has %d rows, and the data has ids up to %d", rows, have-1)
	}
}
