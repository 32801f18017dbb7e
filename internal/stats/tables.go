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
	"github.com/starling-fl/starling/internal/task"
)

// field is a column together with the way to fill it for a row's subject.
type field[Subject any] struct {
	Column
	cell func(Subject) Cell
}

// tabulate applies the report's names and its choice of spread.
func tabulate[Subject any](s *Study, t Table, subjects []Subject, fields []field[Subject]) Table {
	t.Note, t.Labels, t.Deviations = strings.TrimSpace(t.Note), len(s.Axes), s.deviations()
	for _, f := range fields {
		if f.Unit != Text && f.Over == "" && !strings.HasSuffix(f.Key, toTargetSuffix) {
			f.Column = s.titled(f.Column)
		}
		t.Columns = append(t.Columns, f.Column)
	}
	for _, subject := range subjects {
		row := make([]Cell, len(fields))
		for i, f := range fields {
			row[i] = f.cell(subject)
			row[i].Estimate = s.Shown(row[i].Estimate)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// titled gives a column the report's name for it, or one that can stand alone.
func (s *Study) titled(c Column) Column {
	if strings.HasSuffix(c.Key, toTargetSuffix) && !strings.HasSuffix(c.Title, " to target") {
		c.Title += " to target"
	}
	c.Title = cmp.Or(s.names[c.Key], c.Title)
	return c
}

func words[Subject any](key, title string, text func(Subject) string) field[Subject] {
	return field[Subject]{Column{Key: key, Title: title}, func(subject Subject) Cell { return Cell{Text: text(subject)} }}
}

func axisFields[Subject any](s *Study, values func(Subject) []string) []field[Subject] {
	var fields []field[Subject]
	for i, key := range s.keys() {
		fields = append(fields, words(key, s.KeyTitle(key), func(subject Subject) string { return s.ValueName(i, values(subject)[i]) }))
	}
	return fields
}

func (s *Study) means(measures ...Measure) []field[*Group] {
	var fields []field[*Group]
	for _, m := range measures {
		leaders := s.leaders(m)
		fields = append(fields, field[*Group]{m.Column, func(g *Group) Cell { return Cell{Estimate: g.Mean(m), Of: len(g.Runs), Bold: leaders[g]} }})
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
	t = tabulate(s, t, groups, append(axes, slices.Concat(fields...)...)).Trimmed()
	if t.Bold = s.boldNote("of each column"); len(t.Columns) <= len(axes) {
		t.Rows = nil
	}
	for i := 1; i < len(groups); i++ {
		if s.Label(groups[i].Values, s.Method) != s.Label(groups[i-1].Values, s.Method) {
			t.Starts, t.Bold = append(t.Starts, i), s.boldNote("of each column within a setting")
		}
	}
	return t
}

// Tables returns the tables that have something to show, the main one first.
func (s *Study) Tables() []Table {
	var scoresNote string
	if s.hasClasses() {
		scoresNote = "Precision, recall and F1 are macro averages. "
	}
	if slices.ContainsFunc(s.Runs, (*Run).ScoresOwnModels) {
		scoresNote += "Where servers keep their own models, the scores cover those, and the saved model is their mean."
	}
	chosen, tried := s.tuningTables()
	tables := []Table{
		s.results(s.Final(ScoreMetric(validation, s.Score)), s.Final(TestLoss)),
		s.target(), s.ownMeasures(), s.faults(), s.grid(), s.differences(), chosen, tried,
		s.Means("scores", "Scores "+s.When(),
			strings.TrimSpace(scoresNote)+s.positiveNote(),
			s.Scores()...),
		s.Means("costs", "Costs "+s.When(),
			"Compute is summed over cores, and leaves out testing. Build time is the wall time of training, and "+strings.ToLower(s.Times()[1].Title)+" that of one model over the test set. Real times compare fairly only between runs that had the machine to themselves.",
			append(s.costs(), s.Times()...)...),
		s.sites(),
	}
	if len(s.Groups) > 1 {
		tables = append(tables, s.Comparison())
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
	return s.byGroup(Table{Name: name, Title: title, Note: s.Basis() + " " + note}, s.Groups, s.means(measures...))
}

func (s *Study) ownMeasures() Table {
	var measures []Measure
	for _, m := range s.OwnMetrics() {
		measures = append(measures, s.Final(m))
	}
	var note string
	if slices.ContainsFunc(measures, func(m Measure) bool { return strings.HasSuffix(m.Key, "_worst_tenth") }) {
		note = "Local scores are on each honest server's held-out samples. Their spread is the standard deviation over the servers."
	}
	return s.Means("measures", "Measures "+s.When(), note, measures...)
}

func (s *Study) costs() []Measure {
	return []Measure{s.Final(SamplesTrained), s.Final(MessagesSent), s.Final(BytesSent), s.Final(VirtualSeconds), s.Final(ComputeSeconds)}
}

// lostNote explains the counts of runs, where some have no value.
func (s *Study) lostNote(measures ...Measure) string {
	for _, m := range measures {
		for _, g := range s.Groups {
			if n := g.Mean(m).N; n > 0 && n < len(g.Runs) {
				return "A run that did not get that far is in no mean, so n says how many are."
			}
		}
	}
	return ""
}

func probability(key, title string, p func(*Group) float64) field[*Group] {
	return field[*Group]{Column{Key: key, Title: title, Unit: Probability}, func(g *Group) Cell { return Cell{Estimate: Mean(p(g))} }}
}

func (s *Study) adjusted(comparisons map[*Group]Comparison) []field[*Group] {
	if !s.Corrected() {
		return nil
	}
	return []field[*Group]{probability("p_holm", "p (Holm)", func(g *Group) float64 { return comparisons[g].Adjusted })}
}

func (s *Study) results(more ...Measure) Table {
	score := s.Final(s.Headline())
	comparisons := s.Comparisons(score)
	t := Table{Name: "results", Title: "Results " + s.When(), Note: s.scoreNote() + s.verdictNote(comparisons) + s.lostNote(score), Hint: s.verdictHint()}
	if len(s.Groups) > 1 && score.Better == Lower {
		t.Note = strings.TrimSpace(t.Note) + " A lower " + s.Score.Label + " is better."
	}
	return s.byGroup(t, s.Groups,
		[]field[*Group]{words("runs", "Runs", func(g *Group) string { return Outcomes(g.Runs) })},
		s.means(score),
		[]field[*Group]{difference(score, "Difference")},
		s.adjusted(comparisons),
		[]field[*Group]{words("verdict", "Verdict", func(g *Group) string {
			switch g.Baseline {
			case nil:
				return ""
			case g:
				return "baseline"
			default:
				return comparisons[g].Verdict(score.Better)
			}
		})},
		s.means(s.momentColumns()...),
		s.means(more...))
}

func (s *Study) toTarget() []Measure {
	return []Measure{s.ToTarget(Rounds), s.ToTarget(SamplesTrained), s.ToTarget(BytesSent), s.ToTarget(ComputeSeconds), s.ToTarget(VirtualSeconds)}
}

func (s *Study) target() Table {
	aimed := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Target == 0 })
	goal := func(r *Run) string {
		if score := r.TargetScore(); score.Unit != task.Fraction {
			return fmt.Sprintf("%s of %.6g", score.Label, r.Target)
		}
		return fmt.Sprintf("%s of %.6g%%", r.TargetScore().Label, 100*r.Target)
	}
	targets := distinct(aimed, goal)
	if len(targets) == 0 {
		return Table{}
	}
	t := Table{
		Name: "target", Title: "To a test " + targets[0],
		Note: s.Basis() + " Taken in the first tested round that reaches the target, over the runs that reach it.",
	}
	var fields []field[*Group]
	if len(targets) > 1 {
		t.Title = "To the target"
		fields = append(fields, words("target", "Target", func(g *Group) string { return goal(g.Runs[0]) }))
	}
	if s.Round() > 0 {
		t.Title += fmt.Sprint(" by round ", s.Round())
	}
	fields = append(fields, words("reached", "Reached", s.reached))
	for _, m := range s.toTarget() {
		if m.Column == s.ToTarget(SamplesTrained).Column && !s.UnevenRounds() {
			continue
		}
		leaders := s.leaders(m)
		fields = append(fields, field[*Group]{m.Column, func(g *Group) Cell { return Cell{Estimate: g.Mean(m), Bold: leaders[g]} }})
	}
	return s.byGroup(t, slices.DeleteFunc(slices.Clone(s.Groups), func(g *Group) bool { return g.Runs[0].Target == 0 }), fields)
}

// reached counts the runs that reach the target, and those that stopped too early to tell.
func (s *Study) reached(g *Group) string {
	reached, open := 0, 0
	for _, r := range g.Runs {
		ended := r.Status == runfolder.StatusDone && s.Round() == 0 || r.Status == runfolder.StatusDiverged || s.Round() > 0 && len(r.Rounds) >= s.Round()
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
	score := s.Final(s.Headline())
	comparisons := s.Comparisons(score)
	fields := []field[*Group]{difference(score, score.Title), probability("p", "p", func(g *Group) float64 { return comparisons[g].P })}
	fields = append(fields, s.adjusted(comparisons)...)
	for _, m := range []Metric{ScoreMetric(validation, s.Score), TestLoss, BytesSent, ComputeSeconds, VirtualSeconds} {
		fields = append(fields, difference(s.Final(m), m.Title))
	}
	for _, m := range []Metric{Rounds, VirtualSeconds} {
		fields = append(fields, difference(s.ToTarget(m), m.Title+" to target"))
	}
	return s.byGroup(Table{
		Name: "differences", Title: "Differences from the baseline " + s.When(),
		Note: s.Basis() + " Each run less the baseline's run with the same seed and other settings. The p-value is of the paired t-test of the first difference. Nothing is corrected for multiple comparisons unless its heading says so.",
	}, slices.DeleteFunc(slices.Clone(s.Groups), func(g *Group) bool { return !g.Compared() }), fields)
}

// SiteResult is one group's score on one site's test samples.
type SiteResult struct {
	Group                *Group
	Site                 string
	Samples, Score, Loss Estimate
}

// SiteResults returns a group's scores by site, the worst first.
func (s *Study) SiteResults(g *Group) []SiteResult {
	type values struct{ samples, score, loss []float64 }
	sites := map[string]values{}
	for _, r := range g.Runs {
		if ending := s.Ending(r); ending != nil {
			for _, site := range ending.Sites {
				v := sites[site.Site]
				sites[site.Site] = values{append(v.samples, float64(site.Samples)), append(v.score, float64(site.Score(s.Score))), append(v.loss, float64(site.Loss))}
			}
		}
	}
	var results []SiteResult
	for site, v := range sites {
		if score := Mean(v.score...); score.N > 0 {
			results = append(results, SiteResult{g, site, Mean(v.samples...), score, Mean(v.loss...)})
		}
	}
	slices.SortFunc(results, func(a, b SiteResult) int {
		return cmp.Or(int(s.Headline().Better)*cmp.Compare(a.Score.Mean, b.Score.Mean), cmp.Compare(a.Site, b.Site))
	})
	return results
}

func (s *Study) sites() Table {
	var results []SiteResult
	for _, g := range s.Groups {
		results = append(results, s.SiteResults(g)...)
	}
	t := tabulate(s, Table{Name: "sites", Title: "Scores by site", Note: s.Basis() + " The worst site comes first."}, results, append(
		axisFields(s, func(r SiteResult) []string { return r.Group.Values }),
		words("site", "Site", func(r SiteResult) string { return r.Site }),
		field[SiteResult]{Column{Key: "samples", Title: "Test samples", Unit: Count}, func(r SiteResult) Cell { return Cell{Estimate: r.Samples} }},
		field[SiteResult]{s.Headline().Column, func(r SiteResult) Cell { return Cell{Estimate: r.Score} }},
		field[SiteResult]{TestLoss.Column, func(r SiteResult) Cell { return Cell{Estimate: r.Loss} }},
	))
	t.Labels++
	return t
}

// runWords are the columns of RunTable that are no measures.
var runWords = []string{"seed", "adversaries", "status", "rounds_done", "params_sha256", "folder", "error"}

// RunTable has a row for each run, and the same columns whatever was measured.
func (s *Study) RunTable() Table {
	fields := axisFields(s, func(r *Run) []string { return r.Values })
	fields = append(fields, words("seed", "Seed", seedOf))
	for _, key := range s.TunedKeys() {
		fields = append(fields, words(key, s.KeyTitle(key), func(r *Run) string {
			if r.tuning == nil {
				return ""
			}
			return r.tuning.value(r.tuning.chosen, key)
		}))
	}
	if slices.ContainsFunc(s.Runs, func(r *Run) bool { return len(r.Setup.Adversaries) > 0 }) {
		fields = append(fields, words("adversaries", "Adversaries", (*Run).Adversaries))
	}
	fields = append(fields, words("status", "Status", func(r *Run) string { return r.Status }))
	finished := Measure{Column{Key: "rounds_done", Title: "Rounds", Unit: Count}, func(r *Run) float64 { return float64(len(r.Rounds)) }}
	for _, m := range append([]Measure{finished}, s.measures()...) {
		m.Column = s.titled(m.Column)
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
	t := tabulate(s, Table{Name: "runs", Title: "Every run"}, s.Runs, fields)
	if samples := s.samples(func(setup runfolder.Setup) int { return setup.TestSamples }); samples != "" {
		t.Note = "One seed a row; " + samples + " test samples."
	}
	t.Labels++
	return t
}
