package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
)

func init() {
	reserve("metropolis", metropolis{}, "D-PSGD with Metropolis weights", lian2017can, xiao2004fast)
}

// metropolis is [Gossip] under [aggregation.Metropolis]. With d_i a server's degree:
//
//	w_ij = 1/(1 + max(d_i, d_j)), and the server keeps the rest
type metropolis struct{ consensus }

func (o metropolis) Algorithm() (actors.Algorithm, error) {
	a := o.gossip(aggregation.Metropolis{})
	a.Summary, a.Colour, a.FixedWeights = "Gossip with Metropolis weights", "#009e73", true
	return a, nil
}

const xiao2004fast = `@article{xiao2004fast,
  author = {Xiao, Lin and Boyd, Stephen},
  title = {Fast Linear Iterations for Distributed Averaging},
  journal = {Systems \& Control Letters},
  volume = {53},
  number = {1},
  pages = {65--78},
  year = {2004},
}`
