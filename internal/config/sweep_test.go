package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// runs gives each combination's labels, and what show picks from its config.
func runs(t *testing.T, c *Config, show func(*Config) any) []string {
	t.Helper()
	combinations, err := c.Combinations()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, one := range combinations {
		lines = append(lines, fmt.Sprint(strings.Join(one.Labels, "/"), "=", show(one.Config)))
	}
	return lines
}

func TestCombinations(t *testing.T) {
	fraction := func(c *Config) any { return c.Algorithm.Shape().Fraction }
	name := func(c *Config) any { return c.Algorithm.Name }
	rounds := func(c *Config) any { return c.Rounds }
	for _, test := range []struct {
		source string
		sets   []string
		show   func(*Config) any
		want   string
	}{
		{"sweep: {Algorithm.Name: [fedavg, afl], seed: [1, 2]}", nil, fraction, "fedavg/1=1 fedavg/2=1 afl/1=0.5 afl/2=0.5"},
		{"sweep: {algorithm: {name: [afl]}}", nil, fraction, "afl=0.5"},
		{"sweep: {algorithm.fraction: [0.25], algorithm: [afl, {name: fedavg}]}", nil, fraction, "0.25/afl=0.25 0.25/{name: fedavg}=0.25"},
		{"sweep: {cases: {Short: {rounds: 2}, plain: }}", nil, rounds, "Short=2 plain=20"},
		{"sweep: {cases: {a: {rounds: 2}, b: {}}}", []string{"rounds=3"}, rounds, "a=3 b=3"},
		{"sweep: {rounds: [1, 2], seed: [1, 2]}", []string{"rounds=3"}, rounds, "3/1=3 3/2=3"},
		{"sweep: {rounds: [1], seed: [1]}", []string{"sweep.rounds=[4, 5]", "sweep.seed=null"}, rounds, "4=4 5=5"},
		{"sweep: {cases: {a: {algorithm: afl}}}", []string{"algorithm.fraction=0.1"}, fraction, "a=0.1"},
		{"sweep: {algorithm.name: [simple, afl]}", []string{"algorithm=cfl"}, name, "cfl=cfl"},
		{"sweep: {algorithm: [simple, afl]}", []string{"algorithm.name=cfl"}, name, "cfl=cfl"},
		{"sweep: {algorithm.name: [fedavg, afl]}", []string{"algorithm={fraction: 0.1}"}, fraction, "fedavg=0.1 afl=0.1"},
		{"sweep: {algorithm: [fedavg, {name: afl, fraction: 1}]}", []string{"algorithm.fraction=0.1"}, fraction, "fedavg=0.1 {name: afl, fraction: 0.1}=0.1"},
		{"sweep: {cases: {a: {algorithm.name: cfl}, b: {}}}", []string{"algorithm=cfl"}, name, "a=cfl b=cfl"},
		{"adversary: {servers: [1]}\nsweep: {adversary.attack: [none, nan]}", nil, func(c *Config) any { return c.Adversary.Servers }, "none=[] nan=[1]"},
	} {
		if got := strings.Join(runs(t, parse(t, test.source, test.sets...), test.show), " "); got != test.want {
			t.Errorf("%s %v:\ngot  %s\nwant %s", test.source, test.sets, got, test.want)
		}
	}
	if parse(t, "sweep: {seed: [1, 2]}", "sweep=null").Sweep.Enabled() {
		t.Error("sweep=null left the sweep on")
	}
}

func TestKeysLostWithTheirSection(t *testing.T) {
	combinations, err := parse(t, `
algorithm: {name: simple, consensus_steps: 2}
train: {batch_size: 4, learning_rate: 1e-3}
data: {validation: 0.1}
sweep:
  cases:
    dotted: {train.local_epochs: 2}
    whole: {train: {local_epochs: 2}, data: mnist-mini}
    gossip: {algorithm: metropolis}
    no-use: {algorithm: fedavg}
    no-name: {algorithm: {consensus_steps: 3}}`).Combinations()
	var got []string
	for _, one := range combinations {
		got = append(got, strings.Join(one.Lost, " "))
	}
	if want := []string{"", "train.batch_size data.validation", "algorithm.consensus_steps", "", "algorithm.name"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBaseline(t *testing.T) {
	const axes = "sweep: {topology: [ring, line], train.learning_rate: [1e-3, 1], seed: [1], cases: {A: {}, b: {}}, baseline: "
	for baseline, want := range map[string]map[string]string{
		"Line":                       {"topology": "line"},
		"0.001":                      {"train.learning_rate": "1e-3"},
		"{cases: a, topology: ring}": {"cases": "A", "topology": "ring"},
	} {
		got, err := parse(t, axes+baseline+"}").Sweep.Baseline()
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s gave %v, %v", baseline, got, err)
		}
	}
}

func TestSweepProblems(t *testing.T) {
	ten := "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"
	for source, want := range map[string]string{
		"sweep: {seed: 3}":                                      "expected a list",
		"sweep: {seed: []}":                                     "expected a list",
		"sweep: {seed: [1, 1]}":                                 "listed twice",
		"sweep: {sed: [1]}":                                     `did you mean "seed"?`,
		"sweep: {basline: x, seed: [1]}":                        `did you mean "baseline"?`,
		"sweep: {train.batchsize: [1]}":                         `did you mean "batch_size"?`,
		"sweep:\n  rounds:\n    - 1\n    - 2.5":                 "a.yaml:4: rounds: expected a whole number",
		"sweep: {rounds: [1], cases: {a: {rounds: 2}}}":         "both a case and an axis",
		"sweep: {cases: {a: {sweep.seed: [1]}}}":                "cannot hold another",
		"sweep: {cases: [a]}":                                   "expected names",
		"sweep: {algorithm: [simple], baseline: simpel}":        `did you mean "simple"?`,
		"sweep: {servers: [2], rounds: [2], baseline: 2}":       "could be servers or rounds",
		"network: {loss: 1}\nsweep: {algorithm: [simple, cfl]}": "network.loss",
		strings.ReplaceAll("sweep: {seed: X, rounds: X, servers: X, eval.every: X, eval.samples: X}", "X", ten): "100000 combinations",
	} {
		c, err := Parse([]byte(source), "a.yaml", nil, nil)
		_, combinations := c.Combinations()
		_, baseline := c.Sweep.Baseline()
		wantProblems(t, Invalid(err, combinations, baseline), want)
	}
}

func TestSweepLoadsBackAnywhere(t *testing.T) {
	before := parse(t, `
data: {name: csv, path: a.csv}
sweep:
  topology: [ring, {name: file, path: g}]
  cases: {"<b>.c": {model.weights: w}, "1": {}}
  baseline: {topology: {name: file, path: g}, cases: "1"}`)
	after, err := Parse([]byte(resolved(t, before)), filepath.Join(t.TempDir(), "config.yaml"), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := before.Combinations()
	got, err := after.Combinations()
	if err != nil || len(got) != 4 || !slices.EqualFunc(got, want, func(a, b Combination) bool { return Changes(a.Config, b.Config) == nil }) {
		t.Errorf("%v from\n%s", err, resolved(t, before))
	}
	if baseline, err := after.Sweep.Baseline(); len(baseline) != 2 || err != nil || !slices.Equal(got[0].Labels, want[0].Labels) {
		t.Errorf("baseline %v, %v; labels %q", baseline, err, got[0].Labels)
	}
}

func TestASetCannotMakeACaseBelieItsName(t *testing.T) {
	for _, test := range [][2]string{
		{"algorithm: simple", "algorithm=fedavg"},
		{"algorithm: simple", "algorithm.name=fedavg"},
		{"algorithm.name: simple", "algorithm=fedavg"},
		{"servers: 16", "servers=4"},
	} {
		_, err := Parse([]byte("sweep: {cases: {plain: {}, mine: {"+test[0]+"}}}"), "a.yaml", []string{test[1]}, nil)
		wantProblems(t, err, `the case "mine" sets it to`)
	}
}
