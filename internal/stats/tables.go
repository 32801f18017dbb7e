package stats

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/internal/runfolder"
)

// field is a column together with the way to fill it for a row's subject.
type field[Subject any] struct {
	Column
	cell func(Subject) Cell
}

func tabulate[Subject any](t Table, subjects []Subject, fields []field[Subject]) Table {
	for _, f := range fields {
		t.Columns = append(t.Columns, f.Column)
	}
	for _, subject := range subjects {
		row := make([]Cell, len(fields))
		for i, f := range fields {
			row[i] = f.cell(subject)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func words[Subject any](key, title string, text func(Subject) string) field[Subject] {
	return field[Subject]{Column{key, title, Text}, func(subject Subject) Cell { return Cell{Text: text(subject)} }}
}

func axisFields[Subject any](s *Study, values func(Subject) []string) []field[Subject] {
	var fields []field[Subject]
	for i, key := range s.keys() {
		fields = append(fields, words(key, AxisTitle(key), func(subject Subject) string { return values(subject)[i] }))
	}
	return fields
}

// AxisTitle words a config key as a heading: "Algorithm", "Network loss".
func AxisTitle(key string) string {
	if key == "cases" || key == "" {
		return "Case"
	}
	return titleOf(key)
}

func titleOf(key string) string {
	title := []rune(strings.NewReplacer(".name", "", ".", " ", "_", " ").Replace(key) + " ")
	return strings.TrimSpace(strings.ToUpper(string(title[0])) + string(title[1:]))
}

func means(measures ...Measure) []field[*Group] {
	var fields []field[*Group]
	for _, m := range measures {
		fields = append(fields, field[*Group]{m.Column, func(g *Group) Cell { return Cell{Estimate: g.Mean(m), Of: len(g.Runs)} }})
	}
	return fields
}

func difference(m Measure, title string) field[*Group] {
	return field[*Group]{m.Difference(title), func(g *Group) Cell {
		return Cell{Estimate: g.Difference(m), Of: len(g.Runs)}
	}}
}

// byGroup has no rows if no group has a figure for it.
func (s *Study) byGroup(t Table, groups []*Group, fields ...[]field[*Group]) Table {
	axes := axisFields(s, func(g *Group) []string { return g.Values })
	t = tabulate(t, groups, append(axes, slices.Concat(fields...)...)).Trimmed()
	if len(t.Columns) <= len(axes) {
		t.Rows = nil
	}
	return t
}

// When words the point at which measures are taken.
func (s *Study) When() string {
	if s.round > 0 {
		return fmt.Sprintf("at round %d", s.round)
	}
	done := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Status != runfolder.StatusDone })
	if len(done) == 0 {
		return "so far"
	}
	if lengths := distinct(done, func(r *Run) string { return r.Setting("rounds") }); len(lengths) == 1 && done[0].Length > 1 {
		return fmt.Sprintf("after %s rounds", lengths[0])
	}
	return "at the end"
}

// Seeded reports whether any group has several runs, and so an interval.
func (s *Study) Seeded() bool { return len(s.Groups) < len(s.Runs) }

func (s *Study) intervalNote() string {
	if !s.Seeded() {
		return ""
	}
	return "Mean over seeds ± half its 95% t-interval. "
}

// Tables returns the tables that have something to show, the main one first.
func (s *Study) Tables() []Table {
	tables := []Table{
		s.results(s.Final(ValidationAccuracy), s.Final(TestLoss)),
		s.target(), s.ownMeasures(), s.grid(), s.differences(),
		s.Means("scores", "Scores "+s.When(),
			"Precision, recall and F1 are macro averages. Under gossip they cover the servers' own models, and the saved model is the mean of those."+s.positiveNote(),
			s.Scores()...),
		s.Means("costs", "Costs "+s.When(),
			"Compute is summed over cores, and leaves out testing. Build time is the wall time of training, and classification time that of one model over the test set. Real times compare fairly only between runs that had the machine to themselves.",
			append(s.costs(), s.Times()...)...),
		s.sites(),
	}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

func (s *Study) positiveNote() string {
	binary := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Summary == nil || r.Summary.PositiveClass == "" })
	classes := distinct(binary, func(r *Run) string { return fmt.Sprintf("%q", r.Summary.PositiveClass) })
	if len(classes) == 0 {
		return ""
	}
	return " AUPRC takes " + phrase.List(classes) + " as the positive class."
}

// Means tabulates measures by group.
func (s *Study) Means(name, title, note string, measures ...Measure) Table {
	return s.byGroup(Table{Name: name, Title: title, Note: s.intervalNote() + note}, s.Groups, means(measures...))
}

func (s *Study) ownMeasures() Table {
	var measures []Measure
	for _, m := range s.OwnMetrics() {
		measures = append(measures, s.Final(m))
	}
	return s.Means("measures", "Measures "+s.When(), "", measures...)
}

func (s *Study) costs() []Measure {
	return []Measure{s.Final(SamplesTrained), s.Final(MessagesSent), s.Final(BytesSent), s.Final(VirtualSeconds), s.Final(ComputeSeconds)}
}

func (s *Study) results(more ...Measure) Table {
	accuracy := s.Final(TestAccuracy)
	t := Table{Name: "results", Title: "Results " + s.When(), Note: s.intervalNote()}
	if slices.ContainsFunc(s.Groups, (*Group).Compared) {
		t.Note += "Differences from the baseline are paired by seed. "
	}
	if len(s.Runs) > 1 && slices.ContainsFunc(s.Runs, func(r *Run) bool { return math.IsNaN(accuracy.Of(r)) }) {
		t.Note += "A run that did not get that far is in no mean, so n says how many are."
	}
	return s.byGroup(t, s.Groups,
		[]field[*Group]{words("runs", "Runs", func(g *Group) string { return Outcomes(g.Runs) })},
		means(accuracy),
		[]field[*Group]{difference(accuracy, "Difference"), words("verdict", "Verdict", func(g *Group) string {
			switch g.Baseline {
			case nil:
				return ""
			case g:
				return "baseline"
			default:
				return g.Difference(accuracy).Verdict()
			}
		})},
		means(more...))
}

// grid has the test accuracies once more, with a column for each method, as papers print them.
func (s *Study) grid() Table {
	const mostColumns = 10
	facets := s.Facets()
	if len(facets) < 2 || len(s.Axes[s.Method].Values) > mostColumns {
		return Table{}
	}
	fields := slices.Delete(axisFields(s, func(f Facet) []string { return f.Groups[0].Values }), s.Method, s.Method+1)
	for _, method := range s.Axes[s.Method].Values {
		label := s.ValueLabel(s.Method, method)
		fields = append(fields, field[Facet]{Column{label, label, Percent}, func(f Facet) Cell {
			for _, g := range f.Groups {
				if g.Values[s.Method] == method {
					return Cell{Text: Outcomes(g.Runs), Estimate: g.Mean(s.Final(TestAccuracy)), Of: len(g.Runs)}
				}
			}
			return Cell{Estimate: Mean()}
		}})
	}
	return tabulate(Table{Name: "accuracy-grid", Title: "Test accuracy " + s.When(), Note: s.intervalNote()}, facets, fields)
}

func (s *Study) toTarget() []Measure {
	return []Measure{s.ToTarget(Rounds), s.ToTarget(SamplesTrained), s.ToTarget(BytesSent), s.ToTarget(ComputeSeconds), s.ToTarget(VirtualSeconds)}
}

func (s *Study) target() Table {
	aimed := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Target == 0 })
	percent := func(r *Run) string { return fmt.Sprintf("%.6g%%", 100*r.Target) }
	targets := distinct(aimed, percent)
	if len(targets) == 0 {
		return Table{}
	}
	t := Table{
		Name: "target", Title: "To a test accuracy of " + targets[0],
		Note: "Taken in the first tested round that reaches the target, over the runs that reach it.",
	}
	var fields []field[*Group]
	if len(targets) > 1 {
		t.Title = "To the target accuracy"
		fields = append(fields, words("target", "Target", func(g *Group) string { return percent(g.Runs[0]) }))
	}
	if s.round > 0 {
		t.Title += fmt.Sprint(" by round ", s.round)
	}
	fields = append(fields, words("reached", "Reached", s.reached))
	for _, m := range s.toTarget() {
		if m.Column == s.ToTarget(SamplesTrained).Column && !s.UnevenRounds() {
			continue
		}
		fields = append(fields, field[*Group]{m.Column, func(g *Group) Cell { return Cell{Estimate: g.Mean(m)} }})
	}
	return s.byGroup(t, slices.DeleteFunc(slices.Clone(s.Groups), func(g *Group) bool { return g.Runs[0].Target == 0 }), fields)
}

// reached counts the runs that reach the target, and those that stopped too early to tell.
func (s *Study) reached(g *Group) string {
	reached, open := 0, 0
	for _, r := range g.Runs {
		ended := r.Status == runfolder.StatusDone && s.round == 0 || r.Status == runfolder.StatusDiverged || s.round > 0 && len(r.Rounds) >= s.round
		if !math.IsNaN(s.ToTarget(Rounds).Of(r)) {
			reached++
		} else if !ended {
			open++
		}
	}
	text := fmt.Sprintf("in %d of %d", reached, len(g.Runs))
	if open > 0 {
		text += fmt.Sprintf(" (%d unfinished)", open)
	}
	return text
}

func (s *Study) differences() Table {
	var fields []field[*Group]
	for _, m := range []Metric{TestAccuracy, ValidationAccuracy, TestLoss, BytesSent, ComputeSeconds, VirtualSeconds} {
		fields = append(fields, difference(s.Final(m), m.Title))
	}
	for _, m := range []Metric{Rounds, VirtualSeconds} {
		fields = append(fields, difference(s.ToTarget(m), m.Title+" to target"))
	}
	return s.byGroup(Table{
		Name: "differences", Title: "Differences from the baseline " + s.When(),
		Note: s.intervalNote() + "Each run less the baseline's run with the same seed and other settings. The intervals are not corrected for multiple comparisons.",
	}, slices.DeleteFunc(slices.Clone(s.Groups), func(g *Group) bool { return !g.Compared() }), fields)
}

// SiteResult is one group's score on one site's test samples.
type SiteResult struct {
	Group                   *Group
	Site                    string
	Samples, Accuracy, Loss Estimate
}

// SiteResults returns a group's scores by site, the worst first.
func (s *Study) SiteResults(g *Group) []SiteResult {
	type values struct{ samples, accuracy, loss []float64 }
	sites := map[string]values{}
	for _, r := range g.Runs {
		if ending := s.Ending(r); ending != nil {
			for _, score := range ending.Sites {
				v := sites[score.Site]
				sites[score.Site] = values{append(v.samples, float64(score.Samples)), append(v.accuracy, float64(score.Accuracy)), append(v.loss, float64(score.Loss))}
			}
		}
	}
	var results []SiteResult
	for site, v := range sites {
		if accuracy := Mean(v.accuracy...); accuracy.N > 0 {
			results = append(results, SiteResult{g, site, Mean(v.samples...), accuracy, Mean(v.loss...)})
		}
	}
	slices.SortFunc(results, func(a, b SiteResult) int {
		return cmp.Or(cmp.Compare(a.Accuracy.Mean, b.Accuracy.Mean), cmp.Compare(a.Site, b.Site))
	})
	return results
}

func (s *Study) sites() Table {
	var results []SiteResult
	for _, g := range s.Groups {
		results = append(results, s.SiteResults(g)...)
	}
	return tabulate(Table{Name: "sites", Title: "Scores by site", Note: s.intervalNote() + "The worst site comes first."}, results, append(
		axisFields(s, func(r SiteResult) []string { return r.Group.Values }),
		words("site", "Site", func(r SiteResult) string { return r.Site }),
		field[SiteResult]{Column{"samples", "Test samples", Count}, func(r SiteResult) Cell { return Cell{Estimate: r.Samples} }},
		field[SiteResult]{TestAccuracy.Column, func(r SiteResult) Cell { return Cell{Estimate: r.Accuracy} }},
		field[SiteResult]{TestLoss.Column, func(r SiteResult) Cell { return Cell{Estimate: r.Loss} }},
	))
}

// RunTable has a row for each run, and the same columns whatever was measured.
func (s *Study) RunTable() Table {
	fields := append(axisFields(s, func(r *Run) []string { return r.Values }),
		words("seed", "Seed", seedOf),
		words("status", "Status", func(r *Run) string { return r.Status }))
	finished := Measure{Column{"rounds_done", "Rounds", Count}, func(r *Run) float64 { return float64(len(r.Rounds)) }}
	for _, m := range slices.Concat([]Measure{finished}, s.Scores(),
		[]Measure{s.Final(TestLoss), s.Final(ValidationAccuracy), s.Final(ValidationLoss), s.Final(ConsensusError)},
		s.costs(), s.Times(), s.toTarget()) {
		fields = append(fields, field[*Run]{m.Column, func(r *Run) Cell { return Cell{Estimate: Mean(m.Of(r))} }})
	}
	fields = append(fields,
		words("params_sha256", "Parameters' SHA-256", func(r *Run) string {
			if r.Summary == nil {
				return ""
			}
			return r.Summary.ParamsSHA256
		}),
		words("folder", "Folder", func(r *Run) string {
			if inside, err := filepath.Rel(s.Dirs[0], r.Dir); err == nil && s.Sweep {
				return filepath.ToSlash(inside)
			}
			return r.Dir
		}),
		words("error", "Error", func(r *Run) string { return r.Error }))
	return tabulate(Table{Name: "runs", Title: "Every run"}, s.Runs, fields)
}
