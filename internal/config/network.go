package config

import (
	"slices"
	"time"
)

// Network is the network section.
type Network struct {
	Profile   string        `short:"true" oneof:"datacenter,wan,mobile" doc:"Defaults for latency and bandwidth."`
	Latency   time.Duration `doc:"One-way delay of every link, such as 50ms."`
	Jitter    time.Duration `doc:"Seeded extra delay of each message."`
	Bandwidth Bandwidth     `doc:"What a server's links share, such as 10Mbit. Default: unlimited."`
	Loss      float64       `range:"[0,1]" doc:"Chance that a message is lost."`
	Deadline  time.Duration `doc:"How long to wait before going on without late messages; 0 is no limit."`
	Upper     *Link         `when:"leaders" doc:"Overrides for the links between leaders and the coordinator."`
	Links     []ServerLink  `when:"direct" doc:"Overrides for single links between two servers."`
	Compute   Compute       `doc:"How fast servers train, in virtual time."`
	Churn     Churn         `doc:"Servers that leave and return at random."`
	Absences  []Absence     `doc:"Planned absences."`
}

// Enabled reports whether the run has a simulated network at all.
func (n Network) Enabled() bool {
	return n.Profile != "" || n.Latency > 0 || n.Jitter > 0 || n.Bandwidth > 0 || n.Loss > 0 || n.Deadline > 0 ||
		n.Upper != nil || len(n.Links) > 0 || len(n.Absences) > 0 || n.Churn.Leave > 0 ||
		n.Compute.SamplesPerSecond > 0 || len(n.Compute.Servers) > 0
}

// Drops reports whether a message may be lost or late.
func (n Network) Drops() bool {
	return n.Loss > 0 || n.Deadline > 0 || n.anyLink(func(l Link) bool { return l.Loss != nil && *l.Loss > 0 })
}

// Thins reports whether a server may be away.
func (n Network) Thins() bool {
	return n.Churn.Leave > 0 || slices.ContainsFunc(n.Absences, func(a Absence) bool { return a.Server != nil })
}

// Throttles reports whether the size of a message decides how long it takes.
func (n Network) Throttles() bool {
	return n.Bandwidth > 0 || n.anyLink(func(l Link) bool { return l.Bandwidth != nil && *l.Bandwidth > 0 })
}

func (n Network) anyLink(holds func(Link) bool) bool {
	return n.Upper != nil && holds(*n.Upper) || slices.ContainsFunc(n.Links, func(l ServerLink) bool { return holds(l.Link) })
}

// Bandwidth is in bits a second; 0 is unlimited.
type Bandwidth float64

// Link overrides the network's figures for some links. A nil field inherits.
type Link struct {
	Latency   *time.Duration `doc:"One-way delay."`
	Jitter    *time.Duration `doc:"Seeded extra delay of each message."`
	Bandwidth *Bandwidth     `doc:"Bandwidth, such as 10Mbit."`
	Loss      *float64       `range:"[0,1]" doc:"Chance that a message is lost."`
}

// ServerLink overrides the link between two servers.
type ServerLink struct {
	Between [2]int `range:"[0,)" doc:"The two servers."`
	Link
}

// Compute is the network.compute section.
type Compute struct {
	SamplesPerSecond float64       `range:"[0,)" doc:"A server's training speed; at 0, training takes no time."`
	Spread           float64       `range:"[0,)" doc:"How much the servers' speeds differ, by a seeded draw."`
	Stragglers       float64       `range:"[0,1]" doc:"Share of the servers that are slow."`
	Slowdown         float64       `default:"5" range:"[1,)" doc:"How many times slower a straggler is."`
	Servers          []ServerSpeed `doc:"Speeds of single servers."`
}

// ServerSpeed overrides one server's training speed.
type ServerSpeed struct {
	Server           int     `range:"[0,)" doc:"The server."`
	SamplesPerSecond float64 `range:"(0,)" doc:"Its training speed."`
}

// Churn is the network.churn section.
type Churn struct {
	Leave  float64 `range:"[0,1]" doc:"Chance that a server leaves, each round."`
	Return float64 `default:"0.5" range:"[0,1]" doc:"Chance that an absent server returns, each round."`
}

// Absence takes a server or a group leader away for some rounds. Exactly one of the two is set.
type Absence struct {
	Server *int `range:"[0,)" doc:"The absent server."`
	Leader *int `range:"[0,)" doc:"Or, under hfl, the absent group leader."`
	From   int  `range:"[1,)" doc:"The first round that it misses. Default 1."`
	Until  int  `range:"[0,)" doc:"The last round that it misses; 0 is for good."`
}

// profiles holds the figures that network.profile stands for. docs/config.md gives their sources.
var profiles = map[string]struct {
	latency   time.Duration
	bandwidth Bandwidth
}{
	"datacenter": {250 * time.Microsecond, 10e9},
	"wan":        {75 * time.Millisecond, 100e6},
	"mobile":     {75 * time.Millisecond, 750e3},
}
