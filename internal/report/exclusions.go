package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// The kinds of excluded model, as indices.
const (
	ofAdversary = iota
	ofOther
)

var exclusionKinds = [2]stats.Column{
	ofAdversary: {Key: "adversaries_excluded", Title: "Adversaries' models", Unit: stats.Count},
	ofOther:     {Key: "others_excluded", Title: "Other models", Unit: stats.Count},
}

type offence struct {
	excluded, reason string
	kind             int
}

// tally counts one run's exclusions.
type tally struct {
	totals   [2]float64
	byRound  map[int][2]float64
	offences map[offence]float64
}

func tallyOf(r *stats.Run, until int) (*tally, error) {
	t := &tally{byRound: map[int][2]float64{}, offences: map[offence]float64{}}
	adversaries := map[string]bool{}
	for _, server := range r.Setup.Adversaries {
		adversaries[strconv.Itoa(server)] = true
	}
	return t, r.EachExclusion(func(round *runfolder.Round, e runfolder.Exclusion) {
		if round.Round > until {
			return
		}
		kind := ofOther
		if adversaries[e.Excluded] {
			kind = ofAdversary
		}
		counts := t.byRound[round.Round]
		counts[kind]++
		t.byRound[round.Round] = counts
		t.totals[kind]++
		t.offences[offence{e.Excluded, e.Reason, kind}]++
	})
}

// exclusions says who was left out and why in one run, and how often in each group of several.
func (c *content) exclusions() ([]stats.Table, []figure, error) {
	totals := map[*stats.Run][2]float64{}
	var found bool
	for _, r := range c.Runs {
		if r.Config == nil {
			continue
		}
		t, err := tallyOf(r, c.Until(r))
		if err != nil {
			return nil, nil, err
		}
		if len(c.Runs) == 1 && len(t.offences) > 0 {
			return []stats.Table{t.table(c.Until(r))}, t.figure(c.Until(r), r), nil
		}
		totals[r], found = t.totals, found || len(t.offences) > 0
	}
	if !found {
		return nil, nil, nil
	}
	var measures []stats.Measure
	for kind, column := range exclusionKinds {
		measures = append(measures, stats.Measure{Column: column, Of: func(r *stats.Run) float64 {
			if !c.Measured(r) {
				return math.NaN()
			}
			return totals[r][kind]
		}})
	}
	return []stats.Table{c.Means("exclusions", "Exclusions "+c.When(), "How often a model had been left out of a mix in a run.", measures...)}, nil, nil
}

func (t *tally) table(until int) stats.Table {
	table := stats.Table{Name: "exclusions", Title: fmt.Sprintf("Who was left out up to round %d, and why", until), Columns: []stats.Column{
		{Key: "excluded", Title: "Left out"}, {Key: "adversary", Title: "Adversary"}, {Key: "reason", Title: "Reason"},
		{Key: "times", Title: "Times", Unit: stats.Count},
	}}
	for _, o := range slices.SortedFunc(maps.Keys(t.offences), func(a, b offence) int {
		return cmp.Or(cmp.Compare(t.offences[b], t.offences[a]), cmp.Compare(a.excluded, b.excluded), cmp.Compare(a.reason, b.reason))
	}) {
		adversary := [2]string{ofAdversary: "yes", ofOther: "no"}[o.kind]
		table.Rows = append(table.Rows, []stats.Cell{{Text: o.excluded}, {Text: adversary}, {Text: o.reason}, {Estimate: stats.Mean(t.offences[o])}})
	}
	return table
}

func (t *tally) figure(until int, r *stats.Run) []figure {
	var panel chart.LinePanel
	for kind, column := range exclusionKinds {
		s := chart.Series{Label: column.Title, Style: otherStyle(kind)}
		for round := 1; round <= until; round++ {
			s.Points = append(s.Points, chart.Point{X: float64(round), Y: t.byRound[round][kind]})
		}
		if kind == ofOther || len(r.Setup.Adversaries) > 0 {
			panel.Series = append(panel.Series, s)
		}
	}
	lines := chart.Lines{
		Panels: []chart.LinePanel{panel},
		X:      chart.Axis{Label: "Round", Whole: true, FromZero: true}, Y: chart.Axis{Label: "Exclusions", Whole: true, FromZero: true},
	}
	return []figure{{lines.Figure(), "exclusions", "Exclusions by round", "A model counts once for each mix that left it out."}}
}
