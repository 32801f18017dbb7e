package actors

import (
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Placement says where the actors of one attempt at a run live.
type Placement struct {
	// Run prefixes the actors' names. It differs for each attempt, so that a late
	// message from an earlier one finds nobody.
	Run string
	// Monitor and Hosts are addresses of actor systems.
	Monitor string
	Hosts   []string
	// Homes gives each actor's index in Hosts. Nil puts all on the first.
	Homes []int
}

func (p Placement) home(id int) int {
	if p.Homes == nil {
		return 0
	}
	return p.Homes[id]
}

func (p Placement) monitorName() string { return p.Run + "/monitor" }
func (p Placement) relayName() string   { return p.Run + "/relay" }

func (p Placement) relays() []*actor.PID {
	pids := make([]*actor.PID, len(p.Hosts))
	for i, address := range p.Hosts {
		pids[i] = actor.NewPID(address, p.relayName())
	}
	return pids
}

// NewSystem returns an actor system that logs nothing: failures reach the
// monitor as messages, and protoactor would print a dead letter's whole model.
func NewSystem() *actor.ActorSystem {
	return actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		// The throttle of that log keeps a goroutine alive for this long.
		actor.WithDeadLetterThrottleInterval(time.Millisecond),
	)
}
