package config

import (
	"encoding/json"
	"math"
	"reflect"

	"github.com/invopop/jsonschema"
)

// Schema gives the JSON Schema of a config in its usual spelling: lower case,
// with sections nested. Load takes more, and checks more.
func Schema(methods Methods) ([]byte, error) {
	s := field{}.schema(configType, "")
	algorithm, _ := s.Properties.Get("algorithm")
	methods.addTo(algorithm.AnyOf[0], algorithm.AnyOf[1])
	s.Version, s.Title = "http://json-schema.org/draft-07/schema#", "Starling experiment"
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}

// addTo gives the two forms of the algorithm section the methods' names and keys.
func (m Methods) addTo(section, word *schema) {
	name, _ := section.Properties.Get("name")
	name.Examples = anys(m.Names())
	word.Examples = name.Examples
	for _, k := range m.keys() {
		property := k.schema(k.Type, join("algorithm", k.key))
		property.Description = k.meaning()
		if k.Type == durationType {
			property.Default = k.fallback.text
		} else {
			property.Default, _ = new(checker).value(k.fallback, k.Type, k.field, k.key)
		}
		if other, shared := section.Properties.Get(k.key); shared { // the commonest form comes first, and stands for all
			property = &schema{AnyOf: []*schema{other, property}, Description: other.Description + " " + property.Description, Default: other.Default}
		}
		section.Properties.Set(k.key, property)
	}
}

type schema = jsonschema.Schema

func anyOf(forms ...*schema) *schema { return &schema{AnyOf: forms} }

// schema describes the values of type t: that of the field, or of its items.
func (f field) schema(t reflect.Type, key string) *schema {
	switch t = deref(t); t {
	case durationType:
		return anyOf(&schema{Type: "string", Pattern: `^([0-9.]+ ?(ns|us|µs|ms|s|m|h))+$`, Examples: []any{"50ms"}}, &schema{Enum: []any{0}})
	case bandwidthType:
		return &schema{Type: "string", Pattern: `^(unlimited|[0-9.eE+-]+ ?[kKmMgGtT]?(bits?(/s)?|bps|b/s|B/s|B))$`, Examples: []any{"10Mbit"}}
	case splitType:
		return anyOf(&schema{Type: "string"}, &schema{Type: "number", ExclusiveMinimum: "0", ExclusiveMaximum: "1"})
	case rangeType:
		return anyOf(f.number("integer"), f.schema(reflect.TypeFor[[2]int](), key))
	case optionsType:
		return &schema{Type: "object"}
	case sweepType:
		return sweepSchema()
	}
	switch t.Kind() {
	case reflect.Struct:
		return sectionSchema(t, key)
	case reflect.Slice:
		return &schema{Type: "array", Items: f.schema(t.Elem(), key+"[]")}
	case reflect.Array:
		length := uint64(t.Len())
		return &schema{Type: "array", Items: f.schema(t.Elem(), key+"[]"), MinItems: &length, MaxItems: &length}
	case reflect.String:
		return &schema{Type: "string", Enum: anys(f.names("oneof")), Examples: anys(f.names("builtin"))}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return f.number("number")
	default:
		return f.number("integer")
	}
}

func sectionSchema(t reflect.Type, key string) *schema {
	s := &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, f := range fields(t) {
		property := f.schema(f.Type, join(key, f.key))
		property.Description = f.meaning()
		if f.Type != rangeType {
			property.Default = defaults()[join(key, f.key)]
		}
		s.Properties.Set(f.key, property)
	}
	if short, ok := fieldNamed(t, shortKey(t)); ok {
		return anyOf(s, short.schema(short.Type, key))
	}
	return s
}

func sweepSchema() *schema {
	s := &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: anyOf(&schema{Type: "array"}, &schema{Type: "object"})}
	s.Properties.Set("cases", &schema{Type: "object", Description: "Named sets of settings that change together."})
	s.Properties.Set("baseline", &schema{Description: "The case or swept value that the others are compared with."})
	s.Properties.Set(tuneKey, &schema{Description: "Swept keys whose values are chosen by validation score, and not shown."})
	s.Properties.Set(tuneSeedsKey, &schema{Description: "How many of the first seeds decide the tuning. The rest run only for the values chosen."})
	return s
}

func (f field) number(kind string) *schema {
	s, limits := &schema{Type: kind}, intervalOf(f)
	if low := json.Number(formatFloat(limits.low)); limits.lowOpen {
		s.ExclusiveMinimum = low
	} else if !math.IsInf(limits.low, 0) {
		s.Minimum = low
	}
	if high := json.Number(formatFloat(limits.high)); limits.highOpen {
		s.ExclusiveMaximum = high
	} else if !math.IsInf(limits.high, 0) {
		s.Maximum = high
	}
	return s
}

func anys(names []string) []any {
	var values []any
	for _, name := range names {
		values = append(values, name)
	}
	return values
}
