// Package spawn starts actor systems, and actors that others may already be sending to.
package spawn

import (
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// NewSystem returns an actor system that logs nothing: failures reach the
// monitor as messages, and protoactor would print a dead letter's whole model.
func NewSystem() *actor.ActorSystem {
	return actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		// The throttle of that log keeps a goroutine alive for this long.
		actor.WithDeadLetterThrottleInterval(time.Millisecond),
	)
}

// Named starts an actor under a name, which is free again once it has stopped.
//
// protoactor's own SpawnNamed publishes the name before the mailbox is ready,
// and a message in that moment panics. So the name is added afterwards.
func Named(system *actor.ActorSystem, name string, receive actor.ReceiveFunc) (*actor.PID, error) {
	registry := system.ProcessRegistry
	var process actor.Process
	unnamed := system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
		if _, stopped := c.Message().(*actor.Stopped); stopped {
			if holder, _ := registry.GetLocal(name); holder == process {
				registry.Remove(system.NewLocalPID(name))
			}
		}
		receive(c)
	}))
	process, _ = registry.Get(unnamed)
	named, free := registry.Add(process, name)
	if !free {
		system.Root.Stop(unnamed)
		return nil, actor.ErrNameExists
	}
	return named, nil
}
