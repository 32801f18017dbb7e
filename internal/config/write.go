package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// YAML gives the resolved config: every key that the run has a use for, with
// absolute paths. It loads back to the same Config from any folder. A sweep is
// written as the user gave it, since its defaults differ by combination.
func (c *Config) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(c.tree().yaml()); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func (c *Config) tree() *node {
	if c.Sweep.Enabled() {
		return c.given.with([]string{"sweep"}, c.Sweep.tree())
	}
	return c.encodeSection(reflect.ValueOf(c).Elem())
}

func (c *Config) encodeSection(v reflect.Value) *node {
	out := mapping(origin{})
	for _, f := range fields(v.Type()) {
		if value := v.FieldByIndex(f.Index); c.uses(f) && !omitted(value, f) {
			if n := c.encode(value); !n.isMap() || len(n.entries) > 0 || f.Type.Kind() == reflect.Pointer {
				out.entries = append(out.entries, entry{f.key, n})
			}
		}
	}
	if a, ok := v.Interface().(Algorithm); ok {
		out.entries = slices.Insert(out.entries, 1, a.optionsTree().entries...) // after the name
	}
	return out
}

// omitted reports whether a value says nothing: it is off, or empty with no default to override.
func omitted(v reflect.Value, f field) bool {
	if f.Tag.Get("later") != "" {
		fallback, given := f.Tag.Lookup("default")
		return given && fmt.Sprint(v.Interface()) == fallback || !given && v.IsZero()
	}
	switch value := v.Interface().(type) {
	case Network:
		return !value.Enabled()
	case Options:
		return value.Len() == 0
	case Sweep:
		return true
	case Adversary, Cluster, Split, string:
		return v.IsZero()
	case int:
		return value == 0 && !intervalOf(f).holds(0)
	}
	return v.Kind() == reflect.Pointer && v.IsNil() || v.Kind() == reflect.Slice && v.Len() == 0 && f.Tag.Get("default") == ""
}

func (c *Config) encode(v reflect.Value) *node {
	v = reflect.Indirect(v)
	switch value := v.Interface().(type) {
	case Options:
		return value.tree
	case float64:
		return plain(formatFloat(value))
	case Split:
		if value.Path != "" {
			return text(value.Path)
		}
		return plain(formatFloat(value.Share))
	case Range:
		if value.Min == value.Max {
			return plain(fmt.Sprint(value.Min))
		}
		return c.encode(reflect.ValueOf([]int{value.Min, value.Max}))
	}
	switch v.Kind() {
	case reflect.String:
		return text(v.String())
	case reflect.Struct:
		return c.encodeSection(v)
	case reflect.Slice, reflect.Array:
		out := &node{kind: yaml.SequenceNode}
		for i := range v.Len() {
			out.items = append(out.items, c.encode(v.Index(i)))
		}
		return out
	default:
		return plain(fmt.Sprint(v.Interface()))
	}
}

func plain(s string) *node { return &node{kind: yaml.ScalarNode, text: s} }

// Changes lists the dotted keys whose resolved values differ between two runs' configs.
func Changes(before, after *Config) []string {
	return differences(before.tree(), after.tree(), "")
}

func differences(a, b *node, key string) []string {
	empty := mapping(origin{})
	if a == nil {
		a = empty
	}
	if b == nil {
		b = empty
	}
	if !a.isMap() || !b.isMap() {
		if a.String() != b.String() {
			return []string{key}
		}
		return nil
	}
	var keys []string
	for _, e := range a.entries {
		keys = append(keys, differences(e.value, b.child(e.key), join(key, e.key))...)
	}
	for _, e := range b.entries {
		if a.child(e.key) == nil {
			keys = append(keys, differences(nil, e.value, join(key, e.key))...)
		}
	}
	return keys
}
