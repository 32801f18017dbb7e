package actors_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/netsim"
	"github.com/starling-fl/starling/topology"
)

// On this network a model takes 120 ms to transmit, a loss or centrality 80 ms,
// and each message 50 ms to cross. A shard trains in 3 s and is evaluated in 1 s.
const (
	model, number, latency = 120 * time.Millisecond, 80 * time.Millisecond, 50 * time.Millisecond
	training, evaluation   = 3 * time.Second, time.Second
)

func timed(e *actors.Experiment) *actors.Experiment {
	e.Network.Link = netsim.Link{Latency: latency, Bandwidth: 800}
	e.Network.Upper, e.Network.Speeds = e.Network.Link, slices.Repeat([]float64{10}, len(e.Shards))
	return e
}

func (s simulation) clock() (latest time.Duration) {
	for _, id := range s.Exp.Holders(s.Rounds) {
		latest = max(latest, time.Duration(s.states()[id].GetClock()))
	}
	return latest
}

func TestVirtualTimeOnPaper(t *testing.T) {
	const hop = model + latency
	slowTop := timed(builtIn(1, "hfl, groups: 1, group_rounds: 2"))
	slowTop.Network.Upper = netsim.Link{Latency: time.Second}
	slowLink := timed(gossip(topology.Line, 2, 1, aggregation.Simple{}))
	slowLink.Network.Links = map[[2]int]netsim.Link{{0, 1}: {Latency: time.Minute}}

	for name, c := range map[string]struct {
		exp    *actors.Experiment
		rounds int
		want   time.Duration
	}{
		"centralized":         {timed(builtIn(1, "centralized")), 2, 2 * training},
		"gossip, two steps":   {timed(gossip(topology.Line, 2, 2, aggregation.Simple{})), 3, 3 * (training + 2*hop)},
		"gossip, a slow link": {slowLink, 1, training + time.Minute},
		"dynaweight": {
			timed(gossip(topology.Line, 2, 1, aggregation.DynaWeight{})), 2, 2 * (training + hop + 2*evaluation + 2*(number+latency)),
		},
		// The hub's three models leave one after another, and so do those that it receives.
		"gossip, a star": {timed(gossip(topology.Star, 4, 1, aggregation.Simple{})), 1, training + 3*model + latency},
		// The last of four servers has the model after four transmissions. The replies are as far apart.
		"fedavg": {timed(builtIn(4, "fedavg")), 2, 2 * (4*model + latency + training + hop)},
		// The second leader starts one transmission late, and its second server another.
		"hfl":               {timed(builtIn(4, "hfl, groups: 2, group_rounds: 3")), 1, (model + hop) + 3*(model+hop+training+hop) + hop},
		"hfl, a slow top":   {slowTop, 1, 2*time.Second + 2*(hop+training+hop)},
		"afl":               {timed(builtIn(3, "afl, fraction: 1")), 1, model + hop + training + hop},
		"afl, a new holder": {timed(builtIn(2, "afl, fraction: 1")), 2, (hop + training + hop) + (training + hop)},
		"cfl":               {timed(builtIn(3, "cfl, order: fixed, merge_rate: 1")), 2, 6*training + 5*hop},
	} {
		if got := simulate(t, c.exp, c.rounds, 0).clock(); got != c.want {
			t.Errorf("%s takes %v, want %v", name, got, c.want)
		}
	}
}

func TestTimeAloneChangesNoModel(t *testing.T) {
	for name, build := range everyWiring {
		slow := timed(build(6))
		slow.Network.Link.Jitter = time.Hour
		if got, want := simulate(t, slow, 4, 0).models(), simulate(t, build(6), 4, 0).models(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, and on a perfect network %v", name, got, want)
		}
	}
}

func TestADeadlineLeavesTheStragglerBehind(t *testing.T) {
	const deadline = 5 * time.Second
	withStraggler := func(e *actors.Experiment) *actors.Experiment {
		timed(e).Network.Speeds[2], e.Network.Deadline = 0.1, deadline
		return e
	}
	s := simulate(t, withStraggler(builtIn(3, "fedavg")), 1, 0)
	wantClose(t, "the average of servers 0 and 1", s.models()[0], []float32{0.25, 4.75, 1. / 28})
	if s.clock() != deadline {
		t.Errorf("fedavg's round takes %v, want %v", s.clock(), deadline)
	}

	s = simulate(t, withStraggler(gossip(topology.Ring, 5, 1, aggregation.Metropolis{})), 4, 0)
	for round := 1; round <= 4; round++ {
		// Server 1 keeps the straggler's third, and its wait makes it late for nobody.
		if w := s.weights(round, 1); len(w) != 2 || float32(w[1]) != float32(2./3) {
			t.Errorf("round %d: server 1's weights are %v", round, w)
		}
		if w := s.weights(round, 0); len(w) != 3 {
			t.Errorf("round %d: server 0's weights are %v", round, w)
		}
	}
	if s.clock() != 4*deadline {
		t.Errorf("four rounds of gossip take %v, want %v", s.clock(), 4*deadline)
	}
}

func TestAMessageThatIsTooSlowIsNotHeard(t *testing.T) {
	e := timed(gossip(topology.Line, 3, 1, aggregation.Simple{}))
	e.Network.Deadline, e.Network.Links = 5*time.Second, map[[2]int]netsim.Link{{1, 2}: {Latency: 3 * time.Second}}
	s := simulate(t, e, 1, 0)
	if got, want := s.weights(1, 1), (map[int]float64{0: 0.5, 1: 0.5}); !reflect.DeepEqual(got, want) {
		t.Errorf("server 1's weights are %v, want %v", got, want)
	}
}

// Waits for lost messages put some servers far behind others, which must not make their messages late.
func TestAGenerousDeadlineLosesNothingMore(t *testing.T) {
	for name, build := range everyWiring {
		lossy := func(deadline time.Duration) *actors.Experiment {
			e := timed(build(9))
			e.Network.Link.Loss, e.Network.Leave, e.Network.Return, e.Network.Deadline = 0.2, 0.1, 0.5, deadline
			return e
		}
		if got, want := simulate(t, lossy(time.Hour), 20, 0).models(), simulate(t, lossy(0), 20, 0).models(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, and with no deadline %v", name, got[0], want[0])
		}
	}
}

func TestASilentNeighbourCostsOneDeadlineARound(t *testing.T) {
	const deadline, rounds = time.Minute, 6
	for cause, silence := range map[string]func(*netsim.Network){
		"absent": func(n *netsim.Network) { n.Absences = map[int][]netsim.Absence{1: {{From: 1}}} },
		"slow":   func(n *netsim.Network) { n.Speeds[1] = 0.1 },
	} {
		// DynaWeight's server also scores its own model.
		for rule, round := range map[aggregation.Weigher]time.Duration{aggregation.Simple{}: deadline, aggregation.DynaWeight{}: deadline + evaluation} {
			e := timed(gossip(topology.Line, 2, 1, rule))
			e.Network.Deadline = deadline
			silence(&e.Network)
			if got := time.Duration(simulate(t, e, rounds, 0).states()[0].GetClock()); got != rounds*round {
				t.Errorf("%T with a neighbour that is %s takes %v, want %v", rule, cause, got, rounds*round)
			}
		}
	}
}

func TestWhatNeverLeftIsNotCountedAsSent(t *testing.T) {
	e := timed(builtIn(10, "fedavg"))
	e.Network.Deadline = 5 * model / 2
	if messages, _ := simulate(t, e, 1, 0).sent("params"); messages != 3 {
		t.Errorf("%d models were sent in the time of two and a half", messages)
	}
}

func TestVirtualTimeCannotOverflow(t *testing.T) {
	e := timed(builtIn(1, "centralized"))
	e.Network.Speeds[0] = 1e-20
	wantError(t, newSimulation(t, e).Run(7, 0), "50 years")
}
