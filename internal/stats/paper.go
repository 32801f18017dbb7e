package stats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/config"
)

// measures lists what sweep.csv has for each run.
func (s *Study) measures() []Measure {
	all := s.Scores()
	all = append(all, s.Final(TestLoss))
	for _, score := range s.TaskScores() {
		all = append(all, s.Final(ScoreMetric(validation, score)))
	}
	all = slices.Concat(all, []Measure{s.Final(ValidationLoss), s.Final(ConsensusError)}, s.costs(), s.Times(), s.toTarget())
	for _, own := range append(s.OwnMetrics(), s.faultMetrics()...) {
		m := s.Final(own)
		if slices.Contains(runWords, m.Key) || slices.ContainsFunc(all, func(other Measure) bool { return other.Key == m.Key }) {
			m.Key = "measure_" + m.Key
		}
		all = append(all, m)
	}
	return all
}

func (s *Study) measureKeys() []string {
	var keys []string
	for _, m := range s.measures() {
		keys = append(keys, m.Key)
	}
	return keys
}

// paperMeasures gives report.columns, or the study's score. It leaves out those that its error names.
func (s *Study) paperMeasures() (measures []Measure, err error) {
	all, keys := s.measures(), s.measureKeys()
	for _, key := range s.Options.Columns {
		at := slices.Index(keys, strings.ToLower(key))
		switch near := config.Nearest(key, keys); {
		case at < 0 && near != "":
			err = fmt.Errorf("report.columns: these runs have no %.80q; did you mean %q?", key, near)
		case at < 0:
			err = fmt.Errorf("report.columns: these runs have no %.80q; choose from %s", key, strings.Join(keys, ", "))
		case slices.ContainsFunc(s.Runs, func(r *Run) bool { return !math.IsNaN(all[at].Of(r)) }):
			measures = append(measures, all[at])
		default:
			err = fmt.Errorf("report.columns: no run has a value of %s %s", key, s.When())
		}
	}
	if len(measures) == 0 {
		measures = []Measure{s.Final(s.Headline())}
	}
	return measures, err
}

// Comparison is the paper's table: a row for each method, and columns for each other setting.
func (s *Study) Comparison() Table {
	measures, _ := s.paperMeasures() // reported when the study was arranged
	methods, title := []string{""}, "Method"
	name := func(string) string { return s.GroupLabel(s.Groups[0]) }
	if s.Method >= 0 {
		key := s.Axes[s.Method].Key
		methods, name = s.Axes[s.Method].Values, func(value string) string { return s.ValueName(s.Method, value) }
		if key != config.CaseAxis || s.names[key] != "" {
			title = s.KeyTitle(key)
		}
	}
	fields := []field[string]{words("method", title, name)}
	leaders := make([]map[*Group]bool, len(measures))
	for i, m := range measures {
		leaders[i] = s.leaders(m)
	}
	facets := s.Facets()
	for _, facet := range facets {
		for i, m := range measures {
			fields = append(fields, field[string]{s.under(facet, m.Column, len(measures)), func(method string) Cell {
				return s.methodCell(facet, method, m, leaders[i])
			}})
		}
	}
	t := Table{Name: "comparison", Title: "Results " + s.When(), Note: s.scoreNote() + s.lostNote(measures...)}
	if len(measures) == 1 {
		t.Title = s.titled(measures[0].Column).Title + " " + s.When()
	}
	t = tabulate(s, t, methods, fields)
	t.Labels, t.Bold = 1, s.boldNote("of each column")
	return t
}

// under heads a measure's column for one facet. What the neighbouring columns share goes above.
func (s *Study) under(facet Facet, c Column, measures int) Column {
	if c = s.titled(c); facet.Title == "" {
		return c
	}
	c.Key = facet.Title + ": " + c.Key
	if c.Over = facet.Title; measures == 1 {
		c.Over, c.Title = c.ownHeading(), facet.Title
	}
	return c
}

// methodCell is a method's mean in a facet or, where its runs broke, what became of them.
func (s *Study) methodCell(facet Facet, method string, m Measure, leaders map[*Group]bool) Cell {
	for _, g := range facet.Groups {
		if s.Method < 0 || g.Values[s.Method] == method {
			cell := Cell{Text: "–", Estimate: g.Mean(m), Of: len(g.Runs), Bold: leaders[g]}
			if !slices.ContainsFunc(g.Runs, func(r *Run) bool { return r.last() != nil }) {
				cell.Text = Outcomes(g.Runs)
			}
			return cell
		}
	}
	return Cell{Estimate: Mean()}
}

// grid has the score with a column for each method and a row for each other setting.
func (s *Study) grid() Table {
	const mostColumns = 10
	facets, m := s.Facets(), s.Final(s.Headline())
	if len(facets) < 2 || len(s.Axes[s.Method].Values) > mostColumns {
		return Table{}
	}
	fields := slices.Delete(axisFields(s, func(f Facet) []string { return f.Groups[0].Values }), s.Method, s.Method+1)
	leaders := s.leaders(m)
	for _, method := range s.Axes[s.Method].Values {
		label := s.ValueLabel(s.Method, method)
		fields = append(fields, field[Facet]{Column{Key: label, Title: label, Unit: m.Unit}, func(f Facet) Cell { return s.methodCell(f, method, m, leaders) }})
	}
	t := tabulate(s, Table{Name: s.Score.Key + "-grid", Title: m.Title + " " + s.When(), Note: s.scoreNote() + s.lostNote(m)}, facets, fields)
	t.Labels, t.Bold = len(s.Axes)-1, s.boldNote("of each row")
	return t
}
