package actors

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

var errNaNCentrality = errors.New("its centrality is NaN")

// A standing is what a server knows of a model in its neighbourhood: the loss
// that it measured itself, and the centrality that the owner claims.
type standing struct{ loss, centrality float64 }

// exchangeScores runs DynaWeight's two further phases. It returns the standing
// of the server itself and of each neighbour that was heard in full.
func (s Server) exchangeScores(rule aggregation.Scorer, hood aggregation.Neighborhood, hears, tells []int) map[int]standing {
	s.startDeadline()
	measured := s.measureLosses(hood)
	at := s.slot(0, wire.Phase_LOSS)
	for _, neighbor := range hears {
		var answer *wire.Body
		if loss, ok := measured[neighbor]; ok {
			answer = wire.Loss(loss)
		}
		s.send(at, answer, neighbor)
	}
	centrality := s.centrality(rule, measured[s.id], s.gather(at, tells...))

	s.startDeadline()
	at = s.slot(0, wire.Phase_CENTRALITY)
	s.send(at, wire.Centrality(centrality), tells...)
	standings := map[int]standing{s.id: {measured[s.id], centrality}}
	for _, m := range s.gather(at, hears...) {
		if loss, ok := measured[sender(m)]; ok {
			standings[sender(m)] = standing{loss, m.GetBody().GetCentrality().GetCentrality()}
		}
	}
	return standings
}

// measureLosses scores each model of the neighbourhood on the server's shard.
func (s Server) measureLosses(hood aggregation.Neighborhood) map[int]float64 {
	if s.silent {
		return nil
	}
	scores := make([]*wire.Score, len(hood.Peers))
	seconds := s.computeEach(len(scores), func(ctx context.Context, w stage.Worker, i int) (err error) {
		if params := hood.Peers[i].Params; kernel.AllFinite(params) { // else no score, whose loss is NaN
			scores[i], err = w.Loss(ctx, s.id, s.round, params)
		}
		return err
	})
	s.report.Seconds["loss"] += seconds
	losses, samples := make(map[int]float64, len(scores)), 0
	for i, score := range scores {
		losses[hood.Peers[i].ID] = score.Loss()
		samples += int(score.GetSamples())
	}
	s.clock += s.exp.Network.EvalTime(s.id, samples)
	return losses
}

// centrality applies the rule to the losses of the server's model, in server order.
func (s Server) centrality(rule aggregation.Scorer, own float64, answers []*wire.Mail) float64 {
	if s.silent {
		return math.NaN()
	}
	losses, before := make([]float64, 0, len(answers)+1), 0
	for _, m := range answers {
		losses = append(losses, m.GetBody().GetLoss().GetLoss())
		if sender(m) < s.id {
			before++
		}
	}
	losses = slices.Insert(losses, before, own)
	if s.exp.Guard != nil {
		losses = s.exp.Guard.CapLosses(losses)
	}
	var centrality float64
	s.check(callRule(s.exp.Rule.Name, func() error { centrality = rule.Centrality(losses); return nil }))
	s.report.Centrality = &centrality
	if math.IsNaN(centrality) && !slices.ContainsFunc(losses, notFinite) {
		s.check(callRule(s.exp.Rule.Name, func() error { return errNaNCentrality }))
	}
	return centrality
}

// applyStandings fills in the peers' scores, and leaves out those that have none.
func applyStandings(hood *aggregation.Neighborhood, standings map[int]standing) {
	for i := len(hood.Peers) - 1; i >= 0; i-- {
		peer := &hood.Peers[i]
		if known, ok := standings[peer.ID]; ok {
			peer.Loss, peer.Centrality = known.loss, known.centrality
		} else {
			leaveOut(hood, peer.ID)
		}
	}
}

// poisoned says which input of the rule is not a number, if any is.
func (r *roundWeights) poisoned(hood aggregation.Neighborhood) string {
	if culprit := r.blame(hood); culprit != "" {
		return "the weights are not finite" + culprit
	}
	for _, p := range hood.Peers {
		if r.standings != nil && math.IsNaN(p.Centrality) {
			return "the model of " + r.exp.Name(p.ID) + " has a loss that is not finite"
		}
	}
	return ""
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
