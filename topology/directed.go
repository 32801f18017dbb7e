package topology

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// NewDirected returns the graph in which each edge's first server sends to its
// second: see [Graph.Listeners] and [Graph.Neighbors]. It need not be connected.
// Repeated edges count once, and an edge from a server to itself is dropped.
func NewDirected(servers int, edges [][2]int) (*Graph, error) {
	if err := checkEdges(servers, edges); err != nil {
		return nil, err
	}
	return &Graph{neighbors: newAdjacency(servers, edges, 1), listeners: newAdjacency(servers, edges, 0), directed: true}, nil
}

// RandomOut returns a directed graph in which each server sends to so many
// distinct others, all equally likely. It need not be connected, and a server
// may hear nobody.
func RandomOut(servers, peers int, rng *rand.Rand) (*Graph, error) {
	if err := checkSize(servers, float64(servers)*float64(peers)); err != nil {
		return nil, err
	}
	if peers < 0 || peers >= servers {
		return nil, fmt.Errorf("algorithm.peers: each of %d servers can send to at most %d others, not %d", servers, servers-1, peers)
	}
	// A partial shuffle is uniform from any order, so all servers share one deck.
	hops := make([]int, servers-1)
	for k := range hops {
		hops[k] = k + 1
	}
	edges := make(edgeList, 0, servers*peers)
	for i := range servers {
		for k := range peers {
			drawn := k + rng.IntN(len(hops)-k)
			hops[k], hops[drawn] = hops[drawn], hops[k]
			edges.join(i, (i+hops[k])%servers)
		}
	}
	return NewDirected(servers, edges)
}

// finishOrder lists the servers so that a walk from each in turn, against the
// edges, stays within one strongly connected piece (Kosaraju's method).
func (g *Graph) finishOrder() []int {
	order := make([]int, 0, g.Len())
	seen, followed := make([]bool, g.Len()), make([]int, g.Len())
	var path []int
	for start := range g.Len() {
		if !seen[start] {
			seen[start], path = true, append(path, start)
		}
		for len(path) > 0 {
			i := path[len(path)-1]
			if followed[i] == len(g.Listeners(i)) {
				order, path = append(order, i), path[:len(path)-1]
				continue
			}
			if j := g.Listeners(i)[followed[i]]; !seen[j] {
				seen[j], path = true, append(path, j)
			}
			followed[i]++
		}
	}
	slices.Reverse(order)
	return order
}

// share is the part of its mass that i keeps under push-sum, and sends along each edge.
func (g *Graph) share(i int) float64 { return 1 / float64(1+len(g.Listeners(i))) }

func (g *Graph) exactPushGap() float64 {
	push := mat.NewDense(g.Len(), g.Len(), nil)
	for i := range g.Len() {
		push.Set(i, i, g.share(i))
		for _, j := range g.Listeners(i) {
			push.Set(j, i, g.share(i))
		}
	}
	var eigen mat.Eigen
	if !eigen.Factorize(push, mat.EigenNone) {
		return math.NaN()
	}
	var sizes []float64
	for _, value := range eigen.Values(nil) {
		sizes = append(sizes, cmplx.Abs(value))
	}
	slices.Sort(sizes)
	return max(1-sizes[len(sizes)-2], 0)
}

// estimatePushGap pushes a random disagreement, and sees how fast it shrinks
// once the quick parts of it have gone.
func (g *Graph) estimatePushGap() float64 {
	rng := rand.New(rand.NewPCG(1, 1))
	v, next := make([]float64, g.Len()), make([]float64, g.Len())
	for i := range v {
		v[i] = rng.Float64()
	}
	normalize(v)
	half, logShrink := min(max(20_000_000/len(g.neighbors.ends), 6), 500), 0.0
	for step := range 2 * half {
		for i := range v {
			v[i] *= g.share(i)
		}
		for i := range v {
			next[i] = v[i]
			for _, j := range g.Neighbors(i) {
				next[i] += v[j]
			}
		}
		v, next = next, v
		if shrink := normalize(v); step >= half {
			logShrink += math.Log(shrink)
		}
	}
	return max(1-math.Exp(logShrink/float64(half)), 0)
}
