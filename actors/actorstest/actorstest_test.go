package actorstest

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/vec"
)

func TestEveryBuiltInAlgorithmKeepsTheContract(t *testing.T) {
	for _, entry := range algorithms.BuiltIn() {
		if err := Check(entry.Method); err != nil {
			t.Errorf("%s: %v", entry.Name, err)
		}
	}
}

type (
	node = *actors.Node
	msg  = actors.Msg
)

// planted is a method with no options.
type planted struct{ build func() actors.Algorithm }

func (p planted) Algorithm() (actors.Algorithm, error) { return p.build(), nil }

func fixed(a actors.Algorithm) planted { return planted{func() actors.Algorithm { return a }} }

func star(server, coordinator func(node)) planted {
	return fixed(algorithms.FedAvg{Fraction: 1}.With(server, coordinator))
}

// serving is FedAvg whose servers do something else with what they are sent.
func serving(then func(n node, x []float32)) planted {
	return star(func(n node) {
		if in, ok := n.Accept(); ok {
			then(n, in.Values)
		}
	}, nil)
}

func mesh(server func(node)) planted {
	return fixed(actors.Algorithm{Wiring: actors.Mesh(), Server: server})
}

// scaling is FedAvg whose servers scale their updates by a factor of their own. Each host builds its own factor.
func scaling(newFactor func() func(n node) float64) planted {
	return planted{func() actors.Algorithm {
		factor := newFactor()
		return serving(func(n node, x []float32) {
			y, _ := n.Train(x, actors.Local{})
			n.Reply(msg{Values: vec.Add(x, factor(n), vec.Sub(y.Model, x))})
		}).build()
	}}
}

type badDefault struct {
	planted
	Mu float64 `default:"-1" range:"[0,)"`
}

type takenName struct {
	planted
	Defense string
}

type badType struct {
	planted
	Table map[string]int
}

var bugs = map[string]actors.Method{
	"mu":                            badDefault{},
	"defense":                       takenName{},
	"Table":                         badType{},
	"has no Wiring":                 fixed(actors.Algorithm{}),
	"needs a Coordinator role":      fixed(actors.Algorithm{Wiring: actors.Star(1), Server: func(node) {}}),
	"never sent the Reply":          serving(func(node, []float32) {}),
	"called Accept 0 times":         star(func(node) {}, nil),
	"asked for replies 0 times":     star(nil, func(node) {}),
	"called Exchange 0 times":       mesh(func(node) {}),
	"more than once in a round":     mesh(func(n node) { n.Exchange(msg{}); n.Exchange(msg{}) }),
	"Ask is for the Coordinator":    mesh(func(n node) { n.Ask(msg{}) }),
	"Train needs data":              star(nil, func(n node) { n.Train(n.Model(), actors.Local{}) }),
	"and a model has 4 (at actorst": serving(func(n node, x []float32) { n.Reply(msg{Values: x[:2]}) }),
	"Shift has 1 values":            serving(func(n node, x []float32) { n.Train(x, actors.Local{Shift: x[:1]}) }),
	"Measures does not list":        serving(func(n node, _ []float32) { n.Record("drift", 1) }),
	"changed a vector":              serving(func(n node, x []float32) { x[0]++; n.Skip() }),
	"a vector that it had sent": serving(func(n node, x []float32) {
		y, _ := n.Train(x, actors.Local{})
		n.Reply(msg{Values: y.Model})
		y.Model[0]++
	}),
	"messages of one shape": serving(func(n node, x []float32) { n.Reply(msg{Values: x, Numbers: make([]float64, n.ID())}) }),
	"from a hook": serving(func(n node, x []float32) {
		n.Train(x, actors.Local{Gradient: func(_, _ []float32) { n.Loss(x) }})
	}),
	"stalled while waiting for a loss": mesh(func(n node) {
		if heard := n.Exchange(msg{Values: n.Model()}); n.ID() == 0 {
			n.ExchangeLosses(heard)
		}
	}),
	"never changes": serving(func(n node, x []float32) { n.Reply(msg{Values: x}) }),
	"diverged in round 1": star(nil, func(n node) {
		n.Mix(n.Ask(msg{Values: n.Model()}))
		n.SetModel(vec.Div(n.Model(), n.Model()))
	}),
	"when messages are lost: algorithm under test: coordinator, round 1: panic": star(nil, func(n node) {
		replies := n.Ask(msg{Values: n.Model()})
		n.Mix(replies)
		n.SetModel(replies[n.Servers()-1].Values)
	}),
	"algorithm.defense would do nothing": star(nil, func(n node) {
		for _, reply := range n.Ask(msg{Values: n.Model()}) {
			n.SetModel(reply.Values)
		}
	}),
	"running statistic":   scaling(func() func(node) float64 { return func(node) float64 { return 2.5 } }),
	"when it is repeated": scaling(func() func(node) float64 { return func(node) float64 { return rand.Float64() } }),
	"in another order": scaling(func() func(node) float64 {
		calls := 0.0
		return func(node) float64 { calls++; return 1 / calls }
	}),
	"a host of its own": scaling(func() func(node) float64 {
		seen := map[[2]int]bool{}
		return func(n node) float64 {
			if seen[[2]int{n.ID(), n.Round()}] = true; seen[[2]int{n.ID() + 1, n.Round() - 1}] {
				return 0.5
			}
			return 1
		}
	}),
	"when it is resumed": scaling(func() func(node) float64 {
		calls := map[int]float64{}
		return func(n node) float64 { calls[n.ID()]++; return 1 / calls[n.ID()] }
	}),
}

func TestEachPlantedBugIsFound(t *testing.T) {
	for want, method := range bugs {
		if err := Check(method); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARoleThatNeverReturnsIsNamed(t *testing.T) {
	defer func(before time.Duration) { patience = before }(patience)
	patience = 300 * time.Millisecond
	release := make(chan struct{})
	defer close(release)
	err := Check(serving(func(n node, _ []float32) {
		if n.Skip(); n.ID() == 3 && n.Round() == 2 {
			<-release
		}
	}))
	if want := "server 3, round 2: its role has not returned"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
