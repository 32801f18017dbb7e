package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("scaffold", scaffold{}, "SCAFFOLD", karimireddy2020scaffold) }

// scaffold is Algorithm 1, with option II, of Karimireddy et al. 2020,
// "SCAFFOLD: Stochastic Controlled Averaging for Federated Learning". The
// control variates c and c_i cancel each server's drift:
//
//	server:       g += c − c_i;  δ_i = −Δ_i/(K_i η) − c;  c_i += δ_i
//	coordinator:  x += η_s⟨Δ⟩;   c += ⟨δ⟩_all
//
// Our choices: a server whose reply is lost or late leaves c_i as it was, so
// that c stays the mean of all c_i. A defence would break that, and is refused.
// In a round whose rate is 0, δ_i is 0.
//
// It reads gradients from how far a server moved, so it needs plain SGD. The key
// allow_momentum follows NIID-Bench (Li et al. 2022), beyond the paper's proofs: the
// momentum starts afresh each round and sees g alone, and each step also moves y by
// −η(c − c_i). Under momentum ρ, c_i is then about 1/(1−ρ) times the mean gradient.
// Had the correction gone through the momentum too, c_i could swing ever wider for ρ > ½.
type scaffold struct {
	FedAvg
	serverRate
	AllowMomentum bool `doc:"Allows train.momentum, as NIID-Bench does: the correction goes round it, and it restarts each round."`
}

func (o scaffold) Algorithm() (actors.Algorithm, error) {
	a := o.With(o.server, o.coordinator)
	a.Needs, a.Summary = actors.PlainSGD|actors.NoDefense, "Control variates against drift (Karimireddy et al. 2020)"
	if o.AllowMomentum {
		a.Needs = actors.SGD | actors.NoDefense
	}
	return a, nil
}

func (o scaffold) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	x, c, own := in.Values, in.Extra[0], n.Load("c")
	y, ok := n.Train(x, actors.Local{Shift: vec.Sub(c, own), Fresh: o.AllowMomentum, PastMomentum: o.AllowMomentum})
	if !ok {
		return
	}
	var change []float32
	if y.Rate > 0 {
		change = vec.Sub(meanGradient(n, x, y), c)
	}
	if n.Reply(actors.Msg{Values: y.Model, Extra: [][]float32{change}}) {
		n.Store("c", vec.Add(own, 1, change))
	}
}

// meanGradient is −Δ/(Kη): under plain SGD, the mean of the steps' corrected gradients.
func meanGradient(n *actors.Node, x []float32, y actors.Trained) []float32 {
	return vec.Scale(-1/(float64(y.Steps)*y.Rate), n.Delta(y.Model, x))
}

func (o scaffold) coordinator(n *actors.Node) {
	x, c := n.Model(), n.Load("c")
	if mean, ok := n.Mix(n.Ask(actors.Msg{Values: x, Extra: [][]float32{c}})); ok {
		n.SetModel(mean.Step(x, o.ServerRate, mean.Delta(x)))
		n.Store("c", vec.Add(c, mean.Share, mean.Extra[0]))
	}
}

const karimireddy2020scaffold = `@inproceedings{karimireddy2020scaffold,
  author = {Karimireddy, Sai Praneeth and Kale, Satyen and Mohri, Mehryar and Reddi, Sashank and Stich, Sebastian and Suresh, Ananda Theertha},
  title = {{SCAFFOLD}: Stochastic Controlled Averaging for Federated Learning},
  booktitle = {International Conference on Machine Learning},
  pages = {5132--5143},
  year = {2020},
}`
