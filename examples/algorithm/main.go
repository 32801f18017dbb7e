// Algorithm is sim with FedExP, from Jhunjhunwala et al. 2023, "FedExP: Speeding
// Up Federated Averaging via Extrapolation". The coordinator takes a longer
// step the more the servers' updates disagree:
//
//	η = max(1, ⟨‖Δ‖²⟩ / (2(‖⟨Δ⟩‖² + ε)))
//	x += η⟨Δ⟩
package main

import (
	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/vec"
)

type fedExP struct {
	Fraction float64 `default:"1" range:"(0,1]" doc:"Share of the servers that train in a round."`
	Epsilon  float64 `default:"0.001" range:"(0,)" doc:"Keeps the step finite when the updates cancel."`
}

func (o fedExP) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.Star(o.Fraction), Uniform: true,
		Server: o.server, Coordinator: o.coordinator,
		Measures: []string{"step_size"},
	}, nil
}

func (fedExP) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	if y, ok := n.Train(in.Values, actors.Local{}); ok {
		delta := n.Delta(y.Model, in.Values)
		n.Reply(actors.Msg{Values: y.Model, Numbers: []float64{vec.Dot(delta, delta)}})
	}
}

func (o fedExP) coordinator(n *actors.Node) {
	x := n.Model()
	mean, ok := n.Mix(n.Ask(actors.Msg{Values: x}))
	if !ok {
		return
	}
	delta := mean.Delta(x)
	step := max(1, mean.Numbers[0]/(2*(vec.Dot(delta, delta)+o.Epsilon)))
	n.Record("step_size", step)
	n.SetModel(mean.Step(x, step, delta))
}

func main() {
	registry := starling.NewRegistry()
	registry.AddAlgorithm("fedexp", fedExP{})
	cli.Main(registry)
}
