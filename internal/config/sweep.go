package config

import (
	"fmt"
	"slices"
	"strings"
)

// MaxCombinations is the size of the largest sweep.
const MaxCombinations = 10_000

// CaseAxis is what a sweep's named cases are called as an axis.
const CaseAxis = "cases"

// Sweep is the sweep section. The zero value is no sweep.
type Sweep struct {
	axes      []axis
	baseline  *node
	tune      []*node // keys, in lower case
	tuneSeeds int
}

// axis is one key with its values, or the cases.
type axis struct {
	key     string
	choices []choice
}

type choice struct {
	label    string
	settings []setting
}

// Enabled reports whether the config describes a sweep.
func (s Sweep) Enabled() bool { return len(s.axes)+len(s.tune)+s.tuneSeeds > 0 }

// Axes lists the swept keys in the order written, with CaseAxis for the cases.
// Tuned keys whose values are all in cases come last.
func (s Sweep) Axes() []string {
	return append(s.keys(), slices.DeleteFunc(s.Tuned(), func(key string) bool { return s.index(key) >= 0 })...)
}

func (s Sweep) keys() []string {
	keys := make([]string, len(s.axes))
	for i, a := range s.axes {
		keys[i] = a.key
	}
	return keys
}

func (s Sweep) index(key string) int { return slices.Index(s.keys(), key) }

func (c *checker) sweep(n *node) Sweep {
	var s Sweep
	if n == nil || n.isNull() {
		return s
	}
	if !n.isMap() {
		c.report(n, "sweep", "expected keys with lists of values, such as {seed: [1, 2, 3]}, got %s", clip(n.String()))
	}
	seen := map[string]bool{}
	for _, e := range flattenAxes(n, "") {
		switch {
		case seen[e.key]:
			c.report(e.value, "sweep."+e.key, "given twice")
		case len(seen) == maxAxes:
			c.report(e.value, "sweep", "has more than %d keys", maxAxes)
			return s
		default:
			seen[e.key] = true
			c.overrideSweep(&s, e.key, e.value)
		}
	}
	return s
}

const maxAxes = 100

// sweepKeys are the section's own keys. Any other is an axis.
var sweepKeys = []string{CaseAxis, "baseline", tuneKey, tuneSeedsKey}

// flattenAxes turns {train: {batch_size: [8, 16]}} into train.batch_size.
func flattenAxes(n *node, prefix string) []entry {
	var flat []entry
	for _, e := range n.entries {
		e.key = join(prefix, strings.ToLower(e.key))
		if e.value.isMap() && !slices.Contains(sweepKeys, e.key) {
			flat = append(flat, flattenAxes(e.value, e.key)...)
		} else {
			flat = append(flat, e)
		}
	}
	return flat
}

// overrideSweep sets one key of the sweep section, or with "" the whole of it. Null removes the key.
func (c *checker) overrideSweep(s *Sweep, key string, n *node) {
	a := axis{key: key}
	head, _, _ := strings.Cut(key, ".")
	switch {
	case key == "":
		*s = c.sweep(n)
		return
	case key == "baseline":
		s.baseline = n
		return
	case key == tuneKey:
		s.tune = c.tune(n)
		return
	case key == tuneSeedsKey:
		s.tuneSeeds = c.tuneSeeds(n)
		return
	case key == CaseAxis:
		a = axis{CaseAxis, c.cases(n)}
	case slices.Contains(sweepKeys, head):
		c.report(n, "sweep."+key, "give sweep.%s whole", head)
		return
	case head == "sweep":
		c.report(n, "sweep."+key, "a sweep cannot hold another")
		return
	case head == reportKey:
		c.report(n, "sweep."+key, oneReport)
		return
	default:
		a.choices = c.choices(key, n)
	}
	if i := s.index(a.key); i >= 0 {
		s.axes[i] = a
	} else {
		s.axes = append(s.axes, a)
	}
	s.axes = slices.DeleteFunc(s.axes, func(a axis) bool { return len(a.choices) == 0 })
}

func (c *checker) choices(key string, n *node) []choice {
	if _, known := fieldNamed(configType, key); !known && !strings.Contains(key, ".") {
		hint := c.suggestKey(entry{key, n}, fields(configType), "")
		if near := Nearest(key, sweepKeys); near != "" {
			hint = fmt.Sprintf("did you mean %q?", near)
		}
		c.report(n, "sweep."+key, "unknown key; %s", hint)
		return nil
	}
	if len(n.items) == 0 && (!n.isNull() || n.text == "") {
		c.report(n, "sweep."+key, "expected a list of values to try, got %s", clip(n.String()))
	}
	var choices []choice
	seen := map[string]bool{}
	for _, item := range n.items {
		label := item.String()
		if seen[label] {
			c.report(item, "sweep."+key, "%s is listed twice", clip(label))
			continue
		}
		seen[label] = true
		choices = append(choices, choice{label, []setting{c.setting(key, item)}})
	}
	return choices
}

func (c *checker) cases(n *node) []choice {
	if len(n.entries) == 0 && !n.isNull() {
		c.report(n, "sweep.cases", "expected names with their settings, such as {slow: {train.learning_rate: 1e-4}}, got %s", clip(n.String()))
	}
	var choices []choice
	names := map[string]bool{}
	for _, named := range n.entries {
		key := "sweep.cases." + named.key
		if names[named.key] {
			c.report(named.value, key, "given twice")
			continue
		}
		names[named.key] = true
		if !named.value.isMap() && !named.value.isNull() {
			c.report(named.value, key, "expected keys and values, got %s", clip(named.value.String()))
		}
		one := choice{label: named.key}
		keys := map[string]bool{}
		for _, e := range named.value.entries {
			s := c.setting(e.key, e.value)
			if head, _, _ := strings.Cut(s.key, "."); head == "sweep" {
				c.report(e.value, key, "a sweep cannot hold another")
			} else if head == reportKey {
				c.report(e.value, key, oneReport)
			} else if keys[s.key] {
				c.report(e.value, join(key, s.key), "given twice")
			} else {
				one.settings = append(one.settings, s)
			}
			keys[s.key] = true
		}
		choices = append(choices, one)
	}
	return choices
}

// within reports whether a dotted key is section or lies inside it.
func within(key, section string) bool { return strings.HasPrefix(key+".", section+".") }
