package actors

import "github.com/asynkron/protoactor-go/actor"

// HFL puts group leaders between the coordinator and the servers. Each leader
// runs groupRounds of FedAvg within its group, and the coordinator averages the
// leaders. A group whose leader is away sits the round out.
//
//	coordinator ⇄ leaders ⇄ each one's servers
func HFL(groups, groupRounds int) Wiring { return hfl{groups, groupRounds} }

type hfl struct{ groups, groupRounds int }

func (w hfl) helpers() int { return 1 + w.groups }

func (w hfl) spawn(n *node) actor.Actor {
	e := n.exp
	switch {
	case n.id == e.coordinator():
		c := Coordinator{n}
		n.trusting = true
		n.play = func() { c.coordinate(w.leaders(e, n.round)) }
		return c
	case n.id > e.coordinator():
		l := GroupLeader{n}
		n.play = func() { l.lead(w.members(e, n.id-e.leader(0), n.round), w.groupRounds) }
		return l
	default:
		s, leader := Server{n}, e.leader(w.groupOf(e, n.id))
		n.play = func() {
			for step := range w.groupRounds {
				s.serve(step, leader, leader)
			}
		}
		return s
	}
}

func (w hfl) cast(e *Experiment, round int) []int {
	var servers []int
	leaders := w.leaders(e, round)
	for _, leader := range leaders {
		servers = append(servers, w.members(e, leader-e.leader(0), round)...)
	}
	return append(append(servers, e.coordinator()), leaders...)
}

func (w hfl) holders(e *Experiment, _ int) []int { return []int{e.coordinator()} }

func (w hfl) leaders(e *Experiment, round int) []int {
	return e.present(span(e.leader(0), e.leader(w.groups)), round)
}

// members lists a group's servers that are present. Groups are contiguous, and
// the first ones are larger by one if need be.
func (w hfl) members(e *Experiment, group, round int) []int {
	size, larger := e.servers()/w.groups, e.servers()%w.groups
	first := func(group int) int { return group*size + min(group, larger) }
	return e.present(span(first(group), first(group+1)), round)
}

func (w hfl) groupOf(e *Experiment, server int) int {
	size, larger := e.servers()/w.groups, e.servers()%w.groups
	if server < larger*(size+1) {
		return server / (size + 1)
	}
	return (server - larger) / size
}
