package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Key describes one dotted key, for shell completion.
type Key struct {
	Name, Doc string
	Names     []string // the values that it takes, if they are names
}

// Keys lists every key that holds a value.
func Keys(methods Methods) []Key {
	var keys []Key
	for key, f := range allKeys() {
		if !isSection(deref(f.Type)) {
			keys = append(keys, Key{key, f.Tag.Get("doc"), f.withNames(methods).values()})
		}
	}
	for _, k := range slices.CompactFunc(methods.keys(), func(a, b methodKey) bool { return a.key == b.key }) {
		keys = append(keys, Key{join("algorithm", k.key), k.Tag.Get("doc"), k.values()})
	}
	return keys
}

// withNames spells out the builtin tag of the key that names a method.
func (f field) withNames(methods Methods) field {
	f.Tag = reflect.StructTag(strings.Replace(string(f.Tag), `builtin:"methods"`, fmt.Sprintf("builtin:%q", strings.Join(methods.Names(), ",")), 1))
	return f
}

func (f field) values() []string {
	if f.Type.Kind() == reflect.Bool {
		return []string{"true", "false"}
	}
	return append(f.names("oneof"), f.names("builtin")...)
}

// Reference gives every key as Markdown: a table of the top-level keys, and one for each section.
func Reference() string {
	const header = "| Key | Values | Default | Meaning |\n|---|---|---|---|\n"
	var top, sections strings.Builder
	for _, f := range fields(configType) {
		if !isSection(f.Type) {
			referenceRows(&top, f, f.key)
			continue
		}
		fmt.Fprintf(&sections, "\n### %s\n\n%s\n\n%s", f.key, f.meaning(), header)
		for _, inner := range fields(f.Type) {
			referenceRows(&sections, inner.withNames(nil), inner.key)
		}
		if f.Type == algorithmType {
			for _, k := range Methods(nil).keys() {
				fmt.Fprintf(&sections, "| `%s` | %s | %s | %s |\n", k.key, k.describe(k.Type), code(k.fallback.String()), k.meaning())
			}
		}
	}
	return header + top.String() + sections.String()
}

func referenceRows(out *strings.Builder, f field, key string) {
	t := deref(f.Type)
	fallback := f.Tag.Get("default")
	if fallback == "" && f.Type != durationType && f.Type != bandwidthType && !strings.Contains(f.Tag.Get("doc"), "Default") && !strings.Contains(key, "[]") {
		fallback = map[reflect.Kind]string{reflect.Int: "0", reflect.Float64: "0", reflect.Bool: "false"}[f.Type.Kind()]
	}
	if fallback != "" {
		fallback = code(fallback)
	}
	fmt.Fprintf(out, "| `%s` | %s | %s | %s |\n", key, f.describe(t), fallback, f.meaning())
	if t.Kind() == reflect.Slice {
		t, key = t.Elem(), key+"[]"
	}
	if isSection(t) {
		for _, inner := range fields(t) {
			referenceRows(out, inner, join(key, inner.key))
		}
	}
}

// describe words the values of type t: that of the field, or of its items.
func (f field) describe(t reflect.Type) string {
	if word, ok := map[reflect.Type]string{
		durationType: "duration", bandwidthType: "bandwidth", splitType: "path or share",
		rangeType: "integer, or two", optionsType: "section", sweepType: "see [Sweeps](sweeps.md)",
	}[t]; ok {
		return word
	}
	switch {
	case len(f.values()) > 0:
		return code(f.values()...)
	case f.Tag.Get("path") != "":
		return "path"
	case isSection(t):
		return "section"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "list; each: " + f.describe(t.Elem())
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Float64:
		return strings.TrimSuffix("number, "+intervalOf(f).String(), ", ")
	default:
		return strings.TrimSuffix("integer, "+intervalOf(f).String(), ", ")
	}
}

// meaning is the doc tag, and when the key is used.
func (f field) meaning() string {
	if trait, ok := traits[f.Tag.Get("when")]; ok {
		return fmt.Sprintf("%s Used with %s.", f.Tag.Get("doc"), trait.words)
	}
	key, names, conditional := strings.Cut(f.Tag.Get("when"), "=")
	if !conditional {
		return f.Tag.Get("doc")
	}
	words := strings.ReplaceAll(code(strings.Split(names, ",")...), "`custom`", "your own")
	return fmt.Sprintf("%s Used with %s: %s.", f.Tag.Get("doc"), code(key), words)
}

func (k methodKey) meaning() string {
	return strings.TrimSpace(fmt.Sprintf("%s Used with %s.", k.Tag.Get("doc"), strings.Join(k.users, ", ")))
}

func code(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }
