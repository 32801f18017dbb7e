package actors

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/wire"
)

// callRule runs code that a user may have written, and names it in any error.
func callRule(name string, call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("rule %q panicked: %v", name, cause)
		}
	}()
	if err := call(); err != nil {
		return fmt.Errorf("rule %q: %w", name, err)
	}
	return nil
}

// weigher returns the actor's own instance of the weighting rule.
func (n *node) weigher() aggregation.Weigher {
	if n.rule == nil {
		n.check(callRule(n.exp.Rule.Name, func() (err error) { n.rule, err = n.exp.Rule.New(); return err }))
	}
	return n.rule
}

// defense returns the actor's own instance of the mixer, or nil if there is none.
func (n *node) defense() aggregation.Mixer {
	if n.mixer == nil && n.exp.Mixer.New != nil {
		n.check(callRule(n.exp.Mixer.Name, func() (err error) { n.mixer, err = n.exp.Mixer.New(); return err }))
	}
	return n.mixer
}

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
func (n *node) mix(hood aggregation.Neighborhood, weigh func(*aggregation.Neighborhood) ([]float64, error)) {
	mixer := n.defense()
	n.compute("mix", func(context.Context, Worker) error {
		mixed := make([]float32, n.exp.Size)
		if mixer != nil {
			var excluded []aggregation.Exclusion
			err := callRule(n.exp.Mixer.Name, func() (err error) {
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
		n.params = mixed
		return nil
	})
}

// checkMix finds the faults in a mixer's result that no peer can have caused.
func checkMix(mixed []float32, excluded []aggregation.Exclusion, hood aggregation.Neighborhood) error {
	isExcluded := make([]bool, len(hood.Peers))
	for _, e := range excluded {
		at, found := findPeer(hood.Peers, e.Peer)
		if !found || isExcluded[at] {
			return fmt.Errorf("it excluded %d twice, or that is no peer's ID", e.Peer)
		}
		isExcluded[at] = true
	}
	broken := func(p aggregation.Peer) bool { return !kernel.AllFinite(p.Params) }
	if len(excluded) < len(hood.Peers) && !kernel.AllFinite(mixed) && !slices.ContainsFunc(hood.Peers, broken) {
		return errors.New("it made a model that is not finite from models that are")
	}
	return nil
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
