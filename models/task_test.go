package models

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/data"
)

// bigram has a row of logits for each token, of which it knows so many.
func bigram(tokens int) Network {
	return func(b *Builder, x *graph.Node) *graph.Node {
		batch, length := dim(x, 0), dim(x, 3)
		all := graph.Iota(x.Graph(), shapes.Make(dtypes.Float32, batch*length, tokens), 1)
		oneHot := graph.ConvertDType(graph.Equal(all, graph.Reshape(x, -1, 1)), dtypes.Float32)
		logits := graph.Reshape(graph.MatMul(oneHot, b.Param("table", Constant(0), tokens, tokens)), batch, length, tokens)
		if b.Spec().Positions > 0 {
			return logits
		}
		return graph.Reshape(graph.Slice(logits, graph.AxisRange(), graph.AxisElem(length-1)), batch, tokens)
	}
}

// oneStep scores a set, and then takes a step of SGD at the rate 1 on all of it, on both kinds of engine.
func oneStep(t *testing.T, m *Model, set *data.Set, first []float32, check func(s Score, after []float32)) {
	for _, e := range []*Engine{cpuEngine(t, m), deviceEngine(t, m)} {
		params, training := append([]float32{}, first...), oneEpoch(set, set.Len())
		training.Rate, training.Optimizer = 1, Optimizer{Name: "sgd"}
		tested := need(e.Evaluate(t.Context(), params, set, upTo(set.Len()), nil))(t)
		trained := need(e.Train(t.Context(), params, &OptimizerState{}, training))(t)
		check(tested, params)
		check(trained, params)
	}
}

func TestRegressionDescendsTheMeanOverAllValues(t *testing.T) {
	set := need(data.NewRegression(data.Shape{Height: 1, Width: 1, Channels: 1}, 2, []float32{1, 2, 3}, []float32{1, 0, 4, 0, 1, 3}))(t)
	scaled := func(b *Builder, x *graph.Node) *graph.Node {
		return graph.MatMul(b.Flatten(x), b.Param("w", Constant(0), 1, b.Classes()))
	}
	// With the weights 1 and 0, the errors are 0, -2, 2 and 0, 0, -3.
	oneStep(t, need(NewFor(scaled, set.Spec()))(t), set, []float32{1, 0}, func(s Score, after []float32) {
		near(t, "the loss", s.LossSum/float64(s.Samples), 17.0/6, 1e-6)
		near(t, "the first weight", float64(after[0]), 1-2*(-2*2+2*3)/6.0, 1e-6)
		near(t, "the second weight", float64(after[1]), 0-2*(-3*3)/6.0, 1e-6)
		for i, want := range []OutputSums{{8, 4, 2, 6}, {9, 3, 1, 6}} {
			got := s.Outputs()[i]
			near(t, "the sums' distance", math.Abs(got.Squared-want.Squared)+math.Abs(got.Absolute-want.Absolute)+math.Abs(got.Mean-want.Mean)+math.Abs(got.Spread-want.Spread), 0, 1e-12)
		}
	})
}

func TestNextTokenDescendsTheMeanOverPositions(t *testing.T) {
	ids := []int32{0, 1, 1, 1}
	for _, c := range []struct {
		next               []int32
		positions, correct int
		fromOne            [3]float64 // the share of all positions in which each token follows a 1
	}{
		{[]int32{1, 0, 0, 1}, 4, 2, [3]float64{0.5, 0.25, 0}},
		{[]int32{0, 1}, 2, 1, [3]float64{0.5, 0.5, 0}},
	} {
		// The model knows a token that the data lacks.
		set := need(data.NewTokens(2, 2, ids, c.next))(t)
		oneStep(t, need(NewFor(bigram(3), set.Spec()))(t), set, make([]float32, 9), func(s Score, after []float32) {
			near(t, "the loss", s.LossSum/float64(s.Samples), math.Log(3), 1e-6)
			if s.Samples != 2 || s.Positions != c.positions || s.Correct != c.correct {
				t.Errorf("the score is %+v", s)
			}
			for token, share := range c.fromOne {
				near(t, "a logit", float64(after[3+token]), share-(c.fromOne[0]+c.fromOne[1])/3, 1e-6)
			}
		})
	}
}

func TestAModelMustFitTheTask(t *testing.T) {
	tokens := need(data.NewTokens(4, 2, []int32{0, 3}, []int32{3, 1}))(t)
	_, err := NewFor(then(func(b *Builder, x *graph.Node) *graph.Node { return b.Flatten(x) }), tokens.Spec())
	wantError(t, err, "[batch, positions, vocabulary]")
	_, err = NewFor(bigram(3), tokens.Spec())
	wantError(t, err, "[2 2 4]")

	classifier := need(New(MLP(), tokens.Shape(), 4))(t)
	_, err = cpuEngine(t, classifier).Evaluate(t.Context(), classifier.Init(seeded(1)), tokens, upTo(1), nil)
	wantError(t, err, "next token", "4 classes")
}
