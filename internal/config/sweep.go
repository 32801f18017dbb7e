package config

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxCombinations is the size of the largest sweep.
const MaxCombinations = 10_000

// CaseAxis is what a sweep's named cases are called as an axis.
const CaseAxis = "cases"

// Sweep is the sweep section. The zero value is no sweep.
type Sweep struct {
	axes     []axis
	baseline *node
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
func (s Sweep) Enabled() bool { return len(s.axes) > 0 }

// Axes lists the swept keys in the order written, with CaseAxis for the cases.
func (s Sweep) Axes() []string {
	keys := make([]string, len(s.axes))
	for i, a := range s.axes {
		keys[i] = a.key
	}
	return keys
}

func (s Sweep) index(key string) int { return slices.Index(s.Axes(), key) }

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

// flattenAxes turns {train: {batch_size: [8, 16]}} into train.batch_size.
func flattenAxes(n *node, prefix string) []entry {
	var flat []entry
	for _, e := range n.entries {
		e.key = join(prefix, strings.ToLower(e.key))
		if e.value.isMap() && e.key != "cases" && e.key != "baseline" {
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
	case key == "cases":
		a = axis{CaseAxis, c.cases(n)}
	case head == "cases" || head == "baseline":
		c.report(n, "sweep."+key, "give sweep.%s whole", head)
		return
	case head == "sweep":
		c.report(n, "sweep."+key, "a sweep cannot hold another")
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
		hint := suggestKey(entry{key, n}, configType, "")
		if near := Nearest(key, []string{"cases", "baseline"}); near != "" {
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

// Combination is one run of a sweep.
type Combination struct {
	Labels []string // its value on each axis, as the user wrote it
	Config *Config
	// Lost lists the config's keys that are back at their defaults in this run,
	// since the sweep replaced their section.
	Lost []string
}

// Combinations resolves every run of the sweep, with the last axis changing
// fastest. Like Load, it returns what it could make along with any problems.
func (c *Config) Combinations() ([]Combination, error) {
	count := big.NewInt(1)
	for _, a := range c.Sweep.axes {
		count.Mul(count, big.NewInt(int64(len(a.choices))))
	}
	if count.Cmp(big.NewInt(MaxCombinations)) > 0 {
		return nil, Invalid(fmt.Errorf("sweep: has %s combinations, and the limit is %d", count, MaxCombinations))
	}
	var combinations []Combination
	var problems []error
	for number := range int(count.Int64()) {
		labels, settings := c.Sweep.choose(number)
		var check checker
		run, err := check.build(check.applyAll(c.given, settings), Sweep{})
		problems = append(problems, err)
		if run != nil {
			combinations = append(combinations, Combination{labels, run, lostKeys(c.given, "", run)})
		}
	}
	return combinations, Invalid(problems...)
}

func (s Sweep) choose(number int) (labels []string, settings []setting) {
	labels = make([]string, len(s.axes))
	for i, a := range slices.Backward(s.axes) {
		one := a.choices[number%len(a.choices)]
		number /= len(a.choices)
		labels[i], settings = one.label, append(settings, one.settings...)
	}
	return labels, settings
}

// applyAll sets whole sections before the keys inside them, so that the order of the axes hides neither.
func (c *checker) applyAll(root *node, settings []setting) *node {
	slices.SortStableFunc(settings, func(a, b setting) int { return strings.Compare(a.key, b.key) })
	for i, s := range settings {
		if i > 0 && settings[i-1].key == s.key && settings[i-1].value != s.value {
			c.report(s.value, s.key, "set by both a case and an axis of the sweep; keep one")
		}
		root = s.apply(root)
	}
	return root
}

// Baseline returns the label that the baseline has on each axis that it names.
// It is empty when there is no baseline.
func (s Sweep) Baseline() (map[string]string, error) {
	n := s.baseline
	if n == nil || n.isNull() {
		return map[string]string{}, nil
	}
	var c checker
	wanted := n.entries
	if !n.isMap() {
		wanted = []entry{{"", n}}
	}
	baseline := map[string]string{}
	for _, e := range wanted {
		found, known := s.labelled(strings.ToLower(e.key), e.value.String())
		switch {
		case len(known) == 0:
			c.report(n, "sweep.baseline", "must name a case, or a value of a swept key other than seed")
		case len(found) == 0:
			c.report(n, "sweep.baseline", "%q is no case or swept value; %s", clip(e.value.String()), suggest(e.value.String(), known))
		case len(found) > 1:
			c.report(n, "sweep.baseline", "%s could be %s or %s; write {%s: %s}", n, found[0].key, found[1].key, found[0].key, n)
		default:
			baseline[found[0].key] = found[0].value.text
		}
	}
	return baseline, Invalid(c.problems...)
}

// labelled finds the axes that have a label, among those called key or, with "", all but seed.
// It also returns the labels that it looked through.
func (s Sweep) labelled(key, label string) (found []entry, known []string) {
	for _, a := range s.axes {
		if a.key == "seed" || key != "" && key != a.key {
			continue
		}
		match := ""
		for _, one := range a.choices {
			known = append(known, one.label)
			if one.label == label || match == "" && sameLabel(one.label, label) {
				match = one.label
			}
		}
		if match != "" {
			found = append(found, entry{a.key, text(match)})
		}
	}
	return found, known
}

func sameLabel(a, b string) bool {
	x, errA := parseNumber(a)
	y, errB := parseNumber(b)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}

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
	if baseline, err := s.Baseline(); err == nil && len(baseline) > 0 {
		out.entries = append(out.entries, entry{"baseline", s.baselineTree(baseline)})
	}
	return out
}

func (s Sweep) baselineTree(baseline map[string]string) *node {
	out := mapping(origin{})
	for _, a := range s.axes {
		for _, one := range a.choices {
			if label, ok := baseline[a.key]; !ok || label != one.label {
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
