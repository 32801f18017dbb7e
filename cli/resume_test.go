package cli

import (
	"os"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
)

func rename(t *testing.T, from, to string) {
	t.Helper()
	if err := os.Rename(from, to); err != nil {
		t.Fatal(err)
	}
}

func TestInterruptMoveAndResume(t *testing.T) {
	workspace(t)
	const flags = "-c tiny.yaml --set rounds=30 --set checkpoint.every=2 -o "
	sim(t, exitDone, flags+"whole")
	stdout, _ := simUntil(t, "round 5/30", exitInterrupted, flags+"cut")
	contains(t, stdout, "interrupted", " resume cut", "checkpoint      after round")
	if run := read(t, "cut"); run.Summary.Status != runfolder.StatusInterrupted || len(run.Rounds) < 5 {
		t.Errorf("status %s with %d rounds", run.Summary.Status, len(run.Rounds))
	}
	rename(t, "cut", "moved")
	rename(t, "table.csv", "moved.csv")
	_, stderr := sim(t, exitBadInput, "resume moved")
	contains(t, stderr, "table.csv")
	_, stderr = sim(t, exitDone, "resume moved --set data.path=moved.csv")
	contains(t, stderr, "resuming after round")
	sameHash(t, "whole", "moved")
	if rounds := read(t, "moved").Rounds; len(rounds) != 30 {
		t.Errorf("%d rows for 30 rounds", len(rounds))
	}
}

func TestExtend(t *testing.T) {
	workspace(t)
	const flags = "-c tiny.yaml --set train.schedule.final=1e-4 "
	sim(t, exitDone, flags+"-o a")
	sim(t, exitDone, flags+"-o b --set rounds=6 --set train.schedule.until=4")
	write(t, "other.csv", "x,y,label\n"+"0,1,a\n1,3,a\n2,1,a\n3,3,a\n4,1,a\n5,0,b\n6,2,b\n8,1,b\n9,9,b\n7,7,b\n")
	before := snapshot(t, "a")
	_, stderr := sim(t, exitDone, "resume a")
	contains(t, stderr, "already done")
	for sets, want := range map[string]string{
		"--set rounds=3":                                 "can only grow from 4",
		"--set rounds=6 --set seed=2":                    "seed: cannot change",
		"--set rounds=6 --set train.schedule.until=null": "train.schedule.until: cannot change",
		"--set rounds=6 --set data.test=0.5":             "data.test: cannot change",
		"--set rounds=6 --set data.path=other.csv":       "data: has changed",
		"--set sweep.seed=[1,2]":                         "cannot become a sweep",
	} {
		_, stderr := sim(t, exitBadInput, "resume a "+sets)
		contains(t, stderr, want)
	}
	release, err := runfolder.Lock("a")
	if err != nil {
		t.Fatal(err)
	}
	_, stderr = sim(t, exitBadInput, "resume a --set rounds=6")
	contains(t, stderr, "a live run holds")
	if err := release(); err != nil || snapshot(t, "a") != before {
		t.Fatalf("a refused resume changed the folder (%v)", err)
	}
	_, stderr = sim(t, exitDone, "resume a --set rounds=6")
	contains(t, stderr, "ends at round 4, so the learning rate stays at 0.0001 from there to round 6")
	sameHash(t, "a", "b")

	stdout, _ := sim(t, exitDone, "report a b --out both --round 4")
	contains(t, stdout, runfolder.ReportFile)
	_, stderr = sim(t, exitBadInput, "report a --round 9")
	contains(t, stderr, "round 9")
}
