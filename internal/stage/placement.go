package stage

import "github.com/asynkron/protoactor-go/actor"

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

// Home is the index of the host that an actor lives on.
func (p Placement) Home(id int) int {
	if p.Homes == nil {
		return 0
	}
	return p.Homes[id]
}

// MonitorName is the name of the monitor's actor.
func (p Placement) MonitorName() string { return p.Run + "/monitor" }

// RelayName is the name of the actor that takes in each host's mail.
func (p Placement) RelayName() string { return p.Run + "/relay" }

// Relays lists every host's relay.
func (p Placement) Relays() []*actor.PID {
	pids := make([]*actor.PID, len(p.Hosts))
	for i, address := range p.Hosts {
		pids[i] = actor.NewPID(address, p.RelayName())
	}
	return pids
}
