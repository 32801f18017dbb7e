package actors

import "github.com/asynkron/protoactor-go/actor"

// Centralized is the baseline with nothing to wire: server 0, which should hold
// all the data, trains alone.
func Centralized() Wiring { return centralized{} }

type centralized struct{}

func (centralized) helpers() int { return 0 }

func (centralized) spawn(n *node) actor.Actor {
	s := Server{n}
	n.play = func() {
		s.initialise(global)
		s.train(0)
	}
	return s
}

func (centralized) cast(*Experiment, int) []int    { return []int{0} }
func (centralized) holders(*Experiment, int) []int { return []int{0} }
