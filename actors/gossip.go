package actors

import (
	"context"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/topology"
)

// Gossip wires the servers to their neighbours in the graph of each round.
// They train, and then exchange and mix their models steps times. If the rule
// is an [aggregation.Scorer], as DynaWeight is, the first exchange is followed
// by one of losses and one of centralities.
//
//	server ⇄ its neighbours
func Gossip(graph func(round int) (*topology.Graph, error), steps int) Wiring {
	return &gossip{graph: graph, steps: steps}
}

type gossip struct {
	graph  func(round int) (*topology.Graph, error)
	steps  int
	graphs perRound[drawnGraph]
}

type drawnGraph struct {
	*topology.Graph
	err error
}

func (w *gossip) helpers() int { return 0 }

func (w *gossip) spawn(n *node) actor.Actor {
	s := Server{n}
	n.play = func() { w.play(s) }
	return s
}

func (w *gossip) play(s Server) {
	graph := w.draw(s)
	hears, tells := graph.Neighbors(s.id), graph.Listeners(s.id)

	s.initialise(s.id)
	s.startDeadline()
	// A server that is away or late goes through the round without a word, so
	// that its neighbours get their markers and its clock keeps up with theirs.
	if s.exp.Network.Away(s.id, s.round) {
		s.silent, s.clock = true, max(s.clock, s.due)
	} else {
		s.silent = !s.train(0)
	}

	weights := roundWeights{Server: s}
	for step := range w.steps {
		at := s.slot(step, wire.Phase_PARAMS)
		s.send(at, wire.Params(s.params, len(hears), s.exp.Shards[s.id]), tells...)
		hood := s.neighborhood(s.gather(at, hears...), hears, new(newPeer(s.id, len(hears), s.exp.Shards[s.id], s.params)))
		if scorer, ok := s.weigher().(aggregation.Scorer); ok && step == 0 && s.defense() == nil {
			weights.standings = s.exchangeScores(scorer, hood, hears, tells)
		}
		if !s.silent {
			s.mix(hood, weights.weigh)
		}
		s.startDeadline()
	}
}

// draw gets the round's graph on the pool, since a large one may take a while.
func (w *gossip) draw(s Server) *topology.Graph {
	var drawn drawnGraph
	s.computeEach(1, func(context.Context, stage.Worker, int) error {
		drawn = w.graphs.get(s.round, func() (g drawnGraph) { g.Graph, g.err = w.graph(s.round); return g })
		return drawn.err
	})
	return drawn.Graph
}

func (w *gossip) cast(e *Experiment, _ int) []int    { return span(0, e.servers()) }
func (w *gossip) holders(e *Experiment, _ int) []int { return span(0, e.servers()) }

// roundWeights asks the rule for weights once a round, and again only if a
// later step hears other neighbours.
type roundWeights struct {
	Server
	// standings is nil unless the rule is a Scorer.
	standings map[int]standing
	missing   []int
	weights   []float64
}

func (r *roundWeights) weigh(hood *aggregation.Neighborhood) ([]float64, error) {
	if r.standings != nil {
		applyStandings(hood, r.standings)
	}
	if guard := r.exp.Guard; guard != nil {
		excluded := guard.Screen(*hood)
		r.exclude(excluded)
		for _, e := range excluded {
			leaveOut(hood, e.Peer)
		}
		hood.Peers = guard.CapClaims(*hood)
	}
	if r.weights != nil && slices.Equal(r.missing, hood.Missing) {
		return r.weights, nil
	}
	r.missing = hood.Missing
	err := lend(r.exp.Rule.Name, *hood, func() (err error) {
		if r.weights, err = r.rule.Weights(*hood); err != nil {
			return err
		}
		return aggregation.CheckWeights(r.weights, len(hood.Peers))
	})
	if err != nil {
		r.weights = nil
		if cause := r.poisoned(*hood); cause != "" { // the rule is not to blame
			r.diverge(cause)
			return nil, nil
		}
		return nil, err
	}
	if r.report.Weights == nil {
		for i, p := range hood.Peers {
			r.report.Weights = append(r.report.Weights, &wire.Weight{Neighbor: int32(p.ID), Weight: r.weights[i]})
		}
	}
	return r.weights, nil
}
