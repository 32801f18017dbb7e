package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/plan"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
)

const troubled = "network={latency: 20ms, jitter: 30ms, bandwidth: 5Mbit, loss: 0.15, deadline: 1s, churn: {leave: 0.2}, " +
	"compute: {samples_per_second: 200, spread: 0.3, stragglers: 0.2, slowdown: 20}}"

// variety covers every wiring, and everything that keeps state or draws at random.
var variety = map[string][]string{
	"dynaweight":  {"algorithm={name: dynaweight, consensus_steps: 2, loss_samples: 20}", "model.init=independent", "partition=dirichlet"},
	"simple":      {"algorithm=simple", "topology=one-peer-exponential", "data.augment={crop: 2, flip: true}"},
	"metropolis":  {"algorithm=metropolis", "topology={name: erdos-renyi, redraw: true}", "train.schedule={name: step, every: 1}"},
	"fedavg":      {"algorithm={name: fedavg, fraction: 0.6}", "train={optimizer: sgd, momentum: 0.9}"},
	"hfl":         {"algorithm={name: hfl, group_rounds: 2}", "train.reset_optimizer=true", troubled},
	"afl":         {"algorithm=afl", troubled},
	"cfl":         {"algorithm={name: cfl, merge_rate: 0.5}", troubled},
	"given":       {"algorithm={name: given, consensus_steps: 2}", mixingFile, troubled},
	"centralized": {"algorithm=centralized", "data.validation=0.2"},
	"attacked":    {"algorithm.defense=median", "adversary={servers: [1], attack: noise}", troubled},
}

// addLaterAlgorithms puts each under the worst network that it allows, with steps that walk on from round to round.
func addLaterAlgorithms() {
	networks := []string{troubled, "network={jitter: 30ms, bandwidth: 5Mbit, loss: 0.15, churn: {leave: 0.2}}", "network.churn.leave=0.2", "network.jitter=30ms"}
	for _, entry := range algorithms.BuiltIn() {
		for i := 0; variety[entry.Name] == nil; i++ {
			sets := append(least(entry.Name), "train.local_steps=2", networks[i])
			if _, err := prepare("", nil, sets...); err == nil || i == len(networks)-1 {
				variety[entry.Name] = sets
			}
		}
	}
}

// results spells out all of a run that a config determines, which is all but real time.
func results(run *runfolder.Run) string {
	text := fmt.Sprintln(run.Summary.ParamsSHA256, run.Summary.TestLoss, run.Summary.ConfusionMatrix)
	for _, round := range run.Rounds {
		round.Seconds, round.ComputeSeconds = 0, 0
		for i := range round.Servers {
			round.Servers[i].Seconds = 0
		}
		text += fmt.Sprintln(round)
	}
	return text
}

func TestSameResultsOnAnyCoreCountAndThroughResume(t *testing.T) {
	addLaterAlgorithms()
	for name, sets := range variety {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := mustPrepare(t, "", append([]string{"rounds=5", "eval.every=4", "checkpoint.every=2"}, sets...)...)
			want := results(mustRun(t, plan, runner.Options{Workers: 1}))

			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			stopped, err := start(ctx, t, plan, runner.Options{Workers: 7, OnRound: func(r runfolder.Round) {
				if r.Round == 3 {
					interrupt()
				}
			}})
			if !errors.Is(err, context.Canceled) || stopped.Summary.Status != runfolder.StatusInterrupted || len(stopped.Rounds) != 3 {
				t.Fatalf("interrupted with error %v, %d rounds and summary %+v", err, len(stopped.Rounds), stopped.Summary)
			}
			// The second time, only the summary is left to do.
			for _, from := range []int{2, 5} {
				if got := results(resume(t, plan, stopped.Dir, from)); got != want {
					t.Errorf("resumed from round %d:\n%s\nwant:\n%s", from, got, want)
				}
			}
		})
	}
}

func resume(t *testing.T, plan *plan.Plan, dir string, from int) *runfolder.Run {
	t.Helper()
	folder, err := runfolder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	run, err := finish(t.Context(), t, plan, folder, runner.Options{Workers: 3, OnStart: func(round int) {
		if round != from {
			t.Errorf("went on from round %d, want %d", round, from)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// The hashes were recorded on amd64, and CI checks them on arm64 as well. They
// may change only when kernel.NumericsVersion rises.
func TestSameBitsOnEveryCPU(t *testing.T) {
	shards := filepath.Join(t.TempDir(), "shards.json")
	if err := os.WriteFile(shards, []byte("[[0,1,2],[3,4],[5,6]]"), 0o600); err != nil {
		t.Fatal(err)
	}
	few := []string{"servers=3", "rounds=1", "train.batch_size=2", "eval.samples=2", "partition={name: file, path: " + shards + "}"}
	defer func(path string) { _ = kernel.Use(path) }(kernel.Path())
	for want, sets := range map[string][]string{
		"5f554988ec0e9094": append([]string{"model=lenet", "topology=line", "algorithm.loss_samples=1"}, few...),
		"46371512b82f4289": append([]string{"model=cnn", "algorithm=hfl", "data.normalize=true"}, few...),
		"945ab01e70164c15": {"partition=dirichlet", "train.schedule={name: hold-exponential, hold: 1}", "adversary={servers: [1], attack: noise, strength: 0.01}", troubled},
	} {
		for _, path := range kernel.Paths() {
			if err := kernel.Use(path); err != nil {
				t.Fatal(err)
			}
			if got := runSmall(t, sets...).Summary.ParamsSHA256; !strings.HasPrefix(got, want) {
				t.Errorf("%s with %s kernels: got %.16s, want %s", sets[0], path, got, want)
			}
		}
	}
}
