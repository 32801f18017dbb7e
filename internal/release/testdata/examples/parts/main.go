// Parts is sim with one more graph, partition and mixer.
package main

import (
	"errors"
	"math/rand/v2"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/topology"
)

// wheel joins server 0 to all the others, which form a ring.
func wheel(servers, _ int, _ *rand.Rand) (*topology.Graph, error) {
	if servers < 4 {
		return nil, errors.New("a wheel needs 4 servers or more")
	}
	var edges [][2]int
	for i := 1; i < servers; i++ {
		edges = append(edges, [2]int{0, i}, [2]int{i, i%(servers-1) + 1})
	}
	return topology.New(servers, edges)
}

// halves deals the even classes to the even servers, and the odd to the odd.
func halves(train *data.Set, servers int, rng *rand.Rand) ([][]int32, error) {
	if servers%2 != 0 {
		return nil, errors.New("the count of servers must be even")
	}
	shards := make([][]int32, servers)
	for sample := range train.Len() {
		server := 2*rng.IntN(servers/2) + train.Label(sample)%2
		shards[server] = append(shards[server], int32(sample))
	}
	return shards, nil
}

// midrange sets each parameter halfway between its lowest and highest values.
type midrange struct{}

func (midrange) Mix(dst []float32, n aggregation.Neighborhood) ([]aggregation.Exclusion, error) {
	for k := range dst {
		low, high := n.Peers[0].Params[k], n.Peers[0].Params[k]
		for _, peer := range n.Peers {
			low, high = min(low, peer.Params[k]), max(high, peer.Params[k])
		}
		dst[k] = (low + high) / 2
	}
	return nil, nil
}

func main() {
	registry := starling.NewRegistry()
	registry.AddGraph("wheel", func(starling.Settings) (topology.Generator, error) { return wheel, nil })
	registry.AddPartition("halves", func(starling.Settings) (data.Partition, error) { return halves, nil })
	registry.AddMixer("midrange", func(starling.Settings) (aggregation.Mixer, error) { return midrange{}, nil })
	cli.Main(registry)
}
