package topology

import (
	"math"
	"testing"
)

func TestKnownProperties(t *testing.T) {
	for name, want := range map[string]Properties{
		"line":        {Edges: 15, MinDegree: 1, MaxDegree: 2, Diameter: 15, SpectralGap: 0.0128},
		"ring":        {Edges: 16, MinDegree: 2, MaxDegree: 2, Diameter: 8, SpectralGap: 0.0507},
		"chordal":     {Edges: 29, MinDegree: 2, MaxDegree: 7, Diameter: 4, SpectralGap: 0.0951},
		"exponential": {Edges: 56, MinDegree: 7, MaxDegree: 7, Diameter: 2, SpectralGap: 0.5},
		"complete":    {Edges: 120, MinDegree: 15, MaxDegree: 15, Diameter: 1, SpectralGap: 1},
		// A leaf keeps 15/16 of its model. The torus's eigenvalues are (1 + 2cos a + 2cos b)/5.
		"star":  {Edges: 15, MinDegree: 1, MaxDegree: 15, Diameter: 2, SpectralGap: 0.0625},
		"torus": {Edges: 32, MinDegree: 4, MaxDegree: 4, Diameter: 4, SpectralGap: 0.4},
	} {
		got := generate(t, undirected[name], 16, 1).Describe()
		got.SpectralGap = math.Round(got.SpectralGap*1e4) / 1e4
		if want.MeanDegree = float64(want.Edges) / 8; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestNegativeEigenvalueCanSetTheGap(t *testing.T) {
	// Three servers joined to three others: W = (I + A)/4 has eigenvalues 1, 1/4 and −1/2.
	g, _ := New(6, [][2]int{{0, 3}, {0, 4}, {0, 5}, {1, 3}, {1, 4}, {1, 5}, {2, 3}, {2, 4}, {2, 5}})
	if got := g.Describe().SpectralGap; math.Abs(got-0.5) > 1e-12 {
		t.Errorf("got %v, want 0.5", got)
	}
}

func TestOddGraphs(t *testing.T) {
	split, _ := New(4, [][2]int{{0, 1}, {2, 3}})
	for _, c := range []struct {
		graph    *Graph
		diameter int
		gap      float64
	}{
		{split, -1, 0},
		{generate(t, Ring, 1, 1), 0, 1},
		{generate(t, Ring, 2, 1), 1, 1},
		// W = (I + P)/2, and the next largest eigenvalue is (1 + i)/2.
		{generate(t, OnePeerExponential, 4, 1), 3, 1 - math.Sqrt2/2},
	} {
		if got := c.graph.Describe(); got.Diameter != c.diameter || !(math.Abs(got.SpectralGap-c.gap) < 1e-12) {
			t.Errorf("%v: got %+v", c.graph.Edges(), got)
		}
	}
}

func TestBoundsHoldAndAreClose(t *testing.T) {
	for name, generator := range undirected {
		g := generate(t, generator, 240, 1)
		diameter, gap := g.bounds()
		if exact := g.exactDiameter(); diameter > exact || 4*diameter < 3*exact {
			t.Errorf("%s: diameter at least %d, but exactly %d", name, diameter, exact)
		}
		if exact := g.exactGap(); !(gap >= exact-1e-12 && gap <= 1.01*exact) {
			t.Errorf("%s: gap at most %g, but exactly %g", name, gap, exact)
		}
	}
}

func TestLargeGraphsAgainstClosedForms(t *testing.T) {
	for _, c := range []struct {
		name     string
		diameter int
		gap      float64
	}{
		{"ring", 5000, (2 - 2*math.Cos(2*math.Pi/10_000)) / 3},
		{"line", 9999, (2 - 2*math.Cos(math.Pi/10_000)) / 3},
		{"torus", 100, (2 - 2*math.Cos(2*math.Pi/100)) / 5},
		{"star", 2, 1.0 / 10_000},
	} {
		got := generate(t, undirected[c.name], 10_000, 1).Describe()
		if !got.Estimated || got.Diameter != c.diameter || !(math.Abs(got.SpectralGap/c.gap-1) < 0.01) {
			t.Errorf("%s: got %+v, want diameter %d and gap %g", c.name, got, c.diameter, c.gap)
		}
	}
}

func BenchmarkGenerateAndDescribe100000(b *testing.B) {
	for _, name := range []string{"ring", "chordal", "exponential", "grid", "random-regular", "erdos-renyi", "small-world"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				generate(b, undirected[name], 100_000, 1).Describe()
			}
		})
	}
}
