package netsim

import (
	"math"
	"testing"
	"time"
)

func TestChurnLeavesAndReturnsAtItsRates(t *testing.T) {
	// In the second pair the chances sum to over 1, so the chain tends to alternate.
	for _, rates := range [][2]float64{{0.1, 0.4}, {0.8, 0.7}, {0.05, 0}} {
		n := Network{Seed: 1, Servers: 400, Leave: rates[0], Return: rates[1]}
		var stays, moves [2]float64
		for server := range n.Servers {
			was := 0
			for round := 1; round <= 25; round++ {
				is := 0
				if n.Away(server, round) {
					is = 1
				}
				stays[was]++
				moves[was] += math.Abs(float64(is - was))
				was = is
			}
		}
		for state, want := range rates {
			if got := moves[state] / stays[state]; math.Abs(got-want) > 0.03 {
				t.Errorf("with rates %v, state %d is left at %.3f", rates, state, got)
			}
		}
	}
}

func TestTripsFollowTheirLink(t *testing.T) {
	n := Network{Seed: 1, Servers: 2, Link: Link{Latency: time.Second, Jitter: 2 * time.Second, Bandwidth: 8e6, Loss: 0.25}}
	const trips = 4000
	var lost, latency float64
	for round := range trips {
		trip := n.Trip(Message{To: 1, Round: round, Bytes: 500_000})
		if trip.Transmit != time.Second/2 || trip.Latency < time.Second || trip.Latency > 3*time.Second {
			t.Fatalf("got %+v", trip)
		}
		if latency += trip.Latency.Seconds(); trip.Lost {
			lost++
		}
	}
	if math.Abs(lost/trips-0.25) > 0.03 || math.Abs(latency/trips-2) > 0.05 {
		t.Errorf("%.3f are lost, and the mean latency is %.3f s", lost/trips, latency/trips)
	}
}
