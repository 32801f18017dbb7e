package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/vec"
)

func init() { register("gradient-tracking", gradientTracking{}, "K-GT", liu2025decentralized) }

// gradientTracking is K-GT, from Liu et al. 2023, "Decentralized Gradient Tracking
// with Local Steps". Each server corrects its gradient towards the mean of all:
//
//	g += c_i;  z_i = −Δ_i/(K_i η);  x ← Wy;  c ← c − z + Wz
//
// The corrections sum to 0 as long as W is symmetric. An absence keeps it so,
// and a lost message would not.
//
// Our choices: c starts at 0, the paper's global rate is 1, and in a round whose rate is 0, z is 0.
type gradientTracking struct{}

func (o gradientTracking) Algorithm() (actors.Algorithm, error) {
	a := onMetropolis(o.round, "Gossip that tracks the mean gradient (Liu et al. 2023)")
	a.Needs = actors.PlainSGD | symmetric
	return a, nil
}

// symmetric is what keeps w_ij equal to w_ji in every round.
const symmetric = actors.Undirected | actors.NoLoss | actors.NoDefense

func onMetropolis(round func(*actors.Node), summary string) actors.Algorithm {
	return actors.Algorithm{
		Wiring: actors.Mesh(), Server: round, Rule: always(aggregation.Metropolis{}), FixedWeights: true, Summary: summary,
	}
}

func (gradientTracking) round(n *actors.Node) {
	x, c := n.Model(), n.Load("c")
	y, ok := n.Train(x, actors.Local{Shift: c})
	if !ok {
		return
	}
	var z []float32
	if y.Rate > 0 {
		z = meanGradient(n, x, y)
	}
	if mean, ok := n.Mix(n.Exchange(actors.Msg{Values: y.Model, Extra: [][]float32{z}})); ok {
		n.SetModel(mean.Values)
		n.Store("c", vec.Add(c, 1, vec.Sub(mean.Extra[0], z)))
	}
}

const liu2025decentralized = `@article{liu2025decentralized,
  author = {Liu, Yue and Lin, Tao and Koloskova, Anastasia and Stich, Sebastian U.},
  title = {Decentralized Gradient Tracking with Local Steps},
  journal = {Optimization Methods and Software},
  volume = {40},
  number = {5},
  pages = {1153--1180},
  year = {2025},
}`
