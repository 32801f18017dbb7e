package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
)

var tinyModel = []string{"model.hidden=[2]", "eval={every: 100, samples: 4}", "train={optimizer: sgd, local_steps: 1, batch_size: 4}"}

func TestWarningsNameWhoWasLeftOut(t *testing.T) {
	const (
		late     = "network={deadline: 1ms, latency: 1s}"
		slowLink = "network={deadline: 1s, links: [{between: [0, 1], latency: 2s}]}"
		slow     = "network={deadline: 1s, compute: {servers: [{server: 3, samples_per_second: 1}]}}"
	)
	for _, c := range []struct{ sets, want []string }{
		{[]string{"algorithm=fedavg", late}, []string{"nobody ever trained"}},
		{[]string{"algorithm=hfl", late}, []string{"nobody ever trained"}},
		{[]string{"algorithm=dynaweight", late}, []string{"nothing was aggregated in 3 of 3 rounds (1, 2, 3)"}},
		{[]string{"algorithm=fedavg", "network={deadline: 1500ms, latency: 1s}"}, []string{"nothing was aggregated in 3 of 3"}},
		{[]string{"algorithm=fedavg", slow}, []string{"1 of 5 servers (3) never took part"}},
		{[]string{"algorithm=simple", slow}, []string{"1 of 5 servers (3) never took part"}},
		{[]string{"algorithm=simple", "topology=line", slowLink}, []string{"1 of 5 servers (0) trained, but none"}},
		{[]string{"algorithm=cfl", "network.absences=[{server: 4}]"}, []string{"1 of 5 servers (4) never took part"}},
		{[]string{"algorithm=hfl", "network.absences=[{leader: 1}]"}, []string{"2 of 5 servers (3, 4) never took part"}},
		{[]string{"algorithm={name: fedavg, fraction: 0.2}", "rounds=1"}, []string{"4 of 5 servers"}},
		{
			[]string{"algorithm=fedavg", "servers=2", "network.absences=[{server: 0, from: 2, until: 2}, {server: 1, from: 2}]"},
			[]string{"nobody trained in 1 of 3 rounds (2)", "nothing was aggregated in 1 of 3 rounds (2)"},
		},
		{
			[]string{"algorithm={name: fedavg, defense: median}", "servers=3", "adversary={servers: [1, 2], attack: nan}", "network.absences=[{server: 0, from: 3}]"},
			[]string{"nothing was aggregated in 1 of 3 rounds (3)"},
		},
		{[]string{"algorithm=simple", "servers=1"}, nil},
		{[]string{"algorithm=afl", "servers=1"}, nil},
	} {
		got := runSmall(t, slices.Concat(tinyModel, c.sets)...).Summary.Warnings
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s: got %q, want %q", c.sets, got, c.want)
		}
	}
}

func TestNoAlgorithmIsWarnedOfOnAPerfectNetwork(t *testing.T) {
	t.Parallel()
	for _, entry := range algorithms.BuiltIn() {
		sets := slices.Concat(least(entry.Name), tinyModel, []string{"rounds=12", "network.compute={samples_per_second: 8}"})
		if got := runSmall(t, sets...).Summary.Warnings; got != nil {
			t.Errorf("%s: %q", entry.Name, got)
		}
	}
}

// A global model moves if and only if something was aggregated, whichever messages were lost.
func TestTheWarningAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	seen := map[bool]int{}
	for _, algorithm := range []string{"fedavg", "hfl"} {
		for seed := range 5 {
			sets := append(slices.Clone(tinyModel), "algorithm="+algorithm, "servers=2", "rounds=1", "network.loss=0.3", fmt.Sprint("seed=", seed))
			got, untrained := runSmall(t, sets...).Summary, runSmall(t, append(sets, "network.loss=1")...).Summary
			warned := slices.ContainsFunc(got.Warnings, func(w string) bool { return strings.HasPrefix(w, "no") })
			if seen[warned]++; warned != (got.ParamsSHA256 == untrained.ParamsSHA256) {
				t.Errorf("%s, seed %d: the warnings %q do not fit the model", algorithm, seed, got.Warnings)
			}
		}
	}
	if len(seen) != 2 {
		t.Errorf("the runs were all alike: %v", seen)
	}
}

func TestWarningsOutlastAResume(t *testing.T) {
	plan := mustPrepare(t, "", append(slices.Clone(tinyModel), "algorithm=fedavg", "servers=2", "rounds=4", "checkpoint.every=2",
		"network.absences=[{server: 0, until: 1}, {server: 1, until: 1}, {server: 1, from: 3}]")...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stopped, _ := start(ctx, t, plan, runner.Options{OnRound: func(r runfolder.Round) {
		if r.Round == 3 {
			interrupt()
		}
	}})
	got := resume(t, plan, stopped.Dir, runfolder.LastSavedRound(stopped.Dir)).Summary.Warnings
	if want := []string{"nobody trained in 1 of 4 rounds (1)", "nothing was aggregated in 1 of 4"}; !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, want)
	}
}
