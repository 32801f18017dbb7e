package aggregation_test

import (
	"fmt"

	"github.com/starling-fl/starling/aggregation"
)

// Server 1's model has a third of server 0's loss, so it gets three times the weight.
func ExampleDynaWeight() {
	var rule aggregation.DynaWeight
	peers := []aggregation.Peer{
		{ID: 0, Params: []float32{4, 0, 8}, Centrality: rule.Centrality([]float64{1, 5})},
		{ID: 1, Params: []float32{0, 4, 8}, Centrality: rule.Centrality([]float64{1.5, 0.5})},
	}
	weights, err := rule.Weights(aggregation.Neighborhood{Peers: peers})
	if err != nil {
		panic(err)
	}
	mixed := make([]float32, 3)
	aggregation.Mean(mixed, peers, weights)
	fmt.Printf("%.2f %v\n", weights, mixed)
	// Output: [0.25 0.75] [1 3 8]
}
