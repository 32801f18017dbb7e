package picture

import "math"

// weightBits is the precision of the filter's weights.
const weightBits = 22

// resize is bilinear, with a filter that widens to take in every pixel when it
// shrinks. It rounds as Pillow does, so it gives what torchvision's Resize gives
// a PIL image. The sums are of integers: x/image/draw's are of floats, which
// arm64 fuses.
func resize(pixels []byte, from, to Size) []byte {
	across := stretch(pixels, from.Width, to.Width, from.Channels)
	return stretch(across, from.Height, to.Height, to.Width*from.Channels)
}

// stretch turns each line of from items into one of to, where an item is so many bytes.
func stretch(src []byte, from, to, item int) []byte {
	lines := len(src) / (from * item)
	dst, sums := make([]byte, lines*to*item), make([]int32, item)
	for out := range to {
		first, weights := filter(out, from, to)
		for line := range lines {
			clear(sums)
			window := src[(line*from+first)*item:]
			for i, weight := range weights {
				for c, value := range window[i*item:][:item] {
					sums[c] += weight * int32(value)
				}
			}
			for c, sum := range sums {
				dst[(line*to+out)*item+c] = byte(min(255, (sum+1<<(weightBits-1))>>weightBits))
			}
		}
	}
	return dst
}

// filter gives the weights of the items from first on in one item of the
// result. Products are wrapped so that no CPU fuses them.
func filter(out, from, to int) (first int, weights []int32) {
	scale := float64(from) / float64(to)
	reach, centre := max(scale, 1), float64((float64(out)+0.5)*scale)
	first, end := max(0, int(centre-reach+0.5)), min(from, int(centre+reach+0.5))
	heights, total := make([]float64, end-first), 0.0
	for i := range heights {
		heights[i] = max(0, 1-math.Abs(float64((float64(first+i)-centre+0.5)*(1/reach))))
		total += heights[i]
	}
	for _, height := range heights {
		weights = append(weights, int32(0.5+float64(height/total*(1<<weightBits))))
	}
	return first, weights
}
