//go:build full

package release_test

import (
	"slices"
	"strings"
)

// A choice is one value on an axis of the pinned runs. Its name is a key in
// testdata/pins.tsv, so its settings must never change: add another instead.
type choice struct {
	name string
	set  []string
}

func choose(name string, set ...string) choice { return choice{name, set} }

// Ten servers give krum five models in each of hfl's groups and in afl's half.
// The shards and degrees differ, so that a wrong weighting shows.
var base = []string{
	"data={name: csv, path: testdata/samples.csv}", "servers=10", "rounds=4",
	"partition={name: dirichlet, alpha: 3}", "topology={name: erdos-renyi, probability: 0.7}",
	"model={name: mlp, hidden: [4]}", "train={batch_size: 5, learning_rate: 0.02}",
}

var algorithms = []choice{
	choose("dynaweight", "algorithm.name=dynaweight"),
	choose("simple", "algorithm.name=simple"),
	choose("metropolis", "algorithm.name=metropolis"),
	choose("fedavg", "algorithm.name=fedavg"),
	choose("hfl", "algorithm.name=hfl"),
	choose("afl", "algorithm.name=afl"),
	choose("cfl", "algorithm.name=cfl"),
	choose("centralized", "algorithm.name=centralized"),
}

var (
	plain = choose("plain")
	none  = choose("none")
)

// A variant is tried on the algorithms that have a use for it.
type variant struct {
	choice
	algorithms []string
}

var (
	gossip   = []string{"dynaweight", "simple", "metropolis"}
	everyone = slices.Concat(gossip, []string{"fedavg", "hfl", "afl", "cfl", "centralized"})
)

var variants = []variant{
	{choose("two-steps", "algorithm.consensus_steps=2"), gossip},
	{choose("loss-samples", "algorithm.loss_samples=4"), []string{"dynaweight"}},
	{choose("ring", "topology=ring"), gossip},
	{choose("one-peer", "topology=one-peer-exponential"), gossip},
	{choose("redraw", "topology.redraw=true"), gossip},
	{choose("independent", "model.init=independent", "eval.servers=4"), gossip},
	{choose("fraction", "algorithm.fraction=0.7"), []string{"fedavg", "afl"}},
	{choose("uniform", "algorithm.weighting=uniform"), []string{"fedavg", "hfl", "afl"}},
	{choose("group-rounds", "algorithm.group_rounds=2"), []string{"hfl"}},
	{choose("three-groups", "algorithm.groups=3"), []string{"hfl"}},
	{choose("fixed-order", "algorithm.order=fixed"), []string{"cfl"}},
	{choose("merge-rate", "algorithm.merge_rate=0.5"), []string{"cfl"}},
	{choose("momentum", "train.optimizer=sgd", "train.momentum=0.9", "train.weight_decay=0.01"), everyone},
	{choose("reset-optimizer", "train.reset_optimizer=true", "train.local_epochs=2",
		"train.schedule={name: step, every: 2}", "data.validation=0.1", "eval.every=3"), everyone},
	{choose("batch-norm", "model=resnet20", "data.shape=[4, 4]", "rounds=2", "eval.samples=6", "train.batch_size=16"), everyone},
}

var (
	links = []string{"network.latency=20ms", "network.jitter=30ms", "network.bandwidth=200kbit",
		"network.upper={latency: 70ms, bandwidth: 1Mbit}", "network.links=[{between: [0, 2], latency: 150ms}]"}
	loss     = []string{"network.loss=0.1", "network.latency=20ms"}
	deadline = []string{"network.deadline=1s", "network.compute={samples_per_second: 60, spread: 0.3, stragglers: 0.2, slowdown: 6}"}
	churn    = []string{"network.churn={leave: 0.15}"}
)

// leaderAbsent is the fault that only hfl can have; it replaces the absences before it.
const (
	serverAbsent = "network.absences=[{server: 3, from: 2, until: 3}, {server: 0, from: 4}]"
	leaderAbsent = "network.absences=[{server: 3, from: 2, until: 3}, {server: 0, from: 4}, {leader: 1, from: 2, until: 2}]"
)

var faults = []choice{
	none,
	{"links", links},
	{"loss", loss},
	{"deadline", deadline},
	{"churn", churn},
	choose("absences", serverAbsent),
	{"all", slices.Concat(links, loss, deadline, churn, []string{serverAbsent})},
}

var attacks = named("adversary.attack", "sign-flip", "noise", "nan", "label-flip", "inflate-centrality", "slander", "evade")

var defenses = named("algorithm.defense", "guard", "median", "trimmed-mean", "krum")

func named(key string, names ...string) []choice {
	choices := []choice{none}
	for _, name := range names {
		choices = append(choices, choose(name, key+"="+name))
	}
	return choices
}

// A pinCase is one pinned run.
type pinCase struct{ algorithm, variant, fault, attack, defense choice }

func (c pinCase) name() string {
	return strings.Join([]string{c.algorithm.name, c.variant.name, c.fault.name, c.attack.name, c.defense.name}, "/")
}

func (c pinCase) settings() []string {
	set := slices.Concat(base, c.algorithm.set, c.variant.set, c.fault.set, c.attack.set, c.defense.set)
	if c.attack.name != none.name {
		set = append(set, "adversary.servers=[1, 6]")
	}
	if c.algorithm.name == "hfl" && slices.Contains(set, serverAbsent) {
		set = append(set, leaderAbsent)
	}
	return set
}

// allCases crosses each algorithm with the faults, attacks and defences, and
// each of its variants with every fault.
func allCases() []pinCase {
	var cases []pinCase
	for _, algorithm := range algorithms {
		for f, fault := range faults {
			for a, attack := range attacks {
				for d, defense := range defenses {
					if isPinned(algorithm, f, a, d) {
						cases = append(cases, pinCase{algorithm, plain, fault, attack, defense})
					}
				}
			}
		}
		for _, v := range variants {
			if slices.Contains(v.algorithms, algorithm.name) {
				cases = append(cases, variantCases(algorithm, v.choice)...)
			}
		}
	}
	return cases
}

// isPinned thins the cross to fit CI's time, by the indices of a fault, an attack and a defence.
func isPinned(algorithm choice, f, a, d int) bool {
	switch algorithm.name {
	case "centralized": // ignores attacks and defences
		return f == 0 && a == 0 || d == 0 && (f == 0 || a == 0)
	case "cfl": // ignores defences
		return f == 0 && a == 0 || d == 0
	default: // single faults take turns at the attacks that meet a defence
		return f == 0 || f == len(faults)-1 || a == 0 || d == 0 || (f+a+d)%5 == 0
	}
}

func variantCases(algorithm, variant choice) []pinCase {
	lossy, all, noise, labelFlip, median := faults[2], faults[6], attacks[2], attacks[4], defenses[2]
	if variant.name == "batch-norm" { // slow, and too large for the narrow links
		return []pinCase{{algorithm, variant, none, none, none}, {algorithm, variant, lossy, labelFlip, median}}
	}
	cases := []pinCase{{algorithm, variant, all, noise, none}, {algorithm, variant, all, noise, median}}
	for _, fault := range faults {
		cases = append(cases, pinCase{algorithm, variant, fault, none, none})
	}
	return cases
}
