package topology

import (
	"fmt"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/graphs/gen"
	"gonum.org/v1/gonum/graph/simple"
)

// Generator makes the graph for a round, counted from 1. Most ignore the round,
// and those that draw nothing accept a nil rng. All here give connected graphs,
// except that [OnePeerExponential] is connected only over several rounds.
type Generator func(servers, round int, rng *rand.Rand) (*Graph, error)

// Ring joins each server to the next, and the last to the first.
func Ring(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, float64(servers), func(e *edgeList) { gen.Cycle(e, serversFrom(0, servers)) })
}

// Line joins each server to the next.
func Line(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, float64(servers), func(e *edgeList) { gen.Path(e, serversFrom(0, servers)) })
}

// Complete joins every pair of servers.
func Complete(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, pairs(servers), func(e *edgeList) { gen.Complete(e, serversFrom(0, servers)) })
}

// Star joins server 0 to every other.
func Star(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, float64(servers), func(e *edgeList) { gen.Star(e, 0, serversFrom(1, servers)) })
}

// Chordal is the ring, triangulated: for s = 1, 2, 4, … below N, each multiple
// i of s is joined to i+s, or to 0 if that is past the end. It has 2N−3 edges.
func Chordal(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, 2*float64(servers), func(e *edgeList) {
		for s := 1; s < servers; s *= 2 {
			for i := 0; i < servers; i += s {
				e.join(i, min(i+s, servers)%servers)
			}
		}
	})
}

// Exponential joins i to i ± 2^k modulo N, for every 2^k below N.
func Exponential(servers, _ int, _ *rand.Rand) (*Graph, error) {
	return build(servers, float64(servers)*float64(powersBelow(servers)), func(e *edgeList) {
		for hop := 1; hop < servers; hop *= 2 {
			for i := range servers {
				e.join(i, (i+hop)%servers)
			}
		}
	})
}

// OnePeerExponential is directed: i hears only i + 2^k modulo N, where k is 0
// in round 1 and cycles through every 2^k below N. If N is a power of two,
// equal weights bring all servers to their exact mean in one cycle.
func OnePeerExponential(servers, round int, _ *rand.Rand) (*Graph, error) {
	if servers <= 1 || servers > maxServers {
		return New(servers, nil)
	}
	hop := 1 << (max(round-1, 0) % powersBelow(servers))
	starts, heard, hearing := make([]int, servers+1), make([]int, servers), make([]int, servers)
	for i := range servers {
		starts[i+1] = i + 1
		heard[i] = (i + hop) % servers
		hearing[heard[i]] = i
	}
	return &Graph{neighbors: adjacency{starts, heard}, listeners: adjacency{starts, hearing}, directed: true}, nil
}

// Grid lays the servers out row by row, and joins each to those beside, above
// and below it. With rows 0 it is as square as N allows: a line if N is prime.
func Grid(rows int) Generator { return lattice(rows, false) }

// Torus is a [Grid] whose rows and columns wrap round.
func Torus(rows int) Generator { return lattice(rows, true) }

func lattice(rows int, wrap bool) Generator {
	return func(servers, _ int, _ *rand.Rand) (*Graph, error) {
		if rows < 0 || rows > 0 && servers%rows != 0 {
			return nil, fmt.Errorf("topology.rows: %d servers do not fill %d equal rows; choose a divisor of %d", servers, rows, servers)
		}
		return build(servers, 2*float64(servers), func(e *edgeList) {
			columns := servers / squarest(servers)
			if rows > 0 {
				columns = servers / rows
			}
			for i := range servers {
				if column := i % columns; wrap || column+1 < columns {
					e.join(i, i-column+(column+1)%columns)
				}
				if wrap || i+columns < servers {
					e.join(i, (i+columns)%servers)
				}
			}
		})
	}
}

// squarest returns the greatest divisor of n that is at most its square root.
func squarest(n int) int {
	best := 1
	for rows := 2; rows*rows <= n; rows++ {
		if n%rows == 0 {
			best = rows
		}
	}
	return best
}

func powersBelow(n int) int { return bits.Len(uint(n - 1)) }

func pairs(n int) float64 { return float64(n) * float64(n-1) / 2 }

func serversFrom(first, servers int) gen.IDRange {
	return gen.IDRange{First: int64(first), Last: int64(servers - 1)}
}

// build refuses a graph that is too large before fill adds its edges.
func build(servers int, expectedEdges float64, fill func(*edgeList)) (*Graph, error) {
	if err := checkSize(servers, expectedEdges); err != nil {
		return nil, err
	}
	edges := make(edgeList, 0, int(expectedEdges))
	fill(&edges)
	return New(servers, edges)
}

// edgeList collects edges. It stands in for gonum's own graphs, which spend a
// map on every server.
type edgeList [][2]int

func (e *edgeList) join(i, j int) { *e = append(*e, [2]int{i, j}) }

func (e *edgeList) SetEdge(edge graph.Edge)              { e.join(int(edge.From().ID()), int(edge.To().ID())) }
func (*edgeList) NewEdge(from, to graph.Node) graph.Edge { return simple.Edge{F: from, T: to} }
func (*edgeList) NodeWithID(id int64) (graph.Node, bool) { return simple.Node(id), false }
func (*edgeList) AddNode(graph.Node)                     {}
func (*edgeList) NewNode() graph.Node                    { panic("topology: servers are numbered in advance") }
