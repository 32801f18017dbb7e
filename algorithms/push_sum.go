package algorithms

import (
	"cmp"

	"github.com/starling-fl/starling/actors"
)

func init() { register("push-sum", pushSum{}, "stochastic gradient push", assran2019stochastic) }

// pushSum is SGP, from Assran et al. 2019, "Stochastic Gradient Push for
// Distributed Deep Learning". It finds the true mean on a directed graph. A
// server keeps u_i and a mass w_i, at first 1, and its model is x_i = u_i/w_i:
//
//	u_i += Δ_i;  then it deals u_i and w_i in equal shares to itself and its listeners
//
// A share travels as the model u/w and its mass, so the receiver's new model is
// their mean by mass. Mass that is lost, or sent to a server that is away, would
// be gone for good.
type pushSum struct{}

func (o pushSum) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Mesh(), Server: o.round, Directed: true, Needs: actors.NoLoss | actors.NoAbsence | actors.NoDefense,
		Measures: []string{"mass"}, Summary: "Gossip on a directed graph (Assran et al. 2019)", FixedWeights: true,
	}, nil
}

func (pushSum) round(n *actors.Node) {
	x, mass := n.Model(), cmp.Or(n.LoadNumber("mass"), 1)
	y, ok := n.Train(x, actors.Local{})
	if !ok {
		return
	}
	model := moved(n, y.Model, 1/mass-1, n.Delta(y.Model, x)) // x + Δ/w
	heard := n.Exchange(actors.Msg{Values: model, Numbers: []float64{mass / float64(1+n.Listeners())}})
	for i, m := range heard {
		heard[i].Weight = m.Numbers[0]
	}
	if mean, ok := n.Mix(heard); ok {
		n.SetModel(mean.Values)
		n.StoreNumber("mass", mean.Weight)
		n.Record("mass", mean.Weight)
	}
}

const assran2019stochastic = `@inproceedings{assran2019stochastic,
  author = {Assran, Mahmoud and Loizou, Nicolas and Ballas, Nicolas and Rabbat, Mike},
  title = {Stochastic Gradient Push for Distributed Deep Learning},
  booktitle = {International Conference on Machine Learning},
  pages = {344--353},
  year = {2019},
}`
