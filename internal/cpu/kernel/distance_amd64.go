//go:build !purego

package kernel

func squareSums(a, b []float32) (sums [4]float64) {
	if active == portable || len(a) == 0 {
		return squareSumsPortable(a, b)
	}
	squareSumsAVX(&sums, &a[0], &b[0], len(a))
	return sums
}

//go:noescape
func squareSumsAVX(sums *[4]float64, a, b *float32, length int)
