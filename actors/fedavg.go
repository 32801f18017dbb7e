package actors

import "github.com/asynkron/protoactor-go/actor"

// FedAvg wires a coordinator to every server. Each round it sends the model to
// a seeded fraction of them and averages what returns.
//
//	coordinator ⇄ chosen servers
func FedAvg(fraction float64) Wiring { return &fedAvg{fraction: fraction} }

type fedAvg struct {
	fraction float64
	draws    perRound[[]int]
}

func (w *fedAvg) helpers() int { return 1 }

func (w *fedAvg) spawn(n *node) actor.Actor {
	coordinator := n.exp.coordinator()
	if n.id == coordinator {
		c := Coordinator{n}
		n.play = func() { c.coordinate(w.chosen(n.exp, n.round)) }
		return c
	}
	s := Server{n}
	n.play = func() { s.serve(0, coordinator, coordinator) }
	return s
}

func (w *fedAvg) cast(e *Experiment, round int) []int {
	return including(w.chosen(e, round), e.coordinator())
}

func (w *fedAvg) holders(e *Experiment, _ int) []int { return []int{e.coordinator()} }

func (w *fedAvg) chosen(e *Experiment, round int) []int {
	return w.draws.get(round, func() []int { return e.choose(w.fraction, round) })
}
