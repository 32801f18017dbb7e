package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
)

func members(t *testing.T, dir string) []string {
	t.Helper()
	manifest, err := runfolder.ReadSweep(dir)
	if err != nil {
		t.Fatal(err)
	}
	var dirs []string
	for _, run := range manifest.Runs {
		dirs = append(dirs, filepath.Join(dir, run.Dir))
	}
	return dirs
}

func TestSweepRunsEachExperimentOnce(t *testing.T) {
	workspace(t)
	write(t, "s.yaml", tiny+"sweep: {algorithm.name: [simple, fedavg], topology: [ring, line], baseline: simple}")
	stdout, _ := sim(t, exitDone, "check -c s.yaml")
	contains(t, stdout, "3 runs for 4 combinations")
	stdout, stderr := sim(t, exitDone, "-c s.yaml -o s")
	contains(t, stdout, "simple", "fedavg")
	if strings.Contains(stderr, "no use for") {
		t.Errorf("some runs use the topology:\n%s", stderr)
	}
	dirs := members(t, "s")
	if dirs[2] != dirs[3] || len(slices.Compact(slices.Clone(dirs))) != 3 {
		t.Errorf("folders: %q", dirs)
	}
	sim(t, exitDone, "-c tiny.yaml -o alone --set algorithm=simple --set topology=line")
	sameHash(t, dirs[1], "alone")
	contains(t, snapshot(t, "s"), filepath.Join("s", runfolder.SweepTableFile), filepath.Join("s", runfolder.ReportFile), filepath.Join(dirs[0], runfolder.ReportFile))
}

func TestSweepOutlivesADivergedRun(t *testing.T) {
	workspace(t)
	write(t, "s.yaml", tiny+`sweep:
  cases:
    "../../<script>": {train.optimizer: sgd, train.learning_rate: 1e30}
    "=cmd()": {}
`)
	stdout, stderr := sim(t, exitFailed, "-c s.yaml -o s --one-at-a-time")
	contains(t, stdout, "diverged", "../../<script>")
	contains(t, stderr, "1 of 2 runs")
	if dirs, want := members(t, "s"), []string{filepath.Join("s", "1-script"), filepath.Join("s", "2-cmd")}; !slices.Equal(dirs, want) {
		t.Fatalf("folders are %q, want %q", dirs, want)
	}
	if status := read(t, filepath.Join("s", "2-cmd")).Summary.Status; status != runfolder.StatusDone {
		t.Errorf("the second run is %s", status)
	}
	before := snapshot(t, "s")
	if sim(t, exitFailed, "resume s"); snapshot(t, "s") != before {
		t.Error("resuming a sweep that had ended changed it")
	}
}

func TestSweepResumesAndExtends(t *testing.T) {
	workspace(t)
	const flags = "-c tiny.yaml --set sweep.seed=[1,2] --set train.schedule.final=1e-4 "
	stdout, _ := simUntil(t, "run 1/2", exitInterrupted, flags+"-o cut --one-at-a-time")
	contains(t, stdout, " resume cut")
	rename(t, "cut", "s")
	if _, err := os.Stat(members(t, "s")[1]); err == nil {
		t.Fatal("the second run started")
	}
	before := snapshot(t, "s")
	for _, set := range []string{"seed=3", "sweep.seed=[2,3]", "servers=2", "rounds=2", "data.path=absent.csv"} {
		if sim(t, exitBadInput, "resume s --set "+set); snapshot(t, "s") != before {
			t.Fatalf("a refused --set %s changed the folder", set)
		}
	}
	_, stderr := sim(t, exitDone, "resume s --set rounds=6")
	contains(t, stderr, "the learning rate stays at 0.0001")
	// The folder's own config repeats it, with the schedule's end where it was.
	sim(t, exitDone, "-o again -c "+filepath.Join("s", runfolder.ConfigFile))
	for i, dir := range members(t, "s") {
		sameHash(t, dir, members(t, "again")[i])
		contains(t, string(read(t, dir).Config), "rounds: 6", "until: 4")
	}
}

func TestRunsNotYetExtendedAreInNoMean(t *testing.T) {
	workspace(t)
	sim(t, exitDone, "-c tiny.yaml --set sweep.seed=[1,2,3] -o s")
	simUntil(t, "run 1/3", exitInterrupted, "resume s --set rounds=6 --one-at-a-time")
	contains(t, text(t, "s", runfolder.ReportFile), "2 unfinished", "could stop quickly")
	if _, err := os.Stat(filepath.Join("s", "paper", "table.tex")); err == nil {
		t.Error("the table of the shorter runs is left")
	}
	stdout, _ := sim(t, exitDone, "report s")
	contains(t, stdout, "2 unfinished")
}
