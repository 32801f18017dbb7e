package experiment

import (
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/models"
)

// Estimate is what a run is expected to take on this machine, alone.
type Estimate struct {
	Memory uint64
	Time   time.Duration
}

// The constants of the estimates, fitted to the runs in docs/performance.md.
const (
	programBytes = 45e6
	actorBytes   = 2e3
	// playingBytes is the stack and mail of an actor in the middle of a round.
	playingBytes = 14e3
	// garbage is what the collector lets the heap grow by.
	garbage = 1.2
	// efficiency is the share of the core's peak at which the kernels run.
	efficiency = 0.7
	// valueSeconds is the time to copy, mix or update one value of a vector.
	valueSeconds   = 0.4e-9
	messageSeconds = 10e-6
)

var peakFlops = sync.OnceValue(kernel.Peak)

// Estimate predicts the run's peak memory and wall time.
func (p *Plan) Estimate() Estimate { return Estimate{p.Memory(), p.time()} }

// Memory predicts the run's peak memory in bytes.
func (p *Plan) Memory() uint64 {
	c := p.Config
	trainers := float64(p.trainersPerRound())
	// everTrained is the expected count of servers that are chosen at least once.
	everTrained := float64(p.servers()) * (1 - math.Pow(1-trainers/float64(p.servers()), float64(c.Rounds)))
	if c.Train.ResetOptimizer {
		everTrained = trainers
	}
	inUse := trainers
	switch {
	case c.Algorithm.Gossip(): // a trained model lives on until every neighbour has mixed it
		inUse *= 1.3
	case c.Algorithm.Name == "cfl":
		inUse = 1
	}
	workers := min(float64(runtime.GOMAXPROCS(0)), 3*trainers)
	vectors := inUse + everTrained*float64(optimizer(c).Vectors()) + 2*workers + 4
	bytes := 4*float64(p.Model.Size())*vectors + workers*float64(p.cost().EngineBytes)
	bytes += float64(p.servers())*actorBytes + trainers*playingBytes
	bytes += float64(p.Data.Train.Bytes() + p.Data.Test.Bytes())
	return uint64(min(programBytes+garbage*bytes, math.MaxInt64))
}

func (p *Plan) cost() models.Cost {
	largest := 0
	for _, shard := range p.Shards {
		largest = max(largest, len(shard))
	}
	if p.servers() == 1 {
		largest = p.Data.Train.Len() - p.UnusedSamples
	}
	return p.Model.Cost(min(p.Config.Train.BatchSize, largest))
}

func (p *Plan) time() time.Duration {
	c, cost := p.Config, p.cost()
	trainers, size := float64(p.trainersPerRound()), float64(p.Model.Size())
	used := float64(p.Data.Train.Len() - p.UnusedSamples)
	trainings := trainers * float64(c.Algorithm.GroupRounds)
	shard := used / float64(p.servers())
	batches := trainings * float64(c.Train.LocalEpochs) * math.Ceil(shard/float64(c.Train.BatchSize))

	flops := trainings * shard * float64(c.Train.LocalEpochs) * cost.TrainFlops
	messages, tested := 2*trainings, 1.0
	if p.Graph != nil {
		heard := trainers + 2*float64(len(p.Graph.Edges()))
		messages, tested = heard*float64(c.Algorithm.ConsensusSteps), trainers
		if c.Eval.Servers > 0 {
			tested = min(tested, float64(c.Eval.Servers))
		}
		rule, _ := p.registry.rules.build(c.Algorithm.Name, c, c.Algorithm.Options)
		if _, scores := rule.(aggregation.Scorer); scores && !usesMixer(c) {
			flops += heard * cost.EvalFlops * float64(sampled(int(math.Ceil(shard)), c.Algorithm.LossSamples))
			messages += 2 * heard
		}
	}
	perSecond := efficiency * peakFlops()
	cores := float64(runtime.GOMAXPROCS(0))
	parallel := min(cores, trainers)
	if c.Algorithm.Name == "cfl" {
		parallel = 1
	}
	round := (flops/perSecond + (3*batches+messages)*size*valueSeconds + messages*messageSeconds) / parallel
	test := tested * float64(sampled(p.Data.Test.Len(), c.Eval.Samples)) * cost.EvalFlops / perSecond / cores
	seconds := float64(c.Rounds)*round + math.Ceil(float64(c.Rounds)/float64(c.Eval.Every))*test
	return time.Duration(min(seconds, 1e9) * float64(time.Second))
}

// sampled is how many of all are used under a limit, where 0 is no limit.
func sampled(all, limit int) int {
	if limit == 0 {
		return all
	}
	return min(all, limit)
}

// AvailableMemory is the memory of this machine, or no limit if it will not say.
func AvailableMemory() uint64 {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return math.MaxInt64
	}
	return memory.Total
}
