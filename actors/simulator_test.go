package actors

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/topology"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// toy is a model of three numbers. Training moves it halfway to the server's
// own optimum, and its loss is the squared distance from there, plus one.
type toy struct{ shards []int }

func optimum(server int) []float32 {
	s := float32(server)
	return []float32{s, 10 - s, s * s / 7}
}

func (w toy) Train(ctx context.Context, server, round, _ int, params []float32, state *wire.Optimizer) (*wire.Score, error) {
	state.Steps++
	for i, target := range optimum(server) {
		params[i] += (target - params[i]) / 2
	}
	return w.Loss(ctx, server, round, params)
}

func (w toy) Loss(_ context.Context, server, _ int, params []float32) (*wire.Score, error) {
	loss := 1 + squaredDistance(params, optimum(server))
	return &wire.Score{Samples: int64(w.shards[server]), LossSum: loss * float64(w.shards[server])}, nil
}

func (toy) Test(context.Context, []float32, int, bool) (*wire.Scores, error) {
	return &wire.Scores{}, nil
}
func (toy) Close() {}

func squaredDistance(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]-b[i]) * float64(a[i]-b[i])
	}
	return sum
}

// toyBytes is the payload of a ParamsMsg of the toy model.
const toyBytes = 12

// newToy returns an experiment in which every server holds 30 samples and starts from 0.
func newToy(wiring Wiring, servers int, rule aggregation.Weigher) *Experiment {
	e := &Experiment{
		Seed: 1, Wiring: wiring, Shards: slices.Repeat([]int{30}, servers), Epochs: 1, Size: 3, Trainable: 3, TestParts: 1,
		Init: func(int) []float32 { return make([]float32, 3) },
		Rule: stage.Named[aggregation.Weigher]{Name: "toy-rule", New: func() (aggregation.Weigher, error) { return rule, nil }},
	}
	e.Network.Servers = servers
	e.NewWorker = func() (stage.Worker, error) { return toy{e.Shards}, nil }
	return e
}

func over(generate topology.Generator, servers, steps int) Wiring {
	return Gossip(func(round int) (*topology.Graph, error) {
		return generate(servers, round, seed.Seed(1).Stream("graph", round))
	}, steps)
}

// everyWiring makes a toy experiment of each kind.
var everyWiring = map[string]func(servers int) *Experiment{
	"dynaweight": func(n int) *Experiment { return newToy(over(topology.Chordal, n, 2), n, aggregation.DynaWeight{}) },
	"one-peer": func(n int) *Experiment {
		return newToy(over(topology.OnePeerExponential, n, 1), n, aggregation.DynaWeight{})
	},
	"metropolis": func(n int) *Experiment {
		return newToy(over(topology.ErdosRenyi(0.6), n, 1), n, aggregation.Metropolis{})
	},
	"simple": func(n int) *Experiment { return newToy(over(topology.Ring, n, 1), n, aggregation.Simple{}) },
	"fedavg": func(n int) *Experiment { return newToy(FedAvg(0.6), n, nil) },
	"hfl":    func(n int) *Experiment { return newToy(HFL(2, 2), n, nil) },
	"afl":    func(n int) *Experiment { return newToy(AFL(0.6), n, nil) },
	"cfl":    func(n int) *Experiment { return newToy(CFL(true, 0.5), n, nil) },
}

// simulation runs the real actors' logic on one goroutine. It delivers mail and
// finishes jobs in a seeded order, and lets every actor run as far ahead as it can.
type simulation struct {
	exp     *Experiment
	nodes   []*node
	pending []func()
	// drop, if set, swallows mail without a marker, as a bug would.
	drop func(*wire.Header) bool

	reports  map[int][]*wire.Report
	failures []string
	rounds   int
}

func (s *simulation) post(p *wire.Parcel) {
	for _, h := range p.GetHeaders() {
		if s.drop == nil || !s.drop(h) {
			s.pending = append(s.pending, func() { s.nodes[h.GetTo()].handle(open(p, h)) })
		}
	}
}

func (s *simulation) submit(j job) {
	s.pending = append(s.pending, func() {
		var worker stage.Worker
		err := (&pool{newWorker: s.exp.NewWorker}).run(context.Background(), j, &worker)
		s.nodes[j.owner].handle(finished{err: err})
	})
}

func (s *simulation) tell(message proto.Message) {
	switch m := message.(type) {
	case *wire.Report:
		s.reports[int(m.GetRound())] = append(s.reports[int(m.GetRound())], m)
	case *wire.Failure:
		s.failures = append(s.failures, m.GetCause())
	}
}

func (*simulation) handled() {}
func (*simulation) stopped() {}

func newSimulation(t *testing.T, e *Experiment) *simulation {
	s := &simulation{exp: e, reports: map[int][]*wire.Report{}}
	for id := range e.Actors() {
		n := newNode(e, id, s)
		e.Wiring.spawn(n)
		s.nodes = append(s.nodes, n)
		t.Cleanup(n.stop)
	}
	return s
}

// run plays more rounds. It returns an error if an actor fails or a round does not end.
func (s *simulation) run(rounds int, schedule uint64) error {
	for range rounds {
		s.rounds++
		for _, id := range s.exp.Wiring.cast(s.exp, s.rounds) {
			s.nodes[id].handle(&wire.Order{Task: wire.Task_PLAY, Round: int32(s.rounds)})
		}
	}
	for rng := rand.New(rand.NewPCG(schedule, 0)); len(s.pending) > 0; {
		i := rng.IntN(len(s.pending))
		event := s.pending[i]
		s.pending = slices.Delete(s.pending, i, i+1)
		event()
	}
	if len(s.failures) > 0 {
		return fmt.Errorf("schedule %d: %s", schedule, s.failures[0])
	}
	for round := 1; round <= s.rounds; round++ {
		slices.SortFunc(s.reports[round], func(a, b *wire.Report) int { return int(a.GetActor() - b.GetActor()) })
		if got, want := len(s.reports[round]), len(s.exp.Wiring.cast(s.exp, round)); got != want {
			return fmt.Errorf("schedule %d: round %d hangs with %d of %d reports", schedule, round, got, want)
		}
	}
	for _, n := range s.nodes {
		if len(n.inbox) > 0 {
			return fmt.Errorf("schedule %d: %s has mail left over", schedule, s.exp.Name(n.id))
		}
	}
	return nil
}

func simulate(t *testing.T, e *Experiment, rounds int, schedule uint64) *simulation {
	t.Helper()
	s := newSimulation(t, e)
	if err := s.run(rounds, schedule); err != nil {
		t.Fatal(err)
	}
	return s
}

// models returns the outcome of the last round.
func (s *simulation) models() (models [][]float32) {
	for _, id := range s.exp.Holders(s.rounds) {
		models = append(models, s.nodes[id].params)
	}
	return models
}

// transcript spells out all that a run's results are made from.
func (s *simulation) transcript() string {
	text := fmt.Sprintf("%x", s.models())
	for round := 1; round <= s.rounds; round++ {
		for _, report := range s.reports[round] {
			encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(report)
			text += fmt.Sprintf("\n%x", encoded)
		}
	}
	return text
}

func (s *simulation) sent(kind string) (messages, bytes int64) {
	for _, reports := range s.reports {
		for _, report := range reports {
			messages += report.GetSent()[kind].GetMessages()
			bytes += report.GetSent()[kind].GetBytes()
		}
	}
	return messages, bytes
}

// weights returns what a server gave each model in a round.
func (s *simulation) weights(round, server int) map[int]float64 {
	weights := map[int]float64{}
	for _, w := range s.reports[round][server].GetWeights() {
		weights[int(w.GetNeighbor())] = w.GetWeight()
	}
	return weights
}

func wantClose(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) || !(squaredDistance(got, want) < 1e-10) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
