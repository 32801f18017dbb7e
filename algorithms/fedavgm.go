package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fedavgm", fedAvgM{}, "FedAvgM", hsu2019measuring) }

// fedAvgM is from Hsu et al. 2019, "Measuring the Effects of Non-Identical Data
// Distribution for Federated Visual Classification". The coordinator has momentum:
//
//	m ← βm + ⟨Δ⟩
//	x += η_s·m
//
// Our choice: plain momentum, not Nesterov's. A round in which no server returns changes nothing.
type fedAvgM struct {
	FedAvg
	serverRate
	ServerMomentum float64 `default:"0.9" range:"[0,1)" doc:"The coordinator's momentum."`
}

type serverRate struct {
	ServerRate float64 `default:"1" range:"(0,)" doc:"The coordinator's learning rate."`
}

func (o fedAvgM) Algorithm() (actors.Algorithm, error) {
	a := o.With(nil, o.coordinator)
	a.Summary = "FedAvg with momentum at the coordinator (Hsu et al. 2019)"
	return a, nil
}

func (o fedAvgM) coordinator(n *actors.Node) {
	x := n.Model()
	if mean, ok := n.Mix(n.Ask(actors.Msg{Values: x})); ok {
		m := vec.Add(mean.Delta(x), o.ServerMomentum, n.Load("m"))
		n.Store("m", m)
		n.SetModel(mean.Step(x, o.ServerRate, m))
	}
}

const hsu2019measuring = `@article{hsu2019measuring,
  author = {Hsu, Tzu-Ming Harry and Qi, Hang and Brown, Matthew},
  title = {Measuring the Effects of Non-Identical Data Distribution for Federated Visual Classification},
  journal = {arXiv preprint arXiv:1909.06335},
  year = {2019},
}`
