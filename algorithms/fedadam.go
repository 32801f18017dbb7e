package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fedadam", fedAdam{}, "FedAdam", reddi2021adaptive) }

// fedAdam is Algorithm 2 of Reddi et al. 2021, "Adaptive Federated
// Optimization". With d = ⟨Δ⟩:
//
//	m ← β₁m + (1−β₁)d
//	v ← β₂v + (1−β₂)d²
//	x += η_s·m/(√v + τ)
//
// As there, v starts at τ² and there is no bias correction.
//
// Our choice: a round in which no server returns changes nothing.
type fedAdam struct {
	adaptive
	Beta1 float64 `default:"0.9" range:"[0,1)" doc:"How much of the first moment a round keeps."`
	Beta2 float64 `default:"0.99" range:"[0,1)" doc:"How much of the second moment a round keeps."`
}

func (o fedAdam) Algorithm() (actors.Algorithm, error) {
	a := o.adapt(o.Beta1, func(v, dSquared []float32) []float32 {
		return vec.Add(vec.Scale(o.Beta2, v), 1-o.Beta2, dSquared)
	})
	a.Summary = "Adam at the coordinator (Reddi et al. 2021)"
	return a, nil
}

// adaptive is what the paper's three methods share. They differ in how v moves.
type adaptive struct {
	FedAvg
	ServerRate float64 `default:"0.01" range:"(0,)" doc:"The coordinator's learning rate."`
	Tau        float64 `default:"0.001" range:"[1e-18,1e18]" doc:"Added to the root of the second moment; smaller is more adaptive."`
}

func (o adaptive) adapt(beta1 float64, nextV func(v, dSquared []float32) []float32) actors.Algorithm {
	return o.With(nil, func(n *actors.Node) {
		x := n.Model()
		mean, ok := n.Mix(n.Ask(actors.Msg{Values: x}))
		if !ok {
			return
		}
		d, m, v := mean.Delta(x), n.Load("m"), n.Load("v")
		if v == nil {
			v = vec.Full(len(d), o.Tau*o.Tau)
		}
		m = vec.Add(vec.Scale(beta1, m), 1-beta1, d)
		v = nextV(v, vec.Mul(d, d))
		n.Store("m", m)
		n.Store("v", v)
		n.SetModel(mean.Step(x, o.ServerRate, vec.Div(m, vec.Add(vec.Sqrt(v), 1, vec.Full(len(d), o.Tau)))))
	})
}

const reddi2021adaptive = `@inproceedings{reddi2021adaptive,
  author = {Reddi, Sashank and Charles, Zachary and Zaheer, Manzil and Garrett, Zachary and Rush, Keith and Kone{\v{c}}n{\'y}, Jakub and Kumar, Sanjiv and McMahan, H. Brendan},
  title = {Adaptive Federated Optimization},
  booktitle = {International Conference on Learning Representations},
  year = {2021},
}`
