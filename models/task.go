package models

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/task"
)

// All that a model does differently by task is in this file. Elsewhere, a sample's outputs are
// one flat row, and so are its labels.

// Spec says what the network is given and must return. If Vocabulary is above 0, x holds ids as
// float32, shaped [batch, 1, 1, length]. The network returns [batch, Outputs] or, if Positions is
// above 0, [batch, Positions, Outputs]. Under next-token it may know more tokens than Outputs.
func (b *Builder) Spec() data.Spec { return b.model.spec }

func (m *Model) task() task.Task { return task.Task(m.spec.Task) }

// positions counts a sample's answers.
func (m *Model) positions() int { return max(m.spec.Positions, 1) }

// choices counts the values of one answer.
func (m *Model) choices() int { return m.classes / m.positions() }

// Outputs counts the values that the model gives for a sample.
func (m *Model) Outputs() int { return m.classes }

// labelWidth counts a sample's labels. Classes are one-hot, and next tokens are ids.
func (m *Model) labelWidth() int {
	if m.task() == task.NextToken {
		return m.positions()
	}
	return m.classes
}

func checkSpec(spec data.Spec) error {
	switch t := task.Task(spec.Task); {
	case !slices.Contains(task.All(), t):
		return fmt.Errorf("there is no task %q", spec.Task)
	case min(spec.Shape.Height, spec.Shape.Width, spec.Shape.Channels) < 1:
		return fmt.Errorf("an input of %s is empty", spec.Shape)
	case t.HasClasses() && spec.Outputs < 2:
		return fmt.Errorf("a classifier needs at least 2 classes, and the data has %d", spec.Outputs)
	case spec.Outputs < 1 || spec.Positions < 0 || spec.Positions > 0 && t != task.NextToken:
		return fmt.Errorf("%s cannot have %d outputs at %d positions", t, spec.Outputs, spec.Positions)
	case spec.Outputs > maxSize/max(spec.Positions, 1):
		return fmt.Errorf("%d outputs at %d positions are over the limit of %d for a sample", spec.Outputs, spec.Positions, maxSize)
	}
	return nil
}

// flatOutputs checks what the network returned, and gives it a row for each sample.
func (b *Builder) flatOutputs(y *graph.Node, batch int) *graph.Node {
	m := b.model
	if b.discovering && m.task() == task.NextToken && y.Rank() > 1 {
		m.classes = m.positions() * max(m.choices(), dim(y, -1))
	}
	want, words := []int{batch, m.choices()}, "logits shaped [batch, classes]"
	switch {
	case m.task() == task.Regression:
		words = "values shaped [batch, targets]"
	case m.spec.Positions > 0:
		want, words = []int{batch, m.positions(), m.choices()}, "logits shaped [batch, positions, vocabulary], as a model of sequences such as lstm does"
	case m.task() == task.NextToken:
		words = "logits shaped [batch, vocabulary]"
	}
	dims := y.Shape().Dimensions
	if m.task() == task.Regression && len(dims) == 1 { // as after squeeze()
		dims = []int{dims[0], 1}
	}
	if y.DType() != dtypes.Float32 || !slices.Equal(dims, want) {
		fail("the network returned %s, and must return %s, here %s", y.Shape(), words, shapes.Make(dtypes.Float32, want...))
	}
	if y.Rank() == 2 {
		return y
	}
	return graph.Reshape(y, batch, m.classes)
}

// taskLoss is the task's own loss.
func (m *Model) taskLoss(outputs, labels *graph.Node) *graph.Node {
	if m.task() == task.Regression {
		miss := graph.Sub(outputs, labels)
		return graph.ReduceMean(graph.Mul(miss, miss), 1)
	}
	return graph.Neg(graph.ReduceSum(graph.Mul(labels, graph.LogSoftmax(outputs)), 1))
}

// bySample gives each sample's loss. Under next-token, that is the mean over its positions, each
// of which the loss sees as a sample with a one-hot label.
func (m *Model) bySample(loss Loss, outputs, labels *graph.Node) *graph.Node {
	if m.task() != task.NextToken {
		return loss(outputs, labels)
	}
	rows := labels.Shape().Size()
	tokens := graph.Iota(labels.Graph(), shapes.Make(dtypes.Float32, rows, m.choices()), 1)
	oneHot := graph.ConvertDType(graph.Equal(tokens, graph.Reshape(labels, rows, 1)), dtypes.Float32)
	losses := loss(graph.Reshape(outputs, rows, m.choices()), oneHot)
	return graph.ReduceMean(graph.Reshape(losses, -1, m.positions()), 1)
}

// fillLabels writes a sample's labels into a row of zeros.
func (m *Model) fillLabels(row []float32, set *data.Set, sample int) {
	if m.task().HasClasses() {
		row[set.Label(sample)] = 1
	} else {
		copy(row, set.Targets(sample))
	}
}

// checkSet refuses a set whose targets or ids the model was not built for.
func (m *Model) checkSet(set *data.Set) error {
	have, want := set.Spec(), m.spec
	if have.Task != want.Task || have.Positions != want.Positions || have.Vocabulary > want.Vocabulary ||
		m.task() == task.Regression && have.Outputs != want.Outputs {
		return fmt.Errorf("the samples are %v, and the model takes %v", have, want)
	}
	return nil
}

// A Score sums the task's loss and right answers over samples.
type Score struct {
	Samples, Correct int
	// LossSum adds up each sample's loss, which is a mean over its positions or outputs.
	LossSum float64
	// Positions counts the next tokens, of which Correct were right. Other tasks leave it 0.
	Positions int

	outputs *[]task.Output // a pointer keeps a Score comparable
}

// OutputSums sums up one output of a regression: the Squared and Absolute errors, the Mean of
// the targets, and their Spread, which is the sum of their squared distances from that mean.
type OutputSums struct{ Squared, Absolute, Mean, Spread float64 }

// Outputs has the sums of each output of a regression, and is otherwise empty.
func (s Score) Outputs() (sums []OutputSums) {
	if s.outputs != nil {
		for _, o := range *s.outputs {
			sums = append(sums, OutputSums(o))
		}
	}
	return sums
}

// add scores the samples at indices from the start of outputs and losses.
func (s *Score) add(set *data.Set, indices []int32, outputs, losses []float32) {
	width, t := len(outputs)/len(losses), task.Task(set.Spec().Task)
	for i, sample := range indices {
		row, targets := outputs[i*width:][:width], set.Targets(int(sample))
		switch t {
		case task.Regression:
			s.addErrors(row, targets)
		case task.NextToken:
			choices := width / len(targets)
			for at, next := range targets {
				s.addChoice(row[at*choices:][:choices], int(next))
			}
			s.Positions += len(targets)
		default:
			s.addChoice(row, set.Label(int(sample)))
		}
		s.LossSum += float64(losses[i])
		s.Samples++
	}
}

func (s *Score) addChoice(logits []float32, right int) {
	best := 0
	for choice, logit := range logits {
		if logit > logits[best] {
			best = choice
		}
	}
	if best == right {
		s.Correct++
	}
}

func (s *Score) addErrors(predicted, targets []float32) {
	if s.outputs == nil {
		s.outputs = new(make([]task.Output, len(targets)))
	}
	for i, target := range targets {
		(*s.outputs)[i].Add(int64(s.Samples), task.Answer(predicted[i], target), 1)
	}
}
