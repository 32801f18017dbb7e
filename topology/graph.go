// Package topology builds the graphs that servers gossip over, and describes them.
//
// Servers count from 0. A [Graph] never changes, so it is safe to share. A
// generator's graph depends only on its arguments and random source, and is
// the same on every CPU. Errors name the config key to change.
//
// A graph has at most 10 million servers and 25 million edges.
package topology

import (
	"fmt"
	"slices"
)

const (
	maxServers = 10_000_000
	maxEdges   = 25_000_000
)

// Graph says who hears whom. The slices that its methods return are shared, and
// must not be changed.
type Graph struct {
	neighbors, listeners adjacency
	directed             bool
	labels, notes        []string
	weights              []float64 // see Weights
}

// New returns the undirected graph with the given edges, which need not connect
// it. Repeated edges count once, and an edge from a server to itself is dropped.
func New(servers int, edges [][2]int) (*Graph, error) {
	if err := checkEdges(servers, edges); err != nil {
		return nil, err
	}
	lists := newAdjacency(servers, edges, 0, 1)
	return &Graph{neighbors: lists, listeners: lists}, nil
}

func checkEdges(servers int, edges [][2]int) error {
	if err := checkSize(servers, float64(len(edges))); err != nil {
		return err
	}
	for _, edge := range edges {
		if min(edge[0], edge[1]) < 0 || max(edge[0], edge[1]) >= servers {
			return fmt.Errorf("topology: an edge joins %d and %d, but the servers are 0 to %d", edge[0], edge[1], servers-1)
		}
	}
	return nil
}

// checkSize takes edges as a float, so that callers' products cannot overflow.
func checkSize(servers int, edges float64) error {
	if servers < 1 || servers > maxServers {
		return fmt.Errorf("servers: a graph has from 1 to %d servers, not %d", maxServers, servers)
	}
	if edges > maxEdges {
		return fmt.Errorf("topology: this graph of %d servers has about %.0f edges, over the limit of %d; choose a sparser graph or fewer servers",
			servers, edges, maxEdges)
	}
	return nil
}

// Len returns the number of servers.
func (g *Graph) Len() int { return len(g.neighbors.starts) - 1 }

// Neighbors returns the servers that i hears, in ascending order.
func (g *Graph) Neighbors(i int) []int { return g.neighbors.of(i) }

// Listeners returns the servers that hear i, in ascending order. They are its
// neighbours unless the graph is directed.
func (g *Graph) Listeners(i int) []int { return g.listeners.of(i) }

// Directed reports whether edges carry models one way only.
func (g *Graph) Directed() bool { return g.directed }

// Labels returns each server's name in the file that the graph came from, or nil.
func (g *Graph) Labels() []string { return g.labels }

// Notes says, a line each, how the graph's file was read and what was left out.
func (g *Graph) Notes() []string { return g.notes }

// Edges returns each edge once, in ascending order: the lower server first or,
// in a directed graph, the sender.
func (g *Graph) Edges() [][2]int {
	edges := make([][2]int, 0, g.edgeCount())
	for i := range g.Len() {
		for _, j := range g.Listeners(i) {
			if g.directed || i < j {
				edges = append(edges, [2]int{i, j})
			}
		}
	}
	return edges
}

func (g *Graph) edgeCount() int {
	if g.directed {
		return len(g.neighbors.ends)
	}
	return len(g.neighbors.ends) / 2
}

// Components returns the number of pieces that the graph is in. Within a piece,
// each server's model can reach every other, along the edges' directions.
func (g *Graph) Components() int { return len(g.pieces()) }

// pieces returns the servers of each strongly connected component.
func (g *Graph) pieces() [][]int {
	var pieces [][]int
	walk := newWalk(g)
	var order []int
	if g.directed {
		order = g.finishOrder()
	}
	for i := range g.Len() {
		if g.directed {
			i = order[i]
		}
		if walk.hops[i] < 0 {
			pieces = append(pieces, walk.from(i))
		}
	}
	return pieces
}

// adjacency holds every server's list in one slice: i's is ends[starts[i]:starts[i+1]].
type adjacency struct{ starts, ends []int }

func (a adjacency) of(i int) []int { return slices.Clip(a.ends[a.starts[i]:a.starts[i+1]]) }

// newAdjacency lists each edge under the servers at the given sides of it.
func newAdjacency(servers int, edges [][2]int, sides ...int) adjacency {
	// Fill each list from its back, which leaves starts[i] at its front.
	starts := make([]int, servers+1)
	for _, edge := range edges {
		for _, side := range sides {
			starts[edge[side]]++
		}
	}
	for i := range servers {
		starts[i+1] += starts[i]
	}
	ends := make([]int, len(sides)*len(edges))
	for _, edge := range slices.Backward(edges) {
		for _, side := range sides {
			i := edge[side]
			starts[i]--
			ends[starts[i]] = edge[1-side]
		}
	}
	kept := ends[:0]
	for i := range servers {
		list := ends[starts[i]:starts[i+1]]
		slices.Sort(list)
		starts[i] = len(kept)
		previous := -1
		for _, j := range list {
			if j != i && j != previous {
				kept = append(kept, j)
			}
			previous = j
		}
	}
	starts[servers] = len(kept)
	return adjacency{starts, kept}
}

// walk is a breadth-first search that can go on from further servers.
type walk struct {
	graph *Graph
	hops  []int // from the start that reached each server; -1 until one does
	order []int // the servers reached so far
}

func newWalk(g *Graph) *walk {
	return &walk{g, slices.Repeat([]int{-1}, g.Len()), make([]int, 0, g.Len())}
}

// from returns the servers newly reached from start, nearest first.
func (w *walk) from(start int) []int {
	first := len(w.order)
	w.hops[start] = 0
	w.order = append(w.order, start)
	for next := first; next < len(w.order) && len(w.order) < len(w.hops); next++ {
		i := w.order[next]
		for _, j := range w.graph.Neighbors(i) {
			if w.hops[j] < 0 {
				w.hops[j] = w.hops[i] + 1
				w.order = append(w.order, j)
			}
		}
	}
	return w.order[first:]
}
