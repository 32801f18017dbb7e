package actors_test

import (
	"math"
	"slices"
	"testing"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/topology"
)

// These tests tie the wirings to the statements in docs/algorithms.md.

func TestDynaWeightOnTwoServers(t *testing.T) {
	s := simulate(t, gossip(topology.Line, 2, 1, aggregation.DynaWeight{}), 1, 0)

	// The optima are (0, 10, 0) and (1, 9, 1/7), and training goes halfway from 0.
	trained := [][]float64{{0, 5, 0}, {0.5, 4.5, 1. / 14}}
	lossesOf0 := (1 + 25) + (1 + 1 + 16 + 1./49)
	lossesOf1 := (1 + 0.25 + 30.25 + 1./196) + (1 + 0.25 + 20.25 + 1./196)
	p0, p1 := 2/lossesOf0, 2/lossesOf1
	w := p0 / (p0 + p1)
	want := make([]float32, 3)
	for i := range want {
		want[i] = float32(w*trained[0][i] + (1-w)*trained[1][i])
	}
	for server, model := range s.models() {
		wantClose(t, s.Exp.Name(server), model, want)
	}
	if got := s.Reports[1][1].GetCentrality(); math.Abs(got-p1) > 1e-8 {
		t.Errorf("server 1's centrality is %v, want %v", got, p1)
	}
}

func TestCFLVisitsEachServerInTurn(t *testing.T) {
	s := simulate(t, builtIn(2, "cfl, order: fixed, merge_rate: 0.5"), 1, 0)
	// Each visit goes half of halfway: to (0, 2.5, 0), then a quarter of the way to (1, 9, 1/7).
	wantClose(t, "the model", s.models()[0], []float32{0.25, 2.5 + 6.5/4, 1. / 28})
}

func TestAveragesAreWeightedBySamplesUnlessUniform(t *testing.T) {
	for uniform, share := range map[bool]float32{false: 0.75, true: 0.5} {
		e := builtIn(2, "fedavg")
		e.Shards[0], e.Shards[1], e.Uniform = 10, 30, uniform
		want := []float32{share * 0.5, 5 - share*0.5, share / 14}
		wantClose(t, "the model", simulate(t, e, 1, 0).models()[0], want)
	}
}

// equalLosses is DynaWeight as it would be if every model fitted every shard alike.
type equalLosses struct{ aggregation.DynaWeight }

func (r equalLosses) Centrality(losses []float64) float64 {
	return r.DynaWeight.Centrality(slices.Repeat([]float64{0.7}, len(losses)))
}

func TestIdentities(t *testing.T) {
	const n = 7
	unequal := func(e *actors.Experiment) *actors.Experiment {
		copy(e.Shards, []int{5, 80, 13, 21, 34, 1, 55})
		return e
	}
	uniform := func(e *actors.Experiment) *actors.Experiment { e.Uniform = true; return unequal(e) }
	for name, pair := range map[string][2]*actors.Experiment{
		"simple is metropolis on a regular graph": {
			gossip(topology.Exponential, n, 2, aggregation.Simple{}), gossip(topology.Exponential, n, 2, aggregation.Metropolis{}),
		},
		"dynaweight with equal losses is simple": {
			gossip(topology.Star, n, 1, equalLosses{}), gossip(topology.Star, n, 1, aggregation.Simple{}),
		},
		"hfl with one group round is fedavg":   {unequal(builtIn(n, "hfl, groups: 3, group_rounds: 1")), unequal(builtIn(n, "fedavg"))},
		"and so it is with uniform weights":    {uniform(builtIn(n, "hfl, groups: 3, group_rounds: 1")), uniform(builtIn(n, "fedavg"))},
		"afl is fedavg at the same fraction":   {unequal(builtIn(n, "afl, fraction: 0.4")), unequal(builtIn(n, "fedavg, fraction: 0.4"))},
		"simple on a complete graph is fedavg": {gossip(topology.Complete, n, 1, aggregation.Simple{}), builtIn(n, "fedavg")},
	} {
		a, b := simulate(t, pair[0], 5, 0).models(), simulate(t, pair[1], 5, 0).models()
		for i := range a {
			wantClose(t, name, a[i], b[i%len(b)])
		}
	}
}

func TestMessageCounts(t *testing.T) {
	const n, rounds, edges = 8, 5, 2*8 - 3 // the chordal graph's
	for name, c := range map[string]struct {
		exp            *actors.Experiment
		params, scores int64
	}{
		"dynaweight": {gossip(topology.Chordal, n, 3, aggregation.DynaWeight{}), rounds * 3 * 2 * edges, rounds * 2 * edges},
		"simple":     {gossip(topology.Chordal, n, 3, aggregation.Simple{}), rounds * 3 * 2 * edges, 0},
		"one peer":   {gossip(topology.OnePeerExponential, n, 1, aggregation.Simple{}), rounds * n, 0},
		"fedavg":     {builtIn(n, "fedavg, fraction: 0.5"), rounds * 2 * 4, 0},
		"a tiny one": {builtIn(n, "fedavg, fraction: 0.001"), rounds * 2, 0},
		"hfl":        {builtIn(n, "hfl, groups: 3, group_rounds: 2"), rounds * (2*3 + 2*2*n), 0},
		// The keeper is among the chosen, and sends itself nothing; nor does the aggregator.
		"afl": {builtIn(n, "afl, fraction: 1"), rounds * 2 * (n - 1), 0},
		// The first visit of all needs no message.
		"cfl":         {builtIn(n, "cfl, order: fixed, merge_rate: 1"), rounds*n - 1, 0},
		"centralized": {builtIn(1, "centralized"), 0, 0},
	} {
		s := simulate(t, c.exp, rounds, 0)
		for kind, want := range map[string][2]int64{
			"params": {c.params, toyBytes * c.params}, "loss": {c.scores, 8 * c.scores}, "centrality": {c.scores, 8 * c.scores},
		} {
			if messages, bytes := s.sent(kind); [2]int64{messages, bytes} != want {
				t.Errorf("%s sent %d %s messages of %d bytes, want %v", name, messages, kind, bytes, want)
			}
		}
	}
}

func TestFederatedServersKeepNoModel(t *testing.T) {
	for _, name := range []string{"fedavg", "hfl", "afl", "cfl"} {
		s := simulate(t, everyWiring[name](6), 4, 0)
		for id, state := range s.states() {
			if holds := state.GetParams() != nil; holds != slices.Contains(s.Exp.Holders(4), id) {
				t.Errorf("%s: %s holds a model: %v", name, s.Exp.Name(id), holds)
			}
		}
	}
}

func TestUnderHFLTheLeadersDefendAndEveryGroupCounts(t *testing.T) {
	e := builtIn(6, "hfl, groups: 2, group_rounds: 1")
	e.Mixer.New = func() (aggregation.Mixer, error) { return aggregation.Median{}, nil }
	copy(e.Shards[3:], []int{10, 10, 10})
	// The groups' medians are the models of servers 1 and 4, and they weigh 3 to 1.
	want := []float32{0.75*0.5 + 0.25*2, 0.75*4.5 + 0.25*3, 0.75/14 + 0.25*16/14}
	wantClose(t, "the model", simulate(t, e, 1, 0).models()[0], want)
}
