package starling

import (
	"math"

	"github.com/starling-fl/starling/internal/runfolder"
)

// Round is a row of rounds.csv. A figure that the round did not measure is NaN.
type Round struct {
	Round                              int
	TrainLoss, TrainAccuracy           float64
	TestLoss, TestAccuracy             float64
	ValidationLoss, ValidationAccuracy float64
	ConsensusError                     float64

	// These are running totals.
	SamplesTrained, MessagesSent, BytesSent int64
	Seconds, VirtualSeconds                 float64

	scores *runfolder.Scores
}

// Score gives a score by its column in rounds.csv, such as "test_rmse" or
// "train_accuracy". It is NaN if the task lacks it or the round did not measure it.
func (r Round) Score(column string) float64 {
	return lookUp(column, r.scores, map[string]float64{
		"train_accuracy": r.TrainAccuracy, "test_accuracy": r.TestAccuracy, "validation_accuracy": r.ValidationAccuracy,
	})
}

// Result is the headline of summary.json, which is in Dir with all the rest.
type Result struct {
	Dir string
	// Status is "done", "interrupted", "diverged" or "failed".
	Status string
	// Rounds counts those that were finished.
	Rounds int
	// Task is the run's data.task. Under "regression", TestAccuracy is NaN.
	Task                   string
	TestLoss, TestAccuracy float64
	// ParamsSHA256 identifies every bit of the final models.
	ParamsSHA256 string

	scores *runfolder.Scores
}

// Score gives a final test score by its key in summary.json, such as "test_rmse",
// "test_perplexity" or "test_accuracy". It is NaN if the task lacks it.
func (r Result) Score(key string) float64 {
	return lookUp(key, r.scores, map[string]float64{"test_accuracy": r.TestAccuracy})
}

// share keeps scores behind a pointer, so that what holds them stays comparable.
func share(scores runfolder.Scores) *runfolder.Scores {
	if len(scores) == 0 {
		return nil
	}
	return &scores
}

func lookUp(name string, scores *runfolder.Scores, fields map[string]float64) float64 {
	if value, ok := fields[name]; ok {
		return value
	}
	if scores != nil {
		if value, ok := (*scores)[name]; ok {
			return float64(value)
		}
	}
	return math.NaN()
}

func newResult(dir string, s runfolder.Summary) Result {
	return Result{dir, s.Status, s.Rounds, s.Task.String(), float64(s.TestLoss), float64(s.TestAccuracy), s.ParamsSHA256, share(s.Scores)}
}

func tell(onRound func(Round)) func(runfolder.Round) {
	if onRound == nil {
		return nil
	}
	return func(r runfolder.Round) {
		onRound(Round{
			Round: r.Round, TrainLoss: float64(r.TrainLoss), TrainAccuracy: float64(r.TrainAccuracy),
			TestLoss: float64(r.TestLoss), TestAccuracy: float64(r.TestAccuracy),
			ValidationLoss: float64(r.ValidationLoss), ValidationAccuracy: float64(r.ValidationAccuracy),
			ConsensusError: float64(r.ConsensusError),
			SamplesTrained: r.SamplesTrained, MessagesSent: r.MessagesSent, BytesSent: r.BytesSent,
			Seconds: float64(r.Seconds), VirtualSeconds: float64(r.VirtualSeconds), scores: share(r.Scores),
		})
	}
}
