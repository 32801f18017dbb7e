package algorithms

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { reserve("cfl", cfl{}, "CFL", chongder2025evaluation) }

// cfl is continual federated learning, from "Evaluation Framework for
// Centralized and Decentralized Aggregation Algorithm in Federated Systems".
// The model visits each server once a round.
//
// Our choice: each trains it, and with a merge rate a sets
//
//	x ← (1−a)x + ay
type cfl struct {
	Order     string  `default:"shuffled" oneof:"shuffled,fixed" doc:"The order in which the model visits the servers."`
	MergeRate float64 `default:"1" range:"(0,1]" doc:"How far the model moves towards what a server trained."`
}

func (o cfl) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Tour(o.Order == "shuffled"), Server: o.visit,
		Summary: "One model visits each server in turn", Colour: "#332288",
	}, nil
}

func (o cfl) visit(n *actors.Node) {
	x := n.Model()
	y, ok := n.Train(x, actors.Local{})
	if !ok {
		return
	}
	if o.MergeRate != 1 {
		y.Model = vec.Add(vec.Scale(1-o.MergeRate, x), o.MergeRate, y.Model)
	}
	n.SetModel(y.Model)
}
