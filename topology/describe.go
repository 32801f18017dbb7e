package topology

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// exactUpTo is the most servers for which cubic time is still unnoticed.
const exactUpTo = 400

// Properties say how quickly a graph spreads what one server knows.
type Properties struct {
	// A degree counts the servers that one hears.
	Edges, MinDegree, MaxDegree int
	// Diameter is the most hops between two servers, or -1 if some have no path.
	Diameter   int
	MeanDegree float64
	// SpectralGap is 1 less the second largest magnitude among the eigenvalues
	// of the Metropolis matrix: 1 if one step reaches consensus, 0 if none do.
	// A directed graph has push-sum's matrix of equal shares in its place.
	SpectralGap float64
	// Estimated says that Diameter is a lower bound and SpectralGap an upper
	// one or, for a directed graph, a rough figure.
	Estimated bool
}

// Describe is exact up to 400 servers. Above that it gives bounds, in time
// linear in the edges. For a graph that changes, it covers this round's alone.
func (g *Graph) Describe() Properties {
	n := g.Len()
	p := Properties{Edges: g.edgeCount(), MinDegree: n, MeanDegree: float64(len(g.neighbors.ends)) / float64(n)}
	for i := range n {
		p.MinDegree = min(p.MinDegree, len(g.Neighbors(i)))
		p.MaxDegree = max(p.MaxDegree, len(g.Neighbors(i)))
	}
	switch {
	case g.Components() > 1:
		p.Diameter = -1
	case p.MinDegree == n-1:
		p.Diameter, p.SpectralGap = min(n-1, 1), 1
	case g.directed && p.MaxDegree == 1: // each server hears one other, so this is a one-way ring
		p.Diameter, p.SpectralGap = n-1, 1-math.Cos(math.Pi/float64(n))
	case g.directed && n <= exactUpTo:
		p.Diameter, p.SpectralGap = g.exactDiameter(), g.exactPushGap()
	case g.directed:
		p.Diameter, p.SpectralGap, p.Estimated = slices.Max(g.farthestHops()), g.estimatePushGap(), true
	case n <= exactUpTo:
		p.Diameter, p.SpectralGap = g.exactDiameter(), g.exactGap()
	default:
		p.Diameter, p.SpectralGap = g.bounds()
		p.Estimated = true
	}
	return p
}

func (g *Graph) hopsFrom(start int) []int {
	walk := newWalk(g)
	walk.from(start)
	return walk.hops
}

func (g *Graph) exactDiameter() int {
	diameter := 0
	for i := range g.Len() {
		diameter = max(diameter, slices.Max(g.hopsFrom(i)))
	}
	return diameter
}

// Gaps are found from the Laplacian L = I − W, with W the Metropolis matrix,
// since a tiny gap would lose its digits next to 1.

func (g *Graph) metropolis(i, j int) float64 {
	return 1 / float64(1+max(len(g.Neighbors(i)), len(g.Neighbors(j))))
}

func (g *Graph) exactGap() float64 {
	laplacian := mat.NewSymDense(g.Len(), nil)
	for i := range g.Len() {
		for _, j := range g.Neighbors(i) {
			laplacian.SetSym(i, j, -g.metropolis(i, j))
			laplacian.SetSym(i, i, laplacian.At(i, i)+g.metropolis(i, j))
		}
	}
	return gapOf(laplacian, 1)
}

// gapOf returns the gap that a Laplacian's eigenvalues imply, once the lowest
// few, which stand for consensus itself, are skipped.
func gapOf(laplacian *mat.SymDense, skip int) float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(laplacian, false) {
		return math.NaN()
	}
	values := eigen.Values(nil)
	return min(values[skip], 2-values[len(values)-1])
}

// farthestHops walks to the farthest server a few times over, which bounds the diameter.
func (g *Graph) farthestHops() []int {
	hops := g.hopsFrom(0)
	for range 3 {
		hops = g.hopsFrom(slices.Index(hops, slices.Max(hops)))
	}
	return hops
}

// bounds lets the longest walk suggest the slowest way to disagree: half a
// cosine from one end of the graph to the other. That start finds the gap of
// long, thin graphs, and a random one that of well-knit graphs.
func (g *Graph) bounds() (diameter int, gap float64) {
	hops := g.farthestHops()
	diameter = slices.Max(hops)

	rng := rand.New(rand.NewPCG(1, 1))
	smooth, rough := make([]float64, g.Len()), make([]float64, g.Len())
	for i, hop := range hops {
		smooth[i] = math.Cos(math.Pi * float64(hop) / float64(diameter))
		rough[i] = rng.Float64()
	}
	steps := min(max(40_000_000/len(g.neighbors.ends), 12), 200)
	return diameter, min(g.lanczosGap(smooth, steps), g.lanczosGap(rough, steps))
}

// lanczosGap runs Lanczos's iteration on L from v, which it overwrites. The
// eigenvalues that it finds lie within L's own, so the true gap is no larger.
func (g *Graph) lanczosGap(v []float64, steps int) float64 {
	previous, next := make([]float64, len(v)), make([]float64, len(v))
	reduced := mat.NewSymDense(steps+1, nil)
	normalize(v)
	size := 0
	for beta := 0.0; size < steps; {
		for i := range v {
			sum := -beta * previous[i]
			for _, j := range g.Neighbors(i) {
				sum += g.metropolis(i, j) * (v[i] - v[j])
			}
			next[i] = sum
		}
		alpha := floats.Dot(next, v)
		floats.AddScaled(next, -alpha, v)
		beta = normalize(next)
		reduced.SetSym(size, size, alpha)
		reduced.SetSym(size, size+1, beta)
		size++
		if beta < 1e-13 { // nothing but rounding is left to explore
			break
		}
		previous, v, next = v, next, previous
	}
	leading := mat.NewSymDense(size, nil)
	leading.CopySym(reduced)
	return gapOf(leading, 0)
}

// normalize removes v's mean, scales it to length 1 and returns the length it had.
func normalize(v []float64) float64 {
	floats.AddConst(-floats.Sum(v)/float64(len(v)), v)
	length := math.Sqrt(floats.Dot(v, v))
	floats.Scale(1/length, v)
	return length
}
