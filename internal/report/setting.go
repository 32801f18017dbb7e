package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/report/chart"
)

// numericAxis finds the last axis whose values are three or more numbers. It
// takes the methods' own axis only if there is no other.
func (c *content) numericAxis() (axis int, numbers map[string]float64) {
	for axis, a := range slices.Backward(c.Axes) {
		numbers = map[string]float64{}
		for _, value := range a.Values {
			if number, err := strconv.ParseFloat(value, 64); err == nil && number >= 0 && number < 1e100 {
				numbers[value] = number
			}
		}
		if (axis != c.Method || len(c.Axes) == 1) && len(numbers) == len(a.Values) && len(numbers) >= 3 {
			return axis, numbers
		}
	}
	return -1, nil
}

// scoreBySetting shows what a number such as the loss rate or the count of servers costs each method.
func (c *content) scoreBySetting() []figure {
	axis, numbers := c.numericAxis()
	if axis < 0 || axis != c.Method && len(c.Axes[c.Method].Values) > mostSeries {
		return nil
	}
	var panels []chart.LinePanel
	x, low, high := chart.Axis{Label: c.KeyTitle(c.Axes[axis].Key), Whole: true}, math.Inf(1), 0.0
	for _, g := range c.Groups {
		e, number := c.Shown(g.Mean(c.Final(c.Headline()))), numbers[g.Values[axis]]
		x.Whole, low, high = x.Whole && number == math.Trunc(number), min(low, number), max(high, number)
		if e.N == 0 {
			continue
		}
		title := c.Label(g.Values, c.Method, axis)
		panel := findOrAdd(&panels, chart.LinePanel{Title: title}, func(p chart.LinePanel) string { return p.Title })
		line := chart.Series{Label: c.methodLabel(g), Style: c.style(g)}
		if axis == c.Method {
			line = chart.Series{Style: otherStyle(0)}
		}
		s := findOrAdd(&panel.Series, line, func(s chart.Series) string { return s.Label })
		s.Points = append(s.Points, chart.Point{X: number, Y: e.Mean, Half: e.Half})
	}
	if len(panels) == 0 {
		return nil
	}
	x.Log, x.Ticks = low > 0 && high >= 30*low, slices.Sorted(maps.Values(numbers))
	panels, cut := first(panels, min(mostPanels, mostCurves/len(panels[0].Series)), "panels")
	lines := chart.Lines{Panels: panels, X: x}
	eachSeries(&lines, func(s chart.Series) {
		slices.SortFunc(s.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	})
	lines.Y = scaleY(&lines, c.Headline())
	return []figure{{
		lines.Figure().Noted(c.Basis()), c.Score.Key + "-by-setting", c.Headline().Title + " " + c.When() + " against " + strings.ToLower(x.Label),
		sentences(c.bandNote(), when(len(c.Troubles()) > 0, "Runs that diverged or failed are in no mean."), cut),
	}}
}

func findOrAdd[T any](items *[]T, item T, name func(T) string) *T {
	at := slices.IndexFunc(*items, func(other T) bool { return name(other) == name(item) })
	if at < 0 {
		at, *items = len(*items), append(*items, item)
	}
	return &(*items)[at]
}
