//go:build !amd64 || purego

package kernel

func squareSums(a, b []float32) [4]float64 { return squareSumsPortable(a, b) }
