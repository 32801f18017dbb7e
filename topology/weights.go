package topology

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	// sumTolerance is what rounding to float32 can do to a sum of weights.
	sumTolerance = 5e-7
	// typedTolerance is what typing three decimals does, as in six times 0.167.
	typedTolerance = 0.0025
)

// Weights returns the mixing matrix, or nil if the graph has none. For each
// server in turn, it has the weight of its own model and then of its neighbours'.
func (g *Graph) Weights() []float64 { return g.weights }

// Weight returns the weight that i gives to j's model in the graph's mixing matrix, or 0.
func (g *Graph) Weight(i, j int) float64 {
	if at, found := g.place(i, j); found && g.weights != nil {
		return g.weights[at]
	}
	return 0
}

// place returns where the weight that i gives to j is kept.
func (g *Graph) place(i, j int) (at int, found bool) {
	own := g.neighbors.starts[i] + i
	if i == j {
		return own, true
	}
	at, found = slices.BinarySearch(g.Neighbors(i), j)
	return own + 1 + at, found
}

func (g *Graph) rowOf(weights []float64, i int) []float64 {
	own, _ := g.place(i, i)
	return weights[own : own+1+len(g.Neighbors(i))]
}

func (g *Graph) name(i int) string {
	if g.labels == nil {
		return "server " + strconv.Itoa(i)
	}
	return fmt.Sprintf("server %.60q", g.labels[i])
}

// WithWeights returns the graph with a mixing matrix, laid out as [Graph.Weights]
// says. A neighbour's weight is above 0, a server's own is at least 0, and each
// server's sum to 1. Mixing by them must lead to agreement.
func (g *Graph) WithWeights(weights []float64) (*Graph, error) {
	if want := g.Len() + len(g.neighbors.ends); len(weights) != want {
		return nil, fmt.Errorf("topology: this graph takes %d weights, not %d", want, len(weights))
	}
	weighted := *g
	weighted.weights = slices.Clone(weights)
	for i := range g.Len() {
		row := g.rowOf(weights, i)
		for k, weight := range row {
			if !(weight > 0 || weight == 0 && k == 0) {
				return nil, fmt.Errorf("no mixing matrix: %s gives a weight of %g; none may be negative, nor a neighbour's 0", g.name(i), weight)
			}
		}
		if sum := total(row); !(math.Abs(sum-1) <= sumTolerance) {
			return nil, fmt.Errorf("no mixing matrix: the weights that %s gives sum to %.6g, not 1; %s", g.name(i), sum, weighted.sumCure())
		}
	}
	if g.Components() > 1 || weighted.period() > 1 {
		return nil, errors.New("no mixing matrix: the servers would never agree, since the graph is in pieces or models would go round in turns; give a server some weight of its own")
	}
	return &weighted, nil
}

func total(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func (g *Graph) sumCure() string {
	if _, sum := g.mostUneven(); math.Abs(sum-1) <= typedTolerance {
		return "those that each server is given do, so transpose the matrix, or swap source and target"
	}
	return "correct them, write more digits, or let algorithm metropolis choose the weights"
}

// mostUneven returns the server whose column's sum is furthest from 1.
func (g *Graph) mostUneven() (server int, sum float64) {
	sum = 1
	for j := range g.Len() {
		given := g.Weight(j, j)
		for _, i := range g.Listeners(j) {
			given += g.Weight(i, j)
		}
		if math.Abs(given-1) > math.Abs(sum-1) {
			server, sum = j, given
		}
	}
	return server, sum
}

// period is the greatest common divisor of the lengths of a connected graph's cycles.
func (g *Graph) period() int {
	hops, period := g.hopsFrom(0), 0
	for i := range g.Len() {
		if g.Weight(i, i) > 0 {
			return 1
		}
		for _, j := range g.Neighbors(i) {
			for other := hops[i] + 1 - hops[j]; other != 0; {
				period, other = other, period%other
			}
		}
	}
	return period
}

// withLinkWeights gives the graph the weights of the listing that it came from.
func (g *Graph) withLinkWeights(l *listing) (*Graph, error) {
	weights, err := g.statedWeights(l)
	if err != nil {
		return nil, err
	}
	keepsRest := !l.matrix && !slices.ContainsFunc(l.links, func(k link) bool { return k.from == k.to })
	if keepsRest {
		g.notes = append(g.notes, "no edge joins a server to itself, so each gives its own model what is left of 1")
	}
	scaled := 0
	for i := range g.Len() {
		row := g.rowOf(weights, i)
		if rest := 1 - total(row); keepsRest && rest > sumTolerance {
			row[0] = rest
		}
		toFloat32(row, 1)
		if sum := total(row); math.Abs(sum-1) > sumTolerance && math.Abs(sum-1) <= typedTolerance {
			toFloat32(row, sum)
			scaled++
		}
	}
	if scaled > 0 {
		g.notes = append(g.notes, fmt.Sprintf("the weights of %d of the servers were within %g of summing to 1, and are scaled to do so", scaled, typedTolerance))
	}
	if g, err = g.WithWeights(weights); err != nil {
		return nil, fmt.Errorf("read as %s, it is %w", l.form, err)
	}
	if server, sum := g.mostUneven(); math.Abs(sum-1) > 2*typedTolerance {
		g.notes = append(g.notes, fmt.Sprintf("the weights are not doubly stochastic (those given to %s sum to %.4g), so mixing does not keep the servers' mean, and some count for more than others",
			g.name(server), sum))
	}
	return g, nil
}

// toFloat32 divides the weights, and keeps the digits that mixing uses, so that a file's precision changes no result.
func toFloat32(weights []float64, divisor float64) {
	for k, weight := range weights {
		weights[k], _ = strconv.ParseFloat(strconv.FormatFloat(weight/divisor, 'e', -1, 32), 64) // the text is a float's
	}
}

func (g *Graph) statedWeights(l *listing) ([]float64, error) {
	weights := make([]float64, g.Len()+len(g.neighbors.ends))
	for _, link := range l.links {
		from, to := int(link.from), int(link.to)
		if math.IsNaN(link.weight) {
			return nil, fmt.Errorf("read as %s, the edge from %s to %s has no weight to mix by; give every edge one called weight, or give a mixing matrix",
				l.form, g.name(from), g.name(to))
		}
		if at, found := g.place(to, from); found {
			if weights[at] != 0 && weights[at] != link.weight {
				return nil, fmt.Errorf("the edge from %s to %s has two weights, %g and %g; keep one", g.name(from), g.name(to), weights[at], link.weight)
			}
			weights[at] = link.weight
		}
	}
	for _, link := range l.links { // an undirected edge that is listed once weighs the same both ways
		if at, found := g.place(int(link.from), int(link.to)); found && !g.directed && weights[at] == 0 {
			weights[at] = link.weight
		}
	}
	return weights, nil
}
