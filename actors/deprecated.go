package actors

import "github.com/starling-fl/starling/topology"

// These are the released names of the wirings. Nothing in this module calls them.

// FedAvg is [Star].
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func FedAvg(fraction float64) Wiring { return Star(fraction) }

// HFL is [Tiers].
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func HFL(groups, _ int) Wiring { return Tiers(groups) }

// AFL is [Rotation].
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func AFL(fraction float64) Wiring { return Rotation(fraction) }

// CFL is [Tour].
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func CFL(shuffled bool, _ float64) Wiring { return Tour(shuffled) }

// Centralized is [Pooled].
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func Centralized() Wiring { return Pooled() }

// Gossip is [Mesh] over the given graphs.
//
// Deprecated: a wiring no longer holds an algorithm's roles.
func Gossip(graph func(round int) (*topology.Graph, error), _ int) Wiring {
	return mesh{own: func(_ *Experiment, round int) (*topology.Graph, error) { return graph(round) }}
}
