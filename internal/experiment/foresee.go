package experiment

import (
	"math"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/toy"
)

// foreseeTrainings counts how often each server will train in the first rounds, if
// no message is lost or late. Where nobody waits, it is exact but for bandwidth.
func (p *Plan) foreseeTrainings(rounds int) ([]int, error) {
	c := p.Config
	e, err := p.standIn()
	if err != nil {
		return nil, err
	}
	if c.Algorithm.Shape().Async {
		return rehearse(e, rounds)
	}
	trainings, each := make([]int, p.servers()), int(math.Ceil(p.profile().trainings))
	if c.Algorithm.Shape().Fraction == 1 && !c.Network.Thins() { // every round is like the first
		rounds, each = 1, each*rounds
	}
	for round := 1; round <= rounds; round++ {
		for _, id := range e.Trainers(round) {
			trainings[id] += each
		}
	}
	return trainings, nil
}

// standIn is the run on a toy model that never moves, with the real servers, speeds and faults.
func (p *Plan) standIn() (*actors.Experiment, error) {
	c, sizes := p.Config, p.shardSizes()
	e := toy.New(c.Algorithm.Name, withBuiltInRule(p.algorithm), len(sizes))
	e.Seed, e.Shards, e.Network = seed.Seed(c.Seed), sizes, network(c, len(sizes))
	e.Samples = func(server, earlier int) int { return samplesTrained(c, sizes[server], earlier) }
	e.NewWorker = func() (stage.Worker, error) { return toy.Worker{Shards: sizes, Steps: 1}, nil }
	var err error
	if c.Algorithm.Shape().Graph {
		e.Graph, err = (&Kit{Config: c, ShardSizes: sizes, Graph: p.fileGraph()}).graphs(p.registry)
	}
	return e, err
}

func rehearse(e *actors.Experiment, rounds int) ([]int, error) {
	s, trainings := toy.Start(e), make([]int, len(e.Shards))
	defer s.Close()
	for round := 1; round <= rounds; round++ {
		if err := s.Run(1, 0); err != nil {
			return nil, err
		}
		for _, report := range s.Reports[round] {
			if id := int(report.GetActor()); id < len(trainings) {
				trainings[id] = int(report.GetTrainings())
			}
		}
		delete(s.Reports, round)
	}
	return trainings, nil
}

// stepsTrained counts the batches of one training on a shard.
func stepsTrained(t config.Train, shard int) int {
	if t.LocalSteps > 0 {
		return t.LocalSteps
	}
	return (shard + t.BatchSize - 1) / t.BatchSize * t.LocalEpochs
}

// samplesTrained counts those of one training on a shard, after so many earlier
// ones. Private batches are drawn, so for them it is the expected count.
func samplesTrained(c *config.Config, shard, earlier int) int {
	t := c.Train
	switch {
	case c.Privacy.Unit == config.PrivateSamples:
		return stepsTrained(t, shard) * min(t.BatchSize, shard)
	case t.LocalSteps == 0:
		return shard * t.LocalEpochs
	}
	batches := (shard + t.BatchSize - 1) / t.BatchSize
	before := func(batch int) int { return batch/batches*shard + batch%batches*t.BatchSize }
	return before((earlier+1)*t.LocalSteps) - before(earlier*t.LocalSteps)
}
