package stats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/runfolder"
)

// tuning is how the values of the tuned keys were chosen for one group.
type tuning struct {
	keys   []string
	trials []*trial
	chosen *trial
}

// trial is one value for each tuned key, with the runs that decide on it.
// It keeps nothing of their test scores.
type trial struct {
	runfolder.Candidate
	values      []string
	score, loss Estimate // on the validation set, at the runs' ends
	better      Direction
	outcomes    string
	open        bool // whether a run is yet to end, or would be tried again
}

// Chosen lists the runs of a sweep that enter its results, as indices of sweep.Runs.
// It goes by what dir holds so far; "" is a sweep that has no folder yet.
func Chosen(dir string, sweep runfolder.Sweep) []int {
	if !slices.ContainsFunc(sweep.Axes, func(a runfolder.Axis) bool { return a.Tuned }) {
		dir = "" // there is nothing to read
	}
	chosen, _ := choose(sweep, members(dir, sweep))
	return chosen
}

// choose returns the indices of the runs chosen, and the tuning of each.
func choose(sweep runfolder.Sweep, member func(int) *Run) (chosen []int, tunings map[int]*tuning) {
	var keys []string
	for _, axis := range sweep.Axes {
		if axis.Tuned {
			keys = append(keys, axis.Key)
		}
	}
	tunings = map[int]*tuning{}
	for _, contest := range sweep.Contests() {
		winner, t := contest[0], (*tuning)(nil)
		if len(keys) > 0 {
			t = &tuning{keys: keys}
			for _, candidate := range contest {
				t.trials = append(t.trials, newTrial(sweep, candidate, member))
			}
			t.chosen = slices.MaxFunc(t.trials, (*trial).compare) // the first of equals
			winner = t.chosen.Candidate
		}
		for _, i := range slices.Concat(winner.Tuning, winner.Later) {
			chosen, tunings[i] = append(chosen, i), t
		}
	}
	slices.Sort(chosen)
	return chosen, tunings
}

func newTrial(sweep runfolder.Sweep, candidate runfolder.Candidate, member func(int) *Run) *trial {
	t := &trial{Candidate: candidate}
	for a, value := range sweep.Runs[slices.Concat(candidate.Tuning, candidate.Later)[0]].Values {
		if sweep.Axes[a].Tuned {
			t.values = append(t.values, value)
		}
	}
	var runs []*Run
	var scores, losses []float64
	for _, i := range candidate.Tuning {
		r := member(i)
		runs, t.open = append(runs, r), t.open || r.Status != runfolder.StatusDone && r.Status != runfolder.StatusDiverged
		for _, end := range r.last() {
			score := ScoreMetric(runfolder.Validation, r.Setup.Task.Headline())
			scores, losses, t.better = append(scores, float64(score.Of(&end))), append(losses, float64(end.ValidationLoss)), score.Better
		}
	}
	t.score, t.loss, t.outcomes = Mean(scores...), Mean(losses...), Outcomes(runs)
	return t
}

// compare is positive if t is the better. Fewer lost runs come before any score,
// or a rate that diverges on most seeds could win on the one that is left.
func (t *trial) compare(other *trial) int {
	return cmp.Or(cmp.Compare(t.score.N, other.score.N),
		cmp.Compare(t.score.Mean*float64(t.better), other.score.Mean*float64(other.better)),
		cmp.Compare(-t.loss.Mean, -other.loss.Mean))
}

// edges words each chosen number that is the lowest or the highest tried. Nothing lies below 0.
func (t *tuning) edges(name func(key string) string) []string {
	var edges []string
	for k, key := range t.keys {
		var grid []float64
		for _, one := range t.trials {
			if value, err := strconv.ParseFloat(one.values[k], 64); err == nil {
				grid = append(grid, value)
			}
		}
		switch value, err := strconv.ParseFloat(t.chosen.values[k], 64); {
		case err != nil || value == 0 || t.chosen.score.N == 0 || slices.Min(grid) == slices.Max(grid):
		case value == slices.Min(grid):
			edges = append(edges, "lowest "+name(key))
		case value == slices.Max(grid):
			edges = append(edges, "highest "+name(key))
		}
	}
	return edges
}

func (s *Study) tunedGroups() []*Group {
	return slices.DeleteFunc(slices.Clone(s.Groups), func(g *Group) bool { return g.Runs[0].tuning == nil })
}

// TunedKeys lists the keys whose values were chosen by validation score.
func (s *Study) TunedKeys() []string {
	var keys []string
	for _, g := range s.tunedGroups() {
		keys = append(keys, slices.DeleteFunc(slices.Clone(g.Runs[0].tuning.keys), func(key string) bool { return slices.Contains(keys, key) })...)
	}
	return keys
}

// Grid lists the values of a tuned key that a group tried.
func (g *Group) Grid(key string) []string {
	var values []string
	if t := g.Runs[0].tuning; t != nil {
		for _, one := range t.trials {
			if value := t.value(one, key); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

func (t *tuning) value(of *trial, key string) string {
	if k := slices.Index(t.keys, key); k >= 0 {
		return of.values[k]
	}
	return ""
}

func (s *Study) warnTuning() {
	var edges, open, lost []string
	for _, g := range s.tunedGroups() {
		switch t := g.Runs[0].tuning; {
		case slices.ContainsFunc(t.trials, func(one *trial) bool { return one.open }):
			open = append(open, s.GroupLabel(g))
		case t.chosen.score.N < len(t.chosen.Tuning):
			lost = append(lost, s.GroupLabel(g))
		case len(t.edges(s.KeyName)) > 0:
			edges = append(edges, fmt.Sprintf("%s (%s)", s.GroupLabel(g), strings.Join(t.edges(s.KeyName), ", ")))
		}
	}
	if s.testsOverlapTuning() {
		s.warnf("%s To keep them apart, give data.test a file, or set data.test_sites.", s.TuningAndTest())
	}
	if len(open) > 0 {
		s.warnf("Some tuning runs have failed or not ended, so these have only the best values so far: %s.", listLabels(open))
	}
	if len(lost) > 0 {
		s.warnf("Every value tried diverged on some seed for %s.", listLabels(lost))
	}
	if len(edges) > 0 {
		s.warnf("A value was chosen at the edge of its grid, and a better one may lie beyond, for %s.", listLabels(edges))
	}
}

// testsOverlapTuning reports whether one seed's validation samples may be among another's test samples.
func (s *Study) testsOverlapTuning() bool {
	runs := slices.DeleteFunc(s.Plain().started(), func(r *Run) bool { return r.tuning == nil })
	return len(distinct(runs, seedOf)) > 1 && slices.ContainsFunc(runs, func(r *Run) bool { return r.Setup.TestSeeded })
}

// TuningAndTest is the sentence that says how far the test set was kept out of the tuning.
func (s *Study) TuningAndTest() string {
	if s.testsOverlapTuning() {
		return "No test score takes part in the choice, but each seed draws its own test set, so one seed's validation samples may be test samples of another."
	}
	return "The test set takes no part in the choice."
}

// TuningRule words how values were chosen, to follow "by". It is empty without tuning.
func (s *Study) TuningRule() string {
	groups := s.tunedGroups()
	if len(groups) == 0 {
		return ""
	}
	chosen := groups[0].Runs[0].tuning.chosen
	seeds := "averaged over the seeds"
	switch n := len(chosen.Tuning); {
	case len(chosen.Later) > 0 && n == 1:
		seeds = "on the first seed"
	case len(chosen.Later) > 0:
		seeds = fmt.Sprintf("averaged over the first %d seeds", n)
	case n == 1:
		seeds = "on the one seed"
	}
	return fmt.Sprintf("validation %s after the last round, %s", s.Tasks()[0].Headline().Label, seeds)
}

// trialRow is a row of a table of tuning.
type trialRow struct {
	group *Group
	*tuning
	trial *trial
}

// tuningTables gives the values chosen, and all that were tried.
func (s *Study) tuningTables() (chosen, tried Table) {
	var winners, all []trialRow
	for _, g := range s.tunedGroups() {
		t := g.Runs[0].tuning
		winners = append(winners, trialRow{g, t, t.chosen})
		for _, one := range t.trials {
			all = append(all, trialRow{g, t, one})
		}
	}
	if len(winners) == 0 {
		return Table{}, Table{}
	}
	fields := axisFields(s, func(row trialRow) []string { return row.group.Values })
	for _, key := range s.TunedKeys() {
		fields = append(fields, words(key, s.KeyTitle(key), func(row trialRow) string { return row.value(row.trial, key) }))
	}
	labels := len(fields)
	fields = slices.Clip(append(fields, field[trialRow]{ScoreMetric(runfolder.Validation, s.Tasks()[0].Headline()).Column, func(row trialRow) Cell {
		return Cell{Estimate: row.trial.score, Of: len(row.trial.Tuning)}
	}}))
	note := "Chosen by " + s.TuningRule() + ". "
	if len(winners[0].trial.Tuning) > 1 {
		note += fmt.Sprintf("Mean over %d seeds ± %s. ", len(winners[0].trial.Tuning), s.Spread())
	}
	if samples := s.samples(func(setup runfolder.Setup) int { return setup.ValidationSamples }); samples != "" {
		note += "There are " + samples + " validation samples. "
	}
	note += s.TuningAndTest()
	chosen = tabulate(s, Table{Name: "tuning", Title: "Values chosen by tuning", Note: note}, winners, append(fields,
		words("tried", "Tried", func(row trialRow) string { return strconv.Itoa(len(row.trials)) }),
		words("edge", "At an edge", func(row trialRow) string { return strings.Join(row.edges(s.KeyName), ", ") })))
	tried = tabulate(s, Table{Name: "tuning-grid", Title: "Every value tried", Note: note}, all, append(fields,
		words("runs", "Runs", func(row trialRow) string { return row.trial.outcomes }),
		words("chosen", "Chosen", func(row trialRow) string { return map[bool]string{true: "yes"}[row.trial == row.chosen] })))
	tried.Labels = labels
	return chosen.Trimmed(), tried.Trimmed()
}

// listLabels is phrase.List for labels, which may hold commas themselves.
func listLabels(labels []string) string {
	const most = 6
	if len(labels) > most {
		return strings.Join(labels[:most], "; ") + "; and " + strconv.Itoa(len(labels)-most) + " more"
	}
	return strings.Join(labels, "; ")
}
