package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/config"
)

// Label names values of the study's axes, leaving out the axes in skip.
func (s *Study) Label(values []string, skip ...int) string {
	var parts []string
	for axis, value := range values {
		if !slices.Contains(skip, axis) {
			parts = append(parts, s.ValueLabel(axis, value))
		}
	}
	return strings.Join(parts, ", ")
}

// GroupLabel names a group, even if it is the only one.
func (s *Study) GroupLabel(g *Group) string {
	return cmp.Or(s.Label(g.Values), s.Rename(g.Runs[0].Setting(config.CaseAxis), g.Runs[0].Setup.Algorithm), s.Name)
}

// RunLabel names one run among the others.
func (s *Study) RunLabel(r *Run) string {
	return strings.TrimPrefix(s.Label(r.Values)+", seed "+r.Seed, ", ")
}

// Rename returns the first of some words that is set, under the name that the report gives it.
func (s *Study) Rename(words ...string) string {
	for _, word := range words {
		if word != Unset {
			return cmp.Or(s.names[strings.ToLower(word)], word)
		}
	}
	return ""
}

// renamed is the report's name for a value, or "". The fullest word for it wins.
func (s *Study) renamed(v setting) (name string) {
	var by string
	for _, word := range slices.Sorted(maps.Keys(s.names)) {
		if v.matches(word) && (name == "" || len(word) > len(by)) {
			name, by = s.names[word], word
		}
	}
	return name
}

// ValueName words one value of an axis under its heading: "ring", "8", "none".
func (s *Study) ValueName(axis int, value string) string {
	if name := s.renamed(setting{s.Axes[axis].Key, value}); name != "" {
		return name
	}
	switch {
	case s.plain == nil: // for programs
		return value
	case value == Unset:
		return "none"
	}
	return tidy(value)
}

// splitSection reads a swept section such as "{name: dirichlet, alpha: 0.1}". Another value has no name.
func splitSection(value string) (name, rest string) {
	inside, opened := strings.CutPrefix(value, "{name: ")
	if inside, closed := strings.CutSuffix(inside, "}"); opened && closed {
		name, rest, _ = strings.Cut(inside, ", ")
	}
	return name, rest
}

// tidy words such a section as "dirichlet (alpha = 0.1)".
func tidy(value string) string {
	name, rest := splitSection(value)
	if rest == "" {
		return cmp.Or(name, value)
	}
	return name + " (" + strings.ReplaceAll(rest, ": ", " = ") + ")"
}

// ValueLabel words one value of an axis so that it can stand alone: "ring", "N = 8", "loss = 0.1", "no topology".
func (s *Study) ValueLabel(axis int, value string) string {
	key := s.Axes[axis].Key
	switch name := s.renamed(setting{key, value}); {
	case name != "":
		return name
	case value == Unset:
		return "no " + s.KeyName(key)
	case key == "servers":
		return cmp.Or(s.names[key], "N") + " = " + value
	case slices.Contains([]string{config.CaseAxis, "algorithm", "topology", "partition", "model", "data", "network.profile"}, key) || strings.HasSuffix(key, ".name"):
		return tidy(value)
	default:
		return s.KeyName(key) + " = " + tidy(value)
	}
}

// KeyName words a config key inside a sentence: "topology", "learning rate".
func (s *Study) KeyName(key string) string {
	short := strings.TrimSuffix(key, ".name")
	return cmp.Or(s.names[key], strings.ReplaceAll(short[strings.LastIndexByte(short, '.')+1:], "_", " "))
}

// KeyTitle words a config key as a heading: "Algorithm", "Network loss".
func (s *Study) KeyTitle(key string) string {
	title := titleOf(key)
	if key == config.CaseAxis {
		title = "Case"
	} else if section, rest, inside := strings.Cut(key, "."); inside && rest != "name" && (section == "train" || section == "algorithm") {
		title = titleOf(rest)
	}
	return cmp.Or(s.names[key], title)
}

func titleOf(key string) string {
	return Capital(strings.TrimSpace(strings.NewReplacer(".name", "", ".", " ", "_", " ").Replace(key)))
}

// Capital makes a phrase start a sentence.
func Capital(phrase string) string {
	letters := []rune(phrase)
	return strings.ToUpper(string(letters[:min(1, len(letters))])) + string(letters[min(1, len(letters)):])
}
