package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func parse(t *testing.T, source string, sets ...string) *Config {
	t.Helper()
	c, err := Parse([]byte(source), "a.yaml", sets, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func resolved(t *testing.T, c *Config) string {
	t.Helper()
	out, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func wantProblems(t *testing.T, err error, wants ...string) {
	t.Helper()
	if !IsInvalid(err) {
		t.Fatalf("got %v, want problems with %q", err, wants)
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from:\n%v", want, err)
		}
	}
}

func TestRing(t *testing.T) {
	c, err := Load("../../configs/ring.yaml", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if c.Servers != 8 || c.Partition.Classes != (Range{3, 3}) || c.Partition.BalancedSamplesPerClass != 48 ||
		c.Train.LearningRate != 0.001 || c.Eval != (Eval{Every: 5, Samples: 1000}) || len(c.Unused()) != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestDefaults(t *testing.T) {
	c := parse(t, "{}")
	got := fmt.Sprintln(c.Data.Name, c.Partition.Name, c.Topology.Name, c.Algorithm.Name, c.Servers, c.Network.Enabled(), c.Output.Servers)
	if want := "mnist-mini iid ring dynaweight 8 false 256\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for source, check := range map[string]func(*Config) bool{
		"algorithm: fedavg":                          func(c *Config) bool { return c.Algorithm.Shape().Fraction == 1 },
		"algorithm: afl":                             func(c *Config) bool { return c.Algorithm.Shape().Fraction == 0.5 },
		"algorithm: {name: afl, fraction: 1}":        func(c *Config) bool { return c.Algorithm.Shape().Fraction == 1 },
		"{rounds: 7, train: {schedule: linear}}":     func(c *Config) bool { return c.Train.Schedule.Until == 7 },
		"topology: {name: file, path: g}":            func(c *Config) bool { return c.Servers == 0 },
		"data: {name: csv, path: x}":                 func(c *Config) bool { return c.Model.Name == "mlp" },
		"network: {profile: wan, latency: 0}":        func(c *Config) bool { return c.Network.Latency == 0 && c.Network.Bandwidth > 0 },
		"adversary: {servers: [1], attack: none}":    func(c *Config) bool { return c.Adversary.Servers == nil },
		"seed: 18446744073709551615":                 func(c *Config) bool { return c.Seed == 1<<64-1 },
		"rounds: 010":                                func(c *Config) bool { return c.Rounds == 10 },
		"model: {name: mlp, hidden: []}":             func(c *Config) bool { return len(c.Model.Hidden) == 0 },
		"network: {bandwidth: 2MB/s, jitter: 1.5ms}": func(c *Config) bool { return c.Network.Bandwidth == 16e6 && c.Network.Jitter == 1500*time.Microsecond },
	} {
		if c := parse(t, source); !check(c) {
			t.Errorf("%s gave %+v", source, c)
		}
	}
}

func TestSpellingsAgree(t *testing.T) {
	want := resolved(t, parse(t, "rounds: 1000\ntopology: {name: line}\ntrain: {batch_size: 8, schedule: {name: step}}\n"))
	for _, source := range []string{
		"\ufeffrounds: 1000\r\ntopology: line\r\n\r\ntrain:\r\n  batch_size: 8\r\n  schedule: step\r\n",
		"Rounds: 1e3\nTOPOLOGY: Line\nTrain: {Batch_Size: 8.0, schedule: {Name: STEP}}",
		"---\nrounds: 1_000\ntopology.name: line\ntrain.schedule: step\ntrain: {batch_size: 8}\n---\n",
		`{"rounds": 1000, "topology": "line", "train": {"batch_size": 8, "schedule": "step"}}`,
		"rounds: 1000\ntopology: line\ntrain: {<<: {batch_size: 4, schedule: step}, batch_size: 8}\nnetwork:",
	} {
		if got := resolved(t, parse(t, source)); got != want {
			t.Errorf("%q gave\n%s", source, got)
		}
	}
}

func TestProblems(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'l'; name++ {
		bomb += fmt.Sprintf("%c: &%c [%s]\n", name, name, strings.Repeat("*"+string(name-1)+",", 9))
	}
	for _, test := range [][2]string{
		{"rounds: 8.5", "a.yaml:1: rounds: expected a whole number"},
		{"rounds: 1e-4", "whole number"},
		{"rounds: 0", "must be at least 1"},
		{"rounds:", "has no value"},
		{"rounds: [1, 2]", "under sweep"},
		{"seed: -1", "at least 0"},
		{"seed: 1e30", "out of range"},
		{"train:\n  learning_rate: .nan", "a.yaml:2: train.learning_rate: expected a finite number"},
		{"train:\n  learning_rate: 0,01", "decimal point"},
		{"train: {learning_rate: 0,01}", "decimal point"},
		{"train: {learning_rte: }", `train.learning_rte: unknown key; did you mean "learning_rate"?`},
		{"batch_size: 3", `did you mean "train.batch_size"?`},
		{"train: {schedule: cosin}", `did you mean "cosine"?`},
		{"train: {local_steps: 2, local_epochs: 1}", "a.yaml:1: train.local_steps: takes the place of train.local_epochs"},
		{"train: {optimizer: sgd, nesterov: true}", "train.nesterov: needs train.momentum"},
		{"algorithm:\n  name: fedprox\n  mu: -1", "a.yaml:3: algorithm.mu: must be at least 0"},
		{"algorithm: {name: fedavg, mu: much}", "algorithm.mu: expected a finite number"},
		{"algorithm: {name: fedadam, sever_rate: 1}", `algorithm.sever_rate: unknown key; did you mean "server_rate"?`},
		{"algorithm: {name: fedprox, options: {mu: 1}}", "write algorithm.mu"},
		{"mu: 1", `did you mean "algorithm.mu"?`},
		{"train: 3", "expected a section"},
		{"seed: 1\nSeed: 2", "a.yaml:2: seed: given twice, first at a.yaml:1"},
		{"train: {batch_size: 1}\ntrain.batch_size: 2", "train.batch_size: given twice"},
		{"network: {latency: 30}", "network.latency: expected a duration"},
		{"network: {bandwidth: 10}", "network.bandwidth: expected a bandwidth"},
		{"network: {bandwidth: 10mb}", "network.bandwidth: expected a bandwidth"},
		{"network: {loss: 1.5}", "at most 1"},
		{"algorithm: cfl\nnetwork: {loss: 1}", "a.yaml:2: network.loss"},
		{"network: {links: [{between: [0, 8]}]}", "no server 8"},
		{"network: {links: [{between: [0, 1], latncy: 1s}]}", `network.links[0].latncy: unknown key; did you mean "latency"?`},
		{"network: {absences: [{from: 2}]}", "either server or leader"},
		{"adversary: {servers: [8], attack: nan}", "adversary.servers: there is no server 8"},
		{"adversary: {attack: nan}", "needs adversary.servers"},
		{"data: {path: x.csv}", "needs data.name"},
		{"data: {test: 20%}", "share above 0 and below 1"},
		{"partition: {classes: [4, 2]}", "backwards"},
		{"algorithm: fedavg\ntopology: {name: file, path: g}", "servers: must be set"},
		{"cluster: {workers: ['a:1', 'a:1']}", "listed twice"},
		{"metrics: {listen: localhost}", "host:port"},
		{"# nothing", "is empty"},
		{"train:\n\tbatch_size: 1", "not tabs"},
		{"a: [", "not valid YAML"},
		{"just words", "expected keys and values"},
		{"seed: 1\n---\nseed: 2", "second YAML document"},
		{"a: &a [*a]", "nested more than"},
		{bomb, "aliases expanded"},
		{strings.Repeat("#", maxFileBytes+1), "at most 4 MiB"},
	} {
		_, err := Parse([]byte(test[0]), "a.yaml", nil, nil)
		wantProblems(t, err, test[1])
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	c, err := Parse([]byte("rounds: 2.5\nsevers: 3\nseed: 4\n"), "a.yaml", []string{"train.batch_size=0", "oops"}, nil)
	wantProblems(t, err, "a.yaml:1: rounds", "a.yaml:2: severs", "--set: train.batch_size", "--set oops")
	if c.Rounds != 20 || c.Seed != 4 {
		t.Errorf("bad values should fall to their defaults and good ones stay: %+v", c)
	}
}

func TestSets(t *testing.T) {
	const source = "partition: {name: dirichlet, shuffle_servers: true}\ntopology: torus\nrounds: 3"
	c := parse(t, source, "seed=2", "Seed=3", "partition={name: iid}", "topology.rows=2", "rounds=null")
	if c.Seed != 3 || c.Partition.ShuffleServers || c.Topology.Name != "torus" || c.Topology.Rows != 2 || c.Rounds != 20 {
		t.Errorf("got %+v", c)
	}
}

func TestPaths(t *testing.T) {
	dir, work := t.TempDir(), t.TempDir()
	t.Chdir(work)
	file := filepath.Join(dir, "a.yaml")
	if err := os.WriteFile(file, []byte("data: {name: csv, path: a.csv, test: b.csv, validation: 0.1}"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(file, []string{"model.weights=w"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{c.Data.Path, c.Data.Test.Path, c.Model.Weights}
	want := []string{filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.csv"), filepath.Join(work, "w")}
	if !slices.Equal(got, want) || c.Data.Validation != (Split{Share: 0.1}) {
		t.Errorf("got %q and %v, want %q", got, c.Data.Validation, want)
	}
}

func TestUnusedKeys(t *testing.T) {
	c := parse(t, "algorithm: {name: fedavg, consensus_steps: 3}\ntopology: {name: grid, rows: 2}\ntrain: {momentum: 0.9}\nnetwork: {links: [{between: [0, 1], loss: 1}]}")
	if want := []string{"algorithm.consensus_steps", "topology", "train.momentum", "network.links"}; !slices.Equal(c.Unused(), want) {
		t.Errorf("got %q, want %q", c.Unused(), want)
	}
	if changes := Changes(c, parse(t, "algorithm: fedavg")); len(changes) > 0 {
		t.Errorf("unused keys changed %q", changes)
	}
}

const everything = `
algorithm: {name: hfl, defense: krum, tolerate: 0}
data: {name: csv, path: "a b.csv", label: "no", drop: ["1", "null", "a, b"], test: t.csv, validation: 0.25}
partition: {name: class-skew, classes: [2, 4]}
model: {hidden: []}
train: {schedule: hold-exponential}
output: {servers: 0}
adversary: {servers: [3, 1], attack: noise}
network:
  profile: mobile
  bandwidth: unlimited
  upper: {latency: 0, bandwidth: 1.5Mbit}
  absences: [{leader: 0, until: 3}, {server: 0, from: 2}]
  compute: {samples_per_second: 100, servers: [{server: 1, samples_per_second: 5}]}
`

func TestResolvedYAMLLoadsBack(t *testing.T) {
	for _, source := range []string{"{}", everything, "algorithm: afl\ntopology: line\nnetwork: {links: [{between: [0, 1], loss: 0}]}", "topology: {name: file, path: g}"} {
		before := parse(t, source)
		after, err := Parse([]byte(resolved(t, before)), "elsewhere/config.yaml", nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(after.Unused()) > 0 {
			t.Errorf("resolved YAML has unused keys %q", after.Unused())
		}
		before.given, before.unused, after.given = nil, nil, nil
		if !reflect.DeepEqual(before, after) {
			t.Errorf("before %+v\nafter  %+v", before, after)
		}
	}
}

func TestCloneSharesNothing(t *testing.T) {
	c := parse(t, everything)
	before, clone := resolved(t, c), c.Clone()
	clone.Data.Drop[0], *clone.Network.Absences[0].Leader, *clone.Network.Upper.Latency = "x", 1, 1
	if resolved(t, c) != before {
		t.Error("a change to the clone reached the original")
	}
	if got, want := Changes(c, clone), []string{"data.drop", "network.upper.latency", "network.absences"}; !slices.Equal(got, want) {
		t.Errorf("changes are %q, want %q", got, want)
	}
}

func TestOptions(t *testing.T) {
	type options struct {
		Power    float64 `range:"(0,)"`
		WarmUp   int
		Kept     int
		Widths   []int
		Renamed  string `yaml:"other_name"`
		ByName   map[string]float32
		Patience time.Duration
	}
	c := parse(t, "algorithm: {name: mine, options: {Power: 2, other_name: X, by_name: {A: 1}, widths: [1]}}", "algorithm.options.warm_up=3")
	got := options{Kept: 7, Widths: []int{5, 6}}
	if err := parse(t, resolved(t, c)).Algorithm.Options.Decode(&got); err != nil {
		t.Fatal(err)
	}
	if want := (options{2, 3, 7, []int{1}, "X", map[string]float32{"A": 1}, 0}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	err := parse(t, "model:\n  name: mine\n  options: {power: 0, warmup: 1, kept: 1.5, patience: 3}").Model.Options.Decode(&got)
	wantProblems(t, err, "a.yaml:3: model.options.power: must be above 0", `did you mean "warm_up"?`, "model.options.kept", "model.options.patience")
}

func FuzzParse(f *testing.F) {
	f.Add(everything, "seed=1")
	f.Add("sweep: {seed: [1, 2], topology: [ring], cases: {a: {rounds: 2}}, baseline: a}", "topology.rows=2")
	f.Fuzz(func(t *testing.T, source, set string) {
		c, err := Parse([]byte(source), "a.yaml", []string{set}, nil)
		if err == nil && c.Sweep.Enabled() {
			_, err = c.Combinations()
		}
		if err != nil {
			wantProblems(t, err)
			return
		}
		if first := resolved(t, c); !c.Sweep.Enabled() && resolved(t, parse(t, first)) != first {
			t.Errorf("does not load back:\n%s", first)
		}
	})
}
