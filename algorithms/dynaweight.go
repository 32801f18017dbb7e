package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

func init() { reserve("dynaweight", dynaWeight{}, "DynaWeight", dynaWeightPaper) }

// dynaWeight is [Gossip] under [aggregation.DynaWeight], from "Efficiency Boost
// in Decentralized Optimization: Reimagining Neighborhood Aggregation with
// Minimal Overhead". With L_jm the mean loss of j's model on m's training shard,
// d_j its degree, and both sums over a server and its neighbours:
//
//	p_j = (1+d_j)/Σ_m L_jm;  w_ij = p_j/Σ_k p_k
//
// Our choices: the sum of losses is floored at 1e-12. Read literally, the paper's
// Algorithm 1 would repeat one assignment in each further consensus step. Its
// servers start from different weights, which is model.init: independent.
type dynaWeight struct{ Gossip }

func (o dynaWeight) Algorithm() (actors.Algorithm, error) {
	a, err := o.Gossip.Algorithm()
	a.Rule = always(aggregation.DynaWeight{})
	a.Summary, a.Colour = "Gossip that weighs a model by its losses on its neighbours' shards", "#d55e00"
	return a, err
}

const dynaWeightPaper = `@misc{dynaweight,
  key = {DynaWeight},
  title = {Efficiency Boost in Decentralized Optimization: Reimagining Neighborhood Aggregation with Minimal Overhead},
  note = {[Authors, venue and year needed]},
}`
