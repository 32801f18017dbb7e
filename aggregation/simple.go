package aggregation

import "slices"

// Simple gives a server and its neighbours the same weight. It is the first
// baseline of the DynaWeight paper:
//
//	w_ij = 1 / (1 + d_i)
//
// Our choice: d_i counts only the neighbours that were heard.
type Simple struct{}

// Weights implements [Weigher].
func (Simple) Weights(n Neighborhood) ([]float64, error) {
	if len(n.Peers) == 0 {
		return nil, errNoPeers
	}
	return slices.Repeat([]float64{1 / float64(len(n.Peers))}, len(n.Peers)), nil
}
