package actors

import (
	"cmp"
	"slices"
)

// A layout says which values of a model travel, and how.
type layout struct {
	personal, shared stretches
	// statistics is the part of shared that is never compressed, and compressed has the places of the rest.
	statistics stretches
	compressed []int32
	err        error
}

// stretches are parts of a model, in ascending order.
type stretches []Tensor

func (s stretches) size() (values int) {
	for _, t := range s {
		values += t.Size
	}
	return values
}

func (s stretches) gather(model []float32) []float32 {
	values := make([]float32, 0, s.size())
	for _, t := range s {
		values = append(values, model[t.Offset:][:t.Size]...)
	}
	return values
}

func (s stretches) scatter(model, values []float32) {
	for _, t := range s {
		values = values[copy(model[t.Offset:][:t.Size], values):]
	}
}

func (c *core) layout() *layout {
	l := c.exp.layout.get(0, c.exp.newLayout)
	c.check(l.err)
	return l
}

func (e *Experiment) newLayout() *layout {
	l := &layout{}
	var personal []Tensor
	if e.algorithm.Personal != nil {
		personal, l.err = e.algorithm.Personal(slices.Clone(e.Tensors))
	}
	travels := make([]bool, e.Size)
	for _, t := range slices.SortedFunc(slices.Values(e.Tensors), func(a, b Tensor) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if slices.Contains(personal, t) {
			l.personal = append(l.personal, t)
			continue
		}
		if l.shared = append(l.shared, t); t.Offset >= e.Trainable {
			l.statistics = append(l.statistics, t)
		}
		for i := range t.Size {
			travels[t.Offset+i] = true
		}
	}
	if e.Compression != nil {
		l.compressed = slices.DeleteFunc(e.Order(), func(at int32) bool { return !travels[at] })
	}
	return l
}

// keepPersonal remembers the personal tensors of a model that the server has trained.
func (c *core) keepPersonal(model []float32) {
	if c.exp.algorithm.Personal != nil {
		c.personal = c.layout().personal.gather(model)
	}
}

// withPersonal makes a model of the shared values and the server's personal ones.
func (c *core) withPersonal(shared []float32) []float32 {
	l, model := c.layout(), slices.Clone(c.exp.Init(global))
	l.shared.scatter(model, shared)
	l.personal.scatter(model, c.personal)
	return model
}
