package algorithms

import (
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("choco", choco{}, "CHOCO-SGD", koloskova2019decentralized) }

// choco is CHOCO-SGD, from Koloskova et al. 2019, "Decentralized Stochastic
// Optimization and Gossip Algorithms with Compressed Communication". x̂_i is what
// the neighbours know of server i, and only a compressed change to it is sent:
//
//	q_i = compress(y_i − x̂_i);  x̂_i += q_i;  x ← y + γ(Wx̂ − x̂)
//
// As in the paper's memory-efficient form, a server keeps the gap Wx̂ − x̂ and no
// copy of each neighbour's x̂. That holds only if every q reaches the same neighbours.
//
// Our choices: x̂ starts as the first global weights. It is its own error feedback,
// so that key has no use. Running statistics are sent whole, and mixed by W.
type choco struct {
	Gamma float64 `default:"0.1" range:"(0,1]" doc:"The consensus step: how far a server moves towards its neighbours."`
}

func (o choco) Algorithm() (actors.Algorithm, error) {
	a := onMetropolis(o.round, "Gossip on compressed changes (Koloskova et al. 2019)")
	a.Compresses, a.Needs = true, symmetric|actors.NoAbsence|actors.FixedGraph
	return a, nil
}

func (o choco) round(n *actors.Node) {
	y, ok := n.Train(n.Model(), actors.Local{})
	if !ok {
		return
	}
	known := n.Load("known")
	if known == nil {
		known = n.Trainable(n.First())
	}
	heard := n.Exchange(actors.Msg{Values: moved(n, y.Model, -1, known)})
	if mean, ok := n.Mix(heard); ok {
		q := heard[slices.IndexFunc(heard, func(m actors.Msg) bool { return m.From == n.ID() })].Values
		gap := vec.Add(n.Load("gap"), 1, mean.Delta(q))
		n.Store("known", vec.Add(known, 1, n.Trainable(q)))
		n.Store("gap", gap)
		n.SetModel(mean.Step(y.Model, o.Gamma, gap))
	}
}

const koloskova2019decentralized = `@inproceedings{koloskova2019decentralized,
  author = {Koloskova, Anastasia and Stich, Sebastian and Jaggi, Martin},
  title = {Decentralized Stochastic Optimization and Gossip Algorithms with Compressed Communication},
  booktitle = {International Conference on Machine Learning},
  pages = {3478--3487},
  year = {2019},
}`
