package cli

import (
	"os"
	"strings"
	"testing"
)

func TestBadNetworksAndAdversariesNameTheirKey(t *testing.T) {
	workspace(t)
	for sets, want := range map[string]string{
		"network.latency=50":      "network.latency",
		"network.deadline=2":      "network.deadline",
		"network.bandwidth=10":    "network.bandwidth",
		"network.loss=1.5":        "network.loss",
		"network.churn.leave=-.1": "network.churn.leave",

		"adversary={servers: [3], attack: nan}":                       "adversary.servers: there is no server 3",
		"adversary={servers: [0, 1, 2], attack: nan}":                 "adversary.servers: at least one",
		"adversary={servers: [1], attack: signflip}":                  "did you mean sign-flip",
		"adversary={servers: [1], attack: noise, strength: -1}":       "adversary.strength",
		"adversary={servers: [1], attack: nan, strength: 1.5}":        "adversary.strength: for nan",
		"adversary={servers: [1], attack: label-flip, strength: 100}": "adversary.strength: for label-flip",

		"algorithm={defense: krum, tolerate: 9223372036854775807}": "algorithm.tolerate, which is 9223372036854775807",
		"algorithm.defense=krum":                                   "algorithm.defense: krum needs 5 models",
		"algorithm={defense: trimmed-mean, tolerate: 2}":           "algorithm.defense: trimmed-mean needs 5 models",
		"algorithm.defense=median|--set|topology=line":             "server 0 with its neighbours has only 2",
		"algorithm={name: hfl, defense: median}":                   "the smallest group has only 1",
		"algorithm={name: hfl, defense: krum}|--set|servers=6":     "the smallest group has only 3",
		"algorithm={name: afl, defense: median, fraction: .5}":     "a round has only 2",
		"algorithm={name: fedavg, defense: guard}":                 "algorithm.defense: guard needs neighbours",
	} {
		_, stderr := sim(t, exitBadInput, "--config|tiny.yaml|--set|"+sets)
		contains(t, stderr, want)
	}
}

const attacked = "--config|tiny.yaml|--set|servers=5|--set|topology=complete|--set|rounds=2|--set|train.schedule=constant|--set|adversary={servers: [3], attack: "

func TestExclusionsSayWhoAndWhy(t *testing.T) {
	workspace(t)
	for i, c := range []struct{ attack, algorithm, actors, reason string }{
		{"nan", "{defense: guard}", "0,1,2,4", "parameters not finite"},
		{"noise", "{defense: guard, consensus_steps: 2}", "0,1,2,4", "parameters too far away"},
		{"sign-flip", "{name: simple, defense: guard}", "0,1,2,4", "parameters too far away"},
		{"inflate-centrality", "{defense: guard, tolerance: 100}", "0,1,2,4", "centrality too high"},
		{"nan", "{defense: trimmed-mean}", "0,1,2,4", "parameters not finite"},
		{"nan", "{name: fedavg, defense: median}", "coordinator", "parameters not finite"},
		{"nan", "{name: hfl, groups: 1, defense: median}", "leader 0", "parameters not finite"},
	} {
		dir := string(rune('a' + i))
		sim(t, exitDone, attacked+c.attack+"}|--set|algorithm="+c.algorithm+"|--out|"+dir)
		want := "round,actor,excluded,reason\n"
		for _, round := range []string{"1", "2"} {
			for actor := range strings.SplitSeq(c.actors, ",") {
				want += round + "," + actor + ",3," + c.reason + "\n"
			}
		}
		if got, err := os.ReadFile(dir + "/exclusions.csv"); string(got) != want {
			t.Errorf("%s against %s: %v\n%s", c.attack, c.algorithm, err, got)
		}
	}
}

func TestUndefendedNaNEndsTheRunAndNamesTheSender(t *testing.T) {
	workspace(t)
	for _, algorithm := range []string{"dynaweight", "simple", "fedavg"} {
		_, stderr := sim(t, exitFailed, attacked+"nan}|--set|algorithm="+algorithm+"|--out|"+algorithm)
		contains(t, stderr, "diverged in round 1", "server 3 sent")
	}
	_, stderr := sim(t, exitFailed, attacked+"nan}|--set|algorithm=cfl")
	contains(t, stderr, "was sent a model to train that is not finite")
}

func TestAnAttackWithNothingToChangeIsNoted(t *testing.T) {
	workspace(t)
	for algorithm, noted := range map[string]bool{"dynaweight": false, "simple": true, "fedavg": true, "{defense: median}": true} {
		if _, stderr := sim(t, exitDone, attacked+"slander}|--set|algorithm="+algorithm); strings.Contains(stderr, "none to falsify") != noted {
			t.Errorf("%s:\n%s", algorithm, stderr)
		}
	}
}

func TestAttacksGiveTheSameBitsThroughAResume(t *testing.T) {
	workspace(t)
	for i, run := range []string{
		"noise}|--set|algorithm=simple", "label-flip, strength: 0.5}",
		"evade}|--set|algorithm={defense: guard, consensus_steps: 2}|--set|network.loss=0.2", "evade}|--set|algorithm={name: afl, fraction: 1}",
	} {
		line, dir := attacked+run, string(rune('a'+i))
		sim(t, exitDone, line+"|--set|rounds=6|--out|whole-"+dir)
		sim(t, exitDone, line+"|--set|rounds=4|--out|"+dir)
		sim(t, exitDone, "resume "+dir+" --set rounds=6")
		sameHash(t, dir, "whole-"+dir)
	}
}

func TestTheGridShowsRunsThatDiverged(t *testing.T) {
	workspace(t)
	sim(t, exitFailed, attacked+"nan}|--set|sweep={algorithm.defense: [none, guard], adversary.attack: [none, nan]}|--out|grid")
	grid, err := os.ReadFile("grid/tables/accuracy-grid.tex")
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(grid), "nan & 1 diverged & ")
}
