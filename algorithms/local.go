package algorithms

import "github.com/starling-fl/starling/actors"

func init() { register("local", local{}, "local training alone") }

// local is the baseline in which each server trains by itself, and nothing is sent.
type local struct{}

func (local) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{Wiring: actors.Alone(), Server: trainOwnModel, Summary: "Each server trains by itself"}, nil
}
