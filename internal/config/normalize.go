package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/portable"
)

// checker gathers the problems of a tree.
type checker struct {
	methods  Methods
	problems []error
}

func (c *checker) report(n *node, key, format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s: %s: %s", n.at, clip(key), fmt.Sprintf(format, args...)))
}

// normalize gives a section of type t its one plain form: keys in lower case,
// dotted keys nested, short forms spelled out and paths absolute. Overrides can
// then be laid over it by key.
func (c *checker) normalize(n *node, t reflect.Type, key string) *node {
	if n = spellOut(n, t); !n.isMap() {
		return n
	}
	out := c.nest(n, t, key)
	for i, e := range out.entries {
		f, known := fieldNamed(t, e.key)
		switch {
		case !known:
		case isSection(deref(f.Type)):
			out.entries[i].value = c.normalize(e.value, deref(f.Type), join(key, e.key))
		case f.Tag.Get("path") != "" || f.Type == splitType && !numberLike.MatchString(e.value.text):
			out.entries[i].value = absolute(e.value)
		}
	}
	return out
}

// spellOut turns "ring" into {name: ring}.
func spellOut(n *node, t reflect.Type) *node {
	if n.isScalar() && isSection(t) && shortKey(t) != "" {
		return mapping(n.at, entry{shortKey(t), n})
	}
	return n
}

// nest moves each "a.b: 1" of a mapping into the section a, and reports keys given twice.
func (c *checker) nest(n *node, t reflect.Type, key string) *node {
	out := mapping(n.at)
	place := map[string]int{}
	var dotted []entry
	for _, e := range n.entries {
		e.key = strings.ToLower(e.key)
		if i, twice := place[e.key]; twice {
			c.report(e.value, join(key, e.key), "given twice, first at %s", out.entries[i].value.at)
		} else if strings.Contains(e.key, ".") {
			dotted = append(dotted, e)
		} else {
			place[e.key] = len(out.entries)
			out.entries = append(out.entries, e)
		}
	}
	copied := map[string]bool{}
	for _, e := range dotted {
		head, rest, _ := strings.Cut(e.key, ".")
		if _, ok := place[head]; !ok {
			place[head] = len(out.entries)
			out.entries = append(out.entries, entry{head, mapping(e.value.at)})
		}
		section := out.entries[place[head]].value
		if f, known := fieldNamed(t, head); known {
			section = spellOut(section, deref(f.Type))
		}
		if !section.isMap() && !section.isNull() {
			c.report(e.value, join(key, e.key), "%s is already given at %s", join(key, head), section.at)
			continue
		}
		if !copied[head] {
			copied[head], section = true, mapping(section.at, slices.Clone(section.entries)...)
		}
		section.entries = append(section.entries, entry{rest, e.value})
		out.entries[place[head]].value = section
	}
	return out
}

func absolute(n *node) *node {
	if !n.isScalar() || n.text == "" {
		return n
	}
	path := portable.ExpandHome(n.text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(n.at.dir, path)
	}
	out := text(filepath.Clean(path))
	out.at = n.at
	return out
}

// setting gives one dotted key a value, in place of whatever it held.
type setting struct {
	key   string
	value *node // normalized
}

func (c *checker) setting(key string, value *node) setting {
	key = strings.ToLower(key)
	tree := c.normalize(mapping(value.at, entry{key, value}), configType, "")
	// Below a key that is no section, the rest of the dotted key is still in one piece.
	if normalized := tree.find(key); normalized != nil {
		value = normalized
	}
	return setting{key, value}
}

func (s setting) apply(root *node) *node { return root.with(strings.Split(s.key, "."), s.value) }
