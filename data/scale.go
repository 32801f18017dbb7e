package data

import "math"

// scale normalises each channel to (v - mean) * factor. The zero value
// changes nothing.
type scale struct{ mean, factor []float32 }

func (s scale) apply(sample []float32) {
	channels := len(s.mean)
	for c, mean := range s.mean {
		factor := s.factor[c]
		for i := c; i < len(sample); i += channels {
			sample[i] = (sample[i] - mean) * factor
		}
	}
}

// fitScale finds what gives each channel of s a mean of 0 and a variance of
// 1. A constant channel gets a factor of 0: training cannot teach the model
// what other values of it would mean.
func fitScale(s *Set) scale {
	channels := s.shape.Channels
	mean := channelMeans(s, make([]float64, channels), false)
	variance := channelMeans(s, mean, true)
	fitted := scale{make([]float32, channels), make([]float32, channels)}
	for c := range channels {
		fitted.mean[c] = float32(mean[c])
		if deviation := math.Sqrt(variance[c]); deviation > max(1e-7*math.Abs(mean[c]), 1e-30) {
			fitted.factor[c] = float32(1 / deviation)
		}
	}
	return fitted
}

// channelMeans averages each channel's distance from centre, or its square.
func channelMeans(s *Set, centre []float64, squared bool) []float64 {
	sums := make([]float64, len(centre))
	sample := make([]float32, s.shape.Size())
	for index := range int32(s.Len()) {
		s.read(sample, index, 0)
		for c := range sums {
			sum := 0.0
			for i := c; i < len(sample); i += len(sums) {
				d := float64(sample[i]) - centre[c]
				if squared {
					d = float64(d * d)
				}
				sum += d
			}
			sums[c] += sum
		}
	}
	for c := range sums {
		sums[c] /= float64(s.Len() * s.shape.Height * s.shape.Width)
	}
	return sums
}
