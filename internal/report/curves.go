package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// bandNote says what the lines and bands of a figure are.
func (c *content) bandNote() string {
	return sentences(c.Basis(), when(c.Seeded(), "A line is the mean, and its band the ±."))
}

func (c *content) scoresByRound(on runfolder.Split) []figure {
	var figures []figure
	for _, score := range c.TaskScores() {
		figures = append(figures, c.byRound(stats.ScoreMetric(on, score))...)
	}
	for i := range figures {
		figures[i].caption = sentences(figures[i].caption, when(on == runfolder.Test, c.CoverageByRound()))
	}
	return figures
}

func (c *content) byRound(y stats.Metric) []figure {
	return c.curves(figure{name: fileName(y.Key), title: y.Title + " by round"}, stats.Rounds, y)
}

// ownMeasures has a curve for each. The prefix keeps their files apart from the other figures'.
func (c *content) ownMeasures() []figure {
	var figures []figure
	for _, y := range c.OwnMetrics() {
		figures = append(figures, c.curves(figure{name: "measure-" + fileName(y.Key), title: y.Title + " by round"}, stats.Rounds, y)...)
	}
	return figures
}

// scoreAgainst leaves compute to comparisons: for one run it is the curve by round again.
func (c *content) scoreAgainst(x stats.Metric) []figure {
	if x.Key == stats.ComputeSeconds.Key && len(c.Groups) == 1 {
		return nil
	}
	y := c.Headline()
	return c.curves(figure{name: c.Score.Key + "-by-" + fileName(x.Key), title: y.Title + " against " + strings.ToLower(x.Title)}, x, y)
}

func (c *content) scoreBySamples() []figure {
	if !c.UnevenRounds() {
		return nil
	}
	figures := c.scoreAgainst(stats.SamplesTrained)
	for i := range figures {
		figures[i].caption = sentences("The methods train on different counts of samples in a round, so this is the fair scale.", figures[i].caption)
	}
	return figures
}

// panels gives each facet a panel for each sheet of methods.
func (c *content) panels() (panels []stats.Facet, note string) {
	for _, facet := range c.facets {
		for i, sheet := range c.sheets {
			panel := stats.Facet{Title: facet.Title, Groups: slices.DeleteFunc(slices.Clone(facet.Groups), func(g *stats.Group) bool {
				return !slices.Contains(sheet, method(c.Study, g))
			})}
			if len(c.sheets) > 1 {
				panel.Title = strings.TrimSpace(fmt.Sprintf("%s (%d of %d)", facet.Title, i+1, len(c.sheets)))
			}
			panels = append(panels, panel)
		}
	}
	return first(panels, min(mostPanels, mostCurves/len(c.sheets[0])), "panels")
}

// curves draws y against x, with a line for each method.
func (c *content) curves(f figure, x, y stats.Metric) []figure {
	panels, cut := c.panels()
	lines := chart.Lines{Columns: c.facetColumns()}
	notes := []string{c.bandNote(), cut}
	if len(c.sheets) > 1 {
		lines.Columns, lines.OwnLegends = 2, true
		notes = append(notes, "The methods are dealt into panels on one scale"+when(c.Groups[0].Baseline != nil, ", with the baseline in each")+".")
	}
	for _, facet := range panels {
		panel := chart.LinePanel{Title: facet.Title}
		for _, g := range facet.Groups {
			panel.Series = append(panel.Series, c.series(g, x, y)...)
		}
		if len(panel.Series) > 0 {
			lines.Panels = append(lines.Panels, panel)
		}
		broken := slices.ContainsFunc(panel.Series, func(s chart.Series) bool { return s.Broken })
		notes = append(notes, when(broken, "A thin line that ends in a cross is a run that diverged or failed."))
	}
	if len(lines.Panels) == 0 {
		return nil
	}
	lines.X, lines.Y = scaleX(&lines, x), scaleY(&lines, y)
	if target := c.target(y); target > 0 {
		lines.Level, notes = scaled(y.Column, target), append(notes, "The dashed rule is the target.")
	}
	f.Figure, f.caption = lines.Figure().Noted(c.Basis()), sentences(notes...)
	return []figure{f}
}

// target is the value of y that every run aims for, or 0.
func (c *content) target(y stats.Metric) float64 {
	target := c.Runs[0].Target
	if slices.ContainsFunc(c.Runs, func(r *stats.Run) bool {
		return r.Target != target || r.Config != nil && runfolder.Test.Column(r.TargetScore()) != y.Key
	}) {
		return 0
	}
	return target
}

// scaled puts a value in the unit of its column's heading.
func scaled(column stats.Column, value float64) float64 {
	if column.Unit == stats.Percent {
		return 100 * value
	}
	return value
}

// valueAxis is that of a column's scaled values, in a figure of dots.
func valueAxis(column stats.Column) chart.Axis {
	if column.Unit == stats.Percent {
		return chart.Axis{Label: column.Heading(), Ceiling: 100}
	}
	return chart.Axis{Label: column.Heading()}
}

// series is a group's mean curve, and the curves of its first runs that broke.
// A curve that never leaves zero, such as the traffic of one server, is left out,
// unless zero is a finding, as for an accuracy or an algorithm's own measure.
func (c *content) series(g *stats.Group, x, y stats.Metric) []chart.Series {
	const mostBroken = 3
	keepsZero := y.Unit == stats.Percent || y.Unit == stats.Real
	var series []chart.Series
	add := func(runs []*stats.Run, broken bool) {
		s := chart.Series{Label: c.methodLabel(g), Style: c.style(g), Broken: broken, Points: c.points(stats.Curve(runs, x, y))}
		if slices.ContainsFunc(s.Points, func(p chart.Point) bool { return p.X > 0 && (p.Y != 0 || keepsZero) }) {
			series = append(series, s)
		}
	}
	add(g.Typical(), false)
	for _, r := range g.Runs {
		if r.Broke() && len(series) <= mostBroken {
			add([]*stats.Run{r}, true)
		}
	}
	return series
}

func (c *content) points(curve []stats.Point) []chart.Point {
	points := make([]chart.Point, len(curve))
	for i, p := range curve {
		points[i] = chart.Point{X: p.X, Y: p.Y.Mean, Half: c.Shown(p.Y).Half}
	}
	return points
}

func eachSeries(lines *chart.Lines, visit func(chart.Series)) {
	for _, panel := range lines.Panels {
		for _, s := range panel.Series {
			visit(s)
		}
	}
}

// scaleX puts the points' x in the unit of the axis that it returns. The axis
// is logarithmic if the shortest line of a panel would otherwise be a sliver.
func scaleX(lines *chart.Lines, x stats.Metric) chart.Axis {
	if x.Key == stats.Rounds.Key {
		return chart.Axis{Label: "Round", Whole: true, FromZero: true}
	}
	axis, largest := chart.Axis{Label: x.Heading(), FromZero: true}, 0.0
	for _, panel := range lines.Panels {
		shortest, longest := math.Inf(1), 0.0
		for _, s := range panel.Series {
			end := s.Points[len(s.Points)-1].X
			if largest = max(largest, end); !s.Broken {
				shortest, longest = min(shortest, end), max(longest, end)
			}
		}
		axis.Log = axis.Log || longest > 15*shortest
	}
	divisor := 1.0
	switch {
	case x.Unit == stats.Bytes && largest > 0:
		short, prefix := humanize.ComputeSI(largest)
		divisor, axis.Label = largest/short, axis.Label+" ("+prefix+"B)"
	case x.Unit == stats.Count && largest >= 1e6:
		divisor, axis.Label = 1e6, axis.Label+" (millions)"
	case x.Unit == stats.Count && largest >= 1e4:
		divisor, axis.Label = 1e3, axis.Label+" (thousands)"
	}
	eachSeries(lines, func(s chart.Series) {
		for i := range s.Points {
			s.Points[i].X /= divisor
		}
	})
	return axis
}

// scaleY does the same for y, which is logarithmic if it spans over three decades.
func scaleY(lines *chart.Lines, y stats.Metric) chart.Axis {
	if y.Unit == stats.Percent {
		eachSeries(lines, func(s chart.Series) {
			for i, p := range s.Points {
				s.Points[i] = chart.Point{X: p.X, Y: 100 * p.Y, Half: 100 * p.Half}
			}
		})
		return chart.Axis{Label: y.Heading(), Ceiling: 100}
	}
	low, high := math.Inf(1), 0.0
	eachSeries(lines, func(s chart.Series) {
		for _, p := range s.Points {
			if !s.Broken {
				low, high = min(low, p.Y), max(high, p.Y)
			}
		}
	})
	return chart.Axis{Label: y.Heading(), FromZero: true, Log: low > 0 && high > 1000*low}
}
