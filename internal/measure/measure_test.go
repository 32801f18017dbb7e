package measure

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

func TestAgainstScikitLearn(t *testing.T) {
	var cases struct {
		Classified []struct {
			Scores
			Name   string
			Matrix [][]int64
		}
		Ranked []struct {
			Name         string
			Scores       []float64
			Positive     []bool
			AUROC, AUPRC float64
		}
	}
	text, err := os.ReadFile("testdata/sklearn.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases.Classified) == 0 || len(cases.Ranked) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	check := func(name, figure string, got, want float64) {
		if !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%s: %s is %v, want %v", name, figure, got, want)
		}
	}
	for _, c := range cases.Classified {
		got := FromConfusion(c.Matrix)
		check(c.Name, "accuracy", got.Accuracy, c.Accuracy)
		check(c.Name, "precision", got.Precision, c.Precision)
		check(c.Name, "recall", got.Recall, c.Recall)
		check(c.Name, "F1", got.F1, c.F1)
		check(c.Name, "balanced accuracy", got.BalancedAccuracy, c.BalancedAccuracy)
	}
	for _, c := range cases.Ranked {
		check(c.Name, "AUROC", AUROC(c.Scores, c.Positive), c.AUROC)
		check(c.Name, "AUPRC", AUPRC(c.Scores, c.Positive), c.AUPRC)
	}
}

func TestUndefinedIsNaN(t *testing.T) {
	empty := FromConfusion([][]int64{{0, 0}, {0, 0}})
	scores, diverged := []float64{0.2, 0.7}, []float64{0.2, math.NaN()}
	for i, got := range []float64{
		empty.Accuracy, empty.Precision, empty.Recall, empty.F1, empty.BalancedAccuracy,
		AUROC(nil, nil), AUROC(scores, []bool{true, true}), AUROC(scores, []bool{false, false}), AUROC(diverged, []bool{true, false}),
		AUPRC(nil, nil), AUPRC(scores, []bool{false, false}), AUPRC(diverged, []bool{true, false}),
	} {
		if !math.IsNaN(got) {
			t.Errorf("case %d: got %v, want NaN", i, got)
		}
	}
}
