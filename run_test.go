package starling_test

import (
	"math"
	"strings"
	"testing"

	"github.com/starling-fl/starling"
)

func TestRunLogsItsNotes(t *testing.T) {
	var log strings.Builder
	_, err := starling.Run(t.Context(), "configs/ring.yaml", starling.Options{
		Set: []string{"rounds=1", "algorithm=fedavg", "model={name: mlp, hidden: [4]}"}, Out: t.TempDir(), Log: &log,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"no use for topology", "training samples unused"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}

func TestAResultHasItsTasksScores(t *testing.T) {
	var last starling.Round
	result, err := starling.Run(t.Context(), "", starling.Options{
		Set: []string{"rounds=1", "servers=2", "algorithm=fedavg", "data={name: npz, path: data/testdata/npz/fraction-labels.npz, task: regression}"},
		Out: t.TempDir(), OnRound: func(r starling.Round) { last = r },
	})
	if err != nil {
		t.Fatal(err)
	}
	rmse := result.Score("test_rmse")
	if result.Task != "regression" || rmse != last.Score("test_rmse") || !(math.Abs(rmse*rmse-result.TestLoss) < 1e-6) || !math.IsNaN(result.Score("test_accuracy")) {
		t.Errorf("the RMSE is %v, of %+v after %+v", rmse, result, last)
	}
}
