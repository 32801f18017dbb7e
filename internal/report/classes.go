package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/stats"
)

// names gives n names: those known, then numbers.
func names(known []string, n int) []string {
	all := slices.Clone(known[:min(n, len(known))])
	for i := len(all); i < n; i++ {
		all = append(all, strconv.Itoa(i))
	}
	return all
}

func isRectangle[T any](rows [][]T, width int) bool {
	return len(rows) > 0 && width > 0 && !slices.ContainsFunc(rows, func(row []T) bool { return len(row) != width })
}

func (c *content) confusion() []figure {
	const mostMatrices = 12
	groups, cut := first(slices.DeleteFunc(slices.Clone(c.Groups), func(g *stats.Group) bool { return len(c.confusions(g)) == 0 }), mostMatrices, "matrices")
	if len(groups) == 0 {
		return nil
	}
	figures := chart.Matrices{XLabel: "Predicted class", YLabel: "True class", Legend: "Share of the true class (%)", Ceiling: 100, Aspect: 0.75}
	if len(groups) > 2 {
		figures.Aspect = 0.9
	}
	for _, g := range groups {
		matrices := c.confusions(g)
		totals := make([]float64, len(matrices[0]))
		count := func(row, column int) (sum float64) {
			for _, matrix := range matrices {
				sum += float64(matrix[row][column])
			}
			return sum
		}
		for row := range totals {
			for column := range totals {
				totals[row] += count(row, column)
			}
		}
		classes := names(g.Typical()[0].Setup.Classes, len(totals))
		figures.Panels = append(figures.Panels, chart.Matrix{
			Title: c.Label(g.Values), Rows: classes, Columns: classes,
			At: func(row, column int) float64 { return 100 * count(row, column) / totals[row] },
		})
	}
	return []figure{{figures.Figure(), "confusion", "Confusion matrix",
		sentences("Each row is in per cent of that class's test samples.", when(c.Seeded(), "Summed over "+c.Seeds()+"."), cut)}}
}

// confusions returns the matrices of a group's runs that can be summed.
func (c *content) confusions(g *stats.Group) [][][]int64 {
	var matrices [][][]int64
	for _, r := range g.Runs {
		if ending := c.Ending(r); ending != nil {
			m := ending.ConfusionMatrix
			if isRectangle(m, len(m)) && (matrices == nil || len(m) == len(matrices[0])) {
				matrices = append(matrices, m)
			}
		}
	}
	return matrices
}

// example is a run that stands for others like it, in a figure that shows a single run.
type example struct {
	*stats.Run
	title string
}

// examples picks each group's first run that is wanted, unless it is the same as an earlier pick.
func (c *content) examples(wanted func(*stats.Run) bool, same func(a, b *stats.Run) bool) (picks []example, note string) {
	for _, facet := range c.facets {
		var titled bool
		for _, g := range facet.Groups {
			runs := slices.Concat(g.Typical(), g.Runs)
			at := slices.IndexFunc(runs, wanted)
			if at < 0 || slices.ContainsFunc(picks, func(e example) bool { return same(e.Run, runs[at]) }) {
				continue
			}
			if len(picks) == mostDetailPanels {
				return picks, fmt.Sprintf("Only the first %d settings are shown, each with one seed.", mostDetailPanels)
			}
			pick := example{runs[at], facet.Title}
			if titled { // the methods differ too
				last := &picks[len(picks)-1]
				last.title, pick.title = c.Label(last.Values), c.Label(g.Values)
			}
			picks, titled = append(picks, pick), true
		}
	}
	if len(picks) == 1 {
		picks[0].title = ""
		return picks, when(len(c.Runs) > 1, "From "+c.RunLabel(picks[0].Run)+".")
	}
	return picks, "Each panel is of one seed, and settings that give the same picture are shown once."
}

func (c *content) holdings() []figure {
	examples, note := c.examples(
		func(r *stats.Run) bool {
			return isRectangle(r.Setup.ClassCounts, len(r.Setup.Classes)) && r.Setup.Servers > 1
		},
		func(a, b *stats.Run) bool {
			return slices.EqualFunc(a.Setup.ClassCounts, b.Setup.ClassCounts, slices.Equal)
		})
	if len(examples) == 0 {
		return nil
	}
	matrices := chart.Matrices{XLabel: "Server", YLabel: "Class", Legend: "Training samples", Aspect: 0.75}
	notes := []string{"Training samples of each class on each server.", note}
	for _, e := range examples {
		matrices.Panels = append(matrices.Panels, chart.Matrix{
			Title: e.title, Rows: e.Setup.Classes, Columns: names(e.Setup.Labels, shownServers(e.Run)),
			At: func(class, server int) float64 { return float64(e.Setup.ClassCounts[server][class]) },
		})
		notes = append(notes, serversNote(e.Run))
	}
	return []figure{{matrices.Figure(), "classes-held", "Who holds which classes", sentences(notes...)}}
}
