package aggregation

import "fmt"

// lossFloor keeps the centrality of a perfect model finite.
const lossFloor = 1e-12

// DynaWeight favours models that do well on their neighbours' data. With L_jm
// the loss of j's model on m's shard, and sums over a server and its
// neighbours, the DynaWeight paper sets
//
//	p_j = (1 + d_j) / Σ_m L_jm    w_ij = p_j / Σ_k p_k
//
// Our choices: the sum of losses is at least 1e-12, and 1 + d_j is the count of
// losses that j heard. Peers of infinite centrality share all the weight, and
// if every centrality is 0 the weights are equal.
type DynaWeight struct{}

// Centrality implements [Scorer].
func (DynaWeight) Centrality(losses []float64) float64 {
	sum := 0.0
	for _, loss := range losses {
		sum += loss
	}
	return float64(len(losses)) / max(sum, lossFloor)
}

// Weights implements [Weigher]. A centrality of NaN, which is what a diverged
// model has, makes every weight NaN.
func (DynaWeight) Weights(n Neighborhood) ([]float64, error) {
	if len(n.Peers) == 0 {
		return nil, errNoPeers
	}
	highest := 0.0
	for _, peer := range n.Peers {
		if peer.Centrality < 0 {
			return nil, fmt.Errorf("server %d claims a negative centrality, %g", peer.ID, peer.Centrality)
		}
		highest = max(highest, peer.Centrality)
	}
	// Shares of the highest cannot overflow, and 0/0 and ∞/∞ count as 1.
	weights := make([]float64, len(n.Peers))
	sum := 0.0
	for j, peer := range n.Peers {
		weights[j] = 1
		if peer.Centrality != highest {
			weights[j] = peer.Centrality / highest
		}
		sum += weights[j]
	}
	for j := range weights {
		weights[j] /= sum
	}
	return weights, nil
}
