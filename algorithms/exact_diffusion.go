package algorithms

import "github.com/starling-fl/starling/actors"

func init() {
	register("exact-diffusion", exactDiffusion{}, "exact diffusion", yuan2019exact, tang2018d2)
}

// exactDiffusion is from Yuan et al. 2018, "Exact Diffusion for Distributed
// Optimization and Learning", and is the D² of Tang et al. 2018. With y⁻ the
// model that a server trained in the round before, at first x:
//
//	φ_i = y_i + x_i − y⁻_i;  x ← (φ + Wφ)/2
//
// The corrections x − y⁻ sum to 0 as long as W is symmetric, as in [gradientTracking].
//
// Our choice: running statistics are mixed once by W, with no correction.
type exactDiffusion struct{}

func (o exactDiffusion) Algorithm() (actors.Algorithm, error) {
	a := onMetropolis(o.round, "Gossip that cancels the bias of unlike shards (Yuan et al. 2018)")
	a.Needs = actors.PlainSGD | symmetric
	return a, nil
}

func (exactDiffusion) round(n *actors.Node) {
	y, ok := n.Train(n.Model(), actors.Local{})
	if !ok {
		return
	}
	phi := moved(n, y.Model, 1, n.Load("correction"))
	if mean, ok := n.Mix(n.Exchange(actors.Msg{Values: phi})); ok {
		x := mean.Step(phi, 0.5, mean.Delta(phi))
		n.SetModel(x)
		n.Store("correction", n.Delta(x, y.Model))
	}
}

const yuan2019exact = `@article{yuan2019exact,
  author = {Yuan, Kun and Ying, Bicheng and Zhao, Xiaochuan and Sayed, Ali H.},
  title = {Exact Diffusion for Distributed Optimization and Learning---{P}art {I}: Algorithm Development},
  journal = {IEEE Transactions on Signal Processing},
  volume = {67},
  number = {3},
  pages = {708--723},
  year = {2019},
}`

const tang2018d2 = `@inproceedings{tang2018d2,
  author = {Tang, Hanlin and Lian, Xiangru and Yan, Ming and Zhang, Ce and Liu, Ji},
  title = {{$D^2$}: Decentralized Training over Decentralized Data},
  booktitle = {International Conference on Machine Learning},
  pages = {4848--4856},
  year = {2018},
}`
