package cli

import (
	"strings"
	"testing"
)

func TestARegressionNeverSpeaksOfAccuracy(t *testing.T) {
	workspace(t)
	write(t, "users.json", `{"user_data": {"a": {"x": [1, 2, 3, 4, 5], "y": [0.5, 1, 1.5, 2, 3]}, "b": {"x": [0, 1, 2, 3, 4], "y": [0, 1, 1, 2, 2]}}}`)
	write(t, "line.yaml", "rounds: 2\nservers: 3\ndata: {name: leaf, path: users.json, task: regression, test: 0.4}\neval: {target: 50}\n")
	stdout, stderr := sim(t, 0, "-c line.yaml -o out")
	contains(t, stderr, "test RMSE", "test MAE", "test R²")
	contains(t, stdout, "RMSE curve", "test RMSE", "with RMSE", "RMSE 50 reached in round 1")
	checked, _ := sim(t, 0, "check -c line.yaml")
	contains(t, checked, "a number to predict", "Samples by server\n")
	if all := stdout + stderr + checked; strings.Contains(all, "accuracy") || strings.Contains(all, "class") {
		t.Error(all)
	}
	_, stderr = sim(t, 2, "-c line.yaml --set data.task=classification")
	contains(t, stderr, "data.task: regression")
}
