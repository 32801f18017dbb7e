package models

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/cpu"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/phrase"
)

// A Loss builds one value for each sample, shaped [batch], from logits and one-hot labels, both
// shaped [batch, classes]. Training descends their mean. Under next-token each position is a
// sample, and under regression it gets the outputs and the targets.
// Like a [Network], it is called for each
// batch size and from several goroutines at once, and reports an error by panicking.
type Loss func(logits, labels *graph.Node) *graph.Node

// WithLoss gives the same model, trained on another loss. Every [Score] keeps the task's own loss,
// so that runs compare. A loss that has the wrong shape, does not compile or has no gradient is
// an error here and not in the middle of a run.
func (m *Model) WithLoss(loss Loss) (*Model, error) {
	if loss == nil {
		return nil, errors.New("the loss is nil")
	}
	backend := cpu.New()
	defer backend.Finalize()
	if err := loss.probe(backend, m.choices()); err != nil {
		return nil, err
	}
	changed := *m
	changed.loss = loss
	if _, err := changed.compileCPU(backend, pass{true, probeBatch}); err != nil {
		return nil, err
	}
	return &changed, nil
}

// probe runs the gradient on random logits, as GoMLX silently gives zeros where there is none.
func (loss Loss) probe(backend *cpu.Backend, classes int) error {
	rows := 32
	if rows == classes { // a sum over the wrong axis would have the right shape
		rows++
	}
	g := graph.NewGraph(backend, "loss")
	logits, labels := parameter(g, "logits", rows, classes), parameter(g, "labels", rows, classes)
	var losses, slope *graph.Node
	if err := catch(func() { losses = loss.build(logits, labels) }); err != nil {
		return err
	}
	if err := catch(func() { slope = graph.Gradient(graph.ReduceAllMean(losses), logits)[0] }); err != nil {
		return fmt.Errorf("the loss has no gradient: %w", err)
	}
	program, err := backend.Compile(g, 0, slope)
	if err != nil {
		return fmt.Errorf("the loss does not compile: %w", err)
	}

	values, oneHot, gradient := make([]float32, rows*classes), make([]float32, rows*classes), make([]float32, rows*classes)
	rng, draw := rand.New(rand.NewPCG(1, 1)), Uniform(2)
	for i := range values {
		values[i] = draw(rng)
	}
	for row := range rows {
		oneHot[row*classes+row%classes] = 1
	}
	program.Run([][]float32{values, oneHot}, [][]float32{gradient})
	switch {
	case !kernel.AllFinite(gradient):
		return errors.New("the loss has a gradient that is not finite, for logits between -2 and 2")
	case !slices.ContainsFunc(gradient, func(v float32) bool { return v != 0 }):
		return errors.New("the loss has no gradient with respect to the logits, so training would change nothing")
	}
	return nil
}

// build calls the loss and checks what it returns.
func (loss Loss) build(logits, labels *graph.Node) *graph.Node {
	before := logits.Graph().NumParameters()
	losses := loss.call(logits, labels)
	switch want := shapes.Make(dtypes.Float32, dim(logits, 0)); {
	case losses == nil:
		fail("the loss returned nil, and must return one value for each sample")
	case !losses.Shape().Equal(want):
		fail("the loss returned %s, and must return one value for each sample, here %s", losses.Shape(), want)
	case losses.Graph() != logits.Graph():
		fail("the loss returned a node of another graph: it must keep no state between calls")
	case logits.Graph().NumParameters() != before:
		fail("the loss calls graph.Parameter, which nothing would feed")
	}
	return losses
}

func (loss Loss) call(logits, labels *graph.Node) *graph.Node {
	defer func() {
		if cause := recover(); cause != nil {
			fail("the loss panicked: %s", phrase.Panic(cause))
		}
	}()
	return loss(logits, labels)
}
