package runfolder_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/task"
)

func TestAFolderHoldsItsTasksScores(t *testing.T) {
	for of, header := range map[task.Task]string{
		task.Classification: "round,train_loss,train_accuracy,test_loss,test_accuracy,consensus_error,",
		task.Regression:     "round,train_loss,train_rmse,train_mae,train_r2,test_loss,test_rmse,test_mae,test_r2,consensus_error,",
		task.NextToken:      "round,train_loss,train_accuracy,train_perplexity,test_loss,test_accuracy,test_perplexity,consensus_error,",
	} {
		made, last := runtest.DoneAt(of, 1, "", 0.5, 0.25), of.Scores()[len(of.Scores())-1]
		made.Score(runfolder.Validation, last, 3, 4)
		site, server := runfolder.SiteScore{Site: "a"}, runfolder.NewServerRow(0)
		site.SetScore(last, 5)
		server.SetScore(runfolder.Test, last, 6)
		made.Summary.Sites, made.Rounds[0].Servers = []runfolder.SiteScore{site}, []runfolder.ServerRow{server}
		made.Summary.Target = runfolder.NewTarget(last, 0.75)
		dir := made.Write(t, filepath.Join(t.TempDir(), "run"))
		run, err := runfolder.Read(dir)
		if err != nil {
			t.Fatal(err)
		}
		goal, value := run.Summary.Target.Goal()
		got := [...]runfolder.Figure{
			run.Rounds[0].Score(runfolder.Test, of.Headline()), run.Summary.Score(runfolder.Test, of.Headline()),
			run.Rounds[0].Score(runfolder.Validation, last), run.Summary.Score(runfolder.Validation, last),
			run.Summary.Sites[0].Score(last), run.Rounds[0].Servers[0].Score(runfolder.Test, last), runfolder.Figure(value),
		}
		if got != [...]runfolder.Figure{0.5, 0.25, 3, 4, 5, 6, 0.75} || run.Setup.Task != of || goal != last || run.Rounds[0].Score(runfolder.Train, last).Finite() {
			t.Errorf("%v: read back %v, the task %v and a target for %v", of, got, run.Setup.Task, goal)
		}
		rounds, _ := os.ReadFile(filepath.Join(dir, runfolder.RoundsFile))
		summary, _ := os.ReadFile(filepath.Join(dir, runfolder.SummaryFile))
		if !strings.HasPrefix(string(rounds), header) || strings.Contains(string(summary), "accuracy") == (of == task.Regression) ||
			strings.Contains(string(summary), "confusion_matrix") != of.HasClasses() {
			t.Errorf("%v: the files are\n%s\n%s", of, rounds, summary)
		}
	}
}
