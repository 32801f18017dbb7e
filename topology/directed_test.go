package topology

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

func saved(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "net.edges")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestADirectedFileSendsFromLeftToRight(t *testing.T) {
	g, err := ReadDirectedFile(saved(t, "0 1\n1 2\n2 3\n3 0\n1 3\n1 3\n2 2\n"))
	if err != nil {
		t.Fatal(err)
	}
	if !g.Directed() || !slices.Equal(g.Listeners(1), []int{2, 3}) || !slices.Equal(g.Neighbors(1), []int{0}) ||
		!slices.Equal(g.Neighbors(3), []int{1, 2}) || g.Describe().Edges != 5 || g.Describe().Diameter != 3 {
		t.Errorf("got %v, %+v", g.Edges(), g.Describe())
	}
	for text, want := range map[string]string{"a b\nb a\nb c\n": `from "c" to "a"`, "b a\nb c\nc b\n": `from "a" to "b"`} {
		if _, err := ReadDirectedFile(saved(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestRandomOutIsUniformAndItsPiecesAreGonums(t *testing.T) {
	const servers, peers, trials = 7, 2, 3000
	rng, counts := rand.New(rand.NewPCG(1, 2)), map[[2]int]float64{}
	for range trials {
		g, err := RandomOut(servers, peers, rng)
		if err != nil {
			t.Fatal(err)
		}
		reference := simple.NewDirectedGraph()
		for _, edge := range g.Edges() {
			counts[edge]++
			reference.SetEdge(simple.Edge{F: simple.Node(edge[0]), T: simple.Node(edge[1])})
			if len(g.Listeners(edge[0])) != peers || !slices.Contains(g.Neighbors(edge[1]), edge[0]) {
				t.Fatalf("bad lists for %v", g.Edges())
			}
		}
		if want := len(topo.TarjanSCC(reference)); g.Components() != want {
			t.Fatalf("%v has %d pieces, not %d", g.Edges(), want, g.Components())
		}
	}
	for edge, count := range counts {
		if len(counts) != servers*(servers-1) || math.Abs(count-trials/3) > 4*math.Sqrt(trials*2.0/9) {
			t.Errorf("%v, one of %d edges, was drawn %v times", edge, len(counts), count)
		}
	}
	for _, peers := range []int{-1, servers, math.MaxInt} {
		if _, err := RandomOut(servers, peers, rng); err == nil {
			t.Errorf("%d peers were accepted", peers)
		}
	}
}

func TestTheGapOfADirectedCirculantIsItsFourierTransforms(t *testing.T) {
	hops := []int{1, 5, 23, 111}
	for servers, tolerance := range map[int]float64{30: 1e-9, 500: 0.05} {
		var edges edgeList
		second := 0.0
		for i := range servers {
			sum := complex(1, 0)
			for _, hop := range hops {
				edges.join(i, (i+hop)%servers)
				sum += cmplx.Rect(1, 2*math.Pi*float64(i*hop)/float64(servers))
			}
			if i > 0 {
				second = max(second, cmplx.Abs(sum)/5)
			}
		}
		g, err := NewDirected(servers, edges)
		if err != nil {
			t.Fatal(err)
		}
		if got := g.Describe().SpectralGap; !(math.Abs(got/(1-second)-1) < tolerance) {
			t.Errorf("%d servers: the gap is %v, not %v", servers, 1-second, got)
		}
	}
}
