package stats

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/task"
)

// Metric is a column of rounds.csv.
type Metric struct {
	Column
	Of func(*runfolder.Round) runfolder.Figure

	total bool // a running total, which no mean over rounds makes sense of
}

type (
	round   = runfolder.Round
	summary = runfolder.Summary
	figure  = runfolder.Figure
)

const validation = runfolder.Validation

func metric(key, title string, unit Unit, better Direction, of func(*round) figure) Metric {
	return Metric{Column{Key: key, Title: title, Unit: unit, Better: better}, of, unit != Number && unit != Percent && unit != Real}
}

// The metrics that every round may have, whatever its task.
var (
	Rounds         = metric("rounds", "Rounds", Count, Lower, func(r *round) figure { return figure(r.Round) })
	TrainLoss      = metric("train_loss", "Training loss", Number, Lower, func(r *round) figure { return r.TrainLoss })
	TestLoss       = metric("test_loss", "Test loss", Number, Lower, func(r *round) figure { return r.TestLoss })
	ValidationLoss = metric("validation_loss", "Validation loss", Number, Lower, func(r *round) figure { return r.ValidationLoss })
	ConsensusError = metric("consensus_error", "Consensus error", Number, Lower, func(r *round) figure { return r.ConsensusError })
	SamplesTrained = metric("samples_trained", "Samples trained", Count, Neither, func(r *round) figure { return figure(r.SamplesTrained) })
	MessagesSent   = metric("messages_sent", "Messages", Count, Lower, func(r *round) figure { return figure(r.MessagesSent) })
	BytesSent      = metric("bytes_sent", "Data sent", Bytes, Lower, func(r *round) figure { return figure(r.BytesSent) })
	ComputeSeconds = metric("compute_seconds", "Compute", Seconds, Lower, func(r *round) figure { return r.ComputeSeconds })
	VirtualSeconds = metric("virtual_seconds", "Virtual time", Seconds, Lower, func(r *round) figure { return r.VirtualSeconds })
)

var splitTitles = map[runfolder.Split]string{
	runfolder.Train: "Training", runfolder.Test: "Test", validation: "Validation", runfolder.SavedModel: "Saved model's",
}

// ScoreMetric is one of a task's scores on a split.
func ScoreMetric(on runfolder.Split, score task.Score) Metric {
	unit, better := Real, Higher
	if score.Unit == task.Fraction {
		unit = Percent
	}
	if score.LowerIsBetter {
		better = Lower
	}
	return metric(on.Column(score), splitTitles[on]+" "+score.Label, unit, better, func(r *round) figure { return r.Score(on, score) })
}

// Headline is the study's score on the test set.
func (s *Study) Headline() Metric { return ScoreMetric(runfolder.Test, s.Score) }

// OwnMetrics lists the measures that the runs' algorithms name, in order of first appearance.
func (s *Study) OwnMetrics() []Metric {
	var metrics []Metric
	seen := map[string]bool{}
	for _, r := range s.Runs {
		for _, name := range r.Columns.Measures {
			if !seen[name] && !isFault(name) {
				seen[name], metrics = true, append(metrics, OwnMetric(name))
			}
		}
	}
	return metrics
}

// OwnMetric goes by the words of a measure's name for its unit, and for which way is better.
func OwnMetric(name string) Metric {
	m := metric(name, titleOf(name), Real, Neither, func(r *round) figure { return r.Measure(name) })
	if strings.Contains(name, task.Accuracy.Key) {
		m.Unit = Percent
	}
	words := strings.Split(name, "_")
	for _, score := range task.AllScores() {
		if slices.Contains(words, score.Key) {
			m.Better, m.Title = ScoreMetric(runfolder.Test, score).Better, strings.Replace(m.Title, " "+score.Key, " "+score.Label, 1)
		}
	}
	m.Title = strings.NewReplacer(" std", ", spread", " worst tenth", ", worst tenth").Replace(m.Title)
	if m.total = name == "epsilon"; m.total {
		m.Title = "Privacy spent (ε)"
	}
	if m.total || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"loss", "std", "sd", "deviation", "spread"}, word)
	}) {
		m.Better = Lower
	}
	return m
}

// Measure gives one number for a run, or NaN where it has none.
type Measure struct {
	Column
	Of func(*Run) float64
}

// Final measures m at the study's moment, which by default is the end of the runs that are done.
func (s *Study) Final(m Metric) Measure {
	return Measure{m.Column, func(r *Run) float64 {
		rows := s.measured(r)
		if m.total {
			rows = rows[max(0, len(rows)-1):]
		}
		var sum float64
		for i := range rows {
			sum += float64(m.Of(&rows[i]))
		}
		return sum / float64(len(rows))
	}}
}

// Ending returns the summary of a run that is done, unless the study is of another moment.
func (s *Study) Ending(r *Run) *runfolder.Summary {
	if r.Status != runfolder.StatusDone || !s.atEnd() && s.Round() != r.Summary.Rounds {
		return nil
	}
	return r.Summary
}

func (s *Study) summed(column Column, field func(*summary) figure) Measure {
	return Measure{column, func(r *Run) float64 {
		if ending := s.Ending(r); ending != nil {
			return float64(field(ending))
		}
		return math.NaN()
	}}
}

// Scores lists the measures of the final models' quality.
func (s *Study) Scores() []Measure {
	var test, saved, train []Measure
	for _, score := range s.TaskScores() {
		test, train = append(test, s.Final(ScoreMetric(runfolder.Test, score))), append(train, s.Final(ScoreMetric(runfolder.Train, score)))
		saved = append(saved, s.summed(ScoreMetric(runfolder.SavedModel, score).Column, func(e *summary) figure { return e.Score(runfolder.SavedModel, score) }))
	}
	return slices.Concat(test, s.classScores(), saved, train)
}

func (s *Study) hasClasses() bool { return slices.ContainsFunc(s.Tasks(), task.Task.HasClasses) }

func (s *Study) classScores() []Measure {
	if !s.hasClasses() {
		return nil
	}
	score := func(key, title string, unit Unit, field func(*summary) figure) Measure {
		return s.summed(Column{Key: key, Title: title, Unit: unit, Better: Higher}, field)
	}
	return []Measure{
		score("precision", "Precision", Percent, func(e *summary) figure { return e.Precision }),
		score("recall", "Recall", Percent, func(e *summary) figure { return e.Recall }),
		score("f1", "F1", Percent, func(e *summary) figure { return e.F1 }),
		score("balanced_accuracy", "Balanced accuracy", Percent, func(e *summary) figure { return e.BalancedAccuracy }),
		score("auroc", "AUROC", Number, func(e *summary) figure { return e.AUROC }),
		score("auprc", "AUPRC", Number, func(e *summary) figure { return e.AUPRC }),
	}
}

func (s *Study) timed(key, title string, field func(*summary) figure) Measure {
	return s.summed(Column{Key: key, Title: title, Unit: Seconds, Better: Lower}, field)
}

// Times lists build time and the time that one model takes over the test set.
func (s *Study) Times() []Measure {
	title := "Prediction time"
	if s.hasClasses() {
		title = "Classification time"
	}
	return []Measure{
		s.timed("build_seconds", "Build time", func(e *summary) figure { return e.BuildSeconds }),
		s.timed("classification_seconds", title, func(e *summary) figure { return e.ClassificationSeconds }),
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
			measures = append(measures, s.timed(phase+"_seconds", phase, func(e *summary) figure { return figure(e.ComputeSeconds[phase]) }))
		}
	}
	return measures
}

// ToTarget measures m in the first tested round that reaches eval.target,
// whatever became of the run afterwards. Rounds past the study's do not count.
func (s *Study) ToTarget(m Metric) Measure {
	return Measure{Column{Key: m.Key + toTargetSuffix, Title: m.Title, Unit: m.Unit, Better: Lower}, func(r *Run) float64 {
		score := r.TargetScore()
		for i := range r.Rounds {
			if r.Target > 0 && (s.Round() == 0 || r.Rounds[i].Round <= s.Round()) && score.Reaches(float64(r.Rounds[i].Score(runfolder.Test, score)), r.Target) {
				return float64(m.Of(&r.Rounds[i]))
			}
		}
		return math.NaN()
	}}
}

const toTargetSuffix = "_to_target"

// TargetScore is the test score that the run's Target is for.
func (r *Run) TargetScore() task.Score {
	score, _ := r.Setup.Task.Target(r.Target) // an impossible one was refused before the run
	return score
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
	return paired(g, g.Baseline, m)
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
