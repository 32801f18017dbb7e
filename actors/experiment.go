package actors

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/netsim"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
)

// Experiment is what the actors of a run share. Every host builds an equal
// one, and nothing changes it.
//
// Actors have IDs: the servers count from 0, the coordinator comes next, and
// the group leaders follow it.
type Experiment struct {
	Seed   seed.Seed
	Wiring Wiring
	// Shards holds the count of samples of each server.
	Shards []int
	// Epochs is how often training passes over a shard.
	Epochs int
	// Size is the length of a model, of which the first Trainable are trained.
	Size, Trainable int
	// Init returns a server's first model, or with -1 the first global one.
	Init func(server int) []float32
	// ResetOptimizer drops optimizer state after each round.
	ResetOptimizer bool
	// Uniform makes every server count the same in a federated average.
	Uniform bool
	Rule    stage.Named[aggregation.Weigher]
	// Mixer, if it has a New, takes the place of every weighted mean.
	Mixer stage.Named[aggregation.Mixer]
	// Guard, if set, screens the neighbours under gossip.
	Guard   *aggregation.Guard
	Network netsim.Network
	// Intercept, if set, returns what stands between an actor and the network, or nil.
	Intercept func(actor int) stage.Interceptor
	NewWorker func() (stage.Worker, error)
	// TestParts is how many pieces of the test data can be scored side by side.
	TestParts int
}

// A Wiring is an algorithm: who is spawned, and who sends what to whom.
type Wiring interface {
	// helpers counts the actors that are not servers.
	helpers() int
	// spawn gives n its role and its part in a round.
	spawn(n *node) actor.Actor
	// cast lists the actors that take part in a round, in ascending order.
	cast(e *Experiment, round int) []int
	// holders lists the actors whose models are the outcome of a round.
	holders(e *Experiment, round int) []int
}

// Actors counts the servers, coordinator and leaders.
func (e *Experiment) Actors() int { return e.servers() + e.Wiring.helpers() }

// Holders lists the actors whose models are the outcome of a round: every
// server under gossip, and otherwise the one with the global model.
func (e *Experiment) Holders(round int) []int { return e.Wiring.holders(e, round) }

// Name is what messages call an actor, such as "server 3".
func (e *Experiment) Name(id int) string {
	switch {
	case id < e.servers():
		return fmt.Sprintf("server %d", id)
	case id == e.coordinator():
		return "coordinator"
	default:
		return fmt.Sprintf("leader %d", id-e.leader(0))
	}
}

func (e *Experiment) servers() int         { return len(e.Shards) }
func (e *Experiment) coordinator() int     { return e.servers() }
func (e *Experiment) leader(group int) int { return e.servers() + 1 + group }
