// Package runtest writes made-up run folders for tests of what reads them.
package runtest

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/task"
)

// Run is the content of a run folder.
type Run struct {
	Config         string
	Setup          runfolder.Setup
	Measures       []string // the further columns of rounds.csv
	ServerMeasures []string // and of servers.csv
	Rounds         []runfolder.Round
	Summary        *runfolder.Summary // nil leaves the run unfinished
}

// Done returns a finished run with these test accuracies, one a round. Each
// round sends 1,000 bytes and computes for 2 seconds. settings is more YAML.
func Done(seed int, settings string, accuracies ...float64) Run {
	summary := runfolder.NewSummary()
	summary.Status, summary.Rounds = runfolder.StatusDone, len(accuracies)
	run := Run{Config: fmt.Sprintf("seed: %d\nrounds: %d\n%s\n", seed, len(accuracies), settings), Summary: &summary}
	for i, accuracy := range accuracies {
		r := runfolder.NewRound(i + 1)
		r.TestAccuracy, r.BytesSent, r.ComputeSeconds = runfolder.Figure(accuracy), int64(1000*r.Round), runfolder.Figure(2*r.Round)
		run.Rounds = append(run.Rounds, r)
	}
	return run
}

// DoneAt is Done for any task, with these test values of its headline score.
func DoneAt(t task.Task, seed int, settings string, headlines ...float64) Run {
	run := Done(seed, settings, slices.Repeat([]float64{math.NaN()}, len(headlines))...)
	run.Setup.Task, run.Summary.Task = t, t
	run.Score(runfolder.Test, t.Headline(), headlines...)
	return run
}

// Score sets a score to these values, one a round. The summary gets the last.
func (r *Run) Score(on runfolder.Split, score task.Score, values ...float64) {
	for i := range r.Rounds {
		r.Rounds[i].SetScore(on, score, runfolder.Figure(values[i]))
		if r.Summary != nil {
			r.Summary.SetScore(on, score, runfolder.Figure(values[i]))
		}
	}
}

// Measure adds a named measure with these values, one a round.
func (r *Run) Measure(name string, values ...float64) {
	r.Measures = append(r.Measures, name)
	for i := range r.Rounds {
		if r.Rounds[i].Measures == nil {
			r.Rounds[i].Measures = map[string]runfolder.Figure{}
		}
		r.Rounds[i].Measures[name] = runfolder.Figure(values[i])
	}
}

// Write makes the folder dir, and returns it.
func (r Run) Write(t testing.TB, dir string) string {
	t.Helper()
	f, err := runfolder.Create(dir, "", []byte(r.Config), r.Setup, runfolder.Columns{Virtual: true, Validation: true, Measures: r.Measures, ServerMeasures: r.ServerMeasures})
	if err != nil {
		t.Fatal(err)
	}
	for _, round := range r.Rounds {
		err = errors.Join(err, f.Append(round))
	}
	if r.Summary != nil {
		err = errors.Join(err, f.WriteSummary(*r.Summary))
	}
	if err := errors.Join(err, f.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Sweep makes a folder with a run for every combination of the sweep's axes,
// and returns it. run gets the index of each axis's value; nil leaves that run not started.
func Sweep(t testing.TB, sweep runfolder.Sweep, run func(at []int) *Run) string {
	t.Helper()
	dir, total := t.TempDir(), 1
	for _, axis := range sweep.Axes {
		total *= len(axis.Values)
	}
	for n := range total {
		entry, at, stride := runfolder.SweepRun{Dir: fmt.Sprint("runs/", n)}, []int{}, total
		for _, axis := range sweep.Axes {
			stride /= len(axis.Values)
			i := n / stride % len(axis.Values)
			at, entry.Values = append(at, i), append(entry.Values, axis.Values[i])
		}
		if r := run(at); r != nil {
			r.Write(t, filepath.Join(dir, entry.Dir))
		}
		sweep.Runs = append(sweep.Runs, entry)
	}
	if err := runfolder.WriteSweep(dir, sweep); err != nil {
		t.Fatal(err)
	}
	return dir
}
