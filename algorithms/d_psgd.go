package algorithms

import "github.com/starling-fl/starling/actors"

func init() { register("d-psgd", dPSGD{}, "D-PSGD", lian2017can, xiao2004fast) }

// dPSGD is the name that Lian et al. 2017, "Can Decentralized Algorithms
// Outperform Centralized Algorithms?", gave to what we call [metropolis].
type dPSGD struct{ metropolis }

func (o dPSGD) Algorithm() (actors.Algorithm, error) {
	a, err := o.metropolis.Algorithm()
	a.Summary, a.Colour = "Another name for metropolis (Lian et al. 2017)", ""
	return a, err
}

const lian2017can = `@inproceedings{lian2017can,
  author = {Lian, Xiangru and Zhang, Ce and Zhang, Huan and Hsieh, Cho-Jui and Zhang, Wei and Liu, Ji},
  title = {Can Decentralized Algorithms Outperform Centralized Algorithms? {A} Case Study for Decentralized Parallel Stochastic Gradient Descent},
  booktitle = {Advances in Neural Information Processing Systems},
  volume = {30},
  year = {2017},
}`
