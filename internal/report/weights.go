package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// given is the weights that one server gave in one run, by round and neighbour.
type given map[int]map[int]float64

// weights follows the first and the last server, as the DynaWeight paper does.
func (c *content) weights() ([]figure, error) {
	wanted := c.worthShowing()
	groups, cut := first(slices.DeleteFunc(slices.Clone(c.Groups), func(g *stats.Group) bool {
		return !slices.ContainsFunc(g.Runs, wanted)
	}), mostDetailPanels, "settings")
	lines := chart.Lines{
		Columns: 2, OwnLegends: true,
		X: chart.Axis{Label: "Round", Whole: true, FromZero: true}, Y: chart.Axis{Label: "Weight", FromZero: true, Ceiling: 1},
	}
	notes := []string{"The share of a server's new model that comes from each neighbour, and from itself.", when(c.Seeded(), c.bandNote()), cut}
	for _, g := range groups {
		runs := g.Typical()
		if len(runs) == 0 {
			runs = g.Runs[slices.IndexFunc(g.Runs, wanted):][:1]
		}
		setup := runs[0].Setup
		if slices.ContainsFunc(runs, func(r *stats.Run) bool { return !slices.Equal(r.Setup.Edges, setup.Edges) }) {
			runs, notes = runs[:1], append(notes, "Where the seed draws the graph, only the first seed is shown.")
		}
		servers := slices.Compact([]int{0, max(0, shownServers(runs[0])-1)})
		weights, err := readWeights(runs, servers)
		if err != nil {
			return nil, err
		}
		for i, server := range servers {
			series, cut := c.weightSeries(weights[i], server, setup)
			if len(series) > 0 {
				title := fmt.Sprintf("%s: server %s", c.Label(g.Values), serverName(setup, server))
				lines.Panels, notes = append(lines.Panels, chart.LinePanel{Title: strings.TrimPrefix(title, ": "), Series: series}), append(notes, cut)
				notes = append(notes, when(len(series[0].Gaps) > 0, "A gap is a round in which the server mixed nothing, as when it was away."))
			}
		}
	}
	if len(lines.Panels) == 0 {
		return nil, nil
	}
	return []figure{{lines.Figure().Noted(when(c.Seeded(), c.Basis())), "weights", "Weights by round", sentences(notes...)}}, nil
}

// readWeights returns what each of the servers gave in each of the runs.
func readWeights(runs []*stats.Run, servers []int) ([][]given, error) {
	weights := make([][]given, len(servers))
	for run, r := range runs {
		for i := range servers {
			weights[i] = append(weights[i], given{})
		}
		err := r.EachWeight(func(round *runfolder.Round, w runfolder.Weight) {
			if i := slices.Index(servers, w.Server); i >= 0 {
				rounds := weights[i][run]
				if rounds[round.Round] == nil {
					rounds[round.Round] = map[int]float64{}
				}
				rounds[round.Round][w.Neighbor] = w.Weight
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return weights, nil
}

// weightSeries counts a neighbour that was not heard as 0, and skips a run in
// a round for which the server was away.
func (c *content) weightSeries(runs []given, server int, setup runfolder.Setup) (series []chart.Series, note string) {
	totals, rounds := map[int]float64{}, map[int]bool{}
	for _, run := range runs {
		for _, round := range slices.Sorted(maps.Keys(run)) {
			rounds[round] = true
			for neighbor, weight := range run[round] {
				totals[neighbor] += weight
			}
		}
	}
	if len(totals) == 0 {
		return nil, ""
	}
	delete(totals, server)
	neighbors := slices.SortedFunc(maps.Keys(totals), func(a, b int) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
	if len(neighbors) > len(otherPalette) {
		neighbors, note = neighbors[:len(otherPalette)], fmt.Sprintf("Only the %d neighbours with the most weight are shown.", len(otherPalette))
	}
	slices.Sort(neighbors)
	ordered := slices.Sorted(maps.Keys(rounds))
	var gaps []float64
	for _, round := range ordered[1:] {
		if !rounds[round-1] {
			gaps = append(gaps, float64(round)-0.5)
		}
	}
	for i, neighbor := range append(neighbors, server) {
		s := chart.Series{Label: "from " + serverName(setup, neighbor), Style: otherStyle(i), Gaps: gaps}
		if neighbor == server {
			s.Label, s.Style = "own", chart.Style{Colour: chart.RGB(0x444444), Pattern: 2}
		}
		for _, round := range ordered {
			var values []float64
			for _, run := range runs {
				if weights, present := run[round]; present {
					values = append(values, weights[neighbor])
				}
			}
			e := c.Shown(stats.Mean(values...))
			s.Points = append(s.Points, chart.Point{X: float64(round), Y: e.Mean, Half: e.Half})
		}
		series = append(series, s)
	}
	return series, note
}
