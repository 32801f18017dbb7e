package aggregation

import "errors"

// Metropolis weighs an edge by the busier of its ends. That makes the weights
// symmetric, so mixing keeps the mean of all models on any graph. It is the
// second baseline of the DynaWeight paper:
//
//	w_ij = 1 / (1 + max(d_i, d_j))    w_ii = 1 − Σ_j w_ij
//
// Our choice: degrees are the graph's, so the share of a neighbour that was not
// heard goes to the server itself.
type Metropolis struct{}

// Weights implements [Weigher].
func (Metropolis) Weights(n Neighborhood) ([]float64, error) {
	if n.Self < 0 || n.Self >= len(n.Peers) {
		return nil, errors.New("the server is not among its own peers")
	}
	weights := make([]float64, len(n.Peers))
	own := 1.0
	for j, peer := range n.Peers {
		if j != n.Self {
			weights[j] = 1 / float64(1+max(n.Peers[n.Self].Degree, peer.Degree))
			own -= weights[j]
		}
	}
	weights[n.Self] = own
	return weights, nil
}
