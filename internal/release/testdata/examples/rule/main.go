// Rule is sim with one more gossip rule, which weighs models by their samples.
package main

import (
	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/cli"
)

type bySamples struct{}

func (bySamples) Weights(n aggregation.Neighborhood) ([]float64, error) {
	total := 0
	for _, peer := range n.Peers {
		total += peer.Samples
	}
	weights := make([]float64, len(n.Peers))
	for i, peer := range n.Peers {
		weights[i] = float64(peer.Samples) / float64(total)
	}
	return weights, nil
}

func main() {
	registry := starling.NewRegistry()
	registry.AddRule("by-samples", func(starling.Settings) (aggregation.Weigher, error) {
		return bySamples{}, nil
	})
	cli.Main(registry)
}
