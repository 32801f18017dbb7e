package config

import (
	"fmt"
	"reflect"
	"strings"
)

// section checks a normalized section of type t, and returns the values that
// passed, by key, for viper. Viper alone would take 8.5 for 8 and 30 for 30ns,
// miss an unknown key with an empty value, and name no line.
func (c *checker) section(n *node, t reflect.Type, key string) map[string]any {
	values := map[string]any{}
	if !n.isMap() && !n.isNull() {
		c.report(n, key, "expected a section of keys and values, got %s", clip(n.String()))
	}
	for _, e := range n.entries {
		f, known := fieldNamed(t, e.key)
		if !known {
			c.report(e.value, join(key, e.key), "unknown key; %s", c.suggestKey(e, fields(t), key))
		} else if value, ok := c.value(e.value, f.Type, f, join(key, e.key)); ok {
			values[e.key] = value
		}
	}
	return values
}

// value checks n as a value of type t: that of the field f, or of its items.
// It returns false for a bad value and for null, which both leave the default.
func (c *checker) value(n *node, t reflect.Type, f field, key string) (any, bool) {
	t = deref(t)
	switch {
	case n.isNull():
		if n.text == "" && !isSection(t) && t != optionsType {
			c.report(n, key, "has no value; give one, or null for the default")
		}
		return nil, false
	case isSection(t):
		return c.section(n, t, key), true
	case t == optionsType:
		if !n.isMap() {
			c.report(n, key, "expected a section of keys and values, got %s", clip(n.String()))
		}
		return Options{key, n}, n.isMap()
	case t == rangeType:
		return c.span(n, f, key)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return c.list(n, t, f, key)
	case t.Kind() == reflect.Map && n.isMap():
		values := map[string]any{}
		for _, e := range n.entries {
			values[e.key], _ = c.item(e.value, t.Elem(), f, join(key, e.key))
		}
		return values, true
	case n.isList():
		c.report(n, key, "expected one value, got the list %s; lists to try go under sweep", clip(n.String()))
		return nil, false
	case n.isMap():
		c.report(n, key, "expected one value, got %s", clip(n.String()))
		return nil, false
	}
	value, err := parseScalar(n.text, t, f)
	if err != nil {
		c.report(n, key, "%v", err)
	}
	return value, err == nil
}

func (c *checker) item(n *node, t reflect.Type, f field, key string) (any, bool) {
	if n.isNull() {
		c.report(n, key, "has no value")
		return nil, false
	}
	if isSection(deref(t)) {
		n = c.normalize(n, deref(t), key)
	}
	return c.value(n, t, f, key)
}

// list takes a lone value as a list of one.
func (c *checker) list(n *node, t reflect.Type, f field, key string) ([]any, bool) {
	items := n.items
	if !n.isList() {
		items = []*node{n}
	}
	if t.Kind() == reflect.Array && len(items) != t.Len() {
		c.report(n, key, "expected a list of %d, got %s", t.Len(), clip(n.String()))
		return nil, false
	}
	before := len(c.problems)
	values := make([]any, len(items))
	for i, item := range items {
		values[i], _ = c.item(item, t.Elem(), f, fmt.Sprintf("%s[%d]", key, i))
	}
	return values, len(c.problems) == before
}

func (c *checker) span(n *node, f field, key string) (Range, bool) {
	if !n.isList() {
		count, ok := c.value(n, reflect.TypeFor[int](), f, key)
		if !ok {
			return Range{}, false
		}
		return Range{count.(int), count.(int)}, true
	}
	ends, ok := c.list(n, reflect.TypeFor[[2]int](), f, key)
	if !ok {
		return Range{}, false
	}
	r := Range{ends[0].(int), ends[1].(int)}
	if r.Min > r.Max {
		c.report(n, key, "the range %s runs backwards", n)
	}
	return r, r.Min <= r.Max
}

// otherNames maps what other frameworks call a key to what we call it.
var otherNames = map[string]string{
	"lr": "learning_rate", "epochs": "local_epochs", "clients": "servers", "num_clients": "servers",
	"nodes": "servers", "dataset": "data", "graph": "topology", "strategy": "algorithm",
}

// suggestKey looks for the key that was meant, in this section first and then in the others.
func (c *checker) suggestKey(e entry, known []field, section string) string {
	word := e.key
	if e.value.isNull() && numberLike.MatchString(word) {
		return "if a comma split a number here, write it with a decimal point"
	}
	if e.value.isNull() && strings.ContainsAny(word, ":=") {
		return `write "key: value", with a colon and a space`
	}
	if ours, ok := otherNames[word]; ok {
		word = ours
	}
	var siblings []string
	for _, f := range known {
		siblings = append(siblings, f.key)
	}
	if strings.Contains(section, "options") {
		return suggest(word, siblings)
	}
	return c.suggestNear(word, siblings, section)
}
