package aggregation

// Median takes the median of each parameter apart: Definition 1 of Yin, Chen,
// Ramchandran and Bartlett, "Byzantine-Robust Distributed Learning: Towards
// Optimal Statistical Rates" (ICML 2018).
//
//	θ[k] = median{θ_j[k] : j a peer}
//
// Our choices: it is applied to models, not gradients. The median of an even
// count is the mean of the middle two. Models that are not finite are left out
// first; if all are, the result is NaN.
type Median struct{}

// Mix implements [Mixer].
func (Median) Mix(dst []float32, n Neighborhood) ([]Exclusion, error) {
	return TrimmedMean{Trim: len(n.Peers)}.Mix(dst, n)
}

// MinPeers is the least count among which one adversary is a minority.
func (Median) MinPeers() int { return 3 }
