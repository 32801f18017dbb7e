package experiment

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/models"
	"github.com/starling-fl/starling/topology"
)

// A Registry holds what a config can name. Add to it before any run uses it.
type Registry struct {
	rules      catalog[aggregation.Weigher]
	mixers     catalog[aggregation.Mixer]
	graphs     catalog[topology.Generator]
	partitions catalog[data.Partition]
	networks   catalog[models.Network]
}

// AddRule adds a gossip rule for algorithm.name. build is called once for each
// server, so the rule may keep state. Like the other Add methods, it panics if
// the name is taken.
func (r *Registry) AddRule(name string, build func(Settings) (aggregation.Weigher, error)) {
	r.rules.add(name, build)
}

// AddMixer adds a way to mix without weights, for algorithm.defense. build is
// called once for each actor that mixes.
func (r *Registry) AddMixer(name string, build func(Settings) (aggregation.Mixer, error)) {
	r.mixers.add(name, build)
}

// AddGraph adds a graph for topology.name.
func (r *Registry) AddGraph(name string, build func(Settings) (topology.Generator, error)) {
	r.graphs.add(name, build)
}

// AddPartition adds a partition for partition.name.
func (r *Registry) AddPartition(name string, build func(Settings) (data.Partition, error)) {
	r.partitions.add(name, build)
}

// AddModel adds a network for model.name.
func (r *Registry) AddModel(name string, build func(Settings) (models.Network, error)) {
	r.networks.add(name, build)
}

// Network builds the network that c names.
func Network(r *Registry, c *config.Config) (models.Network, error) {
	return r.networks.build(c.Model.Name, c, c.Model.Options)
}

// ModelNames lists the networks in r.
func ModelNames(r *Registry) []string { return r.networks.names() }

// Names lists everything in r as "key name", so that two programs can be compared.
func Names(r *Registry) []string {
	return slices.Concat(r.rules.listed(), r.mixers.listed(), r.graphs.listed(), r.partitions.listed(), r.networks.listed())
}

// Settings gives a registered constructor its part of the config.
type Settings struct {
	config  *config.Config
	options config.Options
	decoded *bool
}

// Decode fills the struct that into points to from the section's options. A
// key is a field's name in snake case, and fields left out keep their values.
// An unknown key or a value of the wrong type is an error, and so is one
// outside a field's tag, such as `range:"(0,1]"` or `oneof:"a,b"`.
func (s Settings) Decode(into any) error {
	*s.decoded = true
	return s.options.Decode(into)
}

// A catalog holds the constructors for one config key.
type catalog[T any] struct {
	key, optionsKey string
	// reserved names are valid for the key, but are not built from the catalog.
	reserved []string
	builders map[string]func(Settings) (T, error)
}

func (c *catalog[T]) add(name string, build func(Settings) (T, error)) {
	name = strings.ToLower(name) // as configs are read
	if slices.Contains(c.names(), name) || c.key == "" {
		panic(fmt.Sprintf("starling: %q is registered already, or the registry is not from NewRegistry", name))
	}
	if c.builders == nil {
		c.builders = map[string]func(Settings) (T, error){}
	}
	c.builders[name] = build
}

func (c *catalog[T]) names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(c.reserved), maps.Keys(c.builders))))
}

func (c *catalog[T]) listed() []string {
	names := c.names()
	for i, name := range names {
		names[i] = c.key + " " + name
	}
	return names
}

func (c *catalog[T]) build(name string, from *config.Config, options config.Options) (built T, err error) {
	build, known := c.builders[name]
	if !known {
		return built, unknownName(c.key, name, c.names())
	}
	decoded := false
	err = protect(c.key, name, func() (err error) {
		if built, err = build(Settings{from, options, &decoded}); err != nil {
			return err
		}
		return checkBuilt(built)
	})
	if err == nil && !decoded && options.Len() > 0 {
		err = fmt.Errorf("%s: %s takes no options", c.optionsKey, name)
	}
	return built, err
}

// checkBuilt refuses what would go wrong in silence: a nil mixer is no defence,
// and state that can only be saved, or only restored, is lost by a resume.
func checkBuilt(built any) error {
	if built == nil {
		return errors.New("its constructor returned nil")
	}
	_, saves := built.(encoding.BinaryMarshaler)
	if _, restores := built.(encoding.BinaryUnmarshaler); saves != restores {
		return fmt.Errorf("%T has only one of MarshalBinary and UnmarshalBinary; add the other, or return a pointer", built)
	}
	return nil
}

func unknownName(key, name string, known []string) error {
	if near := config.Nearest(name, known); near != "" {
		return fmt.Errorf("%s: %q is unknown; did you mean %s?", key, name, near)
	}
	return fmt.Errorf("%s: %q is unknown; choose from %s", key, name, strings.Join(known, ", "))
}

// protect runs code that a user may have written. It turns a panic into an
// error, and makes sure that an error names a key of the section.
func protect(key, name string, call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: %s panicked: %s", key, name, phrase.Panic(cause))
		}
	}()
	err = call()
	section, _, _ := strings.Cut(key, ".")
	if err != nil && !strings.Contains(err.Error(), section+".") && !strings.HasPrefix(err.Error(), "servers:") {
		return fmt.Errorf("%s: %s: %w", key, name, err)
	}
	return err
}
