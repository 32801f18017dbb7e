package kernel

import "math"

// BatchNorm normalizes each channel of a tensor over all its other axes.
type BatchNorm struct {
	channels int
	width    int // of the folded rows
	epsilon  float64
	floor    float32
	rows     []float32 // four folded rows, of sums or of values for each channel
}

// NewBatchNorm plans a batch norm. With relu, a ReLU follows Train and Infer.
func NewBatchNorm(channels int, epsilon float32, relu bool) *BatchNorm {
	width := foldedWidth(channels)
	return &BatchNorm{channels, width, float64(epsilon), floorOf(relu), make([]float32, 4*width)}
}

func (b *BatchNorm) row(i int) []float32 { return b.rows[i*b.width:][:b.width] }

// spread repeats values across row i.
func (b *BatchNorm) spread(i int, values []float32) []float32 {
	repeat(b.row(i), values[:b.channels])
	return b.row(i)
}

func (b *BatchNorm) inverseDeviation(variance float32) float64 {
	return 1 / math.Sqrt(float64(variance)+b.epsilon)
}

// Train writes the mean and the biased variance of x, and then does as Infer.
func (b *BatchNorm) Train(y, mean, variance, x, scale, offset, residual []float32) {
	count := float64(len(x) / b.channels)
	sums := b.row(1)
	average := func(dst []float32) {
		for c := range b.channels {
			dst[c] = float32(total(sums[c:], b.channels) / count)
		}
	}
	clear(sums)
	sweepFolded(opAdd, sweep{operands: flat(sums, sums, x)}, len(x), b.width, 2)
	average(mean)
	clear(sums)
	sweepFolded(opAddSquares, sweep{operands: flat(sums, x, b.spread(0, mean))}, len(x), b.width, 1)
	average(variance)
	b.Infer(y, x, scale, offset, mean, variance, residual)
}

// Infer sets y = (x-mean)/sqrt(variance+epsilon)*scale + offset + residual.
// residual may be nil, and y may be x or residual.
func (b *BatchNorm) Infer(y, x, scale, offset, mean, variance, residual []float32) {
	gain := b.row(1)
	for c := range b.channels {
		gain[c] = float32(float64(scale[c]) * b.inverseDeviation(variance[c]))
	}
	s := sweep{operands: flat(y, x, b.spread(0, mean), b.spread(1, gain), b.spread(2, offset), residual)}
	s.scalars[0] = b.floor
	if residual == nil {
		sweepFolded(opNormalize, s, len(x), b.width, 0, 1)
	} else {
		sweepFolded(opNormalizeAdd, s, len(x), b.width, 0, 1, 5)
	}
}

// Grad writes the gradients of Train. dy is the gradient before any ReLU, which
// is also that of the residual. dx may be dy.
func (b *BatchNorm) Grad(dx, dScale, dOffset, x, dy, scale, mean, variance []float32) {
	count := float64(len(x) / b.channels)
	means, gain, shift, slope := b.spread(0, mean), b.row(1), b.row(2), b.row(3)
	clear(shift)
	clear(slope)
	sweepFolded(opAddMoments, sweep{operands: flat(shift, slope, x, dy, means)}, len(x), b.width, 2, 3)
	for c := range b.channels {
		inverse := b.inverseDeviation(variance[c])
		sum, moment := total(shift[c:], b.channels), total(slope[c:], b.channels)*inverse
		factor := float64(scale[c]) * inverse
		dScale[c], dOffset[c] = float32(moment), float32(sum)
		gain[c] = float32(factor)
		shift[c] = float32(-factor * sum / count)
		slope[c] = float32(-factor * moment * inverse / count)
	}
	for i := 1; i < 4; i++ {
		b.spread(i, b.row(i))
	}
	s := sweep{operands: flat(dx, x, dy)}
	s.operands[3] = operand{data: b.rows, down: 2 * b.width, across: b.width}
	sweepFolded(opNormalizeGrad, s, len(x), b.width, 0, 1, 2)
}

func addSquares(sums, x, mean []float32) {
	for i := range sums {
		d := x[i] - mean[i]
		sums[i] = fma(d, d, sums[i])
	}
}

func normalize(y, x, mean, gain, offset, residual []float32, floor float32) {
	for i := range y {
		value := fma(x[i]-mean[i], gain[i], offset[i])
		if residual != nil {
			value += residual[i]
		}
		y[i] = larger(floor, value)
	}
}

func addMoments(sums, moments, x, dy, mean []float32) {
	for i := range sums {
		sums[i] += dy[i]
		moments[i] = fma(x[i]-mean[i], dy[i], moments[i])
	}
}

func normalizeGrad(dx, x, dy []float32, channel [4][]float32) {
	mean, gain, shift, slope := channel[0], channel[1], channel[2], channel[3]
	for i := range dx {
		dx[i] = fma(dy[i], gain[i], fma(x[i]-mean[i], slope[i], shift[i]))
	}
}
