package config

import (
	"fmt"
	"reflect"

	"github.com/go-viper/mapstructure/v2"
)

// Options holds the settings of a user's own rule, model or other part.
// The zero value has none.
type Options struct {
	key  string
	tree *node
}

// Len counts the settings.
func (o Options) Len() int {
	if o.tree == nil {
		return 0
	}
	return len(o.tree.entries)
}

// String gives the settings on one line.
func (o Options) String() string {
	if o.tree == nil {
		return "{}"
	}
	return o.tree.String()
}

// Decode fills the struct that into points to, as strictly as Load does. A key
// is a field's name in snake case, or its yaml tag; range and oneof tags are
// honoured. A field that the options leave out keeps its value.
func (o Options) Decode(into any) error {
	t := reflect.TypeOf(into)
	if t == nil || t.Kind() != reflect.Pointer || !isSection(t.Elem()) {
		return fmt.Errorf("options decode into a pointer to a struct, not %T", into)
	}
	if o.tree == nil {
		return nil
	}
	var c checker
	values := c.section(c.normalize(o.tree, t.Elem(), o.key), t.Elem(), o.key)
	if len(c.problems) > 0 {
		return Invalid(c.problems...)
	}
	// Viper's decoder without viper, which would lower the case of a map's keys.
	settings := &mapstructure.DecoderConfig{Result: into, ErrorUnused: true, ZeroFields: true}
	strictly(settings)
	decoder, err := mapstructure.NewDecoder(settings)
	if err == nil {
		err = decoder.Decode(values)
	}
	if err != nil {
		return Invalid(fmt.Errorf("%s: %s: %w", o.tree.at, o.key, err))
	}
	return nil
}
