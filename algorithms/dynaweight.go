package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

func init() { reserve("dynaweight", dynaWeight{}) }

// dynaWeight is [Gossip] under [aggregation.DynaWeight], from "Efficiency Boost
// in Decentralized Optimization: Reimagining Neighborhood Aggregation with
// Minimal Overhead".
type dynaWeight struct{ Gossip }

func (o dynaWeight) Algorithm() (actors.Algorithm, error) {
	a, err := o.Gossip.Algorithm()
	a.Rule = always(aggregation.DynaWeight{})
	a.Summary, a.Colour = "Gossip that weighs a model by its losses on its neighbours' shards", "#d55e00"
	return a, err
}
