package actors

import (
	"context"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// CFL has no central actor: the model visits each server once a round, in a
// fixed or a seeded order. Each trains it and sets θ ← (1−a)θ + aθ_trained,
// where a is mergeRate. Servers that are away are passed over.
//
//	server → server → … → server
func CFL(shuffled bool, mergeRate float64) Wiring {
	return &cfl{shuffled: shuffled, mergeRate: mergeRate}
}

type cfl struct {
	shuffled  bool
	mergeRate float64
	tours     perRound[tour]
}

// A tour is the order of one round's visits.
type tour struct {
	stops []int
	// place gives a server's index in stops.
	place map[int]int
}

func (w *cfl) helpers() int { return 0 }

func (w *cfl) spawn(n *node) actor.Actor {
	s := Server{n}
	n.play = func() { w.play(s) }
	return s
}

func (w *cfl) play(s Server) {
	t, keeper := w.tour(s.exp, s.round), w.holder(s.exp, s.round-1)
	if s.id == keeper {
		s.initialise(global)
		if len(t.stops) > 0 && t.stops[0] != keeper {
			s.passOn(t.stops[0])
		}
	}
	place, visited := t.place[s.id]
	switch {
	case !visited:
		return
	case place > 0:
		s.receiveModel(0, t.stops[place-1])
	case s.id != keeper:
		s.receiveModel(0, keeper)
	}
	s.startDeadline()
	if before := s.params; s.train(0) && w.mergeRate != 1 {
		s.merge(before, w.mergeRate)
	}
	if place+1 < len(t.stops) {
		s.passOn(t.stops[place+1])
	}
}

func (s Server) passOn(next int) {
	s.handOver(s.slot(0, wire.Phase_PARAMS), wire.Params(s.params, 0, 0), next)
	s.params = nil
}

func (s Server) merge(before []float32, rate float64) {
	s.compute("mix", func(context.Context, stage.Worker) error {
		merged := make([]float32, len(before))
		aggregation.Mean(merged, []aggregation.Peer{{Params: before}, {Params: s.params}}, []float64{1 - rate, rate})
		s.params = merged
		return nil
	})
}

func (w *cfl) cast(e *Experiment, round int) []int {
	return including(slices.Sorted(slices.Values(w.tour(e, round).stops)), w.holder(e, round-1))
}

func (w *cfl) holders(e *Experiment, round int) []int { return []int{w.holder(e, round)} }

// holder is the server with the model after a round: the last that it visited.
// The first stop of round 1 makes the first model.
func (w *cfl) holder(e *Experiment, round int) int {
	for r := round; r > 0; r-- {
		if stops := w.tour(e, r).stops; len(stops) > 0 {
			return stops[len(stops)-1]
		}
	}
	if stops := w.tour(e, 1).stops; len(stops) > 0 {
		return stops[0]
	}
	return 0
}

func (w *cfl) tour(e *Experiment, round int) tour {
	return w.tours.get(round, func() tour {
		order := span(0, e.servers())
		if w.shuffled {
			order = e.Seed.Stream("tour", round).Perm(e.servers())
		}
		t := tour{stops: e.present(order, round), place: map[int]int{}}
		for i, server := range t.stops {
			t.place[server] = i
		}
		return t
	})
}
