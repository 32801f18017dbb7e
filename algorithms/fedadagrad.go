package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fedadagrad", fedAdagrad{}, "FedAdagrad", reddi2021adaptive) }

// fedAdagrad is Algorithm 2 of Reddi et al. 2021, "Adaptive Federated
// Optimization". With d = ⟨Δ⟩, and otherwise as [fedAdam]:
//
//	m ← β₁m + (1−β₁)d
//	v ← v + d²
//	x += η_s·m/(√v + τ)
type fedAdagrad struct {
	adaptive
	Beta1 float64 `default:"0" range:"[0,1)" doc:"How much of the first moment a round keeps."`
}

func (o fedAdagrad) Algorithm() (actors.Algorithm, error) {
	a := o.adapt(o.Beta1, func(v, dSquared []float32) []float32 { return vec.Add(v, 1, dSquared) })
	a.Summary = "Adagrad at the coordinator (Reddi et al. 2021)"
	return a, nil
}
