package experiment

import (
	"math"
	"time"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/toy"
)

// foreseeTrainings counts how often each server will train in the first rounds, if
// no message is lost or late. Where nobody waits, it is exact but for bandwidth.
func (p *Plan) foreseeTrainings(rounds int, patience time.Duration) ([]int, error) {
	c, e := p.Config, p.standIn()
	shape := c.Algorithm.Shape()
	switch {
	case shape.Period > 0:
		return countTurns(e, shape.Period, rounds), nil
	case shape.Async:
		return rehearse(e, rounds, patience)
	case p.profile().unknown != nil:
		return nil, p.profile().unknown
	}
	trainings, each := make([]int, p.servers()), int(math.Ceil(p.profile().trainings))
	if shape.Fraction == 1 && !c.Network.Thins() { // every round is like the first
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
func (p *Plan) standIn() *actors.Experiment {
	c, sizes := p.Config, p.shardSizes()
	e := toy.New(c.Algorithm.Name, withBuiltInRule(p.algorithm), len(sizes))
	e.Seed, e.Shards, e.Network = seed.Seed(c.Seed), sizes, network(c, len(sizes))
	e.Samples = func(server, earlier int) int { return samplesTrained(c, sizes[server], earlier) }
	e.NewWorker = func() (stage.Worker, error) { return toy.Worker{Shards: sizes, Steps: 1}, nil }
	return e
}

// countTurns takes each turn to be as long as a server's first, which a private one is.
func countTurns(e *actors.Experiment, period time.Duration, rounds int) []int {
	turns := make([]int, len(e.Shards))
	for server := range turns {
		turn := max(e.Network.TrainTime(server, e.Samples(server, 0)), 1)
		var begun time.Duration
		for round := 1; round <= rounds; round++ {
			if begun += period; e.Network.Away(server, round) {
				begun = 0
			}
			turns[server] = min(turns[server]+int(begun/turn), math.MaxInt32)
			begun %= turn
		}
	}
	return turns
}

// tooSlowForATurn counts the servers whose first training outlasts a run of periods.
func (p *Plan) tooSlowForATurn() (count int) {
	period := p.Config.Algorithm.Shape().Period
	if period == 0 {
		return 0
	}
	e := p.standIn()
	for server := range e.Shards {
		if (e.Network.TrainTime(server, e.Samples(server, 0))-1)/period >= time.Duration(p.Config.Rounds) {
			count++
		}
	}
	return count
}

// rehearse plays the rounds, each of which may take as long as patience.
func rehearse(e *actors.Experiment, rounds int, patience time.Duration) ([]int, error) {
	s, trainings := toy.Start(e), make([]int, len(e.Shards))
	err := s.Within(patience, func() error {
		for round := 1; round <= rounds; round++ {
			if err := s.Run(1, 0); err != nil {
				return err
			}
			for _, report := range s.Reports[round] {
				if id := int(report.GetActor()); id < len(trainings) {
					trainings[id] = int(report.GetTrainings())
				}
			}
			delete(s.Reports, round)
		}
		return nil
	})
	if err != nil {
		return nil, err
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
