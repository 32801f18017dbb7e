package algorithms

import (
	"errors"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

func init() { register("given", given{}, "gossip with given weights") }

// given is [Gossip] under the mixing matrix W of the graph's file:
//
//	w_ij = W_ij    w_ii = W_ii + Σ W_ik over the neighbours k that were not heard
//
// Our choice: the share of such a neighbour goes to the server itself, as under
// Metropolis. So while a server is away, a symmetric W still keeps the mean.
type given struct{ consensus }

func (o given) Algorithm() (actors.Algorithm, error) {
	a := o.gossip(givenRule{})
	a.Summary, a.FixedWeights, a.Needs = "Gossip with the weights in the graph's file", true, actors.GivenWeights
	return a, nil
}

type givenRule struct{}

func (givenRule) Weights(n aggregation.Neighborhood) ([]float64, error) {
	if n.Given == nil || n.Self < 0 {
		return nil, errors.New("the graph has no weights")
	}
	weights := make([]float64, len(n.Peers))
	for j, peer := range n.Peers {
		weights[j] = n.Given(peer.ID)
	}
	for _, id := range n.Missing {
		weights[n.Self] += n.Given(id)
	}
	return weights, nil
}
