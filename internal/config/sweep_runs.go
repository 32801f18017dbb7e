package config

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// Combination is one run of a sweep.
type Combination struct {
	// Labels has its value on each axis, as the user wrote it, or "" for a tuned key that it goes without.
	Labels []string
	Config *Config
	// Lost lists the config's keys that are back at their defaults in this run,
	// since the sweep replaced their section.
	Lost []string
}

// Combinations resolves every run of the sweep, with the last axis changing
// fastest, and tuned keys faster still. Like Load, it returns what it could make along with any problems.
func (c *Config) Combinations() ([]Combination, error) {
	check := checker{methods: c.methods}
	points, err := check.points(c.Sweep)
	if err := Invalid(c.Sweep.checkTuning(), err); err != nil {
		return nil, err
	}
	given, keys := c.given.without(reportKey), c.Sweep.Axes()
	var combinations []Combination
	problems, seen := check.problems, map[string]bool{}
	for _, p := range points {
		check := checker{methods: c.methods}
		run, err := check.build(check.applyAll(given, p.settings), Sweep{})
		if problems = append(problems, err); run == nil {
			continue
		}
		labels := make([]string, len(keys))
		for i, key := range keys {
			if !c.Sweep.tunes(key) || key == CaseAxis || run.usesKey(key) {
				labels[i] = p.labels[key]
			}
		}
		if id := strings.Join(labels, "\x00"); !seen[id] {
			seen[id] = true
			problems = append(problems, c.Sweep.checkValidation(run), c.Locate(c.Report.checkRun(run)))
			combinations = append(combinations, Combination{labels, run, lostKeys(given, "", run)})
		}
	}
	return combinations, Invalid(problems...)
}

// point is a choice on each of some axes.
type point struct {
	labels   map[string]string
	settings []setting
}

// points crosses the axes that are shown, and each result with its grids of tuned keys.
func (c *checker) points(s Sweep) ([]point, error) {
	shown := slices.DeleteFunc(slices.Clone(s.axes), func(a axis) bool { return s.tunes(a.key) })
	if count := size(shown); count.Cmp(big.NewInt(MaxCombinations)) > 0 {
		return nil, tooMany(count)
	}
	bases := s.cross(point{}, shown)
	grids, count := make([][]axis, len(bases)), new(big.Int)
	for i, base := range bases {
		for _, key := range s.Tuned() {
			grids[i] = append(grids[i], c.grid(s, base.settings, key))
		}
		count.Add(count, size(grids[i]))
	}
	if count.Cmp(big.NewInt(MaxCombinations)) > 0 {
		return nil, tooMany(count)
	}
	var points []point
	for i, base := range bases {
		base.settings = slices.DeleteFunc(base.settings, func(own setting) bool { return s.tunes(own.key) })
		points = append(points, s.cross(base, grids[i])...)
	}
	return points, nil
}

func size(axes []axis) *big.Int {
	count := big.NewInt(1)
	for _, a := range axes {
		count.Mul(count, big.NewInt(int64(len(a.choices))))
	}
	return count
}

func tooMany(count *big.Int) error {
	return fmt.Errorf("sweep: has %s combinations, and the limit is %d", count, MaxCombinations)
}

func (s Sweep) cross(from point, axes []axis) []point {
	points := make([]point, size(axes).Int64())
	for number := range points {
		p := &points[number]
		*p = point{map[string]string{}, slices.Clone(from.settings)}
		maps.Copy(p.labels, from.labels)
		for _, a := range slices.Backward(axes) {
			one := a.choices[number%len(a.choices)]
			number /= len(a.choices)
			p.labels[a.key], p.settings = one.label, append(p.settings, one.settings...)
			if !s.tunes(a.key) {
				p.labels[a.key] = s.label(a, one)
			}
		}
	}
	return points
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
			c.report(n, "sweep.baseline", "must name a case, or a value of a swept key other than seed and those that are tuned")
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
		if a.key == "seed" || s.tunes(a.key) || key != "" && key != a.key {
			continue
		}
		match := ""
		for _, one := range a.choices {
			shown := s.label(a, one)
			known = append(known, shown)
			if one.label == label || shown == label || match == "" && sameLabel(shown, label) {
				match = shown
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
