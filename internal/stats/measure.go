package stats

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/runfolder"
)

// Metric is a column of rounds.csv.
type Metric struct {
	Column
	Of func(*runfolder.Round) runfolder.Figure
}

type (
	round   = runfolder.Round
	summary = runfolder.Summary
	figure  = runfolder.Figure
)

// The metrics that every round may have.
var (
	Rounds             = Metric{Column{"rounds", "Rounds", Count}, func(r *round) figure { return figure(r.Round) }}
	TrainLoss          = Metric{Column{"train_loss", "Training loss", Number}, func(r *round) figure { return r.TrainLoss }}
	TrainAccuracy      = Metric{Column{"train_accuracy", "Training accuracy", Percent}, func(r *round) figure { return r.TrainAccuracy }}
	TestLoss           = Metric{Column{"test_loss", "Test loss", Number}, func(r *round) figure { return r.TestLoss }}
	TestAccuracy       = Metric{Column{"test_accuracy", "Test accuracy", Percent}, func(r *round) figure { return r.TestAccuracy }}
	ValidationLoss     = Metric{Column{"validation_loss", "Validation loss", Number}, func(r *round) figure { return r.ValidationLoss }}
	ValidationAccuracy = Metric{Column{"validation_accuracy", "Validation accuracy", Percent}, func(r *round) figure { return r.ValidationAccuracy }}
	ConsensusError     = Metric{Column{"consensus_error", "Consensus error", Number}, func(r *round) figure { return r.ConsensusError }}
	SamplesTrained     = Metric{Column{"samples_trained", "Samples trained", Count}, func(r *round) figure { return figure(r.SamplesTrained) }}
	MessagesSent       = Metric{Column{"messages_sent", "Messages", Count}, func(r *round) figure { return figure(r.MessagesSent) }}
	BytesSent          = Metric{Column{"bytes_sent", "Data sent", Bytes}, func(r *round) figure { return figure(r.BytesSent) }}
	ComputeSeconds     = Metric{Column{"compute_seconds", "Compute", Seconds}, func(r *round) figure { return r.ComputeSeconds }}
	VirtualSeconds     = Metric{Column{"virtual_seconds", "Virtual time", Seconds}, func(r *round) figure { return r.VirtualSeconds }}
)

// OwnMetrics lists the measures that the runs' algorithms name, in order of first appearance.
func (s *Study) OwnMetrics() []Metric {
	var metrics []Metric
	seen := map[string]bool{}
	for _, r := range s.Runs {
		for _, name := range r.Columns.Measures {
			if !seen[name] {
				seen[name], metrics = true, append(metrics, ownMetric(name))
			}
		}
	}
	return metrics
}

func ownMetric(name string) Metric {
	column := Column{name, titleOf(name), Real}
	if strings.Contains(name, "accuracy") {
		column.Unit = Percent
	}
	return Metric{column, func(r *round) figure { return r.Measure(name) }}
}

// Measure gives one number for a run, or NaN where it has none.
type Measure struct {
	Column
	Of func(*Run) float64
}

// Final measures m at the study's round, or at the end of the runs that are done.
func (s *Study) Final(m Metric) Measure {
	return Measure{m.Column, func(r *Run) float64 {
		at := slices.IndexFunc(r.Rounds, func(row round) bool { return row.Round == s.round })
		if s.round == 0 && r.Status == runfolder.StatusDone {
			at = len(r.Rounds) - 1
		}
		if at < 0 {
			return math.NaN()
		}
		return float64(m.Of(&r.Rounds[at]))
	}}
}

// Ending returns the summary of a run that is done, unless the study is of an earlier round.
func (s *Study) Ending(r *Run) *runfolder.Summary {
	if r.Status != runfolder.StatusDone || s.round != 0 && s.round != r.Summary.Rounds {
		return nil
	}
	return r.Summary
}

func (s *Study) summed(key, title string, unit Unit, field func(*summary) figure) Measure {
	return Measure{Column{key, title, unit}, func(r *Run) float64 {
		if ending := s.Ending(r); ending != nil {
			return float64(field(ending))
		}
		return math.NaN()
	}}
}

// Scores lists the measures of the final models' quality.
func (s *Study) Scores() []Measure {
	return []Measure{
		s.Final(TestAccuracy),
		s.summed("precision", "Precision", Percent, func(e *summary) figure { return e.Precision }),
		s.summed("recall", "Recall", Percent, func(e *summary) figure { return e.Recall }),
		s.summed("f1", "F1", Percent, func(e *summary) figure { return e.F1 }),
		s.summed("balanced_accuracy", "Balanced accuracy", Percent, func(e *summary) figure { return e.BalancedAccuracy }),
		s.summed("auroc", "AUROC", Number, func(e *summary) figure { return e.AUROC }),
		s.summed("auprc", "AUPRC", Number, func(e *summary) figure { return e.AUPRC }),
		s.summed("saved_model_accuracy", "Saved model's accuracy", Percent, func(e *summary) figure { return e.SavedModelAccuracy }),
		s.Final(TrainAccuracy),
	}
}

// Times lists build time and classification time.
func (s *Study) Times() []Measure {
	return []Measure{
		s.summed("build_seconds", "Build time", Seconds, func(e *summary) figure { return e.BuildSeconds }),
		s.summed("classification_seconds", "Classification time", Seconds, func(e *summary) figure { return e.ClassificationSeconds }),
	}
}

// Phases lists a measure of compute time for each phase that any run has.
func (s *Study) Phases() []Measure {
	seen := map[string]float64{}
	for _, r := range s.Runs {
		if ending := s.Ending(r); ending != nil {
			maps.Copy(seen, ending.ComputeSeconds)
		}
	}
	var measures []Measure
	for _, phase := range append([]string{"train", "loss", "mix", "test"}, slices.Sorted(maps.Keys(seen))...) {
		if _, has := seen[phase]; has {
			delete(seen, phase)
			measures = append(measures, s.summed(phase+"_seconds", phase, Seconds, func(e *summary) figure { return figure(e.ComputeSeconds[phase]) }))
		}
	}
	return measures
}

// ToTarget measures m in the first tested round that reaches eval.target,
// whatever became of the run afterwards. Rounds past the study's do not count.
func (s *Study) ToTarget(m Metric) Measure {
	return Measure{Column{m.Key + "_to_target", m.Title, m.Unit}, func(r *Run) float64 {
		for i := range r.Rounds {
			if r.Target > 0 && (s.round == 0 || r.Rounds[i].Round <= s.round) && float64(r.Rounds[i].TestAccuracy) >= r.Target {
				return float64(m.Of(&r.Rounds[i]))
			}
		}
		return math.NaN()
	}}
}

// UnevenRounds reports whether methods that are compared train on clearly
// different counts of samples in a round. Rounds are then no fair scale, and samples are.
func (s *Study) UnevenRounds() bool {
	for _, facet := range s.Facets() {
		least, most := math.Inf(1), 0.0
		for _, g := range facet.Groups {
			for _, r := range g.Runs {
				if n := len(r.Rounds); n > 0 {
					perRound := float64(r.Rounds[n-1].SamplesTrained) / float64(n)
					least, most = min(least, perRound), max(most, perRound)
				}
			}
		}
		if len(facet.Groups) > 1 && most > clearlyMore*least {
			return true
		}
	}
	return false
}

// Mean estimates m over the group's seeds.
func (g *Group) Mean(m Measure) Estimate {
	values := make([]float64, len(g.Runs))
	for i, r := range g.Runs {
		values[i] = m.Of(r)
	}
	return Mean(values...)
}

// Compared reports whether the group has a baseline other than itself.
func (g *Group) Compared() bool { return g.Baseline != nil && g.Baseline != g }

// Difference estimates m less the baseline's m, over the seeds for which both have it.
func (g *Group) Difference(m Measure) Estimate {
	if !g.Compared() {
		return Mean()
	}
	base := map[string]float64{}
	for _, r := range g.Baseline.Runs {
		base[r.Seed] = m.Of(r)
	}
	var differences []float64
	for _, r := range g.Runs {
		if value, paired := base[r.Seed]; paired {
			differences = append(differences, m.Of(r)-value)
		}
	}
	return Mean(differences...)
}

// Broke reports whether the run diverged or failed.
func (r *Run) Broke() bool {
	return r.Status == runfolder.StatusDiverged || r.Status == runfolder.StatusFailed
}

// Typical returns the runs that stand for the group in a curve: those that are
// done or, while none is, those that are under way.
func (g *Group) Typical() []*Run {
	var done, underWay []*Run
	for _, r := range g.Runs {
		switch {
		case r.Status == runfolder.StatusDone:
			done = append(done, r)
		case !r.Broke() && len(r.Rounds) > 0:
			underWay = append(underWay, r)
		}
	}
	if len(done) > 0 {
		return done
	}
	return underWay
}

// Point is a point of a curve: the mean of x, and the estimate of y, in one round.
type Point struct {
	X float64
	Y Estimate
}

// Curve averages y against x over runs, in the rounds for which all of them
// have both. A mean over a changing set of runs would jump where one ends.
func Curve(runs []*Run, x, y Metric) []Point {
	xs, ys := map[int][]float64{}, map[int][]float64{}
	for _, r := range runs {
		for i := range r.Rounds {
			if row := &r.Rounds[i]; x.Of(row).Finite() && y.Of(row).Finite() {
				xs[row.Round] = append(xs[row.Round], float64(x.Of(row)))
				ys[row.Round] = append(ys[row.Round], float64(y.Of(row)))
			}
		}
	}
	var points []Point
	for _, n := range slices.Sorted(maps.Keys(ys)) {
		if len(ys[n]) == len(runs) {
			points = append(points, Point{Mean(xs[n]...).Mean, Mean(ys[n]...)})
		}
	}
	return points
}
