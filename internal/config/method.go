package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/hosting"
	"github.com/starling-fl/starling/internal/phrase"
)

// Methods holds what algorithm.name may be, each with its default options.
// Their fields are keys of the algorithm section. Nil stands for those built in.
type Methods map[string]actors.Method

// BuiltIn returns a new set of the built-in methods.
func BuiltIn() Methods { return maps.Clone(builtIn) }

var (
	builtIn = Methods{}
	// rule is the method of a weighting rule, and stands in for an unknown name until that is reported.
	rule actors.Method
)

func init() {
	for _, entry := range algorithms.BuiltIn() {
		builtIn[entry.Name] = must(WithDefaults(entry.Method))
	}
	rule = must(WithDefaults(algorithms.Gossip{}))
}

func must(method actors.Method, err error) actors.Method {
	if err != nil {
		panic(err)
	}
	return method
}

func (m Methods) orBuiltIn() Methods {
	if m == nil {
		return builtIn
	}
	return m
}

// Names lists the methods in order.
func (m Methods) Names() []string { return slices.Sorted(maps.Keys(m.orBuiltIn())) }

var algorithmType = reflect.TypeFor[Algorithm]()

// optionsOf returns the struct that a method is, or points to.
func optionsOf(method actors.Method) reflect.Value { return reflect.Indirect(reflect.ValueOf(method)) }

func copyOf(method actors.Method) (actors.Method, reflect.Value) {
	copied := reflect.New(optionsOf(method).Type())
	copied.Elem().Set(optionsOf(method))
	detach(copied.Elem())
	return copied.Interface().(actors.Method), copied.Elem()
}

// WithDefaults returns a copy of a method in which each field that was zero has
// the value of its default tag. It refuses one that a config could not describe.
func WithDefaults(method actors.Method) (actors.Method, error) {
	if method == nil || optionsOf(method).Kind() != reflect.Struct {
		return nil, fmt.Errorf("a method must be a struct of its options, not %T", method)
	}
	for _, f := range reflect.VisibleFields(optionsOf(method).Type()) {
		if f.Anonymous && f.Type.Kind() == reflect.Pointer {
			return nil, fmt.Errorf("%s must be embedded as a value, not as a pointer", f.Name)
		}
	}
	method, options := copyOf(method)
	var c checker
	for _, f := range fields(options.Type()) {
		key, value := join("algorithm", f.key), options.FieldByIndex(f.Index)
		if _, taken := fieldNamed(algorithmType, f.key); taken {
			return nil, fmt.Errorf("every algorithm has the key %s already; give the field %s another name", key, f.Name)
		}
		if !isOption(f.Type) {
			return nil, fmt.Errorf("the field %s is a %s, and an option is a number, bool, string or duration, or a list of these", f.Name, f.Type)
		}
		n, at := (&Config{}).encode(value), origin{source: "the default"}
		if n.at = at; value.IsZero() && f.Tag.Get("default") != "" {
			var err error
			if n, err = parseYAML([]byte(f.Tag.Get("default")), at); err != nil {
				return nil, err
			}
		}
		c.setOption(value, f, n)
	}
	return method, errors.Join(c.problems...)
}

func isOption(t reflect.Type) bool {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	value := reflect.Zero(t)
	return value.CanInt() || value.CanUint() || value.CanFloat() || t.Kind() == reflect.Bool || t.Kind() == reflect.String
}

// setOption checks n as the value of a method's field, and sets the field if it passes.
func (c *checker) setOption(into reflect.Value, f field, n *node) {
	if f.Tag.Get("path") != "" {
		n = absolute(n)
	}
	value, ok := c.value(n, f.Type, f, join("algorithm", f.key))
	if !ok {
		return
	}
	items, isList := value.([]any)
	if !isList {
		into.Set(reflect.ValueOf(value).Convert(f.Type))
		return
	}
	into.Set(reflect.MakeSlice(f.Type, len(items), len(items)))
	for i, item := range items {
		into.Index(i).Set(reflect.ValueOf(item).Convert(f.Type.Elem()))
	}
}

// splitOptions takes the keys that belong to a method out of a normalized tree.
func splitOptions(root *node) (rest *node, options []entry) {
	section := root.child("algorithm")
	if section == nil || !section.isMap() {
		return root, nil
	}
	common := mapping(section.at)
	for _, e := range section.entries {
		if _, isCommon := fieldNamed(algorithmType, e.key); isCommon {
			common.entries = append(common.entries, e)
		} else {
			options = append(options, e)
		}
	}
	return root.with([]string{"algorithm"}, common), options
}

// chooseMethod gives the config the method that it names, with the options given.
// Another method's key is checked and left unused, so that a sweep can hold both.
func (c *checker) chooseMethod(config *Config, given []entry) {
	a := &config.Algorithm
	registered, known := c.methods.orBuiltIn()[a.Name]
	if !known {
		registered = rule
	}
	var options reflect.Value
	a.method, options = copyOf(registered)
	for _, e := range given {
		f, own := fieldNamed(options.Type(), e.key)
		if own && !config.Sweep.Enabled() {
			c.setOption(options.FieldByIndex(f.Index), f, e.value)
		} else if known || config.Sweep.Enabled() { // else the name is the fault to report
			c.checkForeign(e, options.Type())
			config.noteUnused(join("algorithm", e.key))
		}
	}
	for _, f := range fields(options.Type()) {
		if misplaced := config.given.find("algorithm.options." + f.key); misplaced != nil && !a.IsRule() {
			c.report(misplaced, "algorithm.options."+f.key, "the options of %s stand beside its name; write algorithm.%s", a.Name, f.key)
		}
	}
	built, err := a.Build()
	if err != nil {
		if !config.Sweep.Enabled() {
			c.problems = append(c.problems, config.Locate(err))
		}
		built, _ = rule.Algorithm()
	}
	a.shape = built.Shape()
}

// checkForeign accepts a key if any method would.
func (c *checker) checkForeign(e entry, chosen reflect.Type) {
	var first []error
	for _, key := range c.methods.keys() {
		if key.key == e.key {
			var trial checker
			if trial.value(e.value, key.Type, key.field, join("algorithm", e.key)); len(trial.problems) == 0 {
				return
			}
			if first == nil {
				first = trial.problems
			}
		}
	}
	if c.problems = append(c.problems, first...); first == nil {
		c.report(e.value, join("algorithm", e.key), "unknown key; %s", c.suggestKey(e, slices.Concat(fields(algorithmType), fields(chosen)), "algorithm"))
	}
}

// A methodKey is a key that some methods have alike.
type methodKey struct {
	field
	fallback *node
	// users names those methods.
	users []string
}

// keys lists the keys of all methods, by name.
func (m Methods) keys() []methodKey {
	var keys []methodKey
	add := func(user string, method actors.Method) {
		options := optionsOf(method)
		for _, f := range fields(options.Type()) {
			fallback := (&Config{}).encode(options.FieldByIndex(f.Index))
			at := slices.IndexFunc(keys, func(k methodKey) bool {
				return k.key == f.key && k.Type == f.Type && k.Tag == f.Tag && k.fallback.String() == fallback.String()
			})
			if at < 0 {
				at, keys = len(keys), append(keys, methodKey{field: f, fallback: fallback})
			}
			keys[at].users = append(keys[at].users, user)
		}
	}
	for _, name := range m.Names() {
		if method := m.orBuiltIn()[name]; !IsRule(method) {
			add(code(name), method)
		}
	}
	add("a rule of your own", rule)
	slices.SortStableFunc(keys, func(a, b methodKey) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(len(b.users), len(a.users)))
	})
	return keys
}

// Shape is that of the algorithm's wiring.
func (a Algorithm) Shape() hosting.Shape { return a.shape }

// IsRule reports whether the algorithm is gossip under a rule that the registry builds.
func (a Algorithm) IsRule() bool { return IsRule(a.method) }

// IsRule reports whether a method is that of a weighting rule.
func IsRule(method actors.Method) bool { return optionsOf(method).Type() == optionsOf(rule).Type() }

// Keys gives the method's own keys with their values, on one line.
func (a Algorithm) Keys() string { return a.optionsTree().String() }

// Has reports whether the method has an option of that key.
func (a Algorithm) Has(key string) bool { return a.optionsTree().child(key) != nil }

// optionsTree leaves nothing out, since a method's default may be any value.
func (a Algorithm) optionsTree() *node {
	out, options := mapping(origin{}), optionsOf(a.method)
	for _, f := range fields(options.Type()) {
		out.entries = append(out.entries, entry{f.key, (&Config{}).encode(options.FieldByIndex(f.Index))})
	}
	return out
}

// UsesMixer reports whether the defence takes the place of weighted means.
func (a Algorithm) UsesMixer() bool { return a.Defense != "none" && a.Defense != "guard" }

// Build makes the algorithm anew, so that no two runs share what its roles close over.
func (a Algorithm) Build() (built actors.Algorithm, err error) {
	defer phrase.Blame(&err, "algorithm.name: "+a.Name, "")
	method, _ := copyOf(a.method)
	if built, err = method.Algorithm(); err == nil {
		err = built.Check()
	}
	if err != nil {
		return built, fmt.Errorf("algorithm.name: %s: %w", a.Name, err)
	}
	return built, nil
}
