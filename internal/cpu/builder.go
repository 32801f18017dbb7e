package cpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/notimplemented"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// lacks is the error for anything that the backend cannot run. GoMLX takes it
// as a cue to spell a fused operation out in simple ones.
func lacks(what string) error {
	return fmt.Errorf("the CPU backend lacks %s: %w", what, backends.ErrNotImplemented)
}

func lacksOp(op backends.OpType) error { return lacks("the operation " + op.String()) }

// A builder records one graph.
type builder struct {
	notimplemented.Builder
	backend *Backend
	name    string
	main    *function
}

func (b *builder) Name() string            { return b.name }
func (b *builder) Main() backends.Function { return b.main }

func (b *builder) NewFunction(string) (backends.Function, error) {
	return nil, lacks("functions and control flow")
}

func (b *builder) OpShape(v backends.Value) (shapes.Shape, error) { return v.(*node).shape, nil }

// Compile hands the recorded graph to [Backend.Compile], which is the
// only way to run it.
func (b *builder) Compile() (backends.Executable, error) {
	b.backend.recorded = b.main
	return executable{b.main}, nil
}

type executable struct{ f *function }

func (executable) Finalize() {}

func (e executable) Inputs() ([]string, []shapes.Shape) { return e.f.names, shapesOf(e.f.parameters) }
func (e executable) Outputs() []shapes.Shape            { return shapesOf(e.f.outputs) }

func (executable) Execute([]backends.Buffer, []bool, backends.DeviceNum) ([]backends.Buffer, error) {
	return nil, errors.New("the CPU backend runs graphs through its Program, not through GoMLX buffers")
}

func shapesOf(nodes []*node) []shapes.Shape {
	all := make([]shapes.Shape, len(nodes))
	for i, n := range nodes {
		all[i] = n.shape
	}
	return all
}

// A function holds a graph's nodes, each after its inputs.
type function struct {
	notimplemented.Function
	nodes      []*node
	names      []string
	parameters []*node
	outputs    []*node
}

func (f *function) add(n *node) *node {
	f.nodes = append(f.nodes, n)
	return n
}

func (f *function) Closure() (backends.Function, error) {
	return nil, lacks("closures, which sorting and control flow need")
}

func (f *function) Parameter(name string, shape shapes.Shape, _ *backends.ShardingSpec) (backends.Value, error) {
	if shape.DType != dtypes.Float32 {
		return nil, lacks(fmt.Sprintf("inputs of type %s, such as %q", shape.DType, name))
	}
	n := f.add(&node{kind: kindParameter, shape: shape, index: len(f.parameters)})
	f.names = append(f.names, name)
	f.parameters = append(f.parameters, n)
	return n, nil
}

func (f *function) Constant(flat any, dims ...int) (backends.Value, error) {
	switch flat := flat.(type) {
	case []float32:
		return f.constant(dtypes.Float32, slices.Clone(flat), dims...), nil
	case []int32:
		return integers(f, dtypes.Int32, flat, dims)
	case []int64:
		return integers(f, dtypes.Int64, flat, dims)
	case []bool:
		values := make([]float32, len(flat))
		for i, v := range flat {
			values[i] = truth(v)
		}
		return f.constant(dtypes.Bool, values, dims...), nil
	}
	return nil, lacks(fmt.Sprintf("constants of type %T", flat))
}

// maxInteger bounds the integers that float32 holds exactly.
const maxInteger = 1 << 24

func integers[T int32 | int64](f *function, dtype dtypes.DType, flat []T, dims []int) (backends.Value, error) {
	values := make([]float32, len(flat))
	for i, v := range flat {
		if v < -maxInteger || v > maxInteger {
			return nil, lacks(fmt.Sprintf("integers beyond %d, such as %d", maxInteger, v))
		}
		values[i] = float32(v)
	}
	return f.constant(dtype, values, dims...), nil
}

func (f *function) constant(dtype dtypes.DType, values []float32, dims ...int) *node {
	return f.add(&node{kind: kindConstant, shape: shapes.Make(dtype, dims...), values: values})
}

func (f *function) number(v float32) *node { return f.constant(dtypes.Float32, []float32{v}) }

func (f *function) Iota(shape shapes.Shape, axis int) (backends.Value, error) {
	if err := checkType(shape.DType); err != nil {
		return nil, err
	}
	values := make([]float32, shape.Dimensions[axis])
	for i := range values {
		values[i] = float32(i)
	}
	return f.BroadcastInDim(f.constant(shape.DType, values, len(values)), shape, []int{axis})
}

func checkType(dtype dtypes.DType) error {
	switch dtype {
	case dtypes.Float32, dtypes.Bool, dtypes.Int32, dtypes.Int64:
		return nil
	default:
		return lacks("values of type " + dtype.String())
	}
}

// checkFloat refuses arithmetic on integers, which float32 would round.
func checkFloat(op backends.OpType, x *node) error {
	if x.shape.DType != dtypes.Float32 {
		return lacks(fmt.Sprintf("the operation %s on %s", op, x.shape.DType))
	}
	return nil
}

func (f *function) Return(outputs []backends.Value, _ []*backends.ShardingSpec) error {
	f.outputs = nodesOf(outputs)
	return nil
}

func nodesOf(values []backends.Value) []*node {
	nodes := make([]*node, len(values))
	for i, v := range values {
		nodes[i] = v.(*node)
	}
	return nodes
}
