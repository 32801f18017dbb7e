package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("feddyn", fedDyn{}, "FedDyn", acar2021federated) }

// fedDyn is Algorithm 1 of Acar et al. 2021, "Federated Learning Based on
// Dynamic Regularization". Each server's loss gains a term that moves its
// optimum towards the global one:
//
//	server:       g += α(y − x) − h_i;  h_i −= αΔ_i
//	coordinator:  h −= α⟨Δ⟩_all;        x += ⟨Δ⟩ − h/α
//
// Our choices: a server whose reply is lost or late leaves h_i as it was, so
// that h stays the mean of all h_i. For the same reason h_i takes Δ_i as it was
// compressed. Means are weighted as FedAvg's are; the
// paper's are uniform.
type fedDyn struct {
	FedAvg
	Alpha float64 `default:"0.01" range:"[1e-18,1e18]" doc:"The strength of the dynamic regulariser."`
}

func (o fedDyn) Algorithm() (actors.Algorithm, error) {
	a := o.With(o.server, o.coordinator)
	a.Needs, a.Summary = actors.NoDefense, "Dynamic regularisation (Acar et al. 2021)"
	return a, nil
}

func (o fedDyn) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	x, h := in.Values, n.Load("h")
	y, ok := n.Train(x, actors.Local{Anchor: x, Mu: o.Alpha, Shift: vec.Scale(-1, h)})
	if ok && n.Reply(actors.Msg{Values: y.Model}) {
		n.Store("h", vec.Add(h, -o.Alpha, n.Delta(n.Replied(), x)))
	}
}

func (o fedDyn) coordinator(n *actors.Node) {
	x := n.Model()
	if mean, ok := n.Mix(n.Ask(actors.Msg{Values: x})); ok {
		delta := mean.Delta(x)
		h := vec.Add(n.Load("h"), -o.Alpha*mean.Share, delta)
		n.Store("h", h)
		n.SetModel(mean.Step(x, 1, vec.Add(delta, -1/o.Alpha, h)))
	}
}

const acar2021federated = `@inproceedings{acar2021federated,
  author = {Acar, Durmus Alp Emre and Zhao, Yue and Matas, Ramon and Mattina, Matthew and Whatmough, Paul and Saligrama, Venkatesh},
  title = {Federated Learning Based on Dynamic Regularization},
  booktitle = {International Conference on Learning Representations},
  year = {2021},
}`
