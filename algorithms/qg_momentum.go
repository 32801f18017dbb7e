package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("qg-momentum", qgMomentum{}, "quasi-global momentum", lin2021quasi) }

// qgMomentum is from Lin et al. 2021, "Quasi-Global Momentum: Accelerating
// Decentralized Deep Learning on Heterogeneous Data". The momentum follows how
// the mixed model moved, and not the server's own gradients:
//
//	g += βm_i;  x⁺ = Wy;  m_i ← βm_i + (1−β)(x_i − x⁺_i)/(K_i η)
//
// Our choice: in a round whose rate is 0, m stays as it is.
type qgMomentum struct {
	Beta float64 `default:"0.9" range:"[0,1)" doc:"The quasi-global momentum."`
}

func (o qgMomentum) Algorithm() (actors.Algorithm, error) {
	a := onMetropolis(o.round, "Gossip with quasi-global momentum (Lin et al. 2021)")
	a.Needs = actors.PlainSGD
	return a, nil
}

func (o qgMomentum) round(n *actors.Node) {
	x, pull := n.Model(), vec.Scale(o.Beta, n.Load("m"))
	y, ok := n.Train(x, actors.Local{Shift: pull})
	if !ok {
		return
	}
	if mean, ok := n.Mix(n.Exchange(actors.Msg{Values: y.Model})); ok {
		n.SetModel(mean.Values)
		if y.Model = mean.Values; y.Rate > 0 {
			n.Store("m", vec.Add(pull, 1-o.Beta, meanGradient(n, x, y)))
		}
	}
}

const lin2021quasi = `@inproceedings{lin2021quasi,
  author = {Lin, Tao and Karimireddy, Sai Praneeth and Stich, Sebastian and Jaggi, Martin},
  title = {Quasi-Global Momentum: Accelerating Decentralized Deep Learning on Heterogeneous Data},
  booktitle = {International Conference on Machine Learning},
  pages = {6654--6665},
  year = {2021},
}`
