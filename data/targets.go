package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/internal/task"
)

// maxVocabulary is far below 2^24, so float32 holds every id exactly.
const maxVocabulary = 1 << 20

// A Spec is what a model must know of a set: what goes in, and what must come out.
type Spec struct {
	// Task is "regression" or "next-token", and "" for classification.
	Task string
	// Shape is that of a sample. A sequence of T ids is 1 x 1 x T.
	Shape Shape
	// Vocabulary is above 0 if the samples are ids, which are whole numbers below it.
	Vocabulary int
	// Outputs counts the classes, the numbers to predict, or the tokens to choose from.
	Outputs int
	// Positions is T if each of a sequence's T ids has a next token to predict.
	// It is 0 where a sample has one answer.
	Positions int
}

// Spec describes the set to a model.
func (s *Set) Spec() Spec {
	spec := Spec{Task: string(s.task), Shape: s.shape, Vocabulary: s.vocabulary, Outputs: len(s.classes)}
	switch s.task {
	case task.Regression:
		spec.Outputs = s.width
	case task.NextToken:
		if spec.Outputs = s.vocabulary; s.width > 1 {
			spec.Positions = s.width
		}
	}
	return spec
}

// String describes a sample and its target, as "28x28x1, 10 classes".
func (s Spec) String() string {
	sample := s.Shape.String()
	if s.Vocabulary > 0 {
		sample = fmt.Sprintf("%d ids from a vocabulary of %d", s.Shape.Size(), s.Vocabulary)
	}
	switch t := task.Task(s.Task); {
	case t == task.Regression && s.Outputs == 1:
		return sample + ", with a number to predict"
	case t == task.Regression:
		return fmt.Sprintf("%s, with %d numbers to predict", sample, s.Outputs)
	case t == task.NextToken && s.Positions > 0:
		return sample + ", with the next token at each position"
	case t == task.NextToken:
		return sample + ", with the one token that follows"
	}
	return fmt.Sprintf("%s, %d classes", sample, s.Outputs)
}

// Targets gives what to predict of sample i: a regression's numbers, or the ids
// of next tokens. It is empty under classification, which has [Set.Label]
// instead. The caller must not change it.
func (s *Set) Targets(i int) []float32 { return row(s.targets, int32(i), s.width) }

// NewRegression is like [NewTable], with so many numbers to predict for each sample.
func NewRegression(shape Shape, outputs int, values, targets []float32) (*Set, error) {
	if outputs < 1 {
		return nil, errors.New("a regression needs at least one output")
	}
	s := &Set{shape: shape, values: values}
	s.setNumbers(task.Regression, targets, outputs)
	return s.finish()
}

// NewTokens makes a set of sequences, each of length ids, for next-token
// prediction. next has an id for each sequence, or for each position.
func NewTokens(vocabulary, length int, ids, next []int32) (*Set, error) {
	if vocabulary < 2 || length < 1 || len(ids) == 0 || len(next) != len(ids) && len(next) != len(ids)/length {
		return nil, fmt.Errorf("%d ids and %d next ones are not sequences of %d from a vocabulary of %d", len(ids), len(next), length, vocabulary)
	}
	s, width := &Set{shape: Shape{1, 1, length}, vocabulary: vocabulary, values: floats(ids)}, 1
	if len(next) == len(ids) {
		width = length
	}
	s.setNumbers(task.NextToken, floats(next), width)
	return s.finish()
}

// setNumbers gives s the targets of a task without classes. Every sample then
// has the label 0, so that what stratifies by class sees one stratum.
func (s *Set) setNumbers(t task.Task, targets []float32, width int) {
	s.task, s.targets, s.width = t, targets, width
	s.classes, s.labels = nil, make([]int32, len(targets)/width)
}

// checkTargets is the part of finish that depends on the task.
func (s *Set) checkTargets() error {
	switch {
	case s.task.HasClasses() && len(s.classes) == 0:
		return errors.New("a set needs at least one class")
	case len(s.targets) != s.Len()*s.width:
		return fmt.Errorf("%d targets do not make rows of %d", len(s.targets), s.width)
	case s.task == task.NextToken && s.width != 1 && s.width != s.shape.Size():
		return fmt.Errorf("sequences of %d ids need one next token each, or %d, and have %d", s.shape.Size(), s.shape.Size(), s.width)
	}
	if i := outOfRange(s.labels, s.strata()); i >= 0 {
		return fmt.Errorf("sample %d has label %d, but there are %d classes", i, s.labels[i], len(s.classes))
	}
	if i := slices.IndexFunc(s.targets, notFinite); i >= 0 {
		return fmt.Errorf("sample %d has the target %v", i/s.width, s.targets[i])
	}
	return s.checkIDs()
}

// checkIDs passes a set whose vocabulary is not settled yet.
func (s *Set) checkIDs() error {
	if s.vocabulary == 0 {
		return nil
	}
	if s.vocabulary < 0 || s.vocabulary > maxVocabulary {
		return fmt.Errorf("a vocabulary of %d is over the limit of %d", s.vocabulary, maxVocabulary)
	}
	if top, err := s.topID(); err != nil || top < s.vocabulary {
		return err
	}
	return fmt.Errorf("an id is outside the vocabulary of %d", s.vocabulary)
}

// topID finds the largest id in the set's storage, among samples and next tokens.
func (s *Set) topID() (int, error) {
	top, lists := 0, [][]float32{s.values}
	if len(s.pixels) > 0 {
		top = int(slices.Max(s.pixels))
	}
	if s.task == task.NextToken {
		lists = append(lists, s.targets)
	}
	for i, list := range lists {
		for at, v := range list {
			if !isWhole(v) || v < 0 || v >= maxVocabulary {
				what, width := "holds", s.shape.Size()
				if i > 0 {
					what, width = "has the next token", s.width
				}
				return 0, fmt.Errorf("sample %d %s %v, and an id is a whole number from 0 to %d", at/width, what, v, maxVocabulary-1)
			}
			top = max(top, int(v))
		}
	}
	return top, nil
}

// takeIDs reads the samples of every split as ids, if they must or may be. The
// vocabulary runs to the largest of them.
func (p *parts) takeIDs(src Source) error {
	required := src.task() == task.NextToken
	if required && p.encode != nil { // each column would number its own tokens
		return fmt.Errorf("data.task: next-token reads text, leaf or npz, and not tables such as %s", src.Name)
	}
	asNumbers := src.Normalize || src.Shape != (Shape{})
	if !required && p.sets[training].vocabulary == 0 && (!src.IDs || asNumbers) {
		return nil
	}
	vocabulary := 2
	for role, s := range p.each {
		top, err := s.topID()
		if err == nil && (!s.shape.isRow() || s.scale.mean != nil) {
			err = fmt.Errorf("each is %v, and not a row of unscaled ids", s.shape)
		}
		if err != nil && required {
			return fmt.Errorf("data.task: next-token needs sequences of ids, but of the %s samples, %w", roleNames[role], err)
		} else if err != nil {
			return nil //nolint:nilerr // they stay numbers, and a model that needs ids says so
		}
		vocabulary = max(vocabulary, s.vocabulary, top+1)
	}
	for _, s := range p.each {
		s.vocabulary = vocabulary
	}
	if asNumbers {
		return errors.New("data: the samples are ids, so data.normalize and data.shape must be left out")
	}
	return nil
}

// A labelColumn is what a reader found to predict: names, or else numbers.
type labelColumn struct {
	// names are in the order that classes should have, and codes has an index into them for each sample.
	names []string
	codes []int32
	// numbers has width values for each sample.
	numbers []float32
	width   int
}

// setTargets turns a reader's labels into the targets of a task. It comes
// before finish. Its errors go after the name of the file or column.
func (s *Set) setTargets(t task.Task, c labelColumn) (err error) {
	switch {
	case t.HasClasses() && c.codes != nil:
		s.classes, s.labels = c.names, c.codes
	case t.HasClasses():
		s.classes, s.labels, err = classesOf(c.numbers, cmp.Or(c.width, 1))
	case c.codes != nil:
		err = fmt.Errorf("holds names such as %.40q, and data.task: %s needs numbers", c.names[0], t)
	default:
		s.setNumbers(t, c.numbers, cmp.Or(c.width, 1))
	}
	return err
}

// checkTask refuses sets from a reader that knows only another task.
func (p *parts) checkTask(src Source) error {
	for role, s := range p.each {
		if _, origin := src.origin(); s.task != src.task() {
			return fmt.Errorf("data.task: is %s, but the %s samples of %s are for %s; docs/tasks.md lists the formats of each task", src.task(), roleNames[role], origin, s.task)
		}
	}
	return p.checkContinuous(src)
}

// checkContinuous refuses a table's label that is a measurement. Fractions that
// are few, or that all recur, such as half stars, may be meant as classes.
func (p *parts) checkContinuous(src Source) error {
	const fewValues, manyValues, fewRows = 20, 100, 5
	train, label := p.sets[training], cmp.Or(src.Label, "label")
	declared := slices.ContainsFunc(src.Categorical, func(name string) bool { return phrase.Fold(name) == phrase.Fold(label) })
	if p.encode == nil || declared || len(train.classes) == 0 {
		return nil
	}
	example, fractional := train.classes[0], false
	for _, name := range train.classes {
		value, err := strconv.ParseFloat(name, 64)
		if err != nil {
			return nil //nolint:nilerr // the classes are words
		}
		if !fractional && math.Abs(math.Mod(value, 1)) > 0 {
			example, fractional = name, true
		}
	}
	values := len(train.classes)
	scattered := values > fewValues && slices.ContainsFunc(train.byClass(), func(rows []int32) bool { return len(rows) < fewRows })
	found := fmt.Sprintf("the label has %d values, such as %s", values, example)
	if fractional && (scattered || values > manyValues || 2*values > train.Len()) {
		return fmt.Errorf("data.task: %s, so it looks continuous; set data.task: regression, or list the column in data.categorical if they are classes", found)
	}
	if !fractional && !scattered {
		return nil
	}
	p.note("%s, which are read as classes; data.task: regression would predict it as a number", found)
	return nil
}

func (src Source) task() task.Task {
	if src.Task == "" && src.Read == nil && src.Name == "text" {
		return task.NextToken
	}
	t, _ := task.Parse(src.Task) // check refuses an unknown one
	return t
}

func isWhole(v float32) bool { return float64(v) == math.Trunc(float64(v)) }

func floats[T byte | int32](numbers []T) []float32 {
	out := make([]float32, len(numbers))
	for i, n := range numbers {
		out[i] = float32(n)
	}
	return out
}
