package actors

import (
	"context"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/spawn"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/topology"
)

// hosted runs an experiment as real actors, and returns its monitor.
func hosted(t *testing.T, e *Experiment, workers int) *Monitor {
	t.Helper()
	system := spawn.NewSystem()
	place := stage.Placement{Run: "test", Monitor: system.Address(), Hosts: []string{system.Address()}}
	monitor, err := StartMonitor(system, e, place, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	host, err := StartHost(system, e, place, 0, workers)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Stop(); monitor.Stop() })
	return monitor
}

// hooked calls a function before each training.
type hooked struct {
	toy
	before func(server, round int)
}

func (w hooked) Train(ctx context.Context, server, round, step int, params []float32, state *wire.Optimizer) (*wire.Score, error) {
	w.before(server, round)
	return w.toy.Train(ctx, server, round, step, params, state)
}

func beforeTraining(e *Experiment, hook func(server, round int)) *Experiment {
	e.NewWorker = func() (stage.Worker, error) { return hooked{toy{e.Shards}, hook}, nil }
	return e
}

func TestRealActorsUnderSeededDelaysMatchTheSimulation(t *testing.T) {
	const rounds = 4
	for name, build := range everyWiring {
		for _, workers := range []int{1, 5} {
			monitor := hosted(t, beforeTraining(build(7), func(server, round int) {
				time.Sleep(time.Duration(rand.New(rand.NewPCG(uint64(server), uint64(round))).IntN(500)) * time.Microsecond)
			}), workers)
			for round := 1; round <= rounds; round++ {
				monitor.Allow(round)
			}
			for round := 1; round <= rounds; round++ {
				if _, err := monitor.Reports(t.Context(), round); err != nil {
					t.Fatal(err)
				}
			}
			models, err := monitor.Models(t.Context(), rounds, nil, false)
			var got [][]float32
			for _, model := range models {
				got = append(got, model.GetValues())
			}
			if want := simulate(t, build(7), rounds, 0).models(); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s on %d workers gives %v (%v), want %v", name, workers, got, err, want)
			}
		}
	}
}

func TestAPanicNamesTheServerAndRound(t *testing.T) {
	monitor := hosted(t, beforeTraining(everyWiring["simple"](5), func(server, round int) {
		if server == 3 && round == 2 {
			panic("oops")
		}
	}), 2)
	monitor.Allow(1)
	monitor.Allow(2)
	_, err := monitor.Reports(t.Context(), 2)
	wantError(t, err, "server 3, round 2: panic: oops")
}

// blackHole is a planted bug: it sends nothing, not even a marker.
type blackHole struct{}

func (blackHole) Trains(int, []float32)               {}
func (blackHole) Heard([]*wire.Mail)                  {}
func (blackHole) Rewrite(*wire.Parcel) []*wire.Parcel { return nil }

func TestAStallEndsTheRun(t *testing.T) {
	e := everyWiring["simple"](3)
	e.Intercept = func(actor int) stage.Interceptor {
		if actor == 2 {
			return blackHole{}
		}
		return nil
	}
	monitor := hosted(t, e, 1)
	monitor.Allow(1)
	_, err := monitor.Reports(t.Context(), 1)
	wantError(t, err, "server 0, round 1: stalled while waiting for a params message of step 1 from server 2")
}

type stuckScorer struct {
	aggregation.DynaWeight
	release chan struct{}
}

func (s stuckScorer) Centrality([]float64) float64 { <-s.release; return 1 }

func TestARuleThatNeverReturnsDoesNotHoldUpTheEnd(t *testing.T) {
	release := make(chan struct{})
	inPool := ruleFunc(func(aggregation.Neighborhood) ([]float64, error) { <-release; return nil, nil })
	for want, c := range map[string]struct {
		rule  aggregation.Weigher
		limit time.Duration
	}{"stalled": {stuckScorer{release: release}, time.Minute}, "deadline": {inPool, time.Second}} {
		t.Run(want, func(t *testing.T) { // which ends only once the host has stopped
			t.Parallel()
			monitor := hosted(t, newToy(over(topology.Ring, 3, 1), 3, c.rule), 1)
			monitor.Allow(1)
			ctx, cancel := context.WithTimeout(t.Context(), c.limit)
			defer cancel()
			_, err := monitor.Reports(ctx, 1)
			wantError(t, err, want)
		})
	}
	t.Cleanup(func() { close(release) })
}

func TestASlowGraphIsNoStall(t *testing.T) {
	t.Parallel()
	slowRing := Gossip(func(round int) (*topology.Graph, error) {
		time.Sleep(4 * pulseEvery)
		return topology.Ring(3, round, nil)
	}, 1)
	monitor := hosted(t, newToy(slowRing, 3, aggregation.Simple{}), 1)
	monitor.Allow(1)
	if _, err := monitor.Reports(t.Context(), 1); err != nil {
		t.Error(err)
	}
}

func TestAModelCrossesToAHostOnce(t *testing.T) {
	system, crossed := spawn.NewSystem(), make(chan *wire.Parcel, 2)
	relay := system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
		if parcel, ok := c.Message().(*wire.Parcel); ok {
			crossed <- parcel
		}
	}))
	defer system.Root.Stop(relay)
	h := &Host{root: system.Root, place: stage.Placement{Homes: []int{0, 1, 1}}, relays: []*actor.PID{nil, relay}}
	h.post(&wire.Parcel{Headers: []*wire.Header{{To: 1}, {To: 2}}, Body: wire.Params([]float32{1, 2, 3}, 2, 1)})
	if parcel := <-crossed; len(parcel.GetHeaders()) != 2 || len(parcel.GetBody().GetParams().GetValues()) != 3 {
		t.Errorf("the first parcel is %v, want one model for both neighbours", parcel)
	}
}
