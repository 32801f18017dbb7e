package actors

import (
	"slices"
	"testing"
)

func TestGroupsAreContiguousAndTheFirstAreLarger(t *testing.T) {
	e := equalShards(Tiers(3), 8)
	w := e.Wiring.(tiers)
	for group, want := range [][]int{{0, 1, 2}, {3, 4, 5}, {6, 7}} {
		if got := w.members(e, group, 1); !slices.Equal(got, want) {
			t.Errorf("group %d is %v, want %v", group, got, want)
		}
		for _, server := range want {
			if got := w.groupOf(e, server); got != group {
				t.Errorf("server %d is in group %d, want %d", server, got, group)
			}
		}
	}
}

func TestEveryServerIsChosenEquallyOften(t *testing.T) {
	e, counts := equalShards(Star(0.3), 10), make([]int, 10)
	for round := range 2000 {
		for _, server := range e.choose(0.3, round) {
			counts[server]++
		}
	}
	// 600 are expected, with a standard deviation of 20.
	if slices.Min(counts) < 520 || slices.Max(counts) > 680 {
		t.Errorf("the servers were chosen %v times", counts)
	}
}

func TestTheReleasedWiringsStillDescribeTheirActors(t *testing.T) {
	for name, c := range map[string]struct {
		wiring          Wiring
		actors, holders int
	}{
		"FedAvg": {FedAvg(1), 5, 1}, "HFL": {HFL(2, 3), 7, 1}, "AFL": {AFL(1), 4, 1}, "CFL": {CFL(true, 1), 4, 1},
		"Centralized": {Centralized(), 4, 1}, "Gossip": {Gossip(nil, 1), 4, 4},
	} {
		if e := equalShards(c.wiring, 4); e.Actors() != c.actors || len(e.Holders(1)) != c.holders {
			t.Errorf("%s has %d actors, of which %v hold models", name, e.Actors(), e.Holders(1))
		}
	}
}
