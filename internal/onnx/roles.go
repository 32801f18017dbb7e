package onnx

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// adopt lists the tensors, and decides what becomes of each.
func (m *Model) adopt(g *graphProto, frozen []string) {
	e := newExport(m, g)
	e.checkNothingIsLost()
	e.untie()
	e.checkFolded()
	listed := map[*Tensor]bool{}
	list := func(t *Tensor) {
		if t != nil && !listed[t] {
			listed[t], m.Tensors = true, append(m.Tensors, t)
		}
	}
	for _, n := range m.nodes {
		for _, name := range n.reads() {
			list(e.tensors[name])
		}
	}
	for _, t := range g.initializers {
		list(t)
	}
	m.assignRoles(e)
	m.freeze(g.metadata[frozenKey], frozen)
	e.readAliases(g.metadata[tiedKey])
	for _, n := range m.nodes {
		m.learnFromUse(n, e)
	}
	e.findPadding(g.metadata[paddingKey])
	e.noteDropout()
	if g.metadata[frozenKey] == "" {
		e.noteLikelyBuffers()
	}
}

// carrying gives, for the operators that do not pass a gradient to all their inputs, those that get one.
var carrying = map[string][]int{
	"Shape": {}, "Size": {}, "ConstantOfShape": {}, "Range": {}, "OneHot": {}, "ArgMax": {}, "ArgMin": {},
	"Equal": {}, "Less": {}, "LessOrEqual": {}, "Greater": {}, "GreaterOrEqual": {}, "IsNaN": {},
	"Sign": {}, "Floor": {}, "Ceil": {},
	"CastLike": {0}, "Clip": {0}, "Dropout": {0}, "Pad": {0}, "Resize": {0}, "ScatterND": {0, 2},
	"Where": {1, 2}, "BatchNormalization": {0, 1, 2},
}

// reached has the names that the output's gradient reaches.
func (m *Model) reached() map[string]bool {
	reached := map[string]bool{m.output: true}
	for _, n := range slices.Backward(m.nodes) {
		if !slices.ContainsFunc(n.outputs, func(name string) bool { return name != "" && reached[name] }) ||
			n.op == "Cast" && elementTypes[uint64(n.int("to", 0))].kind != floating {
			continue
		}
		slots, some := carrying[n.op]
		for i, name := range n.reads() {
			reached[name] = reached[name] || !some || slices.Contains(slots, i)
		}
	}
	return reached
}

func (m *Model) assignRoles(e *export) {
	reached := m.reached()
	for _, t := range m.Tensors {
		if slices.ContainsFunc(t.Values, func(v float32) bool { return math.IsNaN(float64(v)) }) {
			fail("tensor %.100q holds NaN", t.Name)
		}
		role, declared := e.declared[t.Name]
		switch {
		case e.declared != nil && !declared, isFolded(t.Name) && t.isMask():
			t.Role = Literal
		case role != Trainable:
			t.Role = role
		case t.isMask() || !reached[t.Name]:
			t.Role = Fixed
		}
	}
	for _, n := range m.nodes {
		if n.op == "BatchNormalization" && len(n.inputs) == 5 {
			markBatchNorm(n, e)
		}
	}
}

// isMask reports whether t's values alone show that it is no weight.
func (t *Tensor) isMask() bool {
	return t.kind != floating || len(t.Values) == 0 || slices.ContainsFunc(t.Values, func(v float32) bool { return math.IsInf(float64(v), 0) })
}

func markBatchNorm(n *node, e *export) {
	if kept := n.float("momentum", 0.9); kept == 0 || kept == 1 {
		e.note("batch norm %.100q has a momentum of %v, as the exporter writes for momentum=None, which ONNX cannot express", n.name, 1-kept)
	}
	for i, name := range n.inputs {
		t := e.tensors[name]
		if i >= 3 {
			if t == nil || t.Role == Literal {
				fail("node %.100q is a batch norm with no running statistics, so a sample's test result would depend on its batch: "+
					"leave track_running_stats on in a batch norm, and off in an instance norm", n.name)
			}
			if slices.ContainsFunc(t.Values, func(v float32) bool { return math.IsInf(float64(v), 0) || i == 4 && v < 0 }) {
				fail("tensor %.100q holds a running statistic that is infinite, or a negative variance", t.Name)
			}
			t.Role = Statistic
		}
		if t != nil && i > 0 {
			t.BatchNorm = true
		}
	}
}

// frozenKey names the entry of a file's metadata that lists, in JSON, initializers that are not trained.
const frozenKey = "starling.frozen"

// A FrozenError is a fault in the names given to [Parse], and not in the file.
type FrozenError struct{ error }

func (m *Model) freeze(listed string, patterns []string) {
	var names []string
	if err := json.Unmarshal([]byte(listed), &names); err != nil && listed != "" {
		fail("its metadata %s must be a JSON list of names: %w", frozenKey, err)
	}
	slices.Sort(names)
	var weights []*Tensor
	var known []string
	for _, t := range m.Tensors {
		if t.Role == Trainable || t.Role == Fixed {
			weights, known = append(weights, t), append(known, t.Name)
		}
		if _, found := slices.BinarySearch(names, t.Name); found && t.Role == Trainable {
			t.Role = Fixed
		}
	}
	for _, pattern := range patterns {
		matcher, err := regexp.Compile(`^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `(\.|$)`)
		found := false
		for _, t := range weights {
			if err == nil && matcher.MatchString(t.Name) {
				t.Role, found = Fixed, true
			}
		}
		if !found {
			panic(failure{FrozenError{fmt.Errorf("%.100q matches no weight or layer%s", pattern, some("; the file has ", known, ""))}})
		}
	}
}

// learnFromUse notes what a node shows of the tensors that it reads.
func (m *Model) learnFromUse(n *node, e *export) {
	input := func(i int) *Tensor {
		if i < len(n.inputs) && e.tensors[n.inputs[i]] != nil {
			return e.tensors[n.inputs[i]]
		}
		return &Tensor{}
	}
	first, second := input(0), input(1)
	switch {
	case n.op == "Conv" && len(second.Dims) > 2, n.op == "Gemm" && n.int("transB", 0) != 0 && len(second.Dims) == 2:
		second.OutputsLast = true
	case len(first.Dims) == 2 && (n.op == "Transpose" || n.op == "Slice" && strings.Contains(first.Name, "weight_")): // an LSTM's gates
		first.OutputsLast = true
	}
}
