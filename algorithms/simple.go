package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

func init() { reserve("simple", simple{}, "gossip with equal weights") }

// simple is [Gossip] under [aggregation.Simple]. With d_i a server's degree:
//
//	w_ij = 1/(1+d_i)
type simple struct{ consensus }

func (o simple) Algorithm() (actors.Algorithm, error) {
	a := o.gossip(aggregation.Simple{})
	a.Summary, a.Colour, a.FixedWeights = "Gossip with equal weights", "#0072b2", true
	return a, nil
}
