package config

import (
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	configType  = reflect.TypeFor[Config]()
	optionsType = reflect.TypeFor[Options]()
	sweepType   = reflect.TypeFor[Sweep]()
	splitType   = reflect.TypeFor[Split]()
	rangeType   = reflect.TypeFor[Range]()
)

// field is a struct field seen as a config key.
type field struct {
	reflect.StructField
	key string
}

// names splits a tag that holds a list.
func (f field) names(tag string) []string {
	return strings.FieldsFunc(f.Tag.Get(tag), func(r rune) bool { return r == ',' })
}

// isSection reports whether values of type t are written as keys with values.
func isSection(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != optionsType && t != sweepType && t != splitType && t != rangeType
}

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

var (
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	fieldCache sync.Map // reflect.Type to []field
)

// fields lists the keys of a section. A yaml tag, which users' options may have, overrides the name.
func fields(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var list []field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if !f.IsExported() || f.Anonymous || key == "-" {
			continue
		}
		if key == "" {
			key = wordStart.ReplaceAllString(f.Name, "${1}_$2")
		}
		list = append(list, field{f, strings.ToLower(key)})
	}
	fieldCache.Store(t, list)
	return list
}

func fieldNamed(t reflect.Type, key string) (field, bool) {
	list := fields(t)
	if i := slices.IndexFunc(list, func(f field) bool { return f.key == key }); i >= 0 {
		return list[i], true
	}
	return field{}, false
}

// shortKey returns the key that a section's one-word form sets, or "".
func shortKey(t reflect.Type) string {
	for _, f := range fields(t) {
		if f.Tag.Get("short") != "" {
			return f.key
		}
	}
	return ""
}

// allKeys yields every dotted key of a Config, each section before what it holds.
func allKeys() iter.Seq2[string, field] {
	return func(yield func(string, field) bool) { walkKeys(configType, "", yield) }
}

func walkKeys(t reflect.Type, prefix string, yield func(string, field) bool) bool {
	for _, f := range fields(t) {
		key := join(prefix, f.key)
		if !yield(key, f) || isSection(deref(f.Type)) && !walkKeys(deref(f.Type), key, yield) {
			return false
		}
	}
	return true
}

func join(prefix, key string) string {
	if prefix == "" {
		return key
	}
	return prefix + "." + key
}

// lookup returns the value and field of a dotted key that the code itself names.
func (c *Config) lookup(key string) (reflect.Value, field) {
	value := reflect.ValueOf(c).Elem()
	var f field
	for part := range strings.SplitSeq(key, ".") {
		f, _ = fieldNamed(value.Type(), part)
		value = value.FieldByIndex(f.Index)
	}
	return value, f
}

// traits holds the when tags that ask about the run, and how the manual words each.
var traits = map[string]struct {
	holds func(*Config) bool
	words string
}{
	"graph":    {func(c *Config) bool { return c.Algorithm.shape.Graph }, "algorithms on a graph"},
	"apart":    {func(c *Config) bool { return c.Algorithm.shape.Apart }, "algorithms with no global model"},
	"own":      {func(c *Config) bool { return c.Algorithm.shape.Own }, "algorithms with a model for each server"},
	"feedback": {func(c *Config) bool { return c.Compression.Enabled() && !c.Algorithm.shape.Apart }, "compressed replies to an aggregator"},
	"direct":   {func(c *Config) bool { return c.Algorithm.shape.Direct }, "algorithms whose servers send to one another"},
	"mixes":    {func(c *Config) bool { return c.Algorithm.shape.Mixes }, "algorithms that mix models"},
	"leaders":  {func(c *Config) bool { return c.Algorithm.shape.Groups > 0 }, "algorithms with group leaders"},
	"rule":     {func(c *Config) bool { return c.Algorithm.IsRule() }, "a rule of your own"},
	"epochs":   {func(c *Config) bool { return c.Train.LocalSteps == 0 }, "no `train.local_steps`"},
}

// uses reports whether the run has a use for a key, going by its when tag.
func (c *Config) uses(f field) bool {
	if trait, ok := traits[f.Tag.Get("when")]; ok {
		return trait.holds(c)
	}
	key, names, conditional := strings.Cut(f.Tag.Get("when"), "=")
	if !conditional {
		return true
	}
	value, decider := c.lookup(key)
	return slices.ContainsFunc(strings.Split(names, ","), func(name string) bool {
		if name == "custom" {
			return value.String() != "" && !slices.Contains(decider.names("builtin"), value.String())
		}
		return name == value.String()
	})
}
