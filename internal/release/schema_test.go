//go:build full

package release_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const schemaFile = "testdata/schema.json"

func TestConfigSchemaOnlyGrows(t *testing.T) {
	released := parseSchema(t, string(readFile(t, schemaFile)))
	for _, loss := range losses("", released, parseSchema(t, simOutput(t, "schema"))) {
		t.Error(loss)
	}
}

// A schema has the keywords of JSON Schema that the check understands. Any
// other is an error, since it could refuse a released config.
type schema struct {
	Dialect                            string `json:"$schema"`
	Title, Description, Type, Pattern  string
	Default                            any
	Enum, Examples                     []any
	Minimum, Maximum                   *float64
	ExclusiveMinimum, ExclusiveMaximum *float64
	MinItems, MaxItems                 *float64
	Items, AdditionalProperties        *schema
	Properties                         map[string]*schema
	AnyOf                              []*schema
	// closed is the schema false, which takes nothing.
	closed bool
}

func (s *schema) UnmarshalJSON(text []byte) error {
	if word := string(text); word == "true" || word == "false" {
		s.closed = word == "false"
		return nil
	}
	type keywords schema
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*keywords)(s))
}

func parseSchema(t *testing.T, text string) *schema {
	t.Helper()
	s := new(schema)
	if err := json.Unmarshal([]byte(text), s); err != nil {
		t.Fatalf("the check cannot read this schema: %v", err)
	}
	return s
}

// forms lists the alternatives of s.
func (s *schema) forms() []*schema {
	if len(s.AnyOf) == 0 {
		return []*schema{s}
	}
	var forms []*schema
	for _, form := range s.AnyOf {
		forms = append(forms, form.forms()...)
	}
	return forms
}

func (s *schema) defaults() []any {
	var defaults []any
	for _, form := range append(s.forms(), s) {
		if form.Default != nil {
			defaults = append(defaults, form.Default)
		}
	}
	return defaults
}

// losses says what old promised of a key that now does not. Nil takes anything.
func losses(key string, old, now *schema) []string {
	old, now = cmp.Or(old, &schema{}), cmp.Or(now, &schema{})
	if old.closed {
		return nil
	}
	if now.closed {
		return []string{key + ": is gone"}
	}
	lost := defaultLosses(key, old, now)
	for _, form := range old.forms() {
		var nearest []string
		for _, candidate := range now.forms() {
			if !takesType(candidate.Type, form) {
				continue
			}
			if found := formLosses(key, form, candidate); nearest == nil || len(found) < len(nearest) {
				nearest = append([]string{}, found...)
			}
		}
		if nearest == nil {
			nearest = []string{fmt.Sprintf("%s: no longer takes every %s", key, cmp.Or(form.Type, "value"))}
		}
		lost = append(lost, nearest...)
	}
	return lost
}

func takesType(kind string, old *schema) bool {
	onlyZero := reflect.DeepEqual(old.Enum, []any{0.0}) // a duration with no unit
	return kind == "" || kind == old.Type || kind == "number" && old.Type == "integer" || onlyZero && (kind == "number" || kind == "integer")
}

func defaultLosses(key string, old, now *schema) []string {
	before, after := old.defaults(), now.defaults()
	switch {
	case len(before) == 0: // the schema leaves out a default of zero
		if len(after) == 0 || slices.ContainsFunc(after, func(v any) bool { return reflect.ValueOf(v).IsZero() }) {
			return nil
		}
	case len(after) == 0: // it may now differ by algorithm, which the pins check
		if strings.HasPrefix(key, "algorithm.") || strings.Contains(strings.ToLower(now.Description), "default") {
			return nil
		}
	case containsValue(after, before[0]):
		return nil
	}
	return []string{fmt.Sprintf("%s: the default was %v, and is %v", key, before, after)}
}

func containsValue(values []any, value any) bool {
	return slices.ContainsFunc(values, func(v any) bool { return reflect.DeepEqual(v, value) })
}

func formLosses(key string, old, now *schema) []string {
	var lost []string
	lose := func(format string, values ...any) { lost = append(lost, key+": "+fmt.Sprintf(format, values...)) }
	for _, value := range old.Enum {
		if !now.takes(value) {
			lose("no longer takes %v", value)
		}
	}
	if old.Enum != nil {
		return lost
	}
	if now.Enum != nil {
		lose("now takes only %v", now.Enum)
	}
	if now.Pattern != "" && now.Pattern != old.Pattern {
		lose("must now match %s", now.Pattern)
	}
	for _, name := range old.Examples { // those of an open name are the built-in ones
		if old.Pattern == "" && !containsValue(now.Examples, name) {
			lose("no longer lists %v", name)
		}
	}
	if !now.numbers().contains(old.numbers()) || !now.lengths().contains(old.lengths()) {
		lose("has a narrower range")
	}
	if old.Type == "array" {
		lost = append(lost, losses(key+"[]", old.Items, now.Items)...)
	}
	if old.Type == "object" {
		lost = append(lost, propertyLosses(key, old, now)...)
	}
	return lost
}

func propertyLosses(key string, old, now *schema) []string {
	child := func(name string) string { return strings.TrimPrefix(key+"."+name, ".") }
	lost := losses(child("*"), old.AdditionalProperties, now.AdditionalProperties)
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		lost = append(lost, losses(child(name), old.Properties[name], cmp.Or(now.Properties[name], &schema{closed: true}))...)
	}
	return lost
}

// takes is for the values of an enum, which are strings and numbers.
func (s *schema) takes(value any) bool {
	if s.Enum != nil {
		return containsValue(s.Enum, value)
	}
	if number, ok := value.(float64); ok {
		return s.numbers().contains(interval{number, number})
	}
	matches, err := regexp.MatchString(s.Pattern, fmt.Sprint(value))
	return matches && err == nil
}

// An interval includes its ends.
type interval struct{ low, high float64 }

func (i interval) contains(other interval) bool { return i.low <= other.low && other.high <= i.high }

func (s *schema) numbers() interval {
	i := interval{valueOr(s.Minimum, math.Inf(-1)), valueOr(s.Maximum, math.Inf(1))}
	if s.ExclusiveMinimum != nil {
		i.low = max(i.low, math.Nextafter(*s.ExclusiveMinimum, math.Inf(1)))
	}
	if s.ExclusiveMaximum != nil {
		i.high = min(i.high, math.Nextafter(*s.ExclusiveMaximum, math.Inf(-1)))
	}
	return i
}

func (s *schema) lengths() interval {
	return interval{valueOr(s.MinItems, 0), valueOr(s.MaxItems, math.Inf(1))}
}

func valueOr(value *float64, otherwise float64) float64 {
	if value == nil {
		return otherwise
	}
	return *value
}

func TestTheSchemaCheckTellsBreaksFromGrowth(t *testing.T) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, readFile(t, schemaFile)); err != nil {
		t.Fatal(err)
	}
	released := compact.String()
	// Each edit is to the first match, and gives a loss at the key, if there is one.
	for _, edit := range []struct{ old, replacement, key string }{
		{`"merge_rate":`, `"merge":`, "algorithm.merge_rate"},
		{`"leader":`, `"head":`, "network.absences[].leader"},
		{`"seed":{"type":"integer"`, `"seed":{"type":"string"`, "seed"},
		{`"tolerance":{"type":"number"`, `"tolerance":{"type":"integer"`, "algorithm.tolerance"},
		{`"maximum":10000000`, `"maximum":100`, "servers"},
		{`"minimum":0`, `"exclusiveMinimum":0`, "seed"},
		{`"maxItems":2`, `"maxItems":1`, "partition.classes"},
		{`["cpu","cuda"]`, `["cpu"]`, "device"},
		{`"hfl",`, ``, "algorithm.name"},
		{`ns|us`, `us`, "network.latency"},
		{`"label":{`, `"label":{"enum":["y"],`, "data.label"},
		{`"options":{`, `"options":{"additionalProperties":false,`, "algorithm.options.*"},
		{`"default":16`, `"default":32`, "train.batch_size"},
		{`,"default":16`, ``, "train.batch_size"},
		{`"momentum":{`, `"momentum":{"default":0.9,`, "train.momentum"},
		{`"seed":{`, `"extra":{"type":"string"},"seed":{`, ""},
		{`"seed":{"type":"integer"`, `"seed":{"type":"number"`, ""},
		{`"enum":["cpu","cuda"],`, ``, ""},
		{`"enum":["cpu","cuda"],`, `"anyOf":[{"type":"object"},{"type":"string"}],`, ""},
		{`,"default":"shuffled"`, ``, ""},
	} {
		edited := strings.Replace(released, edit.old, edit.replacement, 1)
		lost := losses("", parseSchema(t, released), parseSchema(t, edited))
		if key, _, _ := strings.Cut(strings.Join(lost, "\n"), ":"); key != edit.key || edited == released {
			t.Errorf("%s to %s lost %q, want a loss at %q", edit.old, edit.replacement, lost, edit.key)
		}
	}
}
