package actors

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/starling-fl/starling/topology"
)

func equalShards(w Wiring, servers int) *Experiment {
	return &Experiment{Wiring: w, Shards: slices.Repeat([]int{10}, servers)}
}

func TestPlacementFollowsCoresAndKeepsARingTogether(t *testing.T) {
	// The ring's servers are numbered at random, so that stretches of IDs will not do.
	const servers = 80
	order := rand.New(rand.NewPCG(1, 2)).Perm(servers)
	var edges [][2]int
	for i, server := range order {
		edges = append(edges, [2]int{server, order[(i+1)%servers]})
	}
	e := equalShards(Gossip(func(int) (*topology.Graph, error) { return topology.New(servers, edges) }, 1), servers)
	homes, counts := e.Place([]int{1, 4, 3}), make([]int, 3)
	for _, home := range homes {
		counts[home]++
	}
	if arrivals := e.Arrivals(homes, 3); !slices.Equal(counts, []int{10, 40, 30}) || !slices.Equal(arrivals, []int{2, 2, 2}) {
		t.Errorf("the hosts have %v servers and hear %v from others", counts, arrivals)
	}
}

func TestPlacementWeighsShards(t *testing.T) {
	e := &Experiment{Wiring: Star(1), Shards: []int{10, 10, 40, 10, 10}}
	if homes := e.Place([]int{1, 1}); !slices.Equal(homes, []int{1, 1, 0, 1, 1, 1}) {
		t.Errorf("got %v, want the large shard alone, and the coordinator with the rest", homes)
	}
}

func TestPlacementKeepsGroupsWithTheirLeaders(t *testing.T) {
	// Groups of 3, 3, 2 and 2: a cut in the middle would split the second.
	w := tiers{groups: 4}
	e := equalShards(w, 10)
	homes := e.Place([]int{1, 1})
	for server := range 10 {
		if leader := e.leader(w.groupOf(e, server)); homes[server] != homes[leader] {
			t.Errorf("server %d is away from its leader in %v", server, homes)
		}
	}
	if slowest := e.slowest(homes[:10], []int{1, 1}); slowest != 50 {
		t.Errorf("one host has %v of the 100 samples", slowest)
	}
}

func BenchmarkPlaceAMillionServers(b *testing.B) {
	const servers = 1_000_000
	ring, err := topology.Ring(servers, 1, nil)
	e := equalShards(Gossip(func(int) (*topology.Graph, error) { return ring, err }, 1), servers)
	for b.Loop() {
		e.Place(slices.Repeat([]int{8}, 16))
	}
}
