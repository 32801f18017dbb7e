package algorithms

import "github.com/starling-fl/starling/actors"

func init() { reserve("fedavg", FedAvg{}, "FedAvg", mcmahan2017communication) }

// FedAvg is federated averaging: McMahan et al. 2017, "Communication-Efficient
// Learning of Deep Networks from Decentralized Data".
//
//	x ← ⟨y⟩
//
// Our choice: a server keeps its optimizer's state between rounds, and never sends it.
//
// In Go, a method that embeds FedAvg has its options, and can start from its algorithm.
type FedAvg struct {
	weighting
	Fraction float64 `default:"1" range:"(0,1]" doc:"Share of the servers that train in a round."`
}

type weighting struct {
	Weighting string `default:"samples" oneof:"samples,uniform" doc:"Whether averages are weighted by shard size."`
}

func (w weighting) uniform() bool { return w.Weighting == "uniform" }

// Algorithm implements [actors.Method].
func (o FedAvg) Algorithm() (actors.Algorithm, error) {
	a := o.With(nil, nil)
	a.Summary, a.Colour = "Federated averaging (McMahan et al. 2017)", "#999933"
	return a, nil
}

// With returns a star with these options and other roles. A nil role stays FedAvg's.
func (o FedAvg) With(server, coordinator func(*actors.Node)) actors.Algorithm {
	a := actors.Algorithm{Wiring: actors.Star(o.Fraction), Server: server, Coordinator: coordinator, Uniform: o.uniform()}
	if server == nil {
		a.Server = trainAndReply
	}
	if coordinator == nil {
		a.Coordinator = askAndAverage
	}
	return a
}

func trainAndReply(n *actors.Node) {
	if in, ok := n.Accept(); ok {
		if y, ok := n.Train(in.Values, actors.Local{}); ok {
			n.Reply(actors.Msg{Values: y.Model})
		}
	}
}

func askAndAverage(n *actors.Node) { adoptMean(n, n.Ask(actors.Msg{Values: n.Model()})) }

func adoptMean(n *actors.Node, heard []actors.Msg) {
	if mean, ok := n.Mix(heard); ok {
		n.SetModel(mean.Values)
	}
}

const mcmahan2017communication = `@inproceedings{mcmahan2017communication,
  author = {McMahan, Brendan and Moore, Eider and Ramage, Daniel and Hampson, Seth and Ag{\"u}era y Arcas, Blaise},
  title = {Communication-Efficient Learning of Deep Networks from Decentralized Data},
  booktitle = {International Conference on Artificial Intelligence and Statistics},
  pages = {1273--1282},
  year = {2017},
}`
