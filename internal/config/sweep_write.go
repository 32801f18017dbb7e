package config

import (
	"strconv"

	"go.yaml.in/yaml/v3"
)

// tree writes the section back, with absolute paths.
func (s Sweep) tree() *node {
	out := mapping(origin{})
	for _, a := range s.axes {
		e := entry{a.key, &node{kind: yaml.SequenceNode}}
		if a.key == CaseAxis {
			e = entry{"cases", mapping(origin{})}
		}
		for _, one := range a.choices {
			if a.key == CaseAxis {
				e.value.entries = append(e.value.entries, entry{one.label, one.tree()})
			} else {
				e.value.items = append(e.value.items, one.value(a.key))
			}
		}
		out.entries = append(out.entries, e)
	}
	if len(s.tune) > 0 {
		out.entries = append(out.entries, entry{tuneKey, &node{kind: yaml.SequenceNode, items: s.tune}})
	}
	if s.tuneSeeds > 0 {
		out.entries = append(out.entries, entry{tuneSeedsKey, plain(strconv.Itoa(s.tuneSeeds))})
	}
	if baseline, err := s.Baseline(); err == nil && len(baseline) > 0 {
		out.entries = append(out.entries, entry{"baseline", s.baselineTree(baseline)})
	}
	return out
}

func (s Sweep) baselineTree(baseline map[string]string) *node {
	out := mapping(origin{})
	for _, a := range s.axes {
		for _, one := range a.choices {
			if label, ok := baseline[a.key]; !ok || label != s.label(a, one) {
				continue
			}
			value := text(one.label)
			if a.key != CaseAxis {
				value = one.value(a.key)
			}
			out.entries = append(out.entries, entry{a.key, value})
		}
	}
	return out
}

func (c choice) tree() *node {
	out := mapping(origin{})
	for _, s := range c.settings {
		out.entries = append(out.entries, entry(s))
	}
	return out
}

// value gives what a choice puts at its axis's key. A section that holds a name alone is given as that name.
func (c choice) value(key string) *node {
	var root *node
	for _, s := range c.settings {
		root = s.apply(root)
	}
	n := root.find(key)
	if len(n.entries) == 1 && n.entries[0].value.String() == c.label {
		return n.entries[0].value
	}
	return n
}
