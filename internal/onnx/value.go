package onnx

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// A value is what flows along an edge of the file's graph. Either its numbers are known while
// the graph is built, or it has a float32 node.
//
// A file that was exported for a fixed batch has that size baked into its constants. So it runs on
// several groups of that many samples at once: a value has a hidden axis of groups before the
// file's own. Here axis 0 is that one, and the file's first is axis 1.
//
// Transposing and reshaping leave the node alone, and only change how it is read. An operator
// arranges its operands as it needs them, and leaves its result as it comes. So images stay
// channels-last from one convolution to the next, while the file speaks of channels first.
type value struct {
	graph *graph.Graph
	kind  kind
	dims  []int // as the file sees them
	known []float64

	node   *graph.Node // of any shape with the right size
	groups int         // 0 if the value does not depend on the samples
	runs   []run       // the loops that read the node in the order of the axes

	items []value // of a sequence, or of an operator with several outputs
}

type run struct{ size, stride int }

func (v value) isKnown() bool { return v.node == nil }
func (v value) rank() int     { return len(v.dims) }
func (v value) size() int     { return product(v.dims) }

// full is the shape with the axis of groups.
func (v value) full() []int { return slices.Concat([]int{max(v.groups, 1)}, v.dims) }

// axis turns an axis of the file, which may count from the end, into one of ours.
func (v value) axis(axis int) int {
	if axis < -v.rank() || axis >= v.rank() {
		fail("a tensor of shape %v has no axis %d", v.dims, axis)
	}
	return (axis+v.rank())%v.rank() + 1
}

// constant makes a value of numbers, which it keeps.
func (v value) constant(k kind, dims []int, numbers ...float64) value {
	c := value{graph: v.graph, kind: k, dims: dims, known: numbers}
	if len(numbers) > maxKnown {
		return c.lift()
	}
	return c
}

func (v value) number(x float64) value { return v.constant(floating, nil, x) }

// lift gives a known value a node.
func (v value) lift() value {
	switch {
	case !v.isKnown():
		return v
	case v.size() == 0:
		fail("an operand is empty, of shape %v", v.dims)
	case v.size() == 1:
		return v.holding(graph.Scalar(v.graph, dtypes.Float32, v.known[0]), v.full())
	}
	numbers := make([]float32, len(v.known))
	for i, x := range v.known {
		numbers[i] = float32(x)
	}
	return v.holding(constantNode(v.graph, numbers), v.full())
}

func constantNode(g *graph.Graph, numbers []float32) *graph.Node {
	return graph.ConstTensor(g, tensors.FromFlatDataAndDimensions(numbers, len(numbers)))
}

// holding gives a value like v, of a node that has a full shape in row-major order.
func (v value) holding(node *graph.Node, full []int) value {
	if checkDims(full) != node.Shape().Size() {
		fail("its operands do not fit together")
	}
	v.node, v.known, v.dims, v.runs = node, nil, full[1:], merge([]run{{product(full), 1}})
	return v
}

// laid is holding for a node whose axes lie in the given order.
func (v value) laid(node *graph.Node, full, order []int) value {
	v = v.holding(node, full)
	v.runs = v.runs[:0]
	for axis, size := range full {
		v.runs = append(v.runs, run{size, product(pick(full, order[slices.Index(order, axis)+1:]))})
	}
	v.runs = merge(v.runs)
	return v
}

// rebuilt is laid for a node that still has each axis apart.
func (v value) rebuilt(node *graph.Node, order []int) value {
	full := make([]int, len(order))
	for at, axis := range order {
		full[axis] = node.Shape().Dim(at)
	}
	return v.laid(node, full, order)
}

// mapped applies a function of one element, for which the order does not matter.
func (v value) mapped(f func(*graph.Node) *graph.Node) value {
	v = v.lift()
	v.node = f(v.node)
	return v
}

// merge gives the fewest runs that read the same values in the same order.
func merge(runs []run) (merged []run) {
	for _, r := range runs {
		switch last := len(merged) - 1; {
		case r.size == 1:
		case last >= 0 && merged[last].stride == r.size*r.stride:
			merged[last] = run{merged[last].size * r.size, r.stride}
		default:
			merged = append(merged, r)
		}
	}
	return merged
}

// split gives the runs of each axis. It copies the value first, if a run straddles two.
func (v value) split() (value, [][]run) {
	full, rest := v.full(), slices.Clone(v.runs)
	axes := make([][]run, len(full))
	for axis, left := range slices.Backward(full) {
		for left > 1 {
			r := &rest[len(rest)-1]
			size := min(left, r.size)
			if left%size != 0 || r.size%size != 0 {
				return v.holding(v.flat(full...), full).split()
			}
			axes[axis] = slices.Insert(axes[axis], 0, run{size, r.stride})
			if left, r.size, r.stride = left/size, r.size/size, r.stride*size; r.size == 1 {
				rest = rest[:len(rest)-1]
			}
		}
	}
	return v, axes
}

func outermostFirst(a, b run) int { return cmp.Compare(b.stride, a.stride) }

func sizesOf(runs []run) []int {
	sizes := make([]int, len(runs))
	for i, r := range runs {
		sizes[i] = r.size
	}
	return sizes
}

// flat gives the values in row-major order, as a node of any shape with that size.
func (v value) flat(dims ...int) *graph.Node {
	v = v.lift()
	if len(v.runs) < 2 {
		return reshape(v.node, dims...)
	}
	stored := slices.SortedFunc(slices.Values(v.runs), outermostFirst)
	order := make([]int, len(stored))
	for i, r := range v.runs {
		order[i] = slices.Index(stored, r)
	}
	return reshape(graph.TransposeAllAxes(reshape(v.node, sizesOf(stored)...), order...), dims...)
}

// reshape adds no node where it need not, since one would keep the backend from fusing layers.
func reshape(x *graph.Node, dims ...int) *graph.Node {
	if slices.Equal(x.Shape().Dimensions, dims) {
		return x
	}
	return graph.Reshape(x, dims...)
}

// arrange gives a node with the axes in this order: each apart, or in the given shape.
func (v value) arrange(order []int, dims ...int) *graph.Node {
	if dims == nil {
		dims = pick(v.full(), order)
	}
	v, axes := v.lift().split()
	v.runs = merge(slices.Concat(pick(axes, order)...))
	return v.flat(dims...)
}

// order gives the order of the axes that costs no copy, if there is one. The given axes come last.
func (v value) order(last ...int) []int {
	_, axes := v.lift().split()
	order, strides := count(len(axes)), make([]int, len(axes))
	for axis, runs := range axes {
		switch {
		case len(runs) > 0:
			strides[axis] = runs[0].stride
		case axis > 0: // of length 1, and so it may stay with its neighbour
			strides[axis] = strides[axis-1]
		default:
			strides[axis] = maxSize
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strides[b], strides[a]) })
	return append(slices.DeleteFunc(order, func(axis int) bool { return slices.Contains(last, axis) }), last...)
}

// as reshapes.
func (v value) as(dims ...int) value {
	if checkDims(dims) != v.size() {
		fail("a tensor of shape %v cannot take the shape %v", v.dims, dims)
	}
	v.dims = dims
	return v
}

// transpose takes the file's axes.
func (v value) transpose(order ...int) value {
	if !slices.Equal(slices.Sorted(slices.Values(order)), count(v.rank())) {
		fail("%v is no order of the axes of %v", order, v.dims)
	}
	dims := pick(v.dims, order)
	if v.isKnown() {
		return v.read(dims, pick(stridesOf(v.dims), order))
	}
	v, axes := v.split()
	v.dims, v.runs = dims, merge(slices.Concat(axes[0], slices.Concat(pick(axes[1:], order)...)))
	return v
}

// read gives a known value under other strides.
func (v value) read(dims, strides []int) value {
	numbers := make([]float64, product(dims))
	for i := range numbers {
		at, rest := 0, i
		for axis, size := range slices.Backward(dims) {
			at, rest = at+rest%size*strides[axis], rest/size
		}
		numbers[i] = v.known[at]
	}
	return v.constant(v.kind, dims, numbers...)
}

func stridesOf(dims []int) []int {
	strides := make([]int, len(dims))
	for axis := range dims {
		strides[axis] = product(dims[axis+1:])
	}
	return strides
}

// padded puts axes of length 1 in front, up to a rank.
func (v value) padded(rank int) value {
	return v.as(slices.Concat(slices.Repeat([]int{1}, rank-v.rank()), v.dims)...)
}

// expand broadcasts to a shape and a count of groups.
func (v value) expand(groups int, dims []int) value {
	if !slices.Equal(broadcastDims(v.dims, dims), dims) {
		fail("a tensor of shape %v cannot be broadcast to %v", v.dims, dims)
	}
	v = v.padded(len(dims))
	full := slices.Concat([]int{max(groups, 1)}, dims)
	if size := checkDims(full); v.isKnown() && groups == 0 && size <= maxKnown {
		strides := stridesOf(v.dims)
		for axis, length := range v.dims {
			strides[axis] *= min(length-1, 1)
		}
		return v.read(dims, strides)
	}
	if v = v.lift(); !slices.Equal(v.full(), full) {
		order := v.order()
		v = v.rebuilt(graph.BroadcastToDims(v.arrange(order), pick(full, order)...), order)
	}
	v.groups = groups
	return v
}

// broadcastDims follows NumPy's rule.
func broadcastDims(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	dims := slices.Clone(a)
	for i, length := range b {
		if at := &dims[len(a)-len(b)+i]; *at == 1 {
			*at = length
		} else if length != 1 && length != *at {
			fail("the shapes %v and %v do not broadcast together", a, b)
		}
	}
	return dims
}

func pick[T any](from []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = from[at]
	}
	return picked
}

// count gives 0 to n-1.
func count(n int) []int { return progression(0, n, 1) }

func progression(first, n, step int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = first + i*step
	}
	return numbers
}

// with gives dims with one length changed.
func with(dims []int, axis, length int) []int {
	dims = slices.Clone(dims)
	dims[axis] = length
	return dims
}
