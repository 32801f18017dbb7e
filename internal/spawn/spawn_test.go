package spawn_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/starling-fl/starling/internal/spawn"
)

func newSystem(t *testing.T) *actor.ActorSystem {
	system := spawn.NewSystem()
	t.Cleanup(system.Shutdown)
	return system
}

// start gives an actor's address, and channels that close at its first text and when it has stopped.
func start(t *testing.T, system *actor.ActorSystem) (pid *actor.PID, heard, stopped chan struct{}) {
	t.Helper()
	heard, stopped = make(chan struct{}), make(chan struct{})
	hear := sync.OnceFunc(func() { close(heard) })
	pid, err := spawn.Named(system, "monitor", func(c actor.Context) {
		switch c.Message().(type) {
		case string:
			hear()
		case *actor.Stopped:
			close(stopped)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return pid, heard, stopped
}

func TestANameCanBeSentToWhileItsActorStarts(t *testing.T) {
	system := newSystem(t)
	for range 200 {
		var sender sync.WaitGroup
		sending, enough := make(chan struct{}), make(chan struct{})
		sender.Go(func() {
			close(sending)
			for {
				select {
				case <-enough:
					return
				default:
					system.Root.Send(system.NewLocalPID("monitor"), "pulse")
				}
			}
		})
		<-sending
		pid, heard, stopped := start(t, system)
		<-heard
		close(enough)
		sender.Wait()
		system.Root.Stop(pid)
		<-stopped
	}
}

func TestATakenNameIsRefusedAndKept(t *testing.T) {
	system := newSystem(t)
	_, heard, _ := start(t, system)
	gone := make(chan struct{})
	_, err := spawn.Named(system, "monitor", func(c actor.Context) {
		if _, stopped := c.Message().(*actor.Stopped); stopped {
			close(gone)
		}
	})
	if !errors.Is(err, actor.ErrNameExists) {
		t.Fatalf("got %v", err)
	}
	<-gone
	system.Root.Send(system.NewLocalPID("monitor"), "pulse")
	<-heard
}
