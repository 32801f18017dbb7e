package models

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

func smoothedLoss(logits, labels *graph.Node) *graph.Node {
	targets := graph.AddScalar(graph.MulScalar(labels, 0.9), 0.1/float64(labels.Shape().Dim(1)))
	return graph.Neg(graph.ReduceSum(graph.Mul(targets, graph.LogSoftmax(logits)), 1))
}

func focalLoss(logits, labels *graph.Node) *graph.Node {
	logP := graph.ReduceSum(graph.Mul(labels, graph.LogSoftmax(logits)), 1)
	return graph.Neg(graph.Mul(graph.Square(graph.OneMinus(graph.Exp(logP))), logP))
}

func TestTrainingDescendsALossAndScoresCrossEntropy(t *testing.T) {
	const classes, samples = 3, 5
	// The logits are the parameters, so a step at rate 1 shows the loss's gradient.
	plain := need(New(func(b *Builder, x *graph.Node) *graph.Node {
		return graph.BroadcastToDims(b.Param("logits", Uniform(2), 1, classes), dim(x, 0), classes)
	}, tableRow, classes))(t)
	training := oneEpoch(noiseSet(t, tableRow, classes, samples), samples)
	training.Optimizer, training.Rate = Optimizer{Name: "sgd"}, 1
	first := plain.Init(seeded(1))
	crossEntropy := need(cpuEngine(t, plain).Evaluate(t.Context(), first, training.Set, training.Indices, nil))(t)

	for name, c := range map[string]struct {
		loss    Loss
		formula func(p []float64, label int) float64
	}{
		"smoothed": {smoothedLoss, func(p []float64, label int) float64 {
			return -0.9*math.Log(p[label]) - 0.1*math.Log(p[0]*p[1]*p[2])/classes
		}},
		"focal": {focalLoss, func(p []float64, label int) float64 { return -(1 - p[label]) * (1 - p[label]) * math.Log(p[label]) }},
	} {
		meanLoss := func(moved int, by float64) (mean float64) {
			p := []float64{math.Exp(float64(first[0])), math.Exp(float64(first[1])), math.Exp(float64(first[2]))}
			p[moved] *= math.Exp(by)
			sum := p[0] + p[1] + p[2]
			for sample := range samples {
				mean += c.formula([]float64{p[0] / sum, p[1] / sum, p[2] / sum}, training.Set.Label(sample)) / samples
			}
			return mean
		}
		m := need(plain.WithLoss(c.loss))(t)
		for _, e := range []*Engine{cpuEngine(t, m), deviceEngine(t, m)} {
			params, what := slices.Clone(first), fmt.Sprintf("%s on %T", name, e.runner)
			checkScore(t, what, need(e.Train(t.Context(), params, &OptimizerState{}, training))(t), crossEntropy)
			for i := range params {
				near(t, what, float64(first[i]-params[i]), (meanLoss(i, 1e-5)-meanLoss(i, -1e-5))/2e-5, 1e-6)
			}
		}
	}
	if plain.loss != nil {
		t.Error("WithLoss changed the model that it was called on")
	}
}

func TestWithLossRefusesABadLoss(t *testing.T) {
	m := need(New(MLP(), tableRow, 2))(t)
	of := func(f func(*graph.Node) *graph.Node) Loss {
		return func(logits, _ *graph.Node) *graph.Node { return graph.ReduceSum(f(logits), 1) }
	}
	for want, loss := range map[string]Loss{
		"the loss is nil":           nil,
		"returned nil":              func(_, _ *graph.Node) *graph.Node { return nil },
		"one value for each sample": func(logits, _ *graph.Node) *graph.Node { return graph.ReduceSum(logits, 0) },
		"would change nothing":      of(graph.StopGradient),
		"has no gradient":           of(graph.Rsqrt),
		"not finite":                of(graph.Sqrt),
		"Round":                     of(graph.Round),
		"graph.Parameter":           of(func(x *graph.Node) *graph.Node { return graph.Add(x, parameter(x.Graph(), "p")) }),
		"oops (at loss_test.go:":    of(func(*graph.Node) *graph.Node { panic("oops") }),
		"(at loss_test.go:":         of(func(x *graph.Node) *graph.Node { return graph.Reshape(x, 7) }),
	} {
		_, err := m.WithLoss(loss)
		wantError(t, err, want)
	}
}
