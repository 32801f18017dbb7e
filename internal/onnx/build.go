package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// A Host owns the tensors, and the layers that differ between training and evaluation.
type Host interface {
	// Tensor gives the node of a trainable tensor or a statistic, shaped t.StoredDims().
	Tensor(t *Tensor) *graph.Node
	// BatchNorm normalises along the last axis. momentum is the share of the new batch, as in PyTorch.
	BatchNorm(x, scale, offset, mean, variance *graph.Node, epsilon, momentum float64) *graph.Node
	Dropout(x *graph.Node, rate float64) *graph.Node
	// Vocabulary is told the rows of each table that the input's ids are looked up in.
	Vocabulary(rows int)
}

// A builder makes one graph.
type builder struct {
	*Model
	host    Host
	values  map[string]value
	tensors map[string]*Tensor
	x       value

	samples       int // without those that pad the last group
	folded, total int // values so far: known ones, and all that depend on the samples
}

// Build gives the first output for a batch x, with the samples along the first axis of both. The
// file sees each sample in the shape dims. With channelsLast, it first sees x's last axis as its second.
func (m *Model) Build(host Host, x *graph.Node, dims []int, channelsLast bool) (y *graph.Node, err error) {
	b := &builder{Model: m, host: host, values: map[string]value{}, tensors: map[string]*Tensor{}, samples: x.Shape().Dim(0)}
	err = catch(func() {
		b.x = b.group(x, dims, channelsLast)
		b.values[m.input.name] = b.x
		for _, t := range m.Tensors {
			b.tensors[t.Name] = t
		}
		for _, t := range m.Tensors {
			if t.Role == Trainable || t.Role == Statistic {
				b.values[t.Name] = b.stored(t, host.Tensor(t))
			}
		}
		b.run(m.nodes)
		y = b.ungroup(b.values[m.output])
	})
	return y, err
}

// group cuts x into batches of the size that the file was exported for. Copies of the first sample
// fill the last: zeros could give NaN, which would reach the gradients.
func (b *builder) group(x *graph.Node, dims []int, channelsLast bool) value {
	batch := b.input.dims[0]
	if batch == 0 {
		batch = b.samples
	}
	groups := (b.samples + batch - 1) / batch
	full := slices.Concat([]int{groups, batch}, x.Shape().Dimensions[1:])
	checkDims(full)
	if missing := groups*batch - b.samples; missing > 0 {
		copies := graph.BroadcastToDims(layer.Slice(x, 0, 0, 1, 1), with(x.Shape().Dimensions, 0, missing)...)
		x = graph.Concatenate([]*graph.Node{x, copies}, 0)
	}
	v := value{graph: x.Graph(), kind: b.input.kind, groups: groups}.holding(x, full)
	if channelsLast {
		v = v.transpose(slices.Concat([]int{0, v.rank() - 1}, progression(1, v.rank()-2, 1))...)
	}
	return v.as(slices.Concat([]int{batch}, dims)...)
}

func (b *builder) ungroup(y value) *graph.Node {
	batch := b.x.dims[0]
	if y.groups == 0 {
		fail("its output does not depend on its input")
	}
	dims := y.dims
	switch {
	case y.rank() > 0 && dims[0] == batch:
		dims = dims[1:]
	case batch == 1: // squeezed away, or joined with the positions
	case y.rank() > 0 && dims[0]%batch == 0:
		dims = with(dims, 0, dims[0]/batch)
	default:
		fail("its output has the shape %v for a batch of %d, and must have the batch as its first axis", dims, batch)
	}
	return layer.Slice(y.flat(slices.Concat([]int{y.groups * batch}, dims)...), 0, 0, b.samples, 1)
}

// stored gives the value of a tensor whose node is shaped t.StoredDims().
func (b *builder) stored(t *Tensor, node *graph.Node) value {
	v, full := value{graph: b.x.graph, kind: t.kind}, slices.Concat([]int{1}, t.Dims)
	if !t.OutputsLast {
		return v.holding(node, full)
	}
	return v.laid(node, full, slices.Concat([]int{0}, progression(3, len(t.Dims)-2, 1), []int{2, 1}))
}

func (b *builder) constant(t *Tensor) value {
	if len(t.Values) <= maxKnown {
		return b.x.constant(t.kind, t.Dims, t.exact...)
	}
	return b.stored(t, constantNode(b.x.graph, t.stored()))
}

func (b *builder) value(name string) value {
	v, made := b.values[name]
	if t := b.tensors[name]; !made && t != nil {
		v, made = b.constant(t), true
		b.values[name] = v
	}
	if !made {
		fail("nothing gives its input %.100q", name)
	}
	return v
}

func (b *builder) run(nodes []*node) {
	for _, n := range nodes {
		if err := b.try(n); err != nil {
			fail("node %.100q (%s): %w", n.name, n.op, err)
		}
	}
}

// try turns any panic into an error: GoMLX reports shapes that do not fit that way.
func (b *builder) try(n *node) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			text, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
			err = fmt.Errorf("its operands do not fit: %.300s", text)
		}
	}()
	c := &call{b, n}
	var result value
	if n.op == "If" {
		result = branch(c)
	} else {
		result = operators[n.op](c)
	}
	results := result.items
	if results == nil || n.op == "SplitToSequence" {
		results = []value{result}
	}
	for i, v := range results[:min(len(results), len(n.outputs))] {
		b.values[n.outputs[i]] = v
		b.spend(v)
	}
	return nil
}

func (b *builder) spend(v value) {
	checkDims(v.full())
	if b.folded += len(v.known); b.folded > maxFolded {
		fail("the graph's constants come to more than %d values, which is the limit", maxFolded)
	}
	if !v.isKnown() {
		b.total += v.size() / b.x.dims[0]
	}
	if b.total > maxSample {
		fail("the graph computes more than %d values for a sample, which is the limit", maxSample)
	}
	b.reserve(0)
}

// reserve checks that the graph has room for so many more nodes.
func (b *builder) reserve(nodes int) {
	if int(b.x.graph.LastNode().Id())+nodes > maxBuilt {
		fail("the graph unrolls into more than %d operations, which is the limit", maxBuilt)
	}
}

// branch is If, whose condition must follow from shapes, as where PyTorch squeezes an axis.
func branch(c *call) value {
	name := "else_branch"
	if c.scalar(0, "", 0) != 0 {
		name = "then_branch"
	}
	a := c.attributes[name]
	if a == nil || a.graph == nil {
		fail("it has no %s", name)
	}
	for _, t := range a.graph.initializers {
		c.values[t.Name] = c.constant(t)
	}
	c.run(a.graph.nodes)
	result := value{items: []value{}}
	for _, p := range a.graph.outputs {
		result.items = append(result.items, c.value(p.name))
	}
	return result
}

// Operators lists the supported ones.
func Operators() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(operators)), "If")))
}

// A call is a node as it is being built.
type call struct {
	*builder
	*node
}

func (c *call) has(i int) bool { return i < len(c.inputs) && c.inputs[i] != "" }

func (c *call) in(i int) value {
	if !c.has(i) {
		fail("it lacks input %d", i+1)
	}
	v := c.value(c.inputs[i])
	if (v.items != nil) != (c.op == "SequenceAt" && i == 0) {
		fail("input %d is a sequence in place of a tensor, or the reverse", i+1)
	}
	return v
}

func (c *call) all() []value {
	values := make([]value, max(1, len(c.inputs)))
	for i := range values {
		values[i] = c.in(i)
	}
	return values
}

// numbers gives an input that must be known or, as older opsets have it, an attribute. Without either it is nil.
func (c *call) numbers(i int, attribute string) []float64 {
	if !c.has(i) {
		return c.list(attribute)
	}
	v := c.in(i)
	if !v.isKnown() {
		fail("input %d must follow from shapes and constants alone", i+1)
	}
	return v.known
}

func (c *call) ints(i int, attribute string) []int { return toInts(c.numbers(i, attribute)) }

func (c *call) scalar(i int, attribute string, otherwise float64) float64 {
	return firstOr(c.numbers(i, attribute), otherwise)
}

func firstOr[T any](list []T, otherwise T) T {
	if len(list) == 0 {
		return otherwise
	}
	return list[0]
}

func toInts(numbers []float64) (ints []int) {
	for _, x := range numbers {
		ints = append(ints, toInt(x))
	}
	return ints
}

func (n *node) list(name string) []float64 {
	if a := n.attributes[name]; a != nil {
		return a.numbers
	}
	return nil
}

func (n *node) texts(name string) []string {
	if a := n.attributes[name]; a != nil {
		return a.texts
	}
	return nil
}

func (n *node) float(name string, otherwise float64) float64 { return firstOr(n.list(name), otherwise) }
func (n *node) int(name string, otherwise int) int           { return toInt(n.float(name, float64(otherwise))) }

// choice gives a text attribute, which must be one of the options. The first is the default.
func (n *node) choice(name string, options ...string) string {
	text := firstOr(n.texts(name), options[0])
	if !slices.Contains(options, text) {
		fail("its %s is %.50q, and must be one of %s", name, text, strings.Join(options, ", "))
	}
	return text
}
