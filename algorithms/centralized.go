package algorithms

import "github.com/starling-fl/starling/actors"

func init() { reserve("centralized", centralized{}, "centralized training") }

// centralized is the baseline in which one server holds the union of the shards.
type centralized struct{}

func (centralized) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Pooled(), Server: trainOwnModel,
		Summary: "One server holds all the data", Colour: "#000000",
	}, nil
}

func trainOwnModel(n *actors.Node) {
	if y, ok := n.Train(n.Model(), actors.Local{}); ok {
		n.SetModel(y.Model)
	}
}
