package actors

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/wire"
)

// AFL is FedAvg with no central actor. All derive the round's servers from the
// seed; one of them, in rotation, averages their models and keeps the result
// until it hands it to the next round's servers.
//
//	last aggregator → chosen servers → this round's aggregator
func AFL(fraction float64) Wiring { return &afl{fraction: fraction} }

type afl struct {
	fraction float64
	draws    perRound[[]int]
}

func (w *afl) helpers() int { return 0 }

func (w *afl) spawn(n *node) actor.Actor {
	s := Server{n}
	n.play = func() { w.play(s) }
	return s
}

func (w *afl) play(s Server) {
	chosen := w.chosen(s.exp, s.round)
	keeper, aggregator := w.holder(s.exp, s.round-1), w.holder(s.exp, s.round)
	if s.id == keeper {
		s.initialise(global)
		if aggregator != keeper {
			s.handOver(s.slot(0, wire.Phase_PARAMS), wire.Params(s.params, 0, 0), aggregator)
		}
		s.offerModel(0, without(chosen, keeper, aggregator))
	}
	if _, isChosen := slices.BinarySearch(chosen, s.id); !isChosen {
		if s.id != aggregator {
			s.params = nil
		}
		return
	}
	hasModel := s.id == keeper || s.receiveModel(0, keeper)
	if s.id != aggregator {
		s.reply(0, aggregator, hasModel && s.train(0))
		return
	}
	s.startDeadline()
	var own *aggregation.Peer
	if received := s.params; s.train(0) {
		own = new(newPeer(s.id, 0, s.weight(), s.params))
		s.params = received // it stays the global model if nothing is fit to average
	}
	s.average(0, without(chosen, s.id), own)
}

func (w *afl) cast(e *Experiment, round int) []int {
	return including(w.chosen(e, round), w.holder(e, round-1))
}

func (w *afl) holders(e *Experiment, round int) []int { return []int{w.holder(e, round)} }

// holder is the server with the model after a round: its aggregator or, if all
// the chosen were away, the one before. Round 1's aggregator makes the first model.
func (w *afl) holder(e *Experiment, round int) int {
	for round = max(round, 1); round > 0; round-- {
		if chosen := w.chosen(e, round); len(chosen) > 0 {
			return chosen[(round-1)%len(chosen)]
		}
	}
	return 0
}

func (w *afl) chosen(e *Experiment, round int) []int {
	return w.draws.get(round, func() []int { return e.choose(w.fraction, round) })
}
