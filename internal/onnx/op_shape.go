package onnx

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

func literal(c *call) value {
	if a := c.attributes["value"]; a != nil && a.tensor != nil {
		return c.constant(a.tensor)
	}
	for _, form := range []struct {
		name string
		kind kind
	}{{"value_float", floating}, {"value_int", integer}} {
		if c.attributes[form.name] != nil {
			return c.x.constant(form.kind, nil, c.float(form.name, 0))
		}
		if a := c.attributes[form.name+"s"]; a != nil {
			return c.x.constant(form.kind, []int{len(a.numbers)}, a.numbers...)
		}
	}
	fail("only constants of numbers are supported")
	return value{}
}

func filled(c *call) value {
	fill := c.x.number(0)
	if c.attributes["value"] != nil {
		fill = literal(c).as()
	}
	return fill.expand(0, c.ints(0, ""))
}

func numberRange(c *call) value {
	first, step := c.scalar(0, "", 0), c.scalar(2, "", 1)
	length := max(0, toInt(math.Ceil((c.scalar(1, "", 0)-first)/step)))
	if length > maxKnown {
		fail("a range of %d numbers is past the limit of %d", length, maxKnown)
	}
	numbers := make([]float64, length)
	for i := range numbers {
		numbers[i] = c.in(0).kind.round(first + float64(float64(i)*step))
	}
	return c.x.constant(c.in(0).kind, []int{length}, numbers...)
}

func (v value) integers(dims, ints []int) value {
	numbers := make([]float64, len(ints))
	for i, n := range ints {
		numbers[i] = float64(n)
	}
	return v.constant(integer, dims, numbers...)
}

// within turns a position that may count from the end into one from low to high.
func within(position, length, low, high int) int {
	if position < 0 {
		position += length
	}
	return max(low, min(position, high))
}

func shapeOf(c *call) value {
	dims := c.in(0).dims
	rank := len(dims)
	start := within(c.int("start", 0), rank, 0, rank)
	dims = dims[start:within(c.int("end", rank), rank, start, rank)]
	return c.x.integers([]int{len(dims)}, dims)
}

func sizeOf(c *call) value { return c.x.integers(nil, []int{c.in(0).size()}) }

func reshaped(c *call) value {
	x, dims := c.in(0), c.ints(1, "")
	for i, length := range dims {
		if length == 0 && c.int("allowzero", 0) == 0 && i < x.rank() {
			dims[i] = x.dims[i]
		}
	}
	if free := slices.Index(dims, -1); free >= 0 {
		if rest := checkDims(with(dims, free, 1)); rest > 0 && x.size()%rest == 0 {
			dims[free] = x.size() / rest
		} else {
			fail("a tensor of shape %v cannot take the shape %v", x.dims, dims)
		}
	}
	return x.as(dims...)
}

func flatten(c *call) value {
	x := c.in(0)
	at := within(c.int("axis", 1), x.rank(), 0, x.rank())
	return x.as(product(x.dims[:at]), product(x.dims[at:]))
}

func squeeze(c *call) value {
	x := c.in(0)
	if listed := c.ints(1, "axes"); listed != nil {
		return x.without(x.axes(listed))
	}
	return x.as(slices.DeleteFunc(slices.Clone(x.dims), func(length int) bool { return length == 1 })...)
}

func unsqueeze(c *call) value {
	x, listed := c.in(0), c.ints(1, "axes")
	dims := slices.Clone(x.dims)
	for _, axis := range x.padded(x.rank() + len(listed)).axes(listed) {
		dims = slices.Insert(dims, axis-1, 1)
	}
	return x.as(dims...)
}

func transposed(c *call) value {
	x, order := c.in(0), toInts(c.list("perm"))
	if order == nil {
		order = progression(x.rank()-1, x.rank(), -1)
	}
	return x.transpose(order...)
}

func expanded(c *call) value {
	x := c.in(0)
	return x.expand(x.groups, broadcastDims(x.dims, c.ints(1, "")))
}

func tile(c *call) value {
	x, repeats := c.in(0), c.ints(1, "")
	if len(repeats) != x.rank() {
		fail("it has %d repeats for the shape %v", len(repeats), x.dims)
	}
	for axis, times := range repeats {
		if times < 1 {
			fail("it repeats an axis %d times", times)
		}
		apart := x.as(slices.Insert(slices.Clone(x.dims), axis, 1)...)
		x = apart.expand(x.groups, with(apart.dims, axis, times)).as(with(x.dims, axis, times*x.dims[axis])...)
	}
	return x
}

// concatenate takes an axis of the file's.
func concatenate(axis int, parts ...value) value {
	leader := parts[0]
	axis = leader.axis(axis) - 1
	if len(parts) == 1 {
		return leader
	}
	groups, length, known := 0, 0, true
	for _, v := range parts {
		if v.rank() != leader.rank() || !slices.Equal(with(v.dims, axis, 0), with(leader.dims, axis, 0)) {
			fail("the shapes %v and %v cannot be joined along axis %d", leader.dims, v.dims, axis)
		}
		groups, length, known = max(groups, v.groups), length+v.dims[axis], known && v.isKnown()
		if !v.isKnown() && (leader.isKnown() || v.size() > leader.size()) {
			leader = v
		}
	}
	dims := with(leader.dims, axis, length)
	if size := checkDims(dims); known && size <= maxKnown {
		numbers := make([]float64, 0, size)
		for outer := 0; len(numbers) < size; outer++ {
			for _, v := range parts {
				block := product(v.dims[axis:])
				numbers = append(numbers, v.known[outer*block:][:block]...)
			}
		}
		return leader.constant(leader.kind, dims, numbers...)
	}
	order := leader.order()
	var nodes []*graph.Node
	for _, v := range parts {
		if v.size() > 0 {
			nodes = append(nodes, v.expand(groups, v.dims).arrange(order))
		}
	}
	leader.groups = groups
	return leader.rebuilt(graph.Concatenate(nodes, slices.Index(order, axis+1)), order)
}

func slice(c *call) value {
	x, starts, ends, axes, steps := c.in(0), c.ints(1, "starts"), c.ints(2, "ends"), c.ints(3, "axes"), c.ints(4, "")
	if axes == nil {
		axes = count(len(starts))
	}
	if steps == nil {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	if n := len(starts); n > x.rank() || len(ends) != n || len(axes) != n || len(steps) != n || slices.Contains(steps, 0) {
		fail("its starts, ends, axes and steps do not agree")
	}
	for i, step := range steps {
		axis := x.axis(axes[i]) - 1
		length := x.dims[axis]
		start, end := within(starts[i], length, 0, length), within(ends[i], length, 0, length)
		if step < 0 {
			start, end = min(start, length-1), within(ends[i], length, -1, length-1)
		}
		x = x.stretch(axis, start, max(0, toInt(math.Ceil(float64(end-start)/float64(step)))), step)
	}
	return x
}

// stretch keeps n positions of one of the file's axes, from start and step apart.
func (v value) stretch(axis, start, n, step int) value {
	switch {
	case n == v.dims[axis] && step > 0:
		return v
	case v.isKnown() || n == 0 || step < 0:
		return v.take(axis, n, func(i int) int { return start + i*step })
	}
	order := v.order()
	return v.rebuilt(layer.Slice(v.arrange(order), slices.Index(order, axis+1), start, n, step), order)
}

// pieces cuts one of the file's axes into the given lengths or, without any, into lengths of size.
func (c *call) pieces(axis int, lengths []int, size int) value {
	x, start, result := c.in(0), 0, value{items: []value{}}
	if lengths == nil {
		c.reserve(x.dims[axis] / max(size, 1))
		for left := x.dims[axis]; left > 0 && size > 0; left -= size {
			lengths = append(lengths, min(left, size))
		}
	}
	for _, length := range lengths {
		if length < 0 || start+length > x.dims[axis] {
			break
		}
		result.items, start = append(result.items, x.stretch(axis, start, length, 1)), start+length
	}
	if start != x.dims[axis] {
		fail("an axis of length %d cannot be split as it asks", x.dims[axis])
	}
	return result
}

func split(c *call) value {
	axis, parts := c.in(0).axis(c.int("axis", 0))-1, max(1, len(c.outputs))
	return c.pieces(axis, c.ints(1, "split"), (c.in(0).dims[axis]+parts-1)/parts)
}

func splitToSequence(c *call) value {
	axis := c.in(0).axis(c.int("axis", 0)) - 1
	if c.has(1) && c.in(1).rank() > 0 {
		return c.pieces(axis, c.ints(1, ""), 0)
	}
	sequence := c.pieces(axis, nil, toInt(c.scalar(1, "", 1)))
	for i, item := range sequence.items {
		if !c.has(1) {
			sequence.items[i] = c.keepOrDrop(item, []int{axis + 1})
		}
	}
	return sequence
}

func sequenceAt(c *call) value {
	items := c.in(0).items
	return items[position(toInt(c.scalar(1, "", 0)), len(items))]
}

func pad(c *call) value {
	x, pads, listed := c.in(0), c.ints(1, "pads"), c.ints(3, "")
	if listed == nil {
		listed = count(x.rank())
	}
	if len(pads) != 2*len(listed) || len(listed) > x.rank() {
		fail("it has %d pads for the shape %v", len(pads), x.dims)
	}
	mode := c.choice("mode", "constant", "reflect", "edge", "wrap")
	for i, axis := range listed {
		axis = x.axis(axis) - 1
		x = x.pad(axis, pads[i], pads[len(listed)+i], 0, mode, c.scalar(2, "value", 0))
	}
	return x
}

// pad widens one of the file's axes, or cuts it where a count is negative. between is for the mode "constant".
func (v value) pad(axis, before, after, between int, mode string, fill float64) value {
	length := v.dims[axis]
	if length += max(length-1, 0) * between; length == 0 || length+min(before, 0)+min(after, 0) < 1 {
		fail("padding of %d and %d leaves nothing of the shape %v", before, after, v.dims)
	}
	front, back := max(before, 0), max(after, 0)
	checkDims(with(v.full(), axis+1, front+length+back))
	switch {
	case front+back+between == 0:
	case mode == "constant":
		order := v.order()
		pads := make([]backends.PadAxis, len(order))
		pads[slices.Index(order, axis+1)] = backends.PadAxis{Start: front, End: back, Interior: between}
		v = v.rebuilt(layer.Pad(v.arrange(order), fill, pads...), order)
	default:
		v = v.take(axis, front+length+back, func(i int) int {
			switch i -= front; mode {
			case "edge":
				return max(0, min(i, length-1))
			case "wrap":
				return (i%length + length) % length
			}
			period := max(1, 2*length-2)
			i = (i%period + period) % period
			return min(i, period-i)
		})
	}
	return v.stretch(axis, front-before, before+length+after, 1)
}

func triangle(c *call) value {
	x, shift, upper := c.in(0), c.scalar(1, "", 0), c.int("upper", 1) != 0
	rows, columns := x.dims[x.axis(-2)-1], x.dims[x.rank()-1]
	distance := subtract.of(x.counting(columns), add.of(x.counting(rows).as(rows, 1), x.number(shift)))
	if !upper {
		distance = distance.negated()
	}
	zero := x.constant(x.kind, nil, 0)
	return selected(less.of(distance, zero), zero, x)
}

func depthToSpace(c *call) value {
	x, side := c.image(0), c.int("blocksize", 1)
	if x.rank() != 4 || side < 1 || side > x.dims[1] {
		fail("a block of %d does not fit the shape %v", side, x.dims)
	}
	n, channels, height, width := x.dims[0], x.dims[1]/(side*side), x.dims[2], x.dims[3]
	if c.choice("mode", "DCR", "CRD") == "DCR" {
		x = x.as(n, side, side, channels, height, width).transpose(0, 3, 4, 1, 5, 2)
	} else {
		x = x.as(n, channels, side, side, height, width).transpose(0, 1, 4, 2, 5, 3)
	}
	return x.as(n, channels, height*side, width*side)
}
