package experiment

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/attack"
	"github.com/starling-fl/starling/compression"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/models"
	"github.com/starling-fl/starling/topology"
)

// A Registry holds what a config can name. Add to it before any run uses it.
type Registry struct {
	methods config.Methods
	// own marks the methods that the program has added.
	own map[string]bool
	// profiles holds what is known of each algorithm's rounds; see profile.go.
	profiles *sync.Map

	rules       catalog[aggregation.Weigher]
	mixers      catalog[aggregation.Mixer]
	graphs      catalog[topology.Generator]
	partitions  catalog[data.Partition]
	networks    catalog[models.Network]
	attacks     catalog[attack.Attack]
	optimizers  catalog[models.Stepper]
	losses      catalog[models.Loss]
	formats     catalog[data.Reader]
	compressors catalog[compression.Compressor]
}

// AddAlgorithm adds an algorithm for algorithm.name. The method's fields become
// keys of the algorithm section; one that is zero here takes its default tag.
//
// Like the other Add methods, it panics if the name is taken. But a program's
// algorithm or rule replaces a built-in one that the first release did not have,
// so that no new baseline breaks a program.
func (r *Registry) AddAlgorithm(name string, method actors.Method) {
	name = strings.ToLower(name) // as configs are read
	reserved := func(e algorithms.Entry) bool { return e.Name == name && e.Reserved }
	if r.methods == nil || r.own[name] || slices.ContainsFunc(algorithms.BuiltIn(), reserved) {
		refuseName(name)
	}
	method, err := config.WithDefaults(method)
	if err != nil {
		panic(fmt.Sprintf("starling: algorithm %q: %v", name, err))
	}
	r.methods[name], r.own[name] = method, true
}

// AddRule adds a gossip rule for algorithm.name. build is called once for each
// server, so the rule may keep state.
func (r *Registry) AddRule(name string, build func(Settings) (aggregation.Weigher, error)) {
	r.AddAlgorithm(name, algorithms.Gossip{})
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

// AddAttack adds an attack for adversary.attack.
func (r *Registry) AddAttack(name string, build func(Settings) (attack.Attack, error)) {
	r.attacks.add(name, build)
}

// AddOptimizer adds an optimizer for train.optimizer.
func (r *Registry) AddOptimizer(name string, build func(Settings) (models.Stepper, error)) {
	r.optimizers.add(name, build)
}

// AddLoss adds a loss for train.loss.
func (r *Registry) AddLoss(name string, build func(Settings) (models.Loss, error)) {
	r.losses.add(name, build)
}

// AddFormat adds a data format for data.name.
func (r *Registry) AddFormat(name string, build func(Settings) (data.Reader, error)) {
	r.formats.add(name, build)
}

// AddCompressor adds an encoding for compression.name. One value serves all servers at once.
func (r *Registry) AddCompressor(name string, build func(Settings) (compression.Compressor, error)) {
	r.compressors.add(name, build)
}

// Methods gives the algorithms in r, which a config is read against.
func Methods(r *Registry) config.Methods { return r.methods }

// Network builds the network that c names.
func Network(r *Registry, c *config.Config) (models.Network, error) {
	return r.networks.build(c.Model.Name, c, c.Model.Options)
}

// ModelNames lists the networks in r.
func ModelNames(r *Registry) []string { return r.networks.names() }

// Names lists everything in r as "key name", so that two programs can be compared.
func Names(r *Registry) []string {
	var methods []string
	for _, name := range r.methods.Names() {
		if _, isBuiltIn := config.BuiltIn()[name]; isBuiltIn && r.own[name] {
			name += " (not the built-in one)"
		}
		methods = append(methods, "algorithm.name "+name)
	}
	return slices.Concat(methods, r.mixers.listed(), r.graphs.listed(), r.partitions.listed(), r.networks.listed(),
		r.attacks.listed(), r.optimizers.listed(), r.losses.listed(), r.formats.listed(), r.compressors.listed())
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
