package algorithms

import "github.com/starling-fl/starling/actors"

func init() { reserve("hfl", hfl{}, "HFL", chongder2025evaluation) }

// hfl is hierarchical federated learning, from "Evaluation Framework for
// Centralized and Decentralized Aggregation Algorithm in Federated Systems".
// Each leader runs some rounds of FedAvg in its group, and the coordinator
// averages the leaders.
//
// Our choices: a leader counts for as much as the members in its latest average did.
// Groups are contiguous, and the first ones are larger by one if need be.
type hfl struct {
	weighting
	Groups      int `default:"2" range:"[1,)" doc:"How many groups there are, each with a leader."`
	GroupRounds int `default:"1" range:"[1,10000]" doc:"Rounds within each group for each round of the coordinator."`
}

func (o hfl) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Tiers(o.Groups), Steps: o.GroupRounds, Uniform: o.uniform(),
		Server: o.serve, Leader: o.lead, Coordinator: askAndAverage,
		Summary: "FedAvg within groups, and then between them", Colour: "#cc79a7",
	}, nil
}

func (o hfl) serve(n *actors.Node) {
	for range o.GroupRounds {
		trainAndReply(n)
	}
}

func (o hfl) lead(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	model, weight := in.Values, 0.0
	for range o.GroupRounds {
		if mean, ok := n.Mix(n.Ask(actors.Msg{Values: model})); ok {
			if model = mean.Values; mean.Weight > 0 {
				weight = mean.Weight
			}
		}
	}
	if weight == 0 {
		n.Skip()
		return
	}
	n.Reply(actors.Msg{Values: model, Weight: weight})
}

const chongder2025evaluation = `@article{chongder2025evaluation,
  author = {Chongder, Sumit},
  title = {Evaluation Framework for Centralized and Decentralized Aggregation Algorithm in Federated Systems},
  journal = {arXiv preprint arXiv:2512.10987},
  year = {2025},
}`
