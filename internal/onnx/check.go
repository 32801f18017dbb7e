package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (m *Model) findPorts(g *graphProto) {
	initialized := map[string]bool{}
	for _, t := range g.initializers {
		initialized[t.Name] = true
	}
	g.inputs = slices.DeleteFunc(g.inputs, func(p port) bool { return initialized[p.name] })
	if len(g.inputs) != 1 {
		names := make([]string, len(g.inputs))
		for i, p := range g.inputs {
			names[i] = p.name
		}
		fail("it has %d inputs%s, and a model takes one, the batch of samples: make masks and first states inside forward, and export with the weights",
			len(names), some(" (", names, ")"))
	}
	if len(g.outputs) == 0 {
		fail("it has no output")
	}
	m.input, m.output = g.inputs[0], g.outputs[0].name
	if len(m.input.dims) == 0 || m.input.kind == unreadable {
		fail("its input %.100q must be a tensor of numbers, with the batch as its first axis", m.input.name)
	}
	checkDims(m.input.dims)
	if len(g.outputs) > 1 {
		m.note("it has %d outputs, and only the first, %.100q, is used", len(g.outputs), m.output)
	}
	if batch := m.input.dims[0]; batch > 2 {
		m.note("it was exported for batches of %d, so other batches are padded to a multiple of that, which costs time; a dynamic batch axis avoids it", batch)
	}
}

// some lists the first few names between two texts, or gives nothing if there are none.
func some(before string, names []string, after string) string {
	const shown = 5
	if len(names) == 0 {
		return ""
	}
	quoted := make([]string, min(len(names), shown))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.100q", names[i])
	}
	if len(names) > shown {
		after = fmt.Sprintf(" and %d more%s", len(names)-shown, after)
	}
	return before + strings.Join(quoted, ", ") + after
}

// branches lists the graphs within a node.
func (n *node) branches() (graphs []*graphProto) {
	for _, name := range slices.Sorted(maps.Keys(n.attributes)) {
		if g := n.attributes[name].graph; g != nil {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

// reads lists a node's inputs, and then what its branches take from outside themselves.
func (n *node) reads() []string {
	names := slices.Clip(n.inputs)
	for _, g := range n.branches() {
		own := g.given()
		outside := func(name string) {
			if !own[name] {
				names = append(names, name)
			}
		}
		for _, inner := range g.nodes {
			for _, name := range inner.reads() {
				outside(name)
			}
			for _, name := range inner.outputs {
				own[name] = true
			}
		}
		for _, p := range g.outputs {
			outside(p.name)
		}
	}
	return names
}

// given has the names that no node makes. The empty one stands for an absent input.
func (g *graphProto) given() map[string]bool {
	names := map[string]bool{"": true}
	for _, p := range g.inputs {
		names[p.name] = true
	}
	for _, t := range g.initializers {
		if names[t.Name] {
			fail("the name %.100q is given to two tensors, or is empty", t.Name)
		}
		names[t.Name] = true
	}
	return names
}

// sortNodes returns the nodes that the first output needs. They keep the file's order, which is that
// of the model's forward, except where a node comes before its input.
func sortNodes(g *graphProto) (sorted []*node) {
	given, makers := g.given(), map[string]*node{}
	for _, n := range g.nodes {
		for _, name := range n.outputs {
			if name != "" && (given[name] || makers[name] != nil) {
				fail("node %.100q makes %.100q, which something else makes too", n.name, name)
			}
			makers[name] = n
		}
	}
	done := map[*node]bool{} // false while a node waits for its inputs
	var visit func(n *node)
	visit = func(n *node) {
		if finished, seen := done[n]; finished {
			return
		} else if seen {
			fail("it has a cycle through node %.100q", n.name)
		}
		done[n] = false
		for _, name := range n.reads() {
			if !given[name] && makers[name] == nil {
				fail("node %.100q reads %.100q, which nothing makes", n.name, name)
			} else if !given[name] {
				visit(makers[name])
			}
		}
		done[n], sorted = true, append(sorted, n)
	}
	if last := g.outputs[0].name; given[last] || makers[last] == nil {
		fail("no node makes its output %.100q", last)
	}
	visit(makers[g.outputs[0].name])
	needed := done
	done, sorted = map[*node]bool{}, nil
	for _, n := range g.nodes {
		visit(n)
	}
	return slices.DeleteFunc(sorted, func(n *node) bool { return !needed[n] })
}

// checkOperators names every operator that is lacking, with its nodes.
func checkOperators(nodes []*node) {
	lacking := map[string][]string{}
	var check func(nodes []*node)
	check = func(nodes []*node) {
		for _, n := range nodes {
			if operators[n.op] == nil && n.op != "If" {
				lacking[n.op] = append(lacking[n.op], n.name)
			}
			for _, g := range n.branches() {
				check(g.nodes)
			}
		}
	}
	check(nodes)
	var lines []string
	for _, op := range slices.Sorted(maps.Keys(lacking)) {
		name := strings.Trim(fmt.Sprintf("%.100q", op), `"`)
		lines = append(lines, name+some(" (node ", lacking[op], ")"))
	}
	if len(lines) > 0 {
		fail("it uses operators that are not supported: %s", strings.Join(lines, "; "))
	}
}
