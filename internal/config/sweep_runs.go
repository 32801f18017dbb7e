package config

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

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
		check := checker{methods: c.methods}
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
