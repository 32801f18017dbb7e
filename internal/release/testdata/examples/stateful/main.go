// Stateful is sim with a rule that has options and remembers earlier rounds:
// DynaWeight, on a moving average of each peer's centrality.
package main

import (
	"encoding/json"
	"slices"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/cli"
)

type options struct {
	// Memory is the share of the average that a round keeps.
	Memory float64 `range:"[0,1)"`
}

// smoothed gets its Centrality method from DynaWeight, which makes it a Scorer.
type smoothed struct {
	aggregation.DynaWeight
	options
	averages map[int]float64 // by peer
}

func newSmoothed(settings starling.Settings) (aggregation.Weigher, error) {
	rule := &smoothed{options: options{Memory: 0.5}, averages: map[int]float64{}}
	return rule, settings.Decode(&rule.options)
}

func (s *smoothed) Weights(n aggregation.Neighborhood) ([]float64, error) {
	n.Peers = slices.Clone(n.Peers)
	for i, peer := range n.Peers {
		if old, known := s.averages[peer.ID]; known {
			// The conversions keep arm64 from fusing a product and a sum, which changes bits.
			n.Peers[i].Centrality = float64(s.Memory*old) + float64((1-s.Memory)*peer.Centrality)
		}
		s.averages[peer.ID] = n.Peers[i].Centrality
	}
	return s.DynaWeight.Weights(n)
}

// MarshalBinary and UnmarshalBinary put the averages in every checkpoint.
func (s *smoothed) MarshalBinary() ([]byte, error)     { return json.Marshal(s.averages) }
func (s *smoothed) UnmarshalBinary(saved []byte) error { return json.Unmarshal(saved, &s.averages) }

func main() {
	registry := starling.NewRegistry()
	registry.AddRule("smoothed", newSmoothed)
	cli.Main(registry)
}
