package stats

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/phrase"
)

func (s *Study) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, Printable(fmt.Sprintf(format, args...)))
}

// caution is warnf for what stays true whatever the moment and the baseline.
func (s *Study) caution(format string, args ...any) {
	s.cautions = append(s.cautions, Printable(fmt.Sprintf(format, args...)))
}

// clearlyMore is the ratio above which two costs are not alike.
const clearlyMore = 1.25

// warnTraining names the groups that trained clearly more or less than their baselines, by the round that is measured.
func (s *Study) warnTraining() {
	if _, limited := budgets[s.moment.Kind]; limited || s.moment.Kind == config.AtBest {
		return // the runs are not meant to have trained alike
	}
	samples := s.Final(SamplesTrained)
	var unlike []string
	for _, g := range s.Groups {
		if g.Baseline == nil {
			continue
		}
		if ratio := g.Mean(samples).Mean / g.Baseline.Mean(samples).Mean; ratio > clearlyMore || ratio < 1/clearlyMore {
			unlike = append(unlike, fmt.Sprintf("%s (%.2g times)", s.Label(g.Values), ratio))
		}
	}
	if len(unlike) > 0 {
		s.warnf("The methods did not train alike: the samples trained differ from the baseline's for %s.", listLabels(unlike))
	}
}

// warnBlowUps names the groups with an error that is finite, so that their runs count as done, but out of all proportion.
func (s *Study) warnBlowUps() {
	const factor = 100
	score := s.Final(s.Headline())
	if score.Better != Lower {
		return
	}
	var blown []string
	for _, facet := range s.Facets() {
		best := math.Inf(1)
		for _, g := range facet.Groups {
			if mean := g.Mean(score).Mean; mean > 0 {
				best = min(best, mean)
			}
		}
		for _, g := range facet.Groups {
			if g.Mean(score).Mean > factor*best {
				blown = append(blown, s.GroupLabel(g))
			}
		}
	}
	if len(blown) > 0 {
		s.warnf("The mean %s is over %d times the best for %s. Runs that blow up vary so much that a t-test may call them inconclusive, and make them bold.", s.Score.Label, factor, listLabels(blown))
	}
}

// warn names what makes the comparison less than fair.
func (s *Study) warn() {
	s.Warnings = slices.Clone(s.cautions)
	s.warnRuns()
	s.warnTuning()
	s.warnBudget()
	s.warnBlowUps()
	s.warnTasks()
	started := s.started()
	several := len(s.Dirs) > 1
	if several && !s.sameData() {
		s.warnData(started)
	}
	seeds := map[string]bool{}
	var uneven bool
	length := func(r *Run) string { return r.Setting("rounds") }
	for _, g := range s.Groups {
		seeds["{"+strings.Join(slices.Sorted(slices.Values(distinct(g.Runs, seedOf))), ", ")+"}"] = true
		uneven = uneven || len(distinct(startedOf(g.Runs), length)) > 1
	}
	if len(seeds) > 1 {
		s.warnf("The seeds differ: %s. Differences from the baseline use only the seeds that both sides have.", phrase.List(slices.Sorted(maps.Keys(seeds))))
	}
	if lengths := distinct(started, length); s.atEnd() && (uneven || several && len(lengths) > 1) {
		s.warnf("The runs have different lengths (%s rounds), and each is measured at its own end. `sim report --round N` measures all at one round.", phrase.List(lengths))
	}
	s.warnTraining()
	summed := slices.DeleteFunc(started, func(r *Run) bool { return r.Summary == nil })
	if versions := distinct(summed, func(r *Run) string { return strconv.Itoa(r.Summary.NumericsVersion) }); len(versions) > 1 {
		s.warnf("The runs have different numerics versions (%s), so equal configs need not give equal bits.", phrase.List(versions))
	}
}

func (s *Study) warnTasks() {
	var names []string
	for _, t := range s.Tasks() {
		names = append(names, t.String())
	}
	if len(names) > 1 {
		s.warnf("The runs have different tasks (%s). Verdicts and figures go by %s, which report.score changes; the table of scores has all.", phrase.List(names), s.Score.Label)
	}
}

func seedOf(r *Run) string   { return r.Seed }
func digestOf(r *Run) string { return r.Setup.DataDigest }

func startedOf(runs []*Run) []*Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.Config == nil })
}

func (s *Study) started() []*Run { return startedOf(s.Runs) }

func (s *Study) sameData() bool { return len(distinct(s.started(), digestOf)) <= 1 }

func (s *Study) warnData(started []*Run) {
	var sets []string
	for _, digest := range distinct(started, digestOf) {
		r := started[slices.IndexFunc(started, func(r *Run) bool { return digestOf(r) == digest })]
		sets = append(sets, fmt.Sprintf("%s (%.8s) in %s", r.Setting("data.name"), digest, r.Dir))
	}
	bySeed := distinct(started, func(r *Run) string { return identity([]string{r.Seed, digestOf(r)}) })
	consequence := "Their scores are not on the same samples."
	if len(bySeed) == len(distinct(started, seedOf)) {
		consequence = "That is expected only where the seed draws the test or validation split."
	}
	s.warnf("The data differ: %s. %s", phrase.List(sets), consequence)
}
