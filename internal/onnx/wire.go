package onnx

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// This file decodes the parts of onnx.proto that are used, by their field numbers. Generated types
// would allocate all that a file asks for before any limit could be checked.

type graphProto struct {
	nodes           []*node
	initializers    []*Tensor
	inputs, outputs []port
	metadata        map[string]string
}

type node struct {
	op, name        string // op has its domain in front, unless that is the standard one
	inputs, outputs []string
	attributes      map[string]*attribute
	source          string // the call in PyTorch, if dynamo wrote the node
	padding         int    // 1 + the row of an embedding that stands for padding, or 0
}

type attribute struct {
	numbers []float64
	texts   []string
	tensor  *Tensor
	graph   *graphProto
}

// A port is an input or output of a graph. An axis of any length has 0.
type port struct {
	name string
	kind kind
	dims []int
}

// A field is a number or some bytes, by its wire type.
type field struct {
	id     protowire.Number
	wire   protowire.Type
	number uint64
	bytes  []byte
}

var errDamaged = errors.New("cut short, damaged or not an ONNX file; from PyTorch, write it with torch.onnx.export")

// failure carries an error up to catch.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func catch(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

func consumed(n int) int {
	if n < 0 {
		panic(failure{errDamaged})
	}
	return n
}

func readField(id protowire.Number, wire protowire.Type, b []byte) (f field, n int) {
	f = field{id: id, wire: wire}
	switch wire {
	case protowire.VarintType:
		f.number, n = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.number, n = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var bits uint32
		bits, n = protowire.ConsumeFixed32(b)
		f.number = uint64(bits)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(b)
	default:
		n = -1
	}
	return f, consumed(n)
}

// A decoder counts what it has read against the limits.
type decoder struct {
	external                      func(location string) []byte
	fields, nodes, values, nested int
}

func (d *decoder) count() {
	if d.fields++; d.fields > maxFields {
		fail("it has more than %d entries besides the weights, which is the limit", maxFields)
	}
}

func (d *decoder) each(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			d.count()
			id, wire, n := protowire.ConsumeTag(message)
			f, size := readField(id, wire, message[consumed(n):])
			if message = message[n+size:]; !yield(f) {
				return
			}
		}
	}
}

// numbers yields those of a repeated field, whether it is packed or not.
func (f field) numbers(wire protowire.Type) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if f.wire != protowire.BytesType {
			yield(f.number)
		}
		for rest := f.bytes; len(rest) > 0; {
			one, n := readField(f.id, wire, rest)
			if rest = rest[n:]; !yield(one.number) {
				return
			}
		}
	}
}

// pair reads an entry of metadata.
func (d *decoder) pair(message []byte, into map[string]string) {
	var parts [3]string
	for f := range d.each(message) {
		if f.id < 3 {
			parts[f.id] = string(f.bytes)
		}
	}
	into[parts[1]] = parts[2]
}

func standard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func (d *decoder) model(message []byte) (g *graphProto, opset int) {
	metadata := map[string]string{}
	for f := range d.each(message) {
		switch f.id {
		case 7:
			g = d.graph(f.bytes)
		case 8:
			domain, version := "", uint64(0)
			for part := range d.each(f.bytes) {
				domain, version = domain+string(part.bytes), version|part.number
			}
			if standard(domain) {
				opset = int(min(version, math.MaxInt32))
			}
		case 14:
			d.pair(f.bytes, metadata)
		}
	}
	if g == nil || opset == 0 {
		panic(failure{errDamaged})
	}
	maps.Copy(g.metadata, metadata)
	return g, opset
}

func (d *decoder) graph(message []byte) *graphProto {
	if d.nested++; d.nested > maxNesting {
		fail("its graphs are nested more than %d deep, which is the limit", maxNesting)
	}
	g := &graphProto{metadata: map[string]string{}}
	for f := range d.each(message) {
		switch f.id {
		case 1:
			g.nodes = append(g.nodes, d.node(f.bytes))
		case 5:
			g.initializers = append(g.initializers, d.tensor(f.bytes))
		case 11:
			g.inputs = append(g.inputs, d.port(f.bytes))
		case 12:
			g.outputs = append(g.outputs, d.port(f.bytes))
		case 15:
			fail("it has a sparse initializer, and only dense ones are read")
		case 16:
			d.pair(f.bytes, g.metadata)
		}
	}
	d.nested--
	return g
}

func (d *decoder) countNode() {
	if d.nodes++; d.nodes > maxNodes {
		fail("it has more than %d nodes and tensors, which is the limit", maxNodes)
	}
}

func (d *decoder) node(message []byte) *node {
	d.countNode()
	n, domain := &node{attributes: map[string]*attribute{}}, ""
	for f := range d.each(message) {
		switch f.id {
		case 1:
			n.inputs = append(n.inputs, string(f.bytes))
		case 2:
			n.outputs = append(n.outputs, string(f.bytes))
		case 3:
			n.name = string(f.bytes)
		case 4:
			n.op = string(f.bytes)
		case 5:
			name, a := d.attribute(f.bytes)
			n.attributes[name] = a
		case 7:
			domain = string(f.bytes)
		case 9:
			metadata := map[string]string{}
			d.pair(f.bytes, metadata)
			n.source += metadata["pkg.torch.onnx.fx_node"]
		}
	}
	if !standard(domain) {
		n.op = domain + "." + n.op
	}
	if n.name == "" && len(n.outputs) > 0 {
		n.name = n.outputs[0]
	}
	return n
}

func (d *decoder) attribute(message []byte) (name string, a *attribute) {
	a = &attribute{}
	for f := range d.each(message) {
		switch f.id {
		case 1:
			name = string(f.bytes)
		case 2, 7:
			for bits := range f.numbers(protowire.Fixed32Type) {
				d.count()
				a.numbers = append(a.numbers, float64(math.Float32frombits(uint32(bits))))
			}
		case 3, 8:
			for bits := range f.numbers(protowire.VarintType) {
				d.count()
				a.numbers = append(a.numbers, float64(int64(bits)))
			}
		case 4, 9:
			a.texts = append(a.texts, string(f.bytes))
		case 5:
			a.tensor = d.tensor(f.bytes)
		case 6:
			a.graph = d.graph(f.bytes)
		}
	}
	return name, a
}

// inner yields the fields of the message that lies at a path of field numbers.
func (d *decoder) inner(message []byte, path ...protowire.Number) iter.Seq[field] {
	for _, id := range path {
		var next []byte
		for f := range d.each(message) {
			if f.id == id {
				next = f.bytes
			}
		}
		message = next
	}
	return d.each(message)
}

func (d *decoder) port(message []byte) (p port) {
	for f := range d.each(message) {
		if f.id == 1 {
			p.name = string(f.bytes)
		}
	}
	for f := range d.inner(message, 2, 1) {
		if f.id == 1 {
			p.kind = elementTypes[f.number].kind
		}
	}
	for axis := range d.inner(message, 2, 1, 2) {
		length := 0
		for f := range d.each(axis.bytes) {
			if f.id == 1 {
				length = max(0, toInt(float64(int64(f.number))))
			}
		}
		p.dims = append(p.dims, length)
	}
	return p
}
