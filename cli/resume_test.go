package cli

import (
	"os"
	"strings"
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

func edit(t *testing.T, path, from, to string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(text), from)
	write(t, path, strings.Replace(string(text), from, to, 1))
}

func TestAnEditedConfigIsHeldToTheRuleForSet(t *testing.T) {
	workspace(t)
	sim(t, exitDone, "-c tiny.yaml -o a")
	sim(t, exitDone, "-c tiny.yaml -o b --set rounds=6 --set train.schedule.until=4")
	for key, change := range map[string][2]string{
		"train.learning_rate: cannot change": {"learning_rate: 0.001", "learning_rate: 0.01"},
		"seed: cannot change":                {"seed: 1", "seed: 2"},
		"network.latency: cannot change":     {"seed: 1", "network: {latency: 1s}\nseed: 1"},
		"rounds: can only grow from 4":       {"rounds: 4", "rounds: 3"},
	} {
		edit(t, "a/config.yaml", change[0], change[1])
		before := snapshot(t, "a")
		for _, sets := range []string{"", " --set rounds=6"} {
			_, stderr := sim(t, exitBadInput, "resume a"+sets)
			contains(t, stderr, key, "config.yaml was edited")
		}
		if snapshot(t, "a") != before {
			t.Errorf("the refusal of %q changed the folder", key)
		}
		edit(t, "a/config.yaml", change[1], change[0])
	}
	rename(t, "table.csv", "moved.csv")
	edit(t, "a/config.yaml", "table.csv", "moved.csv")
	edit(t, "a/config.yaml", "rounds: 4", "rounds: 6 # two more")
	edit(t, "a/config.yaml", "learning_rate: 0.001", "learning_rate: 1e-3")
	edit(t, "a/config.yaml", "checkpoint:\n  every: 1", "checkpoint: {every: 3}")
	sim(t, exitDone, "resume a")
	sameHash(t, "a", "b")
}

func TestRoundsToComeMayBeTakenBackUnlessTheyChoseTheNoise(t *testing.T) {
	workspace(t)
	const flags = "-c tiny.yaml --set rounds=20 --set train.schedule=constant "
	simUntil(t, "round 2/", exitInterrupted, flags+"-o plain")
	simUntil(t, "round 2/", exitInterrupted, flags+"-o private --set algorithm=simple --set privacy.unit=sample --set privacy.clip=1 --set privacy.epsilon=8")
	edit(t, "plain/config.yaml", "rounds: 20", "rounds: 5")
	sim(t, exitDone, "resume plain")
	edit(t, "private/config.yaml", "rounds: 20", "rounds: 5")
	_, stderr := sim(t, exitBadInput, "resume private")
	contains(t, stderr, "rounds: ", "was edited")
	edit(t, "private/config.yaml", "rounds: 5", "rounds: 20")
	sim(t, exitDone, "resume private")
}

func TestAnEditedSweepIsRefused(t *testing.T) {
	workspace(t)
	sim(t, exitDone, "-c tiny.yaml -o s --set sweep.seed=[1,2]")
	edit(t, "s/config.yaml", "batch_size: 4", "batch_size: 5")
	_, stderr := sim(t, exitBadInput, "resume s --set rounds=5")
	contains(t, stderr, "train.batch_size: was edited")
	edit(t, "s/config.yaml", "batch_size: 5", "batch_size: 4")
	edit(t, members(t, "s")[1]+"/config.yaml", "batch_size: 4", "batch_size: 5")
	_, stderr = sim(t, exitFailed, "resume s --set rounds=5")
	contains(t, stderr, "train.batch_size: cannot change", "1 of 2 runs")
}

func TestADamagedSummaryHasACure(t *testing.T) {
	workspace(t)
	sim(t, exitDone, "-c tiny.yaml -o a")
	want := read(t, "a")
	for _, text := range []string{"", `{"format_version": 1, "status": "do`, "{}", `{"format_version": 1, "rounds": "4"}`, "\x00\x00"} {
		write(t, "a/summary.json", text)
		_, stderr := sim(t, exitBadInput, "report a")
		contains(t, stderr, "summary.json", "sim resume writes it again")
		_, stderr = sim(t, exitDone, "resume a")
		contains(t, stderr, "summary.json is damaged")
		if got := read(t, "a"); got.Summary.ParamsSHA256 != want.Summary.ParamsSHA256 || got.Rounds[3].Seconds != want.Rounds[3].Seconds {
			t.Errorf("after %q, the summary is %+v", text, got.Summary)
		}
	}
	// Without a checkpoint a resume would discard the results, so the user decides.
	write(t, "a/summary.json", "{")
	if err := os.RemoveAll("a/checkpoints"); err != nil {
		t.Fatal(err)
	}
	_, stderr := sim(t, exitBadInput, "resume a")
	contains(t, stderr, "summary.json is damaged", "delete it")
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
