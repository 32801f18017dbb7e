package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
)

// budgets holds the cost that each kind of budget limits.
var budgets = map[string]Metric{
	config.AtBytes: BytesSent, config.AtSamples: SamplesTrained, config.AtCompute: ComputeSeconds, config.AtVirtual: VirtualSeconds,
}

// Round is the round at which every run is measured, or 0 if there is no such one.
func (s *Study) Round() int {
	if s.moment.Kind == config.AtRound {
		return int(s.moment.Amount)
	}
	return 0
}

func (s *Study) atEnd() bool { return s.moment.Kind == "" || s.moment.Kind == config.AtEnd }

// measureAt moves the measures to a moment, unless it cannot be found in these runs.
func (s *Study) measureAt(m config.Moment) error {
	picks := make([][]round, len(s.Runs))
	for i, r := range s.Runs {
		picks[i] = s.pick(r, m)
	}
	if err := s.checkMoment(m, picks); err != nil {
		return err
	}
	for i, r := range s.Runs {
		r.measured = picks[i]
	}
	s.moment = m
	return nil
}

// measured gives the rounds whose figures stand for a run: none, one, or its last few.
func (s *Study) measured(r *Run) []round {
	if s.atEnd() {
		return r.last()
	}
	return r.measured
}

// Until is the last round of a run that the study's moment covers, or 0 if the run did not get that far.
func (s *Study) Until(r *Run) int {
	rows := r.measured
	if s.atEnd() {
		rows = r.Rounds
	}
	if len(rows) == 0 {
		return 0
	}
	return rows[len(rows)-1].Round
}

// Measured reports whether a run has figures at the study's moment.
func (s *Study) Measured(r *Run) bool { return len(s.measured(r)) > 0 }

func (r *Run) last() []round {
	if r.Status != runfolder.StatusDone {
		return nil
	}
	return r.Rounds[max(0, len(r.Rounds)-1):]
}

func (r *Run) tested() []round {
	headline := r.Setup.Task.Headline()
	return slices.DeleteFunc(slices.Clone(r.Rounds), func(row round) bool { return !row.Score(runfolder.Test, headline).Finite() })
}

func (s *Study) pick(r *Run, m config.Moment) []round {
	if m.Kind == config.AtEnd {
		return nil
	}
	rows, done := r.tested(), r.Status == runfolder.StatusDone
	switch cost, limited := budgets[m.Kind]; {
	case m.Kind == config.AtRound:
		return slices.DeleteFunc(slices.Clone(r.Rounds), func(row round) bool { return row.Round != int(m.Amount) })
	case limited:
		// A run that stopped with budget left would have gone on to another score.
		if len(rows) == 0 || !done && !(float64(cost.Of(&r.Rounds[len(r.Rounds)-1])) >= m.Amount) {
			return nil
		}
		rows = slices.DeleteFunc(rows, func(row round) bool { return !(float64(cost.Of(&row)) <= m.Amount) })
		return slices.Clone(rows[max(0, len(rows)-1):])
	case m.Kind == config.AtLast && done && len(rows) >= int(m.Amount):
		return slices.Clone(rows[len(rows)-int(m.Amount):])
	case m.Kind == config.AtBest && done:
		var best []round
		for _, row := range rows {
			value := row.Score(runfolder.Validation, s.Score)
			if value.Finite() && (best == nil || s.Score.Better(float64(value), float64(best[0].Score(runfolder.Validation, s.Score)))) {
				best = []round{row}
			}
		}
		return best
	}
	return nil
}

func (s *Study) checkMoment(m config.Moment, picks [][]round) error {
	if m.Kind == config.AtRound {
		return s.checkRound(int(m.Amount))
	}
	cost, limited := budgets[m.Kind]
	least := math.Inf(1)
	for i, r := range s.Runs {
		if len(picks[i]) > 0 || r.Status != runfolder.StatusDone || m.Kind == config.AtEnd {
			continue
		}
		switch tested := r.tested(); {
		case m.Kind == config.AtBest:
			return fmt.Errorf("report.at: best needs data.validation, since the test set takes no part in choosing a round, and %s has none", r.Dir)
		case m.Kind == config.AtLast:
			return fmt.Errorf("report.at: last=%v needs as many tested rounds, and %s has %d", m.Amount, r.Dir, len(tested))
		case len(tested) > 0 && !cost.Of(&tested[0]).Finite():
			return fmt.Errorf("report.at: %s has no %s; virtual time needs a network section", r.Dir, cost.Key)
		case len(tested) > 0:
			least = min(least, float64(cost.Of(&tested[0])))
		}
	}
	if limited && !math.IsInf(least, 0) && !slices.ContainsFunc(picks, func(rows []round) bool { return len(rows) > 0 }) {
		return errors.New("report.at: no run was tested within that budget; the cheapest test came at " + amount(config.Moment{Kind: m.Kind, Amount: least}))
	}
	return nil
}

func (s *Study) checkRound(wanted int) error {
	var tested []int
	for _, r := range s.Runs {
		for _, row := range r.tested() {
			tested = append(tested, row.Round)
		}
	}
	slices.Sort(tested)
	tested = slices.Compact(tested)
	if at, found := slices.BinarySearch(tested, wanted); !found {
		return fmt.Errorf("no run was tested in round %d; the nearest tested rounds are %v", wanted, tested[max(0, at-2):min(len(tested), at+2)])
	}
	return nil
}

// amount words a budget: "50 MB sent".
func amount(m config.Moment) string {
	seconds := strconv.FormatFloat(m.Amount, 'g', 6, 64)
	switch m.Kind {
	case config.AtBytes:
		return humanize.SIWithDigits(m.Amount, 3, "B") + " sent"
	case config.AtSamples:
		return humanize.Commaf(m.Amount) + " samples trained"
	case config.AtCompute:
		return seconds + " s of compute"
	default:
		return seconds + " s of virtual time"
	}
}

// When words the point at which measures are taken.
func (s *Study) When() string {
	switch m := s.moment; {
	case m.Kind == config.AtRound:
		return fmt.Sprintf("at round %d", s.Round())
	case m.Kind == config.AtBest:
		return "at the best validation round"
	case m.Kind == config.AtLast:
		return fmt.Sprintf("over the last %s", english.Plural(int(m.Amount), "tested round", ""))
	case !s.atEnd():
		return "within " + amount(m)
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

// momentColumns says where each run was measured, if that differs between runs.
func (s *Study) momentColumns() []Measure {
	at := s.Final(Rounds)
	at.Column = Column{Key: "round", Title: "Round", Unit: Count}
	if cost, limited := budgets[s.moment.Kind]; limited {
		spent := s.Final(cost)
		spent.Better = Neither
		return []Measure{at, spent}
	}
	if s.moment.Kind == config.AtBest {
		return []Measure{at}
	}
	return nil
}

// warnBudget names the groups for which a budget does not make the costs equal.
func (s *Study) warnBudget() {
	cost, limited := budgets[s.moment.Kind]
	if !limited {
		return
	}
	var under, over []string
	for _, g := range s.Groups {
		if g.Mean(s.Final(cost)).Mean < s.moment.Amount/clearlyMore {
			under = append(under, s.GroupLabel(g))
		}
		if slices.ContainsFunc(g.Runs, func(r *Run) bool { return r.Status == runfolder.StatusDone && len(r.measured) == 0 }) {
			over = append(over, s.GroupLabel(g))
		}
	}
	if len(under) > 0 {
		s.warnf("Over a fifth of the budget is unspent by %s: the runs ended first, or were tested too rarely.", listLabels(under))
	}
	if len(over) > 0 {
		s.warnf("The budget ran out before the first test of %s.", listLabels(over))
	}
}
