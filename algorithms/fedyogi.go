package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fedyogi", fedYogi{}, "FedYogi", reddi2021adaptive) }

// fedYogi is Algorithm 2 of Reddi et al. 2021, "Adaptive Federated
// Optimization". With d = ⟨Δ⟩, and otherwise as [fedAdam]:
//
//	m ← β₁m + (1−β₁)d
//	v ← v − (1−β₂)d²·sign(v − d²)
//	x += η_s·m/(√v + τ)
type fedYogi fedAdam

func (o fedYogi) Algorithm() (actors.Algorithm, error) {
	a := o.adapt(o.Beta1, func(v, dSquared []float32) []float32 {
		return vec.Add(v, -(1 - o.Beta2), vec.Mul(dSquared, vec.Sign(vec.Sub(v, dSquared))))
	})
	a.Summary = "Yogi at the coordinator (Reddi et al. 2021)"
	return a, nil
}
