// Package starling simulates federated and decentralized learning.
//
// [Run] runs the experiment that a config file describes, as the sim command
// does. A [Registry] holds the algorithms, graphs, models and other parts that a
// config can name; add your own to it, and pass it to Run or to cli.Main.
package starling

import "github.com/starling-fl/starling/internal/experiment"

// A Registry holds what a config can name. Make one with [NewRegistry], and
// add to it before any run uses it:
//
//	AddAlgorithm(name, actors.Method)                             // algorithm.name
//	AddRule(name, func(Settings) (aggregation.Weigher, error))    // algorithm.name
//	AddMixer(name, func(Settings) (aggregation.Mixer, error))     // algorithm.defense
//	AddGraph(name, func(Settings) (topology.Generator, error))    // topology.name
//	AddPartition(name, func(Settings) (data.Partition, error))    // partition.name
//	AddModel(name, func(Settings) (models.Network, error))        // model.name
//	AddOptimizer(name, func(Settings) (models.Stepper, error))    // train.optimizer
//	AddLoss(name, func(Settings) (models.Loss, error))            // train.loss
//	AddFormat(name, func(Settings) (data.Reader, error))          // data.name
//	AddAttack(name, func(Settings) (attack.Attack, error))        // adversary.attack
//	AddCompressor(name, func(Settings) (compression.Compressor, error)) // compression.name
//
// Each server gets its own rule and mixer, so they may keep state. If they
// implement [encoding.BinaryMarshaler] and [encoding.BinaryUnmarshaler], that
// state is in every checkpoint. Adding a name twice panics, but an algorithm or
// rule of yours replaces a built-in one that is newer than the first release.
type Registry = experiment.Registry

// Settings gives a registered constructor its part of the config. Its one
// method, Decode(into any) error, fills a struct from the section's options,
// as strictly as the rest of the config is read.
type Settings = experiment.Settings

// NewRegistry returns a registry that holds everything built in.
func NewRegistry() *Registry { return experiment.NewRegistry() }
