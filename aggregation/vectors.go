package aggregation

func weightedSum(dst []float32, vectors [][]float32, weights []float32) {
	clear(dst)
	for j, vector := range vectors {
		for k, value := range vector {
			dst[k] += float32(weights[j] * value)
		}
	}
}

func plainSquaredDistance(a, b []float32) (sum float64) {
	for k := range a {
		difference := float64(a[k]) - float64(b[k])
		sum += float64(difference * difference)
	}
	return sum
}

func allFinite(vector []float32) bool {
	for _, value := range vector {
		if notFinite(float64(value)) {
			return false
		}
	}
	return true
}
