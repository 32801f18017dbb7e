package actors

import (
	"context"
	"time"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// A Coordinator holds the global model, and averages what servers or group
// leaders make of it.
type Coordinator struct{ *node }

func (c Coordinator) coordinate(members []int) {
	c.initialise(global)
	c.offerModel(0, members)
	c.average(0, members, nil)
}

// A GroupLeader stands between the coordinator and one group of servers.
type GroupLeader struct{ *node }

// lead runs several averages within the group and returns the result, which
// counts for as much as the members in its latest average did.
func (l GroupLeader) lead(members []int, groupRounds int) {
	l.silent = !l.receiveModel(0, l.exp.coordinator())
	weight := 0
	for step := range groupRounds {
		l.offerModel(step, members)
		if heard := l.weightOf(l.average(step, members, nil)); heard > 0 {
			weight = heard
		}
	}
	l.startDeadline()
	var update *wire.Body
	if weight > 0 {
		update = wire.Params(l.params, 0, weight)
	}
	l.send(l.slot(0, wire.Phase_UPDATE), update, l.exp.coordinator())
	l.params = nil
}

// weightOf counts the samples behind an average. An update that a mixer passed
// over still had its say, as under Krum, and one that is not finite had none.
func (l GroupLeader) weightOf(updates []aggregation.Peer) (samples int) {
	for _, p := range updates {
		if l.defense() == nil || kernel.AllFinite(p.Params) {
			samples += p.Samples
		}
	}
	return samples
}

// global stands in for a server's ID where the model belongs to all.
const global = -1

// initialise gives an actor that has no model yet the first one.
func (n *node) initialise(owner int) {
	if len(n.params) == 0 {
		n.computeEach(1, func(context.Context, stage.Worker, int) error {
			n.params = n.exp.Init(owner)
			return nil
		})
	}
}

// offerModel sends the actor's model out to be trained. One deadline covers the
// way there, the training and the way back.
func (n *node) offerModel(step int, to []int) {
	n.startDeadline()
	n.send(n.slot(step, wire.Phase_PARAMS), wire.Params(n.params, 0, 0), to...)
}

// receiveModel takes over a model and its deadline, and reports whether one came.
func (n *node) receiveModel(step, from int) bool {
	mail := n.gather(n.slot(step, wire.Phase_PARAMS), from)
	if len(mail) == 0 {
		n.due = 0 // the clock has run to the deadline, so a marker sent now costs no more
		return false
	}
	n.params, n.due = mail[0].GetBody().GetParams().GetValues(), time.Duration(mail[0].GetHeader().GetDue())
	return true
}

// average replaces the actor's model by the weighted mean of the updates that
// arrive, and of own if it is not nil. It returns those updates, or nil if
// none was fit to mix and the model stays as it is.
func (n *node) average(step int, from []int, own *aggregation.Peer) []aggregation.Peer {
	hood := n.neighborhood(n.gather(n.slot(step, wire.Phase_UPDATE), from...), from, own)
	hood.Self = -1 // an aggregator's own update counts like any other
	total := 0
	for _, p := range hood.Peers {
		total += p.Samples
	}
	if total == 0 {
		return nil
	}
	replaced := n.mix(hood, func(*aggregation.Neighborhood) ([]float64, error) {
		weights := make([]float64, len(hood.Peers))
		for i, p := range hood.Peers {
			weights[i] = float64(p.Samples) / float64(total)
		}
		return weights, nil
	})
	if !replaced {
		return nil
	}
	return hood.Peers
}
