package report

import (
	"slices"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/stats"
)

func row(label string, style chart.Style, column stats.Column, cell stats.Cell) chart.Row {
	return chart.Row{Label: label, Style: style, Text: column.Format(cell), Value: scaled(column, cell.Mean), Half: scaled(column, cell.Half)}
}

// groupRows makes a row for each group, facet by facet.
func (c *content) groupRows(rowOf func(*stats.Group) (chart.Row, bool)) []chart.Row {
	var rows []chart.Row
	for _, facet := range c.facets {
		start := len(rows)
		for _, g := range facet.Groups {
			if r, has := rowOf(g); has {
				r.Label = c.methodLabel(g)
				if facet.Title != "" {
					r.Label = facet.Title + ": " + r.Label
				}
				r.Apart = len(rows) == start && len(facet.Groups) > 1
				rows = append(rows, r)
			}
		}
	}
	return rows
}

// estimates keeps the row of a group with no value because its runs broke, to show that.
func (c *content) estimates(column stats.Column, estimate func(*stats.Group) stats.Estimate) []chart.Row {
	var measured bool
	rows := c.groupRows(func(g *stats.Group) (chart.Row, bool) {
		e := estimate(g)
		r := row("", c.style(g), column, stats.Cell{Estimate: e, Of: len(g.Runs)})
		if measured = measured || e.N > 0; e.N == 0 {
			r.Text = stats.Outcomes(g.Runs)
		}
		return r, e.N > 0 || len(g.Typical()) == 0
	})
	if !measured {
		return nil
	}
	return rows
}

func rowFigure(f figure, rows chart.Rows) []figure {
	if len(rows.Rows) == 0 {
		return nil
	}
	var cut string
	rows.Rows, cut = first(rows.Rows, mostRows, "rows")
	f.Figure, f.caption = rows.Figure(), sentences(f.caption, cut)
	return []figure{f}
}

// noted has each figure say what it rests on, at its foot and in its caption.
func noted(basis string, figures []figure) []figure {
	for i, f := range figures {
		figures[i].Figure, figures[i].caption = f.Noted(basis), sentences(basis, f.caption)
	}
	return figures
}

func (c *content) means(m stats.Measure) []chart.Row {
	if len(c.Groups) == 1 {
		return nil // a table says it better
	}
	return c.estimates(m.Column, func(g *stats.Group) stats.Estimate { return c.Shown(g.Mean(m)) })
}

func (c *content) finalScore() []figure {
	m := c.Final(c.Headline())
	return noted(c.Basis(), rowFigure(figure{name: "final-" + c.Score.Key, title: m.Title + " " + c.When()},
		chart.Rows{Rows: c.means(m), Dots: true, Axis: valueAxis(m.Column)}))
}

// differences keeps to intervals, since a standard deviation that crosses zero tells nothing.
func (c *content) differences() []figure {
	m := c.Final(c.Headline())
	column := m.Difference("Difference in test " + c.Score.Label)
	rows := c.estimates(column, func(g *stats.Group) stats.Estimate { return g.Difference(m) })
	if len(rows) == 0 {
		return nil
	}
	base := c.Groups[slices.IndexFunc(c.Groups, (*stats.Group).Compared)].Baseline
	return noted(c.BasisWith(stats.Interval), rowFigure(figure{
		name: "differences", title: m.Title + " " + c.When() + ", less that of " + c.methodLabel(base),
		caption: sentences("Paired by seed.", when(m.Better == stats.Lower, "Below zero is better."),
			when(c.Seeded(), "An interval that crosses zero is inconclusive. The intervals are not corrected for multiple comparisons.")),
	}, chart.Rows{Rows: rows, Dots: true, Axis: chart.Axis{Label: m.Difference("Difference").Heading(), FromZero: true}}))
}

func (c *content) times() []figure {
	var figures []figure
	for _, m := range c.Times() {
		figures = append(figures, noted(c.Basis(), rowFigure(figure{name: fileName(m.Key), title: m.Title},
			chart.Rows{Rows: c.means(m), Axis: chart.Axis{Label: m.Heading(), FromZero: true}}))...)
	}
	return figures
}

// phases has a stacked bar for each group or, where there is one group, a bar for each phase.
func (c *content) phases() []figure {
	phases := c.Phases()
	var rows []chart.Row
	if g := c.Groups[0]; len(c.Groups) == 1 {
		for i, m := range phases {
			rows = append(rows, row(m.Title, otherStyle(i), m.Column, stats.Cell{Estimate: c.Shown(g.Mean(m))}))
		}
	} else {
		rows = c.groupRows(func(g *stats.Group) (chart.Row, bool) {
			var parts []chart.Part
			var total float64
			for i, m := range phases {
				if e := g.Mean(m); e.Mean > 0 {
					parts, total = append(parts, chart.Part{Label: m.Title, Colour: otherStyle(i).Colour, Value: e.Mean}), total+e.Mean
				}
			}
			r := row("", c.style(g), stats.ComputeSeconds.Column, stats.Cell{Estimate: stats.Mean(total)})
			r.Parts = parts
			return r, len(parts) > 0
		})
	}
	basis := c.Basis()
	if len(c.Groups) > 1 && c.Seeded() {
		basis = "Mean over " + c.Seeds() + "."
	}
	return noted(basis, rowFigure(figure{name: "compute-by-phase", title: "Compute by phase", caption: "Summed over cores. Elsewhere, compute leaves out the test phase. The loss phase scores neighbours' models on a server's own shard."},
		chart.Rows{Rows: rows, Axis: chart.Axis{Label: stats.ComputeSeconds.Heading(), FromZero: true}}))
}

// sites shows every site of one group, or the worst site of each of several.
func (c *content) sites() []figure {
	score := c.Headline()
	siteRow := func(r stats.SiteResult) chart.Row {
		return row(r.Site, c.style(r.Group), score.Column, stats.Cell{Estimate: c.Shown(r.Score)})
	}
	f := figure{name: "sites", title: score.Title + " by site", caption: "The worst comes first."}
	var rows []chart.Row
	if len(c.Groups) == 1 {
		for _, result := range c.SiteResults(c.Groups[0]) {
			rows = append(rows, siteRow(result))
		}
	} else {
		f.title, f.caption = score.Title+" at the worst site", "The table names the sites."
		rows = c.groupRows(func(g *stats.Group) (chart.Row, bool) {
			if results := c.SiteResults(g); len(results) > 0 {
				return siteRow(results[0]), true
			}
			return chart.Row{}, false
		})
	}
	return noted(c.Basis(), rowFigure(f, chart.Rows{Rows: rows, Dots: true, Axis: valueAxis(score.Column)}))
}
