package stats

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/task"
)

// tuned has a validation score for each of three rates and three seeds; NaN diverges.
// The test score is 1 less it, so whoever looks at that chooses otherwise.
func tuned(t *testing.T, of task.Task, tuneSeeds int, scores [3][3]float64) *Study {
	return load(t, runtest.Sweep(t, runfolder.Sweep{TuneSeeds: tuneSeeds, Axes: []runfolder.Axis{
		{Key: "train.learning_rate", Values: []string{"0.1", "1e-2", "1"}, Tuned: true}, {Key: "seed", Values: []string{"7", "8", "9"}},
	}}, func(at []int) *runtest.Run {
		score := scores[at[0]][at[1]]
		run := runtest.DoneAt(of, 7+at[1], "", 1-score)
		if run.Score(runfolder.Validation, of.Headline(), score); math.IsNaN(score) {
			run.Summary.Status = runfolder.StatusDiverged
		}
		return &run
	}))
}

func TestTuningGoesByValidationAlone(t *testing.T) {
	nan := math.NaN()
	usual := [3][3]float64{{0.6, 0.6, 0.6}, {0.7, 0.3, 0.2}, {0.5, 0.55, 0.5}}
	for name, c := range map[string]struct {
		task          task.Task
		tuneSeeds     int
		scores        [3][3]float64
		rate, warning string
		test          float64
	}{
		"the best mean":        {task.Classification, 0, usual, "0.1", "", 0.4},
		"the first seed":       {task.Classification, 1, usual, "1e-2", "(lowest learning rate)", 0.6},
		"the lowest error":     {task.Regression, 1, usual, "1", "(highest learning rate)", 1.45 / 3},
		"no lucky survivor":    {task.Classification, 0, [3][3]float64{{0.6, 0.6, 0.6}, {0.5, 0.5, 0.5}, {0.9, nan, 0.9}}, "0.1", "", 0.4},
		"the first of equals":  {task.Classification, 0, [3][3]float64{{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}}, "0.1", "", 0.5},
		"every value diverges": {task.Classification, 0, [3][3]float64{{nan, nan, nan}, {0.2, nan, 0.2}, {0.9, nan, nan}}, "1e-2", "Every value tried diverged", 0.8},
	} {
		s := tuned(t, c.task, c.tuneSeeds, c.scores)
		chosen, tried := s.tuningTables()
		warnings := strings.Join(s.Warnings, " ")
		if got := column(t, chosen, "train.learning_rate"); got != c.rate || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: chose %s, with %q", name, got, warnings)
		}
		if got := s.Groups[0].Mean(s.Final(s.Headline())).Mean; len(s.Runs) != 3 || len(s.Axes) != 0 || math.Abs(got-c.test) > 1e-12 {
			t.Errorf("%s: %d runs on %v have a test score of %v", name, len(s.Runs), s.Axes, got)
		}
		if len(tried.Rows) != 3 || slices.ContainsFunc(tried.Columns, func(c Column) bool { return strings.HasPrefix(c.Key, "test") }) {
			t.Errorf("%s: the grid is\n%s", name, tried.text())
		}
	}
}
