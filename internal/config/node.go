package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits of a config file. Values are counted after aliases are expanded.
const (
	maxFileBytes = 4 << 20
	maxValues    = 500_000
	maxDepth     = 32
)

// origin is where a value was written.
type origin struct {
	source string // a file's name, or "--set"
	line   int    // 0 outside a file
	dir    string // what relative paths start from
}

func (o origin) String() string {
	if o.line == 0 {
		return o.source
	}
	return fmt.Sprintf("%s:%d", o.source, o.line)
}

// node is a YAML value that remembers its origin. Trees share nodes, so a node never changes once built.
type node struct {
	at      origin
	kind    yaml.Kind
	tag     string // of a scalar
	text    string
	items   []*node
	entries []entry
}

type entry struct {
	key   string
	value *node
}

func mapping(at origin, entries ...entry) *node {
	return &node{at: at, kind: yaml.MappingNode, entries: entries}
}

func (n *node) isMap() bool    { return n.kind == yaml.MappingNode }
func (n *node) isList() bool   { return n.kind == yaml.SequenceNode }
func (n *node) isNull() bool   { return n.tag == "!!null" }
func (n *node) isScalar() bool { return n.kind == yaml.ScalarNode && !n.isNull() }

func (n *node) index(key string) int {
	return slices.IndexFunc(n.entries, func(e entry) bool { return strings.EqualFold(e.key, key) })
}

// child returns the value of one key, or nil.
func (n *node) child(key string) *node {
	if n == nil || n.index(key) < 0 {
		return nil
	}
	return n.entries[n.index(key)].value
}

// find follows a dotted key.
func (n *node) find(key string) *node {
	for part := range strings.SplitSeq(key, ".") {
		n = n.child(part)
	}
	return n
}

// with returns a copy of n in which value is at path.
func (n *node) with(path []string, value *node) *node {
	if len(path) == 0 {
		return value
	}
	out := mapping(value.at)
	if n != nil && n.isMap() {
		out = mapping(n.at, slices.Clone(n.entries)...)
	}
	e := entry{path[0], out.child(path[0]).with(path[1:], value)}
	if i := out.index(path[0]); i >= 0 {
		out.entries[i] = e
	} else {
		out.entries = append(out.entries, e)
	}
	return out
}

// yaml turns the tree back into the library's.
func (n *node) yaml() *yaml.Node {
	out := &yaml.Node{Kind: n.kind, Tag: n.tag, Value: n.text}
	if n.isNull() {
		out.Value = "null"
	}
	if n.isList() {
		out.Style = yaml.FlowStyle
	}
	for _, item := range n.items {
		out.Content = append(out.Content, item.yaml())
	}
	for _, e := range n.entries {
		out.Content = append(out.Content, text(e.key).yaml(), e.value.yaml())
	}
	return out
}

func text(s string) *node { return &node{kind: yaml.ScalarNode, tag: "!!str", text: s} }

// String gives the value on one line, as the user wrote it.
func (n *node) String() string {
	var parts []string
	for _, item := range n.items {
		parts = append(parts, item.String())
	}
	for _, e := range n.entries {
		parts = append(parts, e.key+": "+e.value.String())
	}
	switch {
	case n.isList():
		return "[" + strings.Join(parts, ", ") + "]"
	case n.isMap():
		return "{" + strings.Join(parts, ", ") + "}"
	case n.isNull():
		return "null"
	}
	return n.text
}

// parseYAML reads one document. With at.line at 0, the nodes carry no lines.
func parseYAML(source []byte, at origin) (*node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	root := &node{at: at, kind: yaml.ScalarNode, tag: "!!null"}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: not valid YAML: %s%s", at.source, strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(source))
		}
		n, err := (&converter{at: at}).convert(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root.isNull():
			root = n
		case !n.isNull():
			return nil, fmt.Errorf("%s: a second YAML document starts here; a config is one document", n.at)
		}
	}
}

// likelyCause names what pasting often brings in, which the parser's message does not.
func likelyCause(source []byte) string {
	for _, suspect := range [][2]string{{"\n\t", "indent with spaces, not tabs"}, {"\u00a0", "replace the non-breaking spaces"}, {"```", "remove the ``` lines"}} {
		if bytes.Contains(source, []byte(suspect[0])) {
			return "; " + suspect[1]
		}
	}
	return ""
}

// converter copies the library's tree, expanding aliases within the limits.
type converter struct {
	at     origin
	values int
	bytes  int
}

func (c *converter) origin(y *yaml.Node) origin {
	at := c.at
	if at.line > 0 {
		at.line = y.Line
	}
	return at
}

func (c *converter) convert(y *yaml.Node, depth int) (*node, error) {
	n := &node{at: c.origin(y), kind: y.Kind}
	c.values++
	c.bytes += len(y.Value)
	switch {
	case c.values > maxValues || c.bytes > 2*maxFileBytes:
		return nil, fmt.Errorf("%s: too large with its aliases expanded; the limits are %d values and %d MiB", c.at.source, maxValues, 2*maxFileBytes>>20)
	case depth > maxDepth:
		return nil, fmt.Errorf("%s: nested more than %d deep", n.at, maxDepth)
	case y.Kind == yaml.AliasNode:
		return c.convert(y.Alias, depth+1)
	case y.Kind == yaml.ScalarNode:
		n.tag, n.text = y.ShortTag(), y.Value
		return n, nil
	}
	for _, child := range y.Content {
		item, err := c.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	if n.isMap() {
		return pairUp(n.at, n.items)
	}
	return n, nil
}

// pairUp makes a mapping of alternating keys and values, and applies YAML's "<<" merges.
func pairUp(at origin, items []*node) (*node, error) {
	out := mapping(at)
	var bases []*node
	own := map[string]bool{}
	for pair := range slices.Chunk(items, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.kind != yaml.ScalarNode:
			return nil, fmt.Errorf("%s: a key must be a word, not %s", key.at, clip(key.String()))
		case key.tag == "!!merge" && value.isList():
			bases = append(bases, value.items...)
		case key.tag == "!!merge":
			bases = append(bases, value)
		default:
			value.at = key.at
			own[strings.ToLower(key.text)] = true
			out.entries = append(out.entries, entry{key.text, value})
		}
	}
	for _, base := range bases {
		if !base.isMap() {
			return nil, fmt.Errorf("%s: << needs a section to merge, not %s", base.at, clip(base.String()))
		}
		for _, e := range base.entries {
			if !own[strings.ToLower(e.key)] {
				own[strings.ToLower(e.key)] = true
				out.entries = append(out.entries, e)
			}
		}
	}
	return out, nil
}
