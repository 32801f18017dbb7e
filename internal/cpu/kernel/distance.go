package kernel

// SquaredDistance returns the squared Euclidean distance between a and b. It
// works in float64, so it is finite whenever they are.
func SquaredDistance(a, b []float32) float64 {
	b = b[:len(a)]
	whole := len(a) &^ 3
	sums := squareSums(a[:whole], b[:whole])
	for i := whole; i < len(a); i++ {
		sums[0] += squaredGap(a[i], b[i])
	}
	return (sums[0] + sums[1]) + (sums[2] + sums[3])
}

func squaredGap(x, y float32) float64 {
	d := float64(x) - float64(y)
	return float64(d * d)
}

// squareSumsPortable deals the squared gaps to four sums in turn. The length is a multiple of 4.
func squareSumsPortable(a, b []float32) [4]float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += squaredGap(a[0], b[0])
		s1 += squaredGap(a[1], b[1])
		s2 += squaredGap(a[2], b[2])
		s3 += squaredGap(a[3], b[3])
	}
	return [4]float64{s0, s1, s2, s3}
}
