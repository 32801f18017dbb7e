package actors

import (
	"context"
	"math"
	"slices"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// neighborhood lists the models in mail, and self if it is not nil, in order of ID.
func (n *node) neighborhood(mail []*wire.Mail, expected []int, self *aggregation.Peer) aggregation.Neighborhood {
	peers := make([]aggregation.Peer, 0, len(mail)+1)
	for _, m := range mail {
		model := m.GetBody().GetParams()
		peers = append(peers, newPeer(sender(m), int(model.GetDegree()), int(model.GetSamples()), model.GetValues()))
	}
	hood := aggregation.Neighborhood{Round: n.round, Self: -1, Trainable: n.exp.Trainable}
	for _, id := range expected {
		if _, heard := findPeer(peers, id); !heard {
			hood.Missing = append(hood.Missing, id)
		}
	}
	if self != nil {
		hood.Self, _ = findPeer(peers, n.id)
		peers = slices.Insert(peers, hood.Self, *self)
	}
	hood.Peers = peers
	return hood
}

func newPeer(id, degree, samples int, params []float32) aggregation.Peer {
	return aggregation.Peer{ID: id, Degree: degree, Samples: samples, Params: params, Centrality: math.NaN(), Loss: math.NaN()}
}

func findPeer(peers []aggregation.Peer, id int) (int, bool) {
	return slices.BinarySearchFunc(peers, id, func(p aggregation.Peer, id int) int { return p.ID - id })
}

// leaveOut moves a neighbour from the peers to the missing.
func leaveOut(hood *aggregation.Neighborhood, id int) {
	at, found := findPeer(hood.Peers, id)
	if !found || at == hood.Self {
		return
	}
	hood.Peers = slices.Delete(hood.Peers, at, at+1)
	if at < hood.Self {
		hood.Self--
	}
	at, _ = slices.BinarySearch(hood.Missing, id)
	hood.Missing = slices.Insert(hood.Missing, at, id)
}

// mix replaces the actor's model by a mix of the neighbourhood: the mixer's if
// the run has one, and otherwise the mean under the weights that weigh returns.
// weigh runs on the pool, may leave peers out, and returns nil to give up.
// mix reports whether the model was replaced.
func (n *node) mix(hood aggregation.Neighborhood, weigh func(*aggregation.Neighborhood) ([]float64, error)) (replaced bool) {
	mixer := n.defense()
	n.compute("mix", func(context.Context, stage.Worker) error {
		mixed := make([]float32, n.exp.Size)
		if mixer != nil {
			var excluded []aggregation.Exclusion
			err := lend(n.exp.Mixer.Name, hood, func() (err error) {
				if excluded, err = mixer.Mix(mixed, hood); err != nil {
					return err
				}
				return checkMix(mixed, excluded, hood)
			})
			if err != nil {
				return err
			}
			if n.exclude(excluded); len(excluded) == len(hood.Peers) { // nothing was fit to mix, so the model stays
				return nil
			}
		} else {
			weights, err := weigh(&hood)
			if err != nil || weights == nil {
				return err
			}
			aggregation.Mean(mixed, hood.Peers, weights)
		}
		if !kernel.AllFinite(mixed) {
			n.diverge("the mixed model is not finite" + n.blame(hood))
			return nil
		}
		n.params, replaced = mixed, true
		return nil
	})
	return replaced
}

// exclude reports each excluded peer once a round.
func (n *node) exclude(excluded []aggregation.Exclusion) {
	known := map[int]bool{}
	for _, e := range n.report.GetExclusions() {
		known[int(e.GetActor())] = true
	}
	for _, e := range excluded {
		if !known[e.Peer] {
			n.report.Exclusions = append(n.report.Exclusions, &wire.Exclusion{Actor: int32(e.Peer), Reason: e.Reason})
		}
	}
}

// blame names the first peer whose model is not finite, as the end of a sentence.
func (n *node) blame(hood aggregation.Neighborhood) string {
	for _, p := range hood.Peers {
		if !kernel.AllFinite(p.Params) {
			return ", since " + n.exp.Name(p.ID) + " sent a model that is not"
		}
	}
	return ""
}

// diverge notes the first reason why the actor's model stopped being finite.
// The actor keeps its last good model and finishes the round, so that which
// server and round the run names does not depend on timing.
func (n *node) diverge(cause string) {
	if n.report.GetDiverged() == "" {
		n.report.Diverged = cause
	}
}
