package task_test

import (
	"math"
	"testing"

	"github.com/starling-fl/starling/internal/task"
)

func sumsOf(predicted, targets [][2]float32) (s task.Sums) {
	for i, p := range predicted {
		s.Add(task.Sums{Samples: 1, Outputs: []task.Output{task.Answer(p[0], targets[i][0]), task.Answer(p[1], targets[i][1])}})
	}
	return s
}

// The values are those of the examples in scikit-learn's manual.
func TestRegressionScoresAsScikitLearnDoes(t *testing.T) {
	targets, predicted := [][2]float32{{0.5, 1}, {-1, 1}, {7, -6}}, [][2]float32{{0, 2}, {-1, 2}, {8, -5}}
	for cut := range len(targets) + 1 {
		sums := sumsOf(predicted[:cut], targets[:cut])
		sums.Add(sumsOf(predicted[cut:], targets[cut:]))
		for score, want := range map[task.Score]float64{task.RMSE: math.Sqrt(0.7083333), task.MAE: 0.75, task.R2: 0.9368005} {
			if got := score.Of(sums); !(math.Abs(got-want) < 1e-6) {
				t.Errorf("cut at %d: %s is %v, want %v", cut, score.Label, got, want)
			}
		}
	}
}

func TestUndefinedScoresAreNaN(t *testing.T) {
	for _, score := range task.AllScores() {
		if got := score.Of(task.Sums{}); !math.IsNaN(got) {
			t.Errorf("%s of no samples is %v", score.Label, got)
		}
	}
	constant := [][2]float32{{0.1, 1}, {0.1, 2}, {0.1, 3}}
	if got := task.R2.Of(sumsOf(make([][2]float32, 3), constant)); !math.IsNaN(got) {
		t.Errorf("R² of a constant target is %v", got)
	}
}

func TestNextTokenCountsPositions(t *testing.T) {
	sums := task.Sums{Samples: 2, Positions: 8, Correct: 6, LossSum: 2 * math.Log(5)}
	if accuracy, perplexity := task.Accuracy.Of(sums), task.Perplexity.Of(sums); accuracy != 0.75 || math.Abs(perplexity-5) > 1e-12 {
		t.Errorf("accuracy %v and perplexity %v", accuracy, perplexity)
	}
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		task                task.Task
		target, good, short float64
		score               task.Score
	}{
		{task.Classification, 0.9, 0.95, 0.8, task.Accuracy},
		{task.Regression, 0.5, 0.4, 0.6, task.RMSE},
		{task.NextToken, 0.5, 0.6, 0.4, task.Accuracy},
		{task.NextToken, 12, 11, 13, task.Perplexity},
	} {
		s, possible := c.task.Target(c.target)
		if !possible || s != c.score || !s.Reaches(c.good, c.target) || !s.Reaches(c.target, c.target) || s.Reaches(c.short, c.target) || s.Reaches(math.NaN(), c.target) {
			t.Errorf("%v: the target %v is for %+v", c.task, c.target, s)
		}
	}
	if _, possible := task.Classification.Target(90); possible {
		t.Error("an accuracy of 90 is possible")
	}
}
