package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
)

func text(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// A rate of 0 learns nothing and one of 1e30 diverges, so the rate that is added must win.
func TestATunedSweepThatGrowsEndsAsAFreshOne(t *testing.T) {
	workspace(t)
	const flags = " --set rounds=2 --set data.validation=0.2 --set train.optimizer=sgd"
	sweep := func(rates, seeds string) {
		write(t, "s.yaml", tiny+"report: {spread: deviation}\nsweep: {train.learning_rate: "+rates+", tune: [train.learning_rate], tune_seeds: 1, seed: "+seeds+"}")
	}
	sweep("[1e30, 0]", "[1, 2]")
	_, stderr := sim(t, exitBadInput, "-c s.yaml -o s")
	contains(t, stderr, "sweep.tune: needs data.validation")
	_, stderr = sim(t, exitDone, "-c s.yaml -o s"+flags)
	contains(t, stderr, "3 runs, and tuning spares 1 more", "diverged")
	if _, err := os.Stat(members(t, "s")[2]); err == nil {
		t.Error("the rate that diverged ran on the second seed")
	}

	first := members(t, "s")[1]
	before := snapshot(t, first)
	sweep("[0.1, 1e30, 0]", "[1, 2]")
	_, stderr = sim(t, exitBadInput, "resume s -c s.yaml --set train.batch_size=3"+flags)
	contains(t, stderr, "train.batch_size: cannot change")
	_, stderr = sim(t, exitDone, "resume s -c s.yaml"+flags)
	contains(t, stderr, "run 2/2  learning_rate 0.1, seed 2")
	_, stderr = sim(t, exitBadInput, "resume s --set sweep.seed=[3]")
	contains(t, stderr, "would lose 5 of its runs")
	stdout, stderr := sim(t, exitDone, "resume s --set sweep.seed=[1,2,3]")
	contains(t, stderr, "run 1/1  learning_rate 0.1, seed 3")
	contains(t, stdout, "Mean over 3 seeds ± one standard deviation")
	if snapshot(t, first) != before {
		t.Error("a run that had ended was made again")
	}

	sim(t, exitDone, "-o fresh -c "+filepath.Join("s", runfolder.ConfigFile))
	for _, table := range []string{"results.csv", "tuning-grid.csv"} {
		if grown, fresh := text(t, "s", "tables", table), text(t, "fresh", "tables", table); grown != fresh {
			t.Errorf("%s is\n%s\nand of a fresh sweep\n%s", table, grown, fresh)
		}
	}
	if runs := text(t, "s", runfolder.SweepTableFile); !strings.HasPrefix(runs, "seed,train.learning_rate,status") || strings.Count(runs, ",0.1,done,") != 3 || strings.Count(runs, "\n") != 4 {
		t.Errorf("sweep.csv is\n%s", runs)
	}

	write(t, "paper.yaml", "report: {drop: [seed=3]}")
	stdout, _ = sim(t, exitDone, "report s -c paper.yaml --at best")
	contains(t, stdout, "Mean over 2 seeds ± half", "at the best validation round", filepath.Join("s", "report-custom-best"))
	for _, bad := range []string{"--set rounds=3", "--at soon", "--at best --round 1", "--set report.drop=seed=9", "-c absent.yaml"} {
		sim(t, exitBadInput, "report s "+bad)
	}
}

func TestTuningKeepsTheTestSamplesOutOrSaysSo(t *testing.T) {
	workspace(t)
	for name, first := range map[string]int{"all.csv": 0, "test.csv": 100, "copy.csv": 100} {
		rows := "x,y\n"
		for i := range 40 {
			rows += fmt.Sprintf("%d,%d\n", first+i, i%2)
		}
		write(t, name, rows)
	}
	write(t, "s.yaml", `servers: 2
rounds: 1
model: {name: mlp, hidden: [2]}
data: {name: csv, path: all.csv, label: y, validation: 0.2}
sweep: {train.learning_rate: [0.1], tune: train.learning_rate, seed: [1, 2]}`)
	for _, sets := range []string{"data.validation=all.csv", "data.validation=copy.csv --set data.test=test.csv"} {
		_, stderr := sim(t, exitBadInput, "check -c s.yaml --set "+sets)
		contains(t, stderr, "data.validation: holds the test samples")
	}
	const overlap = "may be test samples of another"
	_, stderr := sim(t, exitDone, "-c s.yaml -o drawn")
	contains(t, stderr, overlap)
	contains(t, text(t, "drawn", "paper", "setup.md"), overlap)
	sim(t, exitDone, "-c s.yaml -o fixed --set data.test=test.csv")
	contains(t, text(t, "fixed", "paper", "setup.md"), "The test set takes no part")
}
