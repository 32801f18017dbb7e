package algorithms

import (
	"math"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

// Gossip is the round of every weighting rule, a program's own too: train, and
// then for each consensus step
//
//	x_i ← Σ_j w_ij x_j
//
// over a server and its neighbours. If the rule is an [aggregation.Scorer], the
// first exchange of models is followed by one of losses and one of centralities.
//
// Our choice: each further step exchanges the freshly mixed models, and reuses
// the round's weights.
type Gossip struct {
	consensus
	LossSamples int `range:"[0,)" doc:"Samples on which a neighbour's model is scored; 0 is the whole shard."`
}

type consensus struct {
	ConsensusSteps int `default:"1" range:"[1,10000]" doc:"Mixing steps after each round's training."`
}

// Algorithm implements [actors.Method]. The caller gives the result its Rule.
func (o Gossip) Algorithm() (actors.Algorithm, error) {
	a := o.gossip(nil)
	a.LossSamples = o.LossSamples
	return a, nil
}

func (o consensus) gossip(rule aggregation.Weigher) actors.Algorithm {
	a := actors.Algorithm{Wiring: actors.Mesh(), Steps: o.ConsensusSteps, Server: o.round}
	if rule != nil {
		a.Rule = always(rule)
	}
	return a
}

// always is the constructor of a rule that keeps no state.
func always(rule aggregation.Weigher) func() (aggregation.Weigher, error) {
	return func() (aggregation.Weigher, error) { return rule, nil }
}

func (o consensus) round(n *actors.Node) {
	trainOwnModel(n)
	for step := range o.ConsensusSteps {
		heard := n.Exchange(actors.Msg{Values: n.Model()})
		if scorer, ok := n.Rule().(aggregation.Scorer); ok && step == 0 {
			centrality := math.NaN()
			if losses := n.ExchangeLosses(heard); losses != nil {
				centrality = scorer.Centrality(losses)
			}
			n.ExchangeCentrality(centrality)
		}
		adoptMean(n, heard)
	}
}
