package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
)

// Load reads the file at path, or starts from the defaults if path is "", and
// applies each "key=value" of sets in order. The algorithm section may name any of methods.
//
// Its error is always Problems. If only values are at fault, it also returns a
// Config with defaults in their place, so that later checks can add to the
// list. If the file cannot be read as YAML at all, the Config is nil.
func Load(path string, sets []string, methods Methods) (*Config, error) {
	if path == "" {
		return Parse([]byte("{}"), "config", sets, methods)
	}
	source, err := readFile(path)
	if err != nil {
		return nil, Invalid(err)
	}
	return Parse(source, path, sets, methods)
}

// readFile stops just past the limit.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

// Parse is Load for text that has been read already, as if from the file at path.
func Parse(source []byte, path string, sets []string, methods Methods) (*Config, error) {
	if len(source) > maxFileBytes {
		return nil, Invalid(fmt.Errorf("%s: a config may be at most %d MiB", path, maxFileBytes>>20))
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, Invalid(err)
	}
	root, err := parseYAML(source, origin{path, 1, dir})
	if err != nil {
		return nil, Invalid(err)
	}
	if root.isNull() {
		return nil, Invalid(fmt.Errorf("%s: is empty; to run with every default, write {}", path))
	}
	if !root.isMap() {
		return nil, Invalid(fmt.Errorf("%s: expected keys and values, such as \"rounds: 20\", got %q", root.at, clip(root.String())))
	}
	c := checker{methods: methods}
	root = c.normalize(root, configType, "")
	sweep := c.sweep(root.child("sweep"))
	root.entries = slices.DeleteFunc(root.entries, func(e entry) bool { return e.key == "sweep" })
	for _, set := range sets {
		root = c.override(root, &sweep, set)
	}
	return c.build(root, sweep)
}

// override applies one --set.
func (c *checker) override(root *node, sweep *Sweep, set string) *node {
	key, source, ok := strings.Cut(set, "=")
	key = strings.ToLower(strings.TrimSpace(key))
	if !ok || slices.Contains(strings.Split(key, "."), "") || strings.Count(key, ".") > maxDepth {
		c.problems = append(c.problems, fmt.Errorf("--set %s: expected key=value, such as train.batch_size=32", clip(set)))
		return root
	}
	dir, err := os.Getwd()
	if err != nil {
		c.problems = append(c.problems, err)
		return root
	}
	value, err := parseYAML([]byte(source), origin{source: "--set", dir: dir})
	if err != nil {
		c.problems = append(c.problems, fmt.Errorf("%w (in %s)", err, clip(set)))
		return root
	}
	if head, rest, _ := strings.Cut(key, "."); head == "sweep" {
		c.overrideSweep(sweep, rest, value)
		return root
	}
	s := c.setting(key, value)
	if name, own := sweep.caseAgainst(s); own != nil {
		c.report(value, key, "the case %q sets it to %s, and would keep its name while running something else; edit the cases, or replace them with --set sweep.cases=…", name, clip(own.String()))
	}
	sweep.pin(s, value.String())
	return s.apply(root)
}

// build makes the Config of a normalized tree.
func (c *checker) build(root *node, sweep Sweep) (*Config, error) {
	config := &Config{given: root, methods: c.methods}
	common, options := splitOptions(root)
	if err := decode(defaults(), c.section(common, configType, ""), config); err != nil {
		return nil, Invalid(append(c.problems, err)...)
	}
	config.Sweep = sweep
	c.checkReport(root.child(reportKey), config.Report)
	c.chooseMethod(config, options)
	if sweep.Enabled() {
		// Keys that depend on each other are checked in each combination.
		return config, Invalid(c.problems...)
	}
	conflicts := append(config.resolve(), config.Report.checkRun(config))
	return config, Invalid(append(c.problems, config.Locate(Invalid(conflicts...)))...)
}

// decode has viper lay checked values over the defaults and fill a struct.
func decode(defaults, values map[string]any, into any) error {
	v := viper.New()
	for key, value := range defaults {
		v.SetDefault(key, value)
	}
	if err := v.MergeConfigMap(values); err != nil {
		return err
	}
	return v.UnmarshalExact(into, strictly)
}

func strictly(c *mapstructure.DecoderConfig) {
	c.WeaklyTypedInput, c.DecodeHook = false, nil
	c.TagName, c.Squash = "yaml", true
	c.MatchName = func(key, name string) bool {
		return strings.EqualFold(key, name) || strings.EqualFold(strings.ReplaceAll(key, "_", ""), name)
	}
}

// defaults holds the values of the default tags, by dotted key.
var defaults = sync.OnceValue(func() map[string]any {
	values := map[string]any{}
	for key, f := range allKeys() {
		tag, ok := f.Tag.Lookup("default")
		if !ok {
			continue
		}
		n, err := parseYAML([]byte(tag), origin{source: "default"})
		if err != nil {
			panic(err)
		}
		var c checker
		if values[key], ok = c.value(n, f.Type, f, key); !ok {
			panic(Problems(c.problems))
		}
	}
	return values
})

// defaultConfig returns a Config that holds the default tags alone.
func defaultConfig() *Config {
	var c Config
	if err := decode(defaults(), nil, &c); err != nil {
		panic(err)
	}
	return &c
}

// IsSet reports whether the user gave a dotted key, or a section, a value.
func (c *Config) IsSet(key string) bool {
	n := c.given.find(key)
	return n != nil && !n.isNull()
}

// Unused lists the keys that the user set and this run has no use for.
func (c *Config) Unused() []string { return slices.Clone(c.unused) }

// Clone returns a copy that can be changed freely.
func (c *Config) Clone() *Config {
	clone := *c
	detach(reflect.ValueOf(&clone).Elem())
	return &clone
}

// detach replaces the lists and pointers under v with copies.
func detach(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		detach(copied.Elem())
		v.Set(copied)
	case v.Kind() == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			detach(v.Index(i))
		}
	case isSection(v.Type()):
		for _, f := range fields(v.Type()) {
			detach(v.FieldByIndex(f.Index))
		}
	}
}

// Notes tells the user of the keys that are [Config.Unused], if there are any.
func (c *Config) Notes() []string {
	if len(c.unused) == 0 {
		return nil
	}
	return []string{"this run has no use for " + strings.Join(c.unused, ", ")}
}
