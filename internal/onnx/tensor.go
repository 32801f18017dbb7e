package onnx

import (
	endian "encoding/binary"
	"math"
	"strconv"

	"github.com/x448/float16"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// A Tensor is an initializer of the file.
type Tensor struct {
	Name   string
	Dims   []int
	Values []float32 // in the file's order
	Role   Role
	// BatchNorm marks a batch norm's scale, offset and statistics.
	BatchNorm bool
	// OutputsLast asks for a weight of [outputs, inputs, pixels...] to be stored as
	// [pixels..., inputs, outputs], which is how its layer reads it.
	OutputsLast bool

	kind  kind
	exact []float64 // of a small tensor, since float32 would round a large integer
}

// A Role says what becomes of a tensor in training.
type Role int

// The roles of a tensor.
const (
	Trainable Role = iota
	Statistic      // a batch norm's running mean or variance
	Fixed          // a mask, a buffer or a frozen weight: saved with the model, and never changed
	Literal        // a constant of the exporter's, which is no part of PyTorch's state_dict
)

// StoredDims is the shape of the node that a [Host] gives for t.
func (t *Tensor) StoredDims() []int {
	switch {
	case len(t.Dims) == 0:
		return []int{1}
	case t.OutputsLast:
		return append(append([]int{}, t.Dims[2:]...), t.Dims[1], t.Dims[0])
	}
	return t.Dims
}

// stored gives the values in the order of StoredDims.
func (t *Tensor) stored() []float32 {
	if !t.OutputsLast {
		return t.Values
	}
	outputs, inputs, pixels := t.Dims[0], t.Dims[1], product(t.Dims[2:])
	turned, values := make([]float32, len(t.Values)), make([]float32, len(t.Values))
	for output := range outputs {
		kernel.Transpose(turned[output*inputs*pixels:], t.Values[output*inputs*pixels:], inputs, pixels)
	}
	kernel.Transpose(values, turned, outputs, inputs*pixels)
	return values
}

// A kind is what is kept of an element type. Every value is computed in float32.
type kind int

const (
	unreadable kind = iota
	floating
	integer
	boolean
)

type elementType struct {
	kind   kind
	bytes  int
	decode func(bits uint64) float64
}

var elementTypes = map[uint64]elementType{
	1:  {floating, 4, func(b uint64) float64 { return float64(math.Float32frombits(uint32(b))) }},
	2:  {integer, 1, func(b uint64) float64 { return float64(uint8(b)) }},
	3:  {integer, 1, func(b uint64) float64 { return float64(int8(b)) }},
	4:  {integer, 2, func(b uint64) float64 { return float64(uint16(b)) }},
	5:  {integer, 2, func(b uint64) float64 { return float64(int16(b)) }},
	6:  {integer, 4, func(b uint64) float64 { return float64(int32(b)) }},
	7:  {integer, 8, func(b uint64) float64 { return float64(int64(b)) }},
	9:  {boolean, 1, func(b uint64) float64 { return truth(b != 0) }},
	10: {floating, 2, func(b uint64) float64 { return float64(float16.Frombits(uint16(b)).Float32()) }},
	11: {floating, 8, math.Float64frombits},
	16: {floating, 2, func(b uint64) float64 { return float64(math.Float32frombits(uint32(b) << 16)) }},
}

// listFields gives the wire type of each field that lists a tensor's values.
var listFields = map[protowire.Number]protowire.Type{
	4: protowire.Fixed32Type, 5: protowire.VarintType, 7: protowire.VarintType, 10: protowire.Fixed64Type,
}

func (d *decoder) tensor(message []byte) *Tensor {
	d.countNode()
	t, external := &Tensor{Dims: []int{}}, map[string]string{}
	var code uint64
	var raw []byte
	var lists []field
	for f := range d.each(message) {
		switch f.id {
		case 1:
			for length := range f.numbers(protowire.VarintType) {
				d.count()
				t.Dims = append(t.Dims, toInt(float64(int64(length))))
			}
		case 2:
			code = f.number
		case 4, 5, 7, 10:
			lists = append(lists, f)
		case 8:
			t.Name = string(f.bytes)
		case 9:
			raw = f.bytes
		case 13:
			d.pair(f.bytes, external)
		}
	}
	if err := catch(func() {
		size := checkDims(t.Dims)
		if size > maxValues-d.values {
			fail("its shape %v takes the file past the limit of %d values", t.Dims, maxValues)
		}
		if d.values += size; len(external) > 0 {
			raw = d.externalData(external)
		}
		t.fill(code, size, raw, lists)
	}); err != nil {
		fail("tensor %.100q: %w", t.Name, err)
	}
	return t
}

func (d *decoder) externalData(entries map[string]string) []byte {
	content := d.external(entries["location"])
	number := func(key string, otherwise int) int {
		n, err := strconv.Atoi(entries[key])
		if entries[key] == "" {
			return otherwise
		}
		if err != nil || n < 0 || n > len(content) {
			fail("its %s, %.30q, does not fit %.100q, which has %d bytes: is that cut short?", key, entries[key], entries["location"], len(content))
		}
		return n
	}
	content = content[number("offset", 0):]
	return content[:number("length", len(content))]
}

// fill grows Values as it reads, so a shape that the file cannot back up costs nothing.
func (t *Tensor) fill(code uint64, size int, raw []byte, lists []field) {
	element, known := elementTypes[code]
	if !known {
		fail("its element type is number %d, and only floats, integers and booleans are read", code)
	}
	t.kind, t.Values = element.kind, make([]float32, 0, min(size, len(raw)/element.bytes))
	add := func(bits uint64) {
		if len(t.Values) == size {
			fail("it has more values than its shape %v holds", t.Dims)
		}
		value := element.decode(bits)
		if t.Values = append(t.Values, float32(value)); size <= maxKnown {
			t.exact = append(t.exact, t.kind.round(value))
		}
	}
	for ; len(raw) >= element.bytes; raw = raw[element.bytes:] {
		var word [8]byte
		copy(word[:], raw[:element.bytes])
		add(endian.LittleEndian.Uint64(word[:]))
	}
	for _, list := range lists {
		for bits := range list.numbers(listFields[list.id]) {
			add(bits)
		}
	}
	if len(t.Values) != size || len(raw) > 0 {
		fail("it has %d values, and its shape %v needs %d", len(t.Values), t.Dims, size)
	}
}

// round gives what a tensor of this kind would hold for x.
func (k kind) round(x float64) float64 {
	switch k {
	case integer:
		return math.Trunc(x)
	case boolean:
		return truth(x != 0)
	default:
		return float64(float32(x))
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
