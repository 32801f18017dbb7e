package algorithms

import (
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fednova", fedNova{}, "FedNova", wang2020tackling) }

// fedNova is from Wang et al. 2020, "Tackling the Objective Inconsistency
// Problem in Heterogeneous Federated Optimization". Each update is divided by
// the work behind it, so that a server does not count for more by taking more
// steps. With momentum ρ:
//
//	a_i = (K_i − ρ(1−ρ^K_i)/(1−ρ))/(1−ρ)
//	x += ⟨a⟩·⟨Δ_i/a_i⟩
//
// Our choice: the optimizer starts afresh each round, as a_i assumes.
type fedNova struct{ FedAvg }

func (o fedNova) Algorithm() (actors.Algorithm, error) {
	a := o.With(o.server, o.coordinator)
	a.Needs, a.Summary = actors.SGD, "FedAvg on updates normalised by their steps (Wang et al. 2020)"
	return a, nil
}

func (fedNova) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	if y, ok := n.Train(in.Values, actors.Local{Fresh: true}); ok {
		// a_i is how far a constant gradient of 1 would have moved the model, at a rate of 1.
		a, velocity := 0.0, 0.0
		for range y.Steps {
			velocity = float64(y.Momentum*velocity) + 1
			a += velocity
		}
		n.Reply(actors.Msg{Values: y.Model, Numbers: []float64{a}})
	}
}

func (fedNova) coordinator(n *actors.Node) {
	x := n.Model()
	replies := n.Ask(actors.Msg{Values: x})
	var sum, weight float64
	for _, r := range replies {
		sum, weight = sum+float64(r.Weight*r.Numbers[0]), weight+r.Weight
	}
	// Each reply becomes x + ⟨a⟩Δ_i/a_i, so that a defence compares like with like.
	for i, r := range replies {
		trained := vec.Add(n.Trainable(x), sum/weight/r.Numbers[0], n.Delta(r.Values, x))
		replies[i].Values = slices.Concat(trained, r.Values[len(trained):])
	}
	adoptMean(n, replies)
}

const wang2020tackling = `@inproceedings{wang2020tackling,
  author = {Wang, Jianyu and Liu, Qinghua and Liang, Hao and Joshi, Gauri and Poor, H. Vincent},
  title = {Tackling the Objective Inconsistency Problem in Heterogeneous Federated Optimization},
  booktitle = {Advances in Neural Information Processing Systems},
  volume = {33},
  year = {2020},
}`
