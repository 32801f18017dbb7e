package kernel

import "math"

// A Window slides over the height and width of an image.
type Window struct {
	KernelH, KernelW                     int
	StrideH, StrideW                     int
	PadTop, PadBottom, PadLeft, PadRight int
}

// positions returns how many times the window fits down and across an image.
func (w Window) positions(height, width int) (down, across int) {
	return (height+w.PadTop+w.PadBottom-w.KernelH)/w.StrideH + 1, (width+w.PadLeft+w.PadRight-w.KernelW)/w.StrideW + 1
}

// PoolShape describes a max-pool by its input. Padding never wins.
type PoolShape struct {
	Batch, Height, Width, Channels int
	Window
}

// MaxPool writes the largest value of each window of x to y. A NaN wins.
func MaxPool(s PoolShape, y, x []float32) {
	s.winners(x, func(out, in int) {
		if in < 0 {
			y[out] = float32(math.Inf(-1))
		} else {
			y[out] = x[in]
		}
	})
}

// MaxPoolGrad gives each value of dy to the first maximum of its window, as
// PyTorch does.
func MaxPoolGrad(s PoolShape, dx, x, dy []float32) {
	clear(dx[:s.Batch*s.Height*s.Width*s.Channels])
	s.winners(x, func(out, in int) {
		if in >= 0 {
			dx[in] += dy[out]
		}
	})
}

// winners visits each output with the index of its winner, or -1 if its window
// holds only padding.
func (s PoolShape) winners(x []float32, visit func(out, in int)) {
	down, across := s.positions(s.Height, s.Width)
	for pixel := range s.Batch * down * across {
		n, top, left := pixel/(down*across), pixel/across%down*s.StrideH-s.PadTop, pixel%across*s.StrideW-s.PadLeft
		bottom, right := min(top+s.KernelH, s.Height), min(left+s.KernelW, s.Width)
		for c := range s.Channels {
			best := -1
			for i := max(top, 0); i < bottom; i++ {
				for j := max(left, 0); j < right; j++ {
					at := ((n*s.Height+i)*s.Width+j)*s.Channels + c
					if best < 0 || x[at] > x[best] || math.IsNaN(float64(x[at])) {
						best = at
					}
				}
			}
			visit(pixel*s.Channels+c, best)
		}
	}
}

// pool is the 2x2 pool that is fused with a convolution. choice, unless nil,
// gets the place of the first maximum, from 0 to 3. A NaN wins only in place 0,
// which is enough: a NaN among the weights reaches all four.
func pool(y []float32, x [4][]float32, choice []float32, floor float32) {
	for i := range y {
		best, place := x[0][i], 0
		for p := 1; p < len(x); p++ {
			if x[p][i] > best {
				best, place = x[p][i], p
			}
		}
		y[i] = larger(floor, best)
		if choice != nil {
			choice[i] = float32(place)
		}
	}
}

func unpool(dx [4][]float32, dy, choice []float32) {
	for place, values := range dx {
		for i := range values {
			var bits uint32
			if gradient := math.Float32bits(dy[i]); choice[i] == float32(place) {
				bits = gradient
			}
			values[i] = math.Float32frombits(bits)
		}
	}
}
