package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	tuneKey      = "tune"
	tuneSeedsKey = "tune_seeds"
)

// Tuned lists the keys whose values are chosen by validation score, and not shown.
func (s Sweep) Tuned() []string {
	keys := make([]string, len(s.tune))
	for i, n := range s.tune {
		keys[i] = n.text
	}
	return keys
}

// TuneSeeds is how many of the first seeds decide the tuning; 0 is all.
func (s Sweep) TuneSeeds() int { return s.tuneSeeds }

func (s Sweep) tunes(key string) bool { return slices.Contains(s.Tuned(), key) }

// untunable holds the keys that decide which samples are scored, or how: the best of those is the easiest.
var untunable = []string{
	"seed", "data", "data.name", "data.path", "data.sheet", "data.header", "data.task", "data.label", "data.trim_labels", "data.length",
	"data.site", "data.test", "data.test_sites", "data.validation", "eval.samples", "eval.servers",
}

func (c *checker) tune(n *node) []*node {
	items := n.items
	if !n.isList() && !n.isNull() {
		items = []*node{n}
	}
	var keys []*node
	for _, item := range items {
		key := text(strings.ToLower(item.text))
		key.at = item.at
		switch {
		case !item.isScalar():
			c.report(item, "sweep.tune", "expected a list of swept keys, such as [train.learning_rate], got %s; their values go beside tune", clip(item.String()))
		case slices.Contains(untunable, key.text) || within(key.text, "eval"):
			c.report(item, "sweep.tune", "%s cannot be tuned, since it changes the samples that are scored", key.text)
		case slices.ContainsFunc(keys, func(other *node) bool { return other.text == key.text }):
			c.report(item, "sweep.tune", "%s is listed twice", clip(key.text))
		case len(keys) == maxAxes:
			c.report(item, "sweep.tune", "has more than %d keys", maxAxes)
			return keys
		default:
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *checker) tuneSeeds(n *node) int {
	value, _ := c.value(n, reflect.TypeFor[int](), field{StructField: reflect.StructField{Tag: `range:"[0,)"`}}, "sweep."+tuneSeedsKey)
	seeds, _ := value.(int)
	return seeds
}

// checkTuning finds what is wrong with the tuning of the sweep as a whole.
func (s Sweep) checkTuning() error {
	var c checker
	if s.tuneSeeds > 0 && len(s.tune) == 0 {
		return errors.New("sweep.tune_seeds: needs sweep.tune, to say which keys are tuned")
	}
	if at := s.index(CaseAxis); at >= 0 && s.tunes(CaseAxis) {
		for _, key := range untunable {
			if key != "data" && differs(s.axes[at], key) {
				c.report(s.tune[0], "sweep.tune", "cases cannot be tuned while they differ in %s, since it changes the samples that are scored", key)
			}
		}
	}
	for _, key := range s.tune {
		held := slices.ContainsFunc(s.axes, func(a axis) bool {
			return a.key == key.text || !s.tunes(a.key) && slices.ContainsFunc(a.choices, func(one choice) bool { return holding(one.settings, key.text) != nil })
		})
		if near := Nearest(key.text, s.keys()); !held && near != "" {
			c.report(key, "sweep.tune", "%s has no values to try; did you mean %q?", clip(key.text), near)
		} else if !held {
			c.report(key, "sweep.tune", "%s has no values to try; list them under sweep, or in a case", clip(key.text))
		}
	}
	return Invalid(c.problems...)
}

// differs reports whether an axis's choices do not all say the same of a key.
func differs(a axis, key string) bool {
	said := map[string]bool{}
	for _, one := range a.choices {
		value := ""
		if n := holding(one.settings, key); n != nil {
			value = n.String()
		}
		said[value] = true
	}
	return len(said) > 1
}

// checkValidation makes sure that a run has samples to be tuned on, and that they are not its test samples.
func (s Sweep) checkValidation(run *Config) error {
	switch validation := run.Data.Validation; {
	case len(s.tune) == 0:
		return nil
	case validation == Split{}:
		return fmt.Errorf("%s: sweep.tune: needs data.validation, such as 0.1, since the test set takes no part in tuning", s.tune[0].at)
	case validation.Path != "" && validation.Path == run.Data.Test.Path:
		return fmt.Errorf("%s: sweep.tune: data.validation is the file of data.test, and the test set takes no part in tuning", s.tune[0].at)
	}
	return nil
}

// holding returns the value that settings give a key, by naming it or a section around it.
func holding(settings []setting, key string) (value *node) {
	for _, s := range settings {
		if s.key == key {
			return s.value
		}
		if part := s.part(key); part != nil {
			value = part
		}
	}
	return value
}

// grid gives the values of a tuned key for the runs with these settings: their own, or else the axis's.
// Where there are neither, its one choice sets nothing.
func (c *checker) grid(s Sweep, settings []setting, key string) axis {
	own := holding(settings, key)
	switch {
	case own != nil && c.isGrid(key, own):
		return axis{key, c.choices(key, own)}
	case own != nil:
		return axis{key, []choice{{own.String(), []setting{{key, own}}}}}
	case s.index(key) >= 0:
		return s.axes[s.index(key)]
	}
	return axis{key, []choice{{}}}
}

// isGrid tells a list of values to try from the one value of a key that takes a list.
func (c *checker) isGrid(key string, n *node) bool {
	if !n.isList() || slices.ContainsFunc(n.items, (*node).isList) {
		return n.isList()
	}
	takesList := func(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }
	for name, f := range allKeys() {
		if name == key {
			return !takesList(f.Type)
		}
	}
	return !slices.ContainsFunc(c.methods.keys(), func(k methodKey) bool { return join("algorithm", k.key) == key && takesList(k.Type) })
}

// label names a choice without the grids that it holds, so that {name: fedprox, mu: [0.1, 1]} is fedprox.
func (s Sweep) label(a axis, one choice) string {
	if len(s.tune) == 0 || a.key == CaseAxis {
		return one.label
	}
	short := func(one choice) string {
		value := one.value(a.key)
		kept := mapping(value.at, slices.DeleteFunc(slices.Clone(value.entries), func(e entry) bool { return s.tunes(join(a.key, e.key)) })...)
		switch {
		case len(kept.entries) == len(value.entries):
			return one.label
		case len(kept.entries) == 1 && kept.entries[0].key == "name":
			return kept.entries[0].value.String()
		}
		return kept.String()
	}
	label := short(one)
	if label != one.label && slices.ContainsFunc(a.choices, func(other choice) bool { return other.label != one.label && short(other) == label }) {
		return one.label
	}
	return label
}
