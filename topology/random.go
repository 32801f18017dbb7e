package topology

// gonum has Erdős–Rényi and small-world generators, but both call math.Log,
// whose last bit differs between CPUs and could change an edge.

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/internal/exact"
)

const (
	defaultDegree = 4
	// placements bounds the search for a free place for one edge.
	placements = 200
)

// ErdosRenyi joins each pair of servers with the given probability, and draws
// again until the graph is connected. 0 means 2 ln N / N, twice what a large
// graph needs to be connected.
func ErdosRenyi(probability float64) Generator {
	return func(servers, _ int, rng *rand.Rand) (*Graph, error) {
		if !(probability >= 0 && probability <= 1) {
			return nil, fmt.Errorf("topology.probability: must be from 0 to 1, not %g", probability)
		}
		if servers <= 1 {
			return New(servers, nil)
		}
		ample := 2 * exact.Log(float64(servers)) / float64(servers)
		p := cmp.Or(probability, ample)
		cure := fmt.Sprintf("topology.probability: %g is too low; try %.2g", p, ample)
		return drawConnected(servers, float64(p*pairs(servers)), cure, func(e *edgeList) {
			// The runs of pairs between edges are geometric, so skip them whole.
			logMiss := min(exact.Log(1-p), -p) // 1−p rounds to 1 when p is tiny
			for i, j := 1, -1; ; {
				j += 1 + int(min(exact.Log(1-rng.Float64())/logMiss, pairs(servers)))
				for ; j >= i && i < servers; i++ {
					j -= i
				}
				if i == servers {
					return
				}
				e.join(j, i)
			}
		})
	}
}

// RandomRegular gives every server the same degree. 0 means 4, or N−1 if that
// is less. It pairs edge ends at random, and mends a loop or repeat by switching
// with another edge, so not all regular graphs are exactly equally likely.
func RandomRegular(degree int) Generator {
	return func(servers, _ int, rng *rand.Rand) (*Graph, error) {
		d := cmp.Or(degree, min(defaultDegree, servers-1))
		switch {
		case servers < 1:
			return New(servers, nil)
		case d >= servers || d < min(2, servers-1):
			return nil, fmt.Errorf("topology.degree: must be from %d to %d for %d servers, not %d", min(2, servers-1), servers-1, servers, d)
		case servers%2 == 1 && d%2 == 1:
			return nil, fmt.Errorf("topology.degree: %d servers cannot all have %d neighbours; one of the two must be even", servers, d)
		}
		cure := fmt.Sprintf("topology.degree: %d is too low", d)
		return drawConnected(servers, float64(servers)*float64(d)/2, cure, func(e *edgeList) {
			switch {
			case d == 2: // only a ring is connected, and pairing seldom finds one
				order := rng.Perm(servers)
				for k, i := range order {
					e.join(i, order[(k+1)%servers])
				}
			case 2*d < servers:
				*e, _ = pairEnds(servers, d, rng)
			default: // free places are scarce in a dense graph, so draw what it lacks
				if _, absent := pairEnds(servers, servers-1-d, rng); absent != nil {
					e.joinAllBut(servers, absent)
				}
			}
		})
	}
}

// pairEnds draws a regular graph, as a list and a set, or returns nil if stuck.
func pairEnds(servers, degree int, rng *rand.Rand) (edgeList, edgeSet) {
	ends := make([]int, servers*degree)
	for k := range ends {
		ends[k] = k / degree
	}
	rng.Shuffle(len(ends), func(a, b int) { ends[a], ends[b] = ends[b], ends[a] })
	var edges, clashes edgeList
	taken := make(edgeSet, len(ends)/2)
	for pair := range slices.Chunk(ends, 2) {
		if i, j := pair[0], pair[1]; taken.free(i, j) {
			taken.add(i, j)
			edges.join(i, j)
		} else {
			clashes.join(i, j)
		}
	}
	for _, clash := range clashes {
		if !switchIn(clash[0], clash[1], &edges, taken, rng) {
			return nil, nil
		}
	}
	return edges, taken
}

// switchIn gives i and j an edge each, by turning some a–b into i–a and j–b.
func switchIn(i, j int, edges *edgeList, taken edgeSet, rng *rand.Rand) bool {
	for try := 0; try < placements && len(*edges) > 0; try++ {
		edge, side := &(*edges)[rng.IntN(len(*edges))], rng.IntN(2)
		if a, b := edge[side], edge[1-side]; taken.free(i, a) && taken.free(j, b) {
			taken.remove(a, b)
			taken.add(i, a)
			taken.add(j, b)
			*edge = [2]int{i, a}
			edges.join(j, b)
			return true
		}
	}
	return false
}

func (e *edgeList) joinAllBut(servers int, absent edgeSet) {
	for i := range servers {
		for j := range i {
			if absent.free(i, j) {
				e.join(j, i)
			}
		}
	}
}

// SmallWorld is Watts and Strogatz's graph: a ring on which each server has the
// nearest degree/2 on either side, and each edge then has one end moved to a
// random server with probability rewire. Degree 0 means 4, or the complete
// graph if N is below 5.
func SmallWorld(degree int, rewire float64) Generator {
	return func(servers, round int, rng *rand.Rand) (*Graph, error) {
		d := cmp.Or(degree, defaultDegree)
		switch {
		case !(rewire >= 0 && rewire <= 1):
			return nil, fmt.Errorf("topology.rewire: must be from 0 to 1, not %g", rewire)
		case degree == 0 && d >= servers:
			return Complete(servers, round, rng)
		case d < 2 || d%2 == 1 || d >= servers:
			return nil, fmt.Errorf("topology.degree: must be even, at least 2 and less than the %d servers, not %d", servers, d)
		}
		cure := fmt.Sprintf("topology.rewire: %g is too high for degree %d; lower it or raise topology.degree", rewire, d)
		return drawConnected(servers, float64(servers)*float64(d/2), cure, func(e *edgeList) {
			taken := make(edgeSet, cap(*e))
			for hop := 1; hop <= d/2; hop++ {
				for i := range servers {
					taken.add(i, (i+hop)%servers)
					e.join(i, (i+hop)%servers)
				}
			}
			for k := range *e {
				if rng.Float64() < rewire {
					moveEnd(&(*e)[k], servers, taken, rng)
				}
			}
		})
	}
}

// moveEnd moves an edge's second end, unless the first has no room elsewhere.
func moveEnd(edge *[2]int, servers int, taken edgeSet, rng *rand.Rand) {
	for range placements {
		if j := rng.IntN(servers); taken.free(edge[0], j) {
			taken.remove(edge[0], edge[1])
			taken.add(edge[0], j)
			edge[1] = j
			return
		}
	}
}

// drawConnected draws until a graph is connected. Large graphs get fewer draws,
// so that a hopeless setting fails in about a second.
func drawConnected(servers int, expectedEdges float64, cure string, fill func(*edgeList)) (*Graph, error) {
	draws := int(min(max(4e6/(float64(servers)+expectedEdges), 5), 1000))
	for range draws {
		if g, err := build(servers, expectedEdges, fill); err != nil || g.Components() == 1 {
			return g, err
		}
	}
	return nil, fmt.Errorf("%s (none of %d random graphs of %d servers was connected)", cure, draws, servers)
}

// edgeSet is only ever looked up, so the order of maps cannot reach a graph.
type edgeSet map[uint64]struct{}

func edgeKey(i, j int) uint64 { return uint64(min(i, j))<<32 | uint64(max(i, j)) }

func (s edgeSet) add(i, j int)    { s[edgeKey(i, j)] = struct{}{} }
func (s edgeSet) remove(i, j int) { delete(s, edgeKey(i, j)) }

func (s edgeSet) free(i, j int) bool {
	_, taken := s[edgeKey(i, j)]
	return i != j && !taken
}
