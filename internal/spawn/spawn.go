// Package spawn starts actors that others may already be sending to.
package spawn

import "github.com/asynkron/protoactor-go/actor"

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
