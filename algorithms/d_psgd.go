package algorithms

import "github.com/starling-fl/starling/actors"

func init() { register("d-psgd", dPSGD{}) }

// dPSGD is the name that Lian et al. 2017, "Can Decentralized Algorithms
// Outperform Centralized Algorithms?", gave to what we call [metropolis].
type dPSGD struct{ metropolis }

func (o dPSGD) Algorithm() (actors.Algorithm, error) {
	a, err := o.metropolis.Algorithm()
	a.Summary, a.Colour = "Another name for metropolis (Lian et al. 2017)", ""
	return a, err
}
