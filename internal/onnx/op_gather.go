package onnx

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/layer"
)

// maxRows bounds the indices that float32 holds exactly.
const maxRows = 1 << 24

func checkRows(rows int) {
	if rows > maxRows {
		fail("it picks among %d positions, and the limit is %d", rows, maxRows)
	}
}

// position checks an index, which may count from the end.
func position(index, length int) int {
	if index < -length || index >= length {
		fail("the index %d lies outside an axis of length %d", index, length)
	}
	return (index + length) % length
}

// counting gives the vector of 0 to n-1.
func (v value) counting(n int) value {
	checkRows(n)
	return v.integers([]int{n}, count(n))
}

// take gives n positions of one of the file's axes.
func (v value) take(axis, n int, at func(i int) int) value {
	checkRows(n)
	dims, indices := with(v.dims, axis, n), make([]int, n)
	size := checkDims(dims)
	for i := range indices {
		indices[i] = position(at(i), v.dims[axis])
	}
	if size > 0 && (!v.isKnown() || size > maxKnown) {
		return v.lookUp(axis, v.integers([]int{n}, indices))
	}
	numbers, block := make([]float64, 0, size), product(dims[axis+1:])
	for outer := 0; len(numbers) < size; outer++ {
		for _, index := range indices {
			numbers = append(numbers, v.known[(outer*v.dims[axis]+index)*block:][:block]...)
		}
	}
	return v.constant(v.kind, dims, numbers...)
}

// lookUp is Gather along one of the file's axes, for indices from 0.
func (v value) lookUp(axis int, indices value) value {
	v = v.lift()
	rows, rest := v.dims[axis], slices.DeleteFunc(v.order(), func(a int) bool { return a == 0 || a == axis+1 })
	checkRows(max(v.groups, 1) * rows)
	groups := max(v.groups, indices.groups)
	ids := indices.expand(groups, indices.dims).flat(max(groups, 1), indices.size())
	if v.groups > 1 { // each group has rows of its own
		ids = graph.Add(ids, graph.MulScalar(graph.Iota(v.graph, shapes.Make(dtypes.Float32, groups, 1), 0), rows))
	}
	table := v.arrange(slices.Concat([]int{0, axis + 1}, rest), max(v.groups, 1)*rows, v.size()/rows)
	full := with(with(v.full(), 0, max(groups, 1)), axis+1, indices.size())
	checkDims(full)
	v.groups = groups
	found := v.laid(layer.Lookup(table, ids), full, slices.Concat([]int{0, axis + 1}, rest))
	return found.as(slices.Concat(v.dims[:axis], indices.dims, v.dims[axis+1:])...)
}

// fromStart turns indices that count from the end of an axis into ones from 0.
func (v value) fromStart(length int) value {
	return selected(less.of(v, v.number(0)), add.of(v, v.number(float64(length))), v)
}

func gather(c *call) value {
	x, indices := c.in(0), c.in(1)
	axis := x.axis(c.int("axis", 0)) - 1
	rows, dims := x.dims[axis], slices.Concat(x.dims[:axis], indices.dims, x.dims[axis+1:])
	if c.padding > 0 {
		// The row keeps its value, in case another layer trains it, but gets no gradient from here.
		kept := unequal.of(x.counting(rows).as(rows, 1), x.number(float64(c.padding-1)))
		x = selected(kept, x, x.mapped(graph.StopGradient))
	}
	switch ints := toInts(indices.known); {
	case len(ints) == 1:
		return x.stretch(axis, position(ints[0], rows), 1, 1).as(dims...)
	case indices.isKnown():
		return x.take(axis, len(ints), func(i int) int { return ints[i] }).as(dims...)
	case indices.node == c.x.node:
		c.host.Vocabulary(rows)
		return x.lookUp(axis, indices)
	}
	return x.lookUp(axis, indices.fromStart(rows))
}

func gatherElements(c *call) value {
	x, indices := c.in(0), c.in(1)
	if indices.rank() != x.rank() {
		fail("its indices %v and its data %v differ in rank", indices.dims, x.dims)
	}
	along, flat := x.axis(c.int("axis", 0))-1, x.integers(nil, []int{0})
	for axis, stride := range stridesOf(x.dims) {
		at := indices.fromStart(x.dims[axis])
		if axis != along {
			at = x.counting(indices.dims[axis]).as(with(slices.Repeat([]int{1}, x.rank()), axis, indices.dims[axis])...)
		}
		flat = add.of(flat, multiply.of(at, x.number(float64(stride))))
	}
	return x.as(x.size()).lookUp(0, flat)
}

func gatherND(c *call) value {
	x, indices := c.in(0), c.in(1)
	last := indices.axis(-1) - 1
	depth, flat := indices.dims[last], x.integers(nil, []int{0})
	if c.int("batch_dims", 0) != 0 || depth > x.rank() {
		fail("batch_dims, and more indices than axes, are not supported")
	}
	for axis, length := range x.dims[:depth] {
		at := indices.stretch(last, axis, 1, 1).as(indices.dims[:last]...).fromStart(length)
		flat = add.of(multiply.of(flat, x.number(float64(length))), at)
	}
	return x.as(slices.Concat([]int{product(x.dims[:depth])}, x.dims[depth:])...).lookUp(0, flat)
}

// scatterND is an assignment to part of a tensor: it picks each row from the old ones or the new.
func scatterND(c *call) value {
	c.choice("reduction", "none")
	x, indices, places := c.in(0), c.in(1), c.ints(1, "")
	depth := indices.dims[indices.axis(-1)-1]
	if depth < 1 || depth > x.rank() {
		fail("its indices %v do not suit the shape %v", indices.dims, x.dims)
	}
	rows, block := product(x.dims[:depth]), product(x.dims[depth:])
	checkRows(rows)
	sources := count(rows)
	for i := range len(places) / depth {
		row := 0
		for axis, length := range x.dims[:depth] {
			row = row*length + position(places[i*depth+axis], length)
		}
		sources[row] = rows + i
	}
	both := concatenate(0, x.as(rows, block), c.in(2).as(len(places)/depth, block))
	return both.take(0, rows, func(i int) int { return sources[i] }).as(x.dims...)
}

func oneHot(c *call) value {
	indices, depth, pair := c.in(0), toInt(c.scalar(1, "", 0)), c.in(2).as(2)
	if indices.node == c.x.node {
		c.host.Vocabulary(depth)
	}
	rank := indices.rank() + 1
	axis := indices.padded(rank).axis(c.int("axis", -1)) - 1
	indices = indices.fromStart(depth).as(slices.Insert(slices.Clone(indices.dims), axis, 1)...)
	classes := indices.counting(max(depth, 0)).as(with(slices.Repeat([]int{1}, rank), axis, depth)...)
	return selected(unequal.of(indices, classes), pair.stretch(0, 0, 1, 1), pair.stretch(0, 1, 1, 1))
}

// resize is PyTorch's interpolate, in the modes nearest and linear, an axis at a time.
func resize(c *call) value {
	x, scales, sizes := c.in(0), c.numbers(2, ""), c.ints(3, "")
	if c.opset < 11 || c.list("axes") != nil || c.int("antialias", 0) != 0 || len(scales)+len(sizes) != x.rank() || min(len(scales), len(sizes)) > 0 {
		fail("it needs opset 11, a scale or a size for every axis, and no antialiasing")
	}
	c.choice("keep_aspect_ratio_policy", "stretch")
	linear := c.choice("mode", "nearest", "linear") == "linear"
	round := map[string]func(float64) float64{
		"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5) }, "round_prefer_ceil": math.Round, "floor": math.Floor, "ceil": math.Ceil,
	}[c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
	for axis, length := range x.dims {
		var n int
		var step float64
		if len(sizes) > 0 {
			n, step = sizes[axis], float64(length)/float64(sizes[axis])
		} else {
			n, step = toInt(float64(length)*scales[axis]), 1/scales[axis]
		}
		if n == length && step == 1 {
			continue
		}
		checkDims(with(x.dims, axis, n))
		source := c.sourceOf(length, n, step)
		if !linear {
			x = x.take(axis, n, func(i int) int { return toInt(round(source(i))) })
			continue
		}
		low, high := x.take(axis, n, func(i int) int { return toInt(source(i)) }), x.take(axis, n, func(i int) int { return toInt(math.Ceil(source(i))) })
		shares := make([]float64, n)
		for i := range shares {
			shares[i] = source(i) - math.Floor(source(i))
		}
		x = add.of(low, multiply.of(subtract.of(high, low), x.constant(floating, with(slices.Repeat([]int{1}, x.rank()), axis, n), shares...)))
	}
	return x
}

// sourceOf gives where in an axis of some length each of n resized positions lies.
func (c *call) sourceOf(length, n int, step float64) func(i int) float64 {
	shift := 0.0
	switch mode := c.choice("coordinate_transformation_mode", "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"); {
	case mode == "align_corners":
		step = float64(length-1) / float64(max(n-1, 1))
	case mode == "half_pixel", mode == "pytorch_half_pixel" && n > 1:
		shift = 0.5
	}
	return func(i int) float64 {
		// In float32, as in PyTorch, so that a whole position is not rounded to just under itself.
		at := float32(float32(float64(i)+shift)*float32(step)) - float32(shift)
		return max(0, min(float64(at), float64(length-1)))
	}
}
