package topology

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func generate(t testing.TB, generator Generator, servers int, seed uint64) *Graph {
	t.Helper()
	g, err := generator(servers, 1, rand.New(rand.NewPCG(seed, 0)))
	if err != nil {
		t.Fatalf("%d servers, seed %d: %v", servers, seed, err)
	}
	return g
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func checkSimpleAndConnected(t *testing.T, g *Graph) {
	t.Helper()
	for i := range g.Len() {
		list := g.Neighbors(i)
		for k, j := range list {
			_, mutual := slices.BinarySearch(g.Neighbors(j), i)
			if j == i || k > 0 && j <= list[k-1] || !mutual {
				t.Fatalf("%d servers: %d hears %v, and %d hears %v", g.Len(), i, list, j, g.Neighbors(j))
			}
		}
	}
	if pieces := g.Components(); pieces != 1 {
		t.Fatalf("%d servers are in %d pieces", g.Len(), pieces)
	}
}

var undirected = map[string]Generator{
	"ring": Ring, "line": Line, "chordal": Chordal, "exponential": Exponential, "complete": Complete, "star": Star,
	"grid": Grid(0), "torus": Torus(0),
	"random-regular": RandomRegular(0), "erdos-renyi": ErdosRenyi(0), "small-world": SmallWorld(0, 0.3),
}

func TestEveryGeneratorAtEverySmallSize(t *testing.T) {
	for name, generator := range undirected {
		t.Run(name, func(t *testing.T) {
			for servers := 1; servers <= 70; servers++ {
				g := generate(t, generator, servers, 1)
				if g.Len() != servers {
					t.Fatalf("got %d servers, want %d", g.Len(), servers)
				}
				checkSimpleAndConnected(t, g)
			}
			for _, servers := range []int{0, -1, math.MaxInt} {
				_, err := generator(servers, 1, nil)
				wantError(t, err, "servers")
			}
		})
	}
}

func TestEdgesAreAsDefined(t *testing.T) {
	for _, c := range []struct {
		generator Generator
		servers   int
		want      string
	}{
		{Ring, 2, "[[0 1]]"},
		{Ring, 4, "[[0 1] [0 3] [1 2] [2 3]]"},
		{Line, 4, "[[0 1] [1 2] [2 3]]"},
		{Star, 4, "[[0 1] [0 2] [0 3]]"},
		// The ring, then 0–2, 2–4, 4–6 and 6–0 for s = 2, and 0–4 for s = 4.
		{Chordal, 8, "[[0 1] [0 2] [0 4] [0 6] [0 7] [1 2] [2 3] [2 4] [3 4] [4 5] [4 6] [5 6] [6 7]]"},
		{Grid(2), 6, "[[0 1] [0 3] [1 2] [1 4] [2 5] [3 4] [4 5]]"},
		{Grid(3), 6, "[[0 1] [0 2] [1 3] [2 3] [2 4] [3 5] [4 5]]"},
		{Torus(0), 6, "[[0 1] [0 2] [0 3] [1 2] [1 4] [2 5] [3 4] [3 5] [4 5]]"},
		{SmallWorld(2, 0), 4, "[[0 1] [0 3] [1 2] [2 3]]"},
		{ErdosRenyi(1), 3, "[[0 1] [0 2] [1 2]]"},
	} {
		if got := fmt.Sprint(generate(t, c.generator, c.servers, 1).Edges()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if got, want := generate(t, Exponential, 32, 1).Neighbors(0), []int{1, 2, 4, 8, 16, 24, 28, 30, 31}; !slices.Equal(got, want) {
		t.Errorf("exponential: server 0 hears %v, want %v", got, want)
	}
	for servers := 2; servers < 100; servers++ {
		if got := len(generate(t, Chordal, servers, 1).Edges()); got != 2*servers-3 {
			t.Errorf("chordal: %d edges for %d servers", got, servers)
		}
	}
}

func TestOnePeerExponentialAveragesExactlyInOneCycle(t *testing.T) {
	values := []float64{1, 2, 4, 8, 16, 32, 64, 129} // the mean is 32
	for round := 2; round <= 4; round++ {            // hops of 2, 4, and 1 again
		g, err := OnePeerExponential(8, round, nil)
		if err != nil || !g.Directed() || len(g.Edges()) != 8 {
			t.Fatalf("round %d: %v, %v", round, g, err)
		}
		before := slices.Clone(values)
		for i := range values {
			heard := g.Neighbors(i)
			if len(heard) != 1 || !slices.Equal(g.Listeners(heard[0]), []int{i}) {
				t.Fatalf("round %d: %d hears %v", round, i, heard)
			}
			values[i] = (before[i] + before[heard[0]]) / 2
		}
	}
	if slices.Min(values) != 32 || slices.Max(values) != 32 {
		t.Errorf("got %v, want 32 everywhere", values)
	}
	if g := generate(t, OnePeerExponential, 1, 1); len(g.Neighbors(0)) != 0 {
		t.Errorf("a lone server hears %v", g.Neighbors(0))
	}
}

func TestRandomRegularAtEveryDegree(t *testing.T) {
	for servers := 3; servers <= 30; servers++ {
		for degree := 2; degree < servers; degree += 1 + servers%2 {
			for seed := range uint64(4) {
				g := generate(t, RandomRegular(degree), servers, seed)
				checkSimpleAndConnected(t, g)
				for i := range servers {
					if len(g.Neighbors(i)) != degree {
						t.Fatalf("%d servers, degree %d, seed %d: %d hears %v", servers, degree, seed, i, g.Neighbors(i))
					}
				}
			}
		}
	}
}

func TestEveryPairIsEquallyLikely(t *testing.T) {
	const servers, draws = 13, 1000
	for name, generator := range map[string]Generator{"erdos-renyi": ErdosRenyi(0.5), "random-regular": RandomRegular(6)} {
		var counts [servers][servers]int
		for seed := range uint64(draws) {
			for _, edge := range generate(t, generator, servers, seed).Edges() {
				counts[edge[1]][edge[0]]++
			}
		}
		for i := range servers {
			// Each count is binomial, with mean 500 and deviation 16.
			if row := counts[i][:i]; i > 0 && (slices.Min(row) < 435 || slices.Max(row) > 565) {
				t.Errorf("%s: server %d was joined %v times", name, i, row)
			}
		}
	}
}

func TestSmallWorldRewiresItsShare(t *testing.T) {
	edges := generate(t, SmallWorld(6, 0.2), 2000, 1).Edges()
	moved := 0
	for _, edge := range edges {
		if hop := edge[1] - edge[0]; min(hop, 2000-hop) > 3 {
			moved++
		}
	}
	// A fifth of 6,000, with a deviation of 31.
	if len(edges) != 6000 || moved < 1080 || moved > 1320 {
		t.Errorf("%d of %d edges moved", moved, len(edges))
	}
}

// A change to the digest changes users' results.
func TestRandomGraphsFollowTheSeedAlone(t *testing.T) {
	digest := sha256.New()
	for _, name := range []string{"random-regular", "erdos-renyi", "small-world"} {
		edges := generate(t, undirected[name], 200, 1).Edges()
		if slices.Equal(edges, generate(t, undirected[name], 200, 2).Edges()) {
			t.Errorf("%s ignores its seed", name)
		}
		fmt.Fprint(digest, edges)
	}
	if got, want := fmt.Sprintf("%x", digest.Sum(nil)[:8]), "416268d64dc29985"; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
}

func TestImpossibleGraphsNameTheKey(t *testing.T) {
	for _, c := range []struct {
		generator Generator
		servers   int
		want      string
	}{
		{Grid(3), 8, "topology.rows"},
		{Torus(-1), 8, "topology.rows"},
		{RandomRegular(3), 7, "topology.degree"},
		{RandomRegular(8), 8, "topology.degree"},
		{RandomRegular(1), 8, "topology.degree"},
		{SmallWorld(3, 0.1), 8, "topology.degree"},
		{SmallWorld(8, 0.1), 8, "topology.degree"},
		{SmallWorld(4, math.NaN()), 8, "topology.rewire"},
		{ErdosRenyi(1.5), 8, "topology.probability"},
		{ErdosRenyi(0.01), 50, "topology.probability: 0.01 is too low; try 0.16"},
		{ErdosRenyi(1e-300), 50, "topology.probability"},
		{Complete, 100_000, "over the limit"},
		{ErdosRenyi(0.5), 100_000, "over the limit"},
	} {
		_, err := c.generator(c.servers, 1, rand.New(rand.NewPCG(1, 1)))
		wantError(t, err, c.want)
	}
}

func TestNew(t *testing.T) {
	g, err := New(5, [][2]int{{2, 0}, {0, 2}, {1, 1}, {1, 0}, {3, 3}})
	if err != nil || fmt.Sprint(g.Edges()) != "[[0 1] [0 2]]" || g.Components() != 3 {
		t.Fatalf("got %v, %v", g, err)
	}
	_, err = New(2, [][2]int{{0, 2}})
	wantError(t, err, "0 to 1")
}
