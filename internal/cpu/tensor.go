package cpu

import "slices"

// A tensor is a strided view of a buffer. A stride of 0 broadcasts, and a
// negative one reverses.
type tensor struct {
	buffer  *buffer
	offset  int
	dims    []int
	strides []int
}

// denseTensor views b in row-major order.
func denseTensor(b *buffer, dims []int) tensor {
	strides := make([]int, len(dims))
	stride := 1
	for axis := len(dims) - 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= dims[axis]
	}
	return tensor{buffer: b, dims: dims, strides: strides}
}

func product(dims []int) int {
	n := 1
	for _, dim := range dims {
		n *= dim
	}
	return n
}

func (t tensor) size() int { return product(t.dims) }

// period returns p if t, read in row-major order, is p adjacent floats over and
// over; otherwise 0.
func (t tensor) period() int {
	period, repeating := 1, false
	for axis := len(t.dims) - 1; axis >= 0; axis-- {
		switch {
		case t.dims[axis] == 1:
		case t.strides[axis] == 0:
			repeating = true
		case t.strides[axis] == period && !repeating:
			period *= t.dims[axis]
		default:
			return 0
		}
	}
	return period
}

func (t tensor) isDense() bool { return t.period() == t.size() }

// span returns the floats that a dense or repeating tensor reads.
func (t tensor) span() span { return span{t.buffer, t.offset, t.period()} }

func (t tensor) transpose(order ...int) tensor {
	return tensor{t.buffer, t.offset, pick(t.dims, order), pick(t.strides, order)}
}

func pick(from, positions []int) []int {
	picked := make([]int, len(positions))
	for i, position := range positions {
		picked[i] = from[position]
	}
	return picked
}

// slice keeps count positions of an axis, from start and step apart.
func (t tensor) slice(axis, start, count, step int) tensor {
	s := tensor{t.buffer, t.offset + start*t.strides[axis], slices.Clone(t.dims), slices.Clone(t.strides)}
	s.dims[axis] = count
	s.strides[axis] *= step
	return s
}

// spread broadcasts t to dims; its axis i becomes axes[i].
func (t tensor) spread(dims, axes []int) tensor {
	s := tensor{t.buffer, t.offset, dims, make([]int, len(dims))}
	for from, to := range axes {
		if t.dims[from] > 1 {
			s.strides[to] = t.strides[from]
		}
	}
	return s
}

// broadcast widens a scalar, or the axes of length 1, to dims.
func (t tensor) broadcast(dims []int) tensor { return t.spread(dims, sequence(0, len(t.dims))) }

// sequence returns from, from+1, ..., to-1.
func sequence(from, to int) []int {
	s := make([]int, to-from)
	for i := range s {
		s[i] = from + i
	}
	return s
}

// reshape views t under other dimensions, if its strides allow that.
func (t tensor) reshape(dims []int) (tensor, bool) {
	runs := mergeAxes(t, t)
	s := tensor{t.buffer, t.offset, dims, make([]int, len(dims))}
	var run copyAxis
	for axis := len(dims) - 1; axis >= 0; axis-- {
		if dims[axis] == 1 {
			continue
		}
		if run.length <= 1 {
			run, runs = runs[len(runs)-1], runs[:len(runs)-1]
		}
		if run.length%dims[axis] != 0 {
			return tensor{}, false
		}
		s.strides[axis] = run.from
		run.length /= dims[axis]
		run.from *= dims[axis]
	}
	return s, true
}
