package algorithms

import "github.com/starling-fl/starling/actors"

func init() { reserve("afl", afl{}, "AFL", chongder2025evaluation) }

// afl is FedAvg with no central actor, from "Evaluation Framework for
// Centralized and Decentralized Aggregation Algorithm in Federated Systems".
//
// Our choice: one of the round's servers, in rotation, averages their models,
// and hands the result to the next round's, which counts as that round's traffic.
type afl struct {
	weighting
	Fraction float64 `default:"0.5" range:"(0,1]" doc:"Share of the servers that train in a round."`
}

func (o afl) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Rotation(o.Fraction), Uniform: o.uniform(),
		Server: trainAndReply, Coordinator: func(n *actors.Node) { adoptMean(n, n.Collect()) },
		Summary: "FedAvg in which the servers take turns to average", Colour: "#56b4e9",
	}, nil
}
