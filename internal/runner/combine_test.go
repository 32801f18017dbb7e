package runner_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/check"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/manualtest"
	"github.com/starling-fl/starling/internal/plan"
	"github.com/starling-fl/starling/internal/registry"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
)

var draws = flag.Int("draws", 30, "how many configs to draw that are not refused")

// least gives an algorithm what it cannot run without.
func least(algorithm string) []string {
	sets := []string{"algorithm.name=" + algorithm, "train={optimizer: sgd, learning_rate: 0.05}", "network.compute={samples_per_second: 60, spread: 0.5}"}
	return append(sets, map[string][]string{"given": {mixingFile, "servers=5"}, "fedbn": {"model=normed"}}[algorithm]...)
}

func TestTheTableOfCombinationsIsCurrent(t *testing.T) {
	t.Parallel()
	const attack = "adversary={servers: [1], attack: sign-flip}"
	features := [][]string{
		{"Adam", "train.optimizer=adam"},
		{"Momentum", "train.momentum=0.9"},
		{"Loss", "network.loss=0.1"},
		{"Deadline", "network.deadline=5s"},
		{"Absence", "network.churn.leave=0.1"},
		{"Changing graph", "topology={name: erdos-renyi, redraw: true}"},
		{"Directed file", "topology={name: file, path: " + oracleDir + "/directed.edgelist, directed: true}", "servers=4"},
		{"Median, attacked", "algorithm.defense=median", attack},
		{"Guard", "algorithm.defense=guard", attack},
		{"Compression", "compression=top-k"},
		{"Private samples", "privacy={unit: sample, clip: 1, noise: 1}"},
		{"Private servers", "privacy={unit: server, clip: 1, noise: 1}"},
	}
	table := "| Algorithm |"
	for _, feature := range features {
		table += " " + feature[0] + " |"
	}
	table += "\n|---|" + strings.Repeat(":-:|", len(features)) + "\n"
	for _, name := range config.BuiltIn().Names() {
		table += "| `" + name + "` |"
		for _, feature := range features {
			key, _, _ := strings.Cut(feature[1], "=")
			switch plan, err := prepare("", nil, slices.Concat([]string{"servers=6"}, least(name), feature[1:])...); {
			case err != nil:
				table += " no |"
			case slices.Contains(plan.Config.Unused(), key):
				table += " · |"
			default:
				table += " ✓ |"
			}
		}
		table += "\n"
	}
	manualtest.Page(t, "../../docs/combinations.md", "go test ./internal/runner -run Combinations -update", table)
}

func TestWhatCannotCombineIsRefusedWithTheReason(t *testing.T) {
	const samples, servers = "privacy={unit: sample, clip: 1, noise: 1}", "privacy={unit: server, clip: 1, noise: 1}"
	for _, c := range [][]string{
		{"if every message arrives", "gradient-tracking", "network.links=[{between: [0, 1], loss: 0.1}]"},
		{"takes part in every round", "push-sum", "network.absences=[{server: 1}]"},
		{"does not change", "choco", "topology={name: erdos-renyi, redraw: true}"},
		{"go both ways", "exact-diffusion", "topology=one-peer-exponential"},
		{"is for a graph's file", "push-sum", "topology.directed=true"},
		{"needs at least 6", "epidemic", "algorithm.peers=5"},
		{`names "fc9", but the model's layers are`, "fedper", "algorithm.personal=[fc9]"},
		{"or change the method by algorithm.allow_momentum", "scaffold", "train.momentum=0.9"},
		{"batch norm", "fedbn", "model=mlp"},
		{"set network.compute.samples_per_second", "fedbuff", "network.compute=null"},
		{"nothing is late", "async-gossip", "network.deadline=1s"},
		{"metropolis sends none", "metropolis", "compression=sign"},
		{"needs compression.name", "fedavg", "compression.fraction=0.1"},
		{"did you mean top-k", "fedavg", "compression=topk"},
		{"needs privacy.unit", "fedavg", "privacy={clip: 1, noise: 1}"},
		{"needs privacy.clip", "fedavg", "privacy={unit: sample, noise: 1}"},
		{"needs privacy.noise", "fedavg", "privacy={unit: sample, clip: 1}"},
		{"takes the place of privacy.noise", "fedavg", samples, "privacy.epsilon=3"},
		{"does not cover batch norm", "fedavg", samples, "model=normed"},
		{"does not cover batch norm", "fedavg", servers, "model=normed"},
		{"does not cover dynaweight", "dynaweight", samples},
		{"does not cover guard", "simple", samples, "algorithm.defense=guard"},
		{"needs a coordinator", "hfl", servers},
		{"hold more", "fednova", servers},
		{"needs each update", "fedavg", servers, "algorithm.defense=median"},
		{"give privacy.noise", "fedbuff", "privacy={unit: sample, clip: 1, epsilon: 3}", "network.bandwidth=1Mbit"},
		{"needs 3 models to mix", "fedbuff", "algorithm.buffer=2", "algorithm.defense=median"},
		{"needs 5 models to mix", "epidemic", "algorithm.defense=krum"},
		{"would corrupt it", "afl", "algorithm.defense=median", "adversary={servers: [1], attack: noise}"},
		{"would stop no attack", "cfl", "algorithm.defense=median", "adversary={servers: [1], attack: label-flip}"},
	} {
		if _, err := prepare("", nil, append(least(c[1]), c[2:]...)...); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestServersThatWouldNeverTrainAreNoted(t *testing.T) {
	// Shards of 40 have 3 seconds: just enough at 40/3 samples a second, and not at 13.
	plan := mustPrepare(t, "", "algorithm=async-gossip", "network.compute={samples_per_second: 13, servers: [{server: 1, samples_per_second: 13.34}]}")
	if notes := fmt.Sprint(plan.Notes); !strings.Contains(notes, "4 of the 5 servers are too slow") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestARunThatHasBegunGoesOnWithADefenceThatIsRefusedByNow(t *testing.T) {
	c, err := config.Load("", append([]string{"algorithm={name: afl, fraction: 1, defense: median}", "adversary={servers: [1], attack: noise}"}, small...), nil)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := check.Prepare(t.Context(), c, check.Env{Registry: registry.New(), Resuming: true})
	if err != nil || !strings.Contains(fmt.Sprint(plan.Notes), "would corrupt it") {
		t.Errorf("got %v", err)
	}
}

// choices has the settings of each feature, of which a draw takes one or none.
// A whole section would replace the algorithm's name or the network's speeds, so those go key by key.
var choices = [][]string{
	{"topology=line", "topology=complete", "topology=one-peer-exponential", "topology={name: erdos-renyi, redraw: true}", "topology=star"},
	{"algorithm.fraction=0.6", "algorithm.concurrency=3;algorithm.buffer=2", "algorithm.period=400ms", "algorithm.group_rounds=2", "algorithm.consensus_steps=2"},
	{"train.momentum=0.9", "train={optimizer: adam, learning_rate: 0.001}", "train.reset_optimizer=true", "train.schedule=cosine"},
	{"train.local_steps=2"},
	{"model=normed", "model.init=independent", "partition=dirichlet"},
	{"network.latency=20ms;network.jitter=300ms", "network.latency=20ms;network.bandwidth=1Mbit"},
	{"network.loss=0.25", "network.deadline=900ms", "network.loss=0.2;network.deadline=1s"},
	{"network.churn.leave=0.3", "network.absences=[{server: 0, from: 2, until: 3}]"},
	{"adversary={servers: [1], attack: sign-flip}", "adversary={servers: [0], attack: nan}", "adversary={servers: [4], attack: label-flip}", "adversary={servers: [2], attack: noise}", "adversary={servers: [3], attack: evade}"},
	{"algorithm.defense=median", "algorithm.defense=trimmed-mean", "algorithm.defense=krum", "algorithm.defense=guard"},
	{"compression=top-k", "compression=random-k", "compression=qsgd", "compression={name: sign, error_feedback: false}"},
	{"privacy={unit: sample, clip: 1, noise: 0.5}", "privacy={unit: sample, clip: 1, epsilon: 20}", "privacy={unit: server, clip: 0.1, noise: 0.1}"},
	{"eval.local=0.2"},
}

func TestDrawnConfigsAreRefusedOrHaveOneResult(t *testing.T) {
	t.Parallel()
	names, refused := config.BuiltIn().Names(), 0
	for draw := range *draws {
		rng := rand.New(rand.NewPCG(13, uint64(draw)))
		for {
			sets := append(least(names[draw%len(names)]), fmt.Sprint("seed=", draw), "model.hidden=[3]", "rounds=4", "eval={every: 3, samples: 20}", "checkpoint.every=2")
			for _, feature := range choices {
				if rng.IntN(5) < 2 {
					sets = append(sets, strings.Split(feature[rng.IntN(len(feature))], ";")...)
				}
			}
			if plan, err := prepare("", nil, sets...); err == nil {
				t.Run(fmt.Sprint(draw), func(t *testing.T) { hasOneResult(t, plan, sets) })
				break
			} else if refused++; refused > 100**draws {
				t.Fatalf("nearly all are refused, such as %q: %v", sets, err)
			}
		}
	}
	t.Logf("%d ran, and %d more were refused", *draws, refused)
}

func hasOneResult(t *testing.T, plan *plan.Plan, sets []string) {
	alone, err := start(t.Context(), t, plan, runner.Options{Workers: 1})
	if err != nil && alone.Summary.Status != runfolder.StatusDiverged {
		t.Fatalf("%q: %v", sets, err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	other, err := start(ctx, t, plan, runner.Options{Workers: 2, OnRound: func(r runfolder.Round) {
		if r.Round == 3 {
			interrupt()
		}
	}})
	if errors.Is(err, context.Canceled) {
		folder, err := runfolder.Open(other.Dir)
		if err != nil {
			t.Fatal(err)
		}
		other, _ = finish(t.Context(), t, plan, folder, runner.Options{Workers: 2})
	}
	if got, want := other.Summary.Error+results(other), alone.Summary.Error+results(alone); got != want {
		t.Errorf("%q\ngot  %s\nwant %s", sets, got, want)
	}
	if b := plan.Budget; b != nil && b.Hedge != "about " && alone.Summary.Status == runfolder.StatusDone {
		if spent := float64(alone.Summary.Measures["epsilon"]); spent > b.Epsilon || spent < b.Epsilon && b.Hedge == "" && plan.Config.Adversary.Attack == "" {
			t.Errorf("%q spent an ε of %v, and the plan said %+v", sets, spent, *b)
		}
	}
}
