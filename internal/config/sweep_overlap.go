package config

import (
	"slices"
	"strings"
)

// pin makes a --set win over the sweep, whichever of the two names the whole
// section: an axis keeps only values that agree with it, and cases follow it.
func (s *Sweep) pin(set setting, label string) {
	for i, a := range s.axes {
		if a.key == set.key {
			s.axes[i].choices = []choice{{label, []setting{set}}}
		} else if part := set.part(a.key); part != nil && a.key != CaseAxis {
			s.axes[i].choices = []choice{{part.String(), []setting{{a.key, part}}}}
		} else {
			s.axes[i].choices = a.following(set)
		}
	}
}

// caseAgainst finds a case to which set would give another value than its own.
// How long a case runs and how it is tested do not make it another case.
func (s Sweep) caseAgainst(set setting) (name string, own *node) {
	i := s.index(CaseAxis)
	if i < 0 || set.key == "rounds" || within(set.key, "eval") {
		return "", nil
	}
	for _, one := range s.axes[i].choices {
		for _, mine := range one.settings {
			theirs, ours := set.value, mine.value
			if within(set.key, mine.key) && set.key != mine.key {
				ours = mine.part(set.key)
			} else if set.key != mine.key {
				theirs = set.part(mine.key)
			}
			if ours != nil && theirs != nil && !sameLabel(ours.String(), theirs.String()) {
				return one.label, ours
			}
		}
	}
	return "", nil
}

// part returns what the setting's section gives a key inside it, or nil.
func (s setting) part(key string) *node {
	rest, inside := strings.CutPrefix(key, s.key+".")
	if !inside {
		return nil
	}
	return s.value.find(rest)
}

// following gives the axis's choices once set wins in each. A value that set
// contradicts gets a new label, or the tables would name what did not run.
func (a axis) following(set setting) []choice {
	var choices []choice
	for _, one := range a.choices {
		var settings []setting
		contradicted, replaced := false, false
		for _, own := range one.settings {
			contradicted = contradicted || own.part(set.key) != nil
			replaced = replaced || within(set.key, own.key)
			if part := set.part(own.key); part != nil {
				own.value = part
			}
			if own.key != set.key {
				settings = append(settings, own)
			}
		}
		if one.settings = settings; replaced {
			one.settings = append(settings, set)
		}
		if contradicted && a.key != CaseAxis {
			value := one.value(a.key)
			if one.label = value.String(); len(value.entries) == 1 && value.entries[0].key == "name" {
				one.label = value.entries[0].value.String()
			}
			if slices.ContainsFunc(choices, func(other choice) bool { return other.label == one.label }) {
				continue
			}
		}
		choices = append(choices, one)
	}
	return choices
}

// lostKeys lists the keys under section that the user gave outside the sweep,
// and that run goes without because the sweep replaced their whole section.
func lostKeys(given *node, section string, run *Config) []string {
	var keys []string
	for _, e := range given.entries {
		key := join(section, e.key)
		switch {
		case e.value.isMap():
			keys = append(keys, lostKeys(e.value, key, run)...)
		case e.value.isNull() || run.given.find(key) != nil || !run.usesKey(key):
		default:
			if now := run.tree().find(key); now == nil || !sameLabel(now.String(), e.value.String()) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// usesKey reports whether the run has a use for a dotted key and all the sections around it.
func (c *Config) usesKey(key string) bool {
	if option, ok := strings.CutPrefix(key, "algorithm."); ok && c.Algorithm.optionsTree().child(option) != nil {
		return true
	}
	t := configType
	for part := range strings.SplitSeq(key, ".") {
		f, known := fieldNamed(t, part)
		if !known || !c.uses(f) {
			return false
		}
		if t = deref(f.Type); !isSection(t) {
			break
		}
	}
	return true
}
