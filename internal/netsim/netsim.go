// Package netsim says how long simulated links and servers take, and what fails.
//
// Every answer is a pure function of the seed and the question, so all hosts
// of a run agree without talking, and no real clock enters a result.
package netsim

import (
	"math"
	"time"

	"github.com/starling-fl/starling/internal/seed"
)

// Link describes the way between two actors.
type Link struct {
	Latency   time.Duration
	Jitter    time.Duration // each message waits a uniform extra of up to this
	Bandwidth float64       // bits a second; 0 is unlimited
	Loss      float64
}

// Absence takes an actor away for the rounds From to Until; Until 0 is for good.
type Absence struct{ From, Until int }

// Network is a run's simulated surroundings. The zero value is perfect:
// nothing takes time and nothing fails.
type Network struct {
	Seed seed.Seed
	// Servers is the count of servers. Higher IDs are coordinators and leaders.
	Servers int
	Link    Link
	// Upper joins two actors of which neither is a server.
	Upper Link
	// Links overrides single links, keyed by the lower ID and then the higher.
	Links map[[2]int]Link
	// Speeds holds the samples that each server trains a second; nil or 0 takes no time.
	Speeds   []float64
	Deadline time.Duration
	// Leave and Return are a server's chances of doing so in each round.
	Leave, Return float64
	Absences      map[int][]Absence
}

// Message identifies one attempt to send.
type Message struct {
	From, To, Round, Step, Phase, Attempt int
	Bytes                                 int64
}

// Trip is the fate of a Message.
type Trip struct {
	Latency, Transmit time.Duration
	Lost              bool
}

// Trip decides how long m takes and whether it arrives.
func (n *Network) Trip(m Message) Trip {
	link := n.link(m.From, m.To)
	trip := Trip{Latency: min(link.Latency, pastHorizon)}
	if link.Bandwidth > 0 {
		trip.Transmit = duration(float64(8*m.Bytes) / link.Bandwidth)
	}
	if link.Loss > 0 || link.Jitter > 0 {
		rng := n.Seed.Stream("link", m.From, m.To, m.Round, m.Step, m.Phase, m.Attempt)
		trip.Lost = rng.Float64() < link.Loss
		jitter := time.Duration(rng.Uint64N(uint64(link.Jitter) + 1))
		trip.Latency += min(jitter, pastHorizon-trip.Latency)
	}
	return trip
}

// Drops reports whether any message may be lost or late.
func (n *Network) Drops() bool {
	lossy := n.Deadline > 0 || n.Link.Loss > 0 || n.Upper.Loss > 0
	for _, link := range n.Links {
		lossy = lossy || link.Loss > 0
	}
	return lossy
}

func (n *Network) link(a, b int) Link {
	if link, ok := n.Links[[2]int{min(a, b), max(a, b)}]; ok {
		return link
	}
	if min(a, b) >= n.Servers {
		return n.Upper
	}
	return n.Link
}

// TrainTime is how long a server takes to train on so many samples.
func (n *Network) TrainTime(server, samples int) time.Duration {
	if n.Speeds == nil || n.Speeds[server] == 0 {
		return 0
	}
	return duration(float64(samples) / n.Speeds[server])
}

// EvalTime is how long a server takes to evaluate so many samples: a third of
// training, which adds two backward products to each forward one.
func (n *Network) EvalTime(server, samples int) time.Duration {
	return n.TrainTime(server, samples) / 3
}

// Away reports whether an actor is missing from a round.
func (n *Network) Away(actor, round int) bool {
	for _, a := range n.Absences[actor] {
		if round >= a.From && (a.Until == 0 || round <= a.Until) {
			return true
		}
	}
	return n.Leave > 0 && actor < n.Servers && n.churned(actor, round)
}

// churned follows a two-state Markov chain that starts present. It walks back
// to the last draw that gives the same state whatever came before, so it needs
// no memory and takes few steps.
func (n *Network) churned(server, round int) bool {
	inverted := false
	for ; round > 0; round-- {
		draw := n.Seed.Stream("churn", server, round).Float64()
		leaves, staysAway := draw < n.Leave, draw < 1-n.Return
		if leaves == staysAway {
			return leaves != inverted
		}
		if leaves {
			inverted = !inverted
		}
	}
	return inverted
}

// Horizon is the most virtual time that a run may cover. It leaves room to add
// a few such times without overflow.
const Horizon = 50 * 365 * 24 * time.Hour

// pastHorizon stands for any longer time, which has the same effect and could overflow.
const pastHorizon = Horizon + 1

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds*float64(time.Second), float64(Horizon))))
}
