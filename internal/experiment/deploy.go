package experiment

import (
	"context"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/actors"
)

// localPatience is how long a process may do nothing before its run has stalled.
const localPatience = 10 * time.Second

// A deployment is the hosts of one attempt at a run, up and waiting for orders.
type deployment struct {
	system *actor.ActorSystem
	place  actors.Placement
	// ctx ends with the run's, or when a host is lost, with that as its cause.
	ctx      context.Context
	patience time.Duration
	stop     func()
}

// deployHere starts all the actors in this process.
func deployHere(ctx context.Context, exp *actors.Experiment, workers int) (*deployment, error) {
	system := actors.NewSystem()
	place := actors.Placement{Run: "run", Monitor: system.Address(), Hosts: []string{system.Address()}}
	host, err := actors.StartHost(system, exp, place, 0, workers)
	if err != nil {
		return nil, err
	}
	return &deployment{system, place, ctx, localPatience, func() { host.Stop(); system.Shutdown() }}, nil
}
