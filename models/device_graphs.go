package models

import (
	"fmt"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// A deviceKey names a graph that holds the network.
type deviceKey struct {
	pass
	optimizer  Optimizer // never a Custom one, which == could panic on
	fixedSizes [fixedInputs]int
}

// The inputs of a step that stay the same through a round. They are not constants of the graph,
// so that new values do not compile it again.
const (
	fixedClipNorm = iota
	fixedShift
	fixedAnchor
	fixedMu
	fixedShrink
	fixedInputs
)

// fixedValues leaves empty those that t has no use for.
func (t Training) fixedValues() (values [fixedInputs][]float32) {
	if t.ClipNorm != 0 {
		values[fixedClipNorm] = []float32{float32(t.ClipNorm)}
	}
	values[fixedShift] = t.Correction.Shift
	if t.Correction.Mu != 0 {
		values[fixedAnchor], values[fixedMu] = t.Correction.Anchor, []float32{float32(t.Correction.Mu)}
	}
	if _, shrink := t.Optimizer.decay(t.Rate); shrink != 1 {
		values[fixedShrink] = []float32{shrink}
	}
	return values
}

// A pickKey names a graph that picks a batch. That is apart from the step so
// that a new size of shard does not compile the network again.
type pickKey struct{ poolRows, batch int }

type deviceGraph struct {
	*graph.Graph
	dropouts []dropout
}

func (m *Model) compileDevice(backend backends.Backend, key deviceKey) (deviceGraph, error) {
	d := deviceGraph{Graph: graph.NewGraph(backend, "model")}
	err := catch(func() {
		if key.training {
			d.dropouts = m.compileStep(d.Graph, key)
			return
		}
		r := m.buildOnVector(key.pass, parameter(d.Graph, "params", m.size))
		d.Compile(r.logits, r.losses)
	})
	return d, err
}

// compilePick takes all samples, all labels and some row numbers, and gives those rows of each.
func (m *Model) compilePick(backend backends.Backend, key pickKey) (*graph.Graph, error) {
	g := graph.NewGraph(backend, "pick")
	return g, catch(func() {
		x, labels := parameter(g, "x", m.inputDims(key.poolRows)...), parameter(g, "labels", key.poolRows, m.labelWidth())
		rows := graph.Parameter(g, "rows", shapes.Make(dtypes.Int32, key.batch, 1))
		g.Compile(graph.Gather(x, rows), graph.Gather(labels, rows))
	})
}

// compileStep takes the fixed inputs, the vector, the optimizer's moments, its two scalars, x, the
// labels and the masks. It gives the logits, the losses, the next vector and the next moments.
func (m *Model) compileStep(g *graph.Graph, key deviceKey) []dropout {
	var fixed [fixedInputs]*graph.Node
	for i, size := range key.fixedSizes {
		if size > 0 {
			fixed[i] = parameter(g, fmt.Sprint("fixed ", i), size)
		}
	}
	params := parameter(g, "params", m.size)
	moments := make([]*graph.Node, key.optimizer.Vectors())
	for i := range moments {
		moments[i] = parameter(g, fmt.Sprint("moment ", i), m.trainable)
	}
	stepSize, correction := parameter(g, "step size"), parameter(g, "correction")
	r := m.buildOnVector(key.pass, params)

	var gradients, statistics []*graph.Node
	for i, t := range m.tensors {
		if flat := graph.Reshape(r.changes[i], t.size()); t.running {
			statistics = append(statistics, flat)
		} else {
			gradients = append(gradients, flat)
		}
	}
	trainable := graph.Slice(params, graph.AxisRange(0, m.trainable))
	gradient := clipGraph(graph.Concatenate(gradients, 0), fixed[fixedClipNorm])
	gradient = correctGraph(gradient, trainable, fixed[fixedShift], fixed[fixedAnchor], fixed[fixedMu])
	trainable, moments = key.optimizer.stepGraph(trainable, gradient, moments, stepSize, correction, fixed[fixedShrink])
	params = graph.Concatenate(append([]*graph.Node{trainable}, statistics...), 0)
	g.Compile(append([]*graph.Node{r.logits, r.losses, params}, moments...)...)
	return r.dropouts
}

// buildOnVector cuts the tensors from one vector, so that a model is one transfer to the device.
func (m *Model) buildOnVector(p pass, params *graph.Node) results {
	g := params.Graph()
	tensors := make([]*graph.Node, len(m.tensors))
	for i, t := range m.tensors {
		tensors[i] = graph.Reshape(graph.Slice(params, graph.AxisRange(t.offset, t.offset+t.size())), t.dims...)
	}
	x := parameter(g, "x", m.inputDims(p.batch)...)
	return m.build(p.training, tensors, x, parameter(g, "labels", p.batch, m.labelWidth()))
}
