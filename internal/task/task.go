// Package task says what a run learns, and how its models are scored.
//
// Whatever shows a score asks the run's [Task] for it, and names none itself.
// docs/tasks.md defines each score.
package task

import (
	"cmp"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/exact"
)

// A Task is a value of data.task. The zero value is classification, so files
// that name no task need no special care.
type Task string

// The tasks. Compare with these only what [Parse] has returned.
const (
	Classification Task = ""
	Regression     Task = "regression"
	NextToken      Task = "next-token"
)

// All lists the tasks.
func All() []Task { return []Task{Classification, Regression, NextToken} }

// Parse reads a task's name. No name means classification.
func Parse(name string) (t Task, known bool) {
	if name == Classification.String() {
		return Classification, true
	}
	return Task(name), slices.Contains(All(), Task(name))
}

// String is the task's name in a config.
func (t Task) String() string { return cmp.Or(string(t), "classification") }

// HasClasses reports whether each sample has exactly one class.
func (t Task) HasClasses() bool { return t == Classification }

// Loss names what train_loss and test_loss measure.
func (t Task) Loss() string {
	if t == Regression {
		return "mean squared error"
	}
	return "cross-entropy"
}

// Scores lists the task's scores, the headline first.
func (t Task) Scores() []Score {
	switch t {
	case Regression:
		return []Score{RMSE, MAE, R2}
	case NextToken:
		return []Score{Accuracy, Perplexity}
	default:
		return []Score{Accuracy}
	}
}

// Headline is the score to show, and to rank by, where there is room for one.
func (t Task) Headline() Score { return t.Scores()[0] }

// Target gives the score that a value of eval.target is for: the headline,
// unless that is a fraction and the value is above 1, as a perplexity is.
func (t Task) Target(value float64) (s Score, possible bool) {
	for _, s := range t.Scores() {
		if s.Unit != Fraction || value <= 1 {
			return s, true
		}
	}
	return t.Headline(), false
}

// A Unit says how to show a score.
type Unit int

// The units.
const (
	// Number is shown as it is, to a few significant digits: its size depends on the data.
	Number Unit = iota
	// Fraction is from 0 to 1, and reports show it in per cent.
	Fraction
)

// A Score is one way to sum up a model's answers. It is comparable.
type Score struct {
	// Key follows "train_", "test_" and the like in files and metrics.
	Key string
	// Label is its name inside a sentence: "test " + Label.
	Label         string
	Unit          Unit
	LowerIsBetter bool
}

// The scores of all tasks.
var (
	Accuracy   = Score{Key: "accuracy", Label: "accuracy", Unit: Fraction}
	Perplexity = Score{Key: "perplexity", Label: "perplexity", LowerIsBetter: true}
	RMSE       = Score{Key: "rmse", Label: "RMSE", LowerIsBetter: true}
	MAE        = Score{Key: "mae", Label: "MAE", LowerIsBetter: true}
	R2         = Score{Key: "r2", Label: "R²"}
)

// AllScores lists each score of any task once.
func AllScores() []Score { return []Score{Accuracy, Perplexity, RMSE, MAE, R2} }

// Better reports whether a is strictly better than b. It is false if either is NaN.
func (s Score) Better(a, b float64) bool {
	if s.LowerIsBetter {
		return a < b
	}
	return a > b
}

// Reaches reports whether a value is at least as good as a target.
func (s Score) Reaches(value, target float64) bool { return value == target || s.Better(value, target) }

// Of computes the score. It is NaN without samples.
func (s Score) Of(sums Sums) float64 {
	if sums.Samples == 0 {
		return math.NaN()
	}
	switch s {
	case Accuracy:
		return float64(sums.Correct) / float64(cmp.Or(sums.Positions, sums.Samples))
	case Perplexity:
		return exact.Exp(sums.Loss())
	case RMSE:
		return math.Sqrt(sums.overOutputs(func(o Output) float64 { return o.Squared / float64(sums.Samples) }))
	case MAE:
		return sums.overOutputs(func(o Output) float64 { return o.Absolute / float64(sums.Samples) })
	case R2:
		return sums.overOutputs(Output.explained)
	}
	return math.NaN()
}
