package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/phrase"
)

// fileSlack is how far a file may exceed the model's own size in float64. It is wide enough
// that another model's file is still read, and refused by the names of its tensors.
const fileSlack = 64 << 20

// A fixedTensor never changes, so it is no part of a vector. But PyTorch expects it in a file.
type fixedTensor struct {
	name   string
	dims   []int
	values []float32
}

// tensor describes f as the only one in a vector.
func (f fixedTensor) tensor() tensor { return plainTensor(f.name, nil, f.dims...) }

// check refuses a file with other values for f, which would be ignored.
func (f fixedTensor) check(file safetensors.SafeTensors) error {
	view, ok := file.Tensor(f.name)
	if !ok || decoders[view.DType()] == nil || !kernel.AllFinite(f.values) { // absent, or a mask
		return nil
	}
	values := make([]float32, len(f.values))
	if err := f.tensor().read(values, view); err != nil || slices.Equal(values, f.values) {
		return err
	}
	return errors.New("differs from the ONNX file's, where it is frozen: export the model with the weights that it should keep")
}

// WriteValues writes a vector as little-endian float32, in the order and layout of PyTorch's
// state_dict. A hash of these bytes does not depend on how the engine stores them.
func (m *Model) WriteValues(w io.Writer, params []float32) error {
	if err := m.checkVector(params); err != nil {
		return err
	}
	var buffer []byte
	for _, t := range m.tensors {
		buffer = t.appendValues(buffer[:0], params)
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

// Save writes a vector as safetensors that PyTorch's load_state_dict takes.
func (m *Model) Save(w io.Writer, params []float32) error {
	if err := m.checkVector(params); err != nil {
		return err
	}
	views := make(map[string]savedTensor, len(m.tensors))
	for _, t := range m.tensors {
		views[t.name] = savedTensor{t.fileShape(), t.appendValues(nil, params)}
	}
	for _, f := range m.fixed {
		views[f.name] = savedTensor{f.tensor().fileShape(), f.tensor().appendValues(nil, f.values)}
	}
	for alias, name := range m.aliases {
		views[alias] = views[name]
	}
	return safetensors.SerializeToWriter(views, map[string]string{"format": "pt"}, w)
}

// A savedTensor is a [safetensors.View]. The library's own refuses a scalar.
type savedTensor struct {
	shape []uint64
	data  []byte
}

func (savedTensor) DType() safetensors.DType { return safetensors.F32 }
func (t savedTensor) Shape() []uint64        { return t.shape }
func (t savedTensor) Data() []byte           { return t.data }
func (t savedTensor) DataLen() uint64        { return uint64(len(t.data)) }

// Load reads a vector from a safetensors file with PyTorch's names and layouts, in any float
// type of 16 bits or more. The file must have the model's tensors and no others, except for
// batch norm's num_batches_tracked, and every value must be finite.
func (m *Model) Load(path string) ([]float32, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limit := 8*int64(m.size) + fileSlack
	for _, f := range m.fixed {
		limit += 8 * int64(len(f.values))
	}
	limit *= int64(1 + min(len(m.aliases), 15)) // a tied weight is there under each of its names
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s: over %d MiB, far too large for a model of %d parameters", path, limit>>20, m.size)
	}
	params, err := m.decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return params, nil
}

func (m *Model) decode(content []byte) ([]float32, error) {
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, fmt.Errorf("cut short, damaged or not safetensors (%w); from PyTorch, write it with safetensors.torch.save_file", err)
	}
	if err := m.checkNames(file); err != nil {
		return nil, err
	}
	for _, alias := range slices.Sorted(maps.Keys(m.aliases)) {
		twin, found := file.Tensor(alias)
		if own, _ := file.Tensor(m.aliases[alias]); found && !bytes.Equal(twin.Data(), own.Data()) {
			return nil, fmt.Errorf("tensors %q and %q differ, and the model ties them", alias, m.aliases[alias])
		}
	}
	for _, f := range m.fixed {
		if err := f.check(file); err != nil {
			return nil, fmt.Errorf("tensor %q %w", f.name, err)
		}
	}
	params := make([]float32, m.size)
	for _, t := range m.tensors {
		view, _ := file.Tensor(t.name)
		if err := t.read(params, view); err != nil {
			return nil, fmt.Errorf("tensor %q %w", t.name, err)
		}
	}
	return params, nil
}

func (m *Model) checkNames(file safetensors.SafeTensors) error {
	var missing, extra, problems []string
	for _, t := range m.tensors {
		if _, ok := file.Tensor(t.name); !ok {
			missing = append(missing, t.name)
		}
	}
	for _, name := range file.Names() {
		_, known := m.byName[name]
		if layer, ok := strings.CutSuffix(name, ".num_batches_tracked"); ok && !known {
			_, known = m.byName[layer+".running_mean"]
		}
		if _, tied := m.aliases[name]; !known && !tied && !slices.ContainsFunc(m.fixed, func(f fixedTensor) bool { return f.name == name }) {
			extra = append(extra, name)
		}
	}
	if len(missing) > 0 {
		problems = append(problems, "the file lacks "+someNames(missing))
	}
	if len(extra) > 0 {
		slices.Sort(extra)
		problems = append(problems, "the model has no "+someNames(extra))
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

func someNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("tensor %.100q", name)
	}
	return phrase.List(quoted)
}

var decoders = map[safetensors.DType]func([]byte) float32{
	safetensors.F64:  func(b []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(b))) },
	safetensors.F32:  func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) },
	safetensors.F16:  func(b []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(b)).Float32() },
	safetensors.BF16: func(b []byte) float32 { return bfloat16.FromBits(binary.LittleEndian.Uint16(b)).Float32() },
}

// read's errors continue the words `tensor "name"`.
func (t tensor) read(params []float32, view safetensors.TensorView) error {
	if !slices.Equal(view.Shape(), t.fileShape()) {
		return fmt.Errorf("has shape %v, and the model needs %v", view.Shape(), t.torchDims)
	}
	decode, ok := decoders[view.DType()]
	if !ok {
		return fmt.Errorf("has type %s, and must be F32, F64, F16 or BF16", view.DType())
	}
	isVariance := t.running && strings.HasSuffix(t.name, ".running_var")
	index, width := 0, int(view.DType().Size())
	for at := range t.torchOrder {
		value := decode(view.Data()[index*width:])
		switch {
		case math.IsNaN(float64(value)) || math.IsInf(float64(value), 0):
			return fmt.Errorf("has %v at index %d, and every value must be a finite float32", value, index)
		case isVariance && value < 0:
			return fmt.Errorf("has %v at index %d, and a variance cannot be negative", value, index)
		}
		params[at] = value
		index++
	}
	return nil
}

func (t tensor) appendValues(buffer []byte, params []float32) []byte {
	buffer = slices.Grow(buffer, 4*t.size())
	for at := range t.torchOrder {
		buffer = binary.LittleEndian.AppendUint32(buffer, math.Float32bits(params[at]))
	}
	return buffer
}

func (t tensor) fileShape() []uint64 {
	shape := make([]uint64, len(t.torchDims))
	for i, d := range t.torchDims {
		shape[i] = uint64(d)
	}
	return shape
}
