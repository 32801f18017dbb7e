// Package attack makes servers misbehave, for research on defences.
//
// An attack changes what a server sends or trains on from the outside, so the
// actor's own code knows nothing of it. An adversary mixes with its true model.
// It remembers nothing from one round to the next, so it needs no checkpoint.
package attack

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/exact"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// huge is a loss or centrality far above any true one.
const huge = 1e6

// A method is one attack. Its nil parts leave the server honest in that respect.
type method struct {
	// usual is the default strength.
	usual float64
	// share says what the strength is a share of, if it is one.
	share string
	// flips gives the share of the server's labels that become K−1−y.
	flips func(strength float64) float64
	// scores is whether it falsifies losses or centralities.
	scores bool
	// tamper makes what stands between one server and the network.
	tamper func(Settings) stage.Interceptor
}

func all(float64) float64 { return 1 }

var methods = map[string]method{
	"sign-flip": {usual: 1, tamper: eachValue(func(v float32, scale float64, _ *rand.Rand) float32 {
		return float32(-scale) * v
	})},
	"noise": {usual: 1, tamper: eachValue(func(v float32, deviation float64, rng *rand.Rand) float32 {
		return v + float32(deviation*exact.Normal(rng))
	})},
	"nan": {usual: 1, share: "parameters", tamper: eachValue(func(v float32, share float64, rng *rand.Rand) float32 {
		if rng.Float64() < share {
			return float32(math.NaN())
		}
		return v
	})},
	"label-flip":         {usual: 1, share: "labels", flips: func(share float64) float64 { return share }},
	"inflate-centrality": {usual: huge, scores: true, flips: all, tamper: eachClaim(wire.Phase_CENTRALITY, wire.Centrality)},
	"slander":            {usual: huge, scores: true, tamper: eachClaim(wire.Phase_LOSS, wire.Loss)},
	"evade":              {usual: 2, scores: true, flips: all, tamper: func(s Settings) stage.Interceptor { return &evader{Settings: s} }},
}

// Names lists the attacks.
func Names() []string { return slices.Sorted(maps.Keys(methods)) }

// Known reports whether name is an attack.
func Known(name string) bool { return slices.Contains(Names(), name) }

// LiesAboutScores reports whether all or part of an attack needs a rule that exchanges scores.
func LiesAboutScores(name string) bool { return methods[name].scores }

// CheckStrength reports a strength that means nothing for the attack.
func CheckStrength(name string, strength float64) error {
	if share := methods[name].share; share != "" && strength > 1 {
		return fmt.Errorf("adversary.strength: for %s it is the share of the %s, so at most 1; got %g", name, share, strength)
	}
	return nil
}

// Settings describe the adversary of a run.
type Settings struct {
	Name     string
	Strength float64 // 0 is the attack's default
	Servers  []int   // ascending
	// Tolerance is guard's, which an adversary may know.
	Tolerance float64
	Seed      seed.Seed
}

// An Adversary is the servers of a run that attack, and how.
type Adversary struct {
	method
	Settings
}

// New returns the adversary that s describes.
func New(s Settings) Adversary {
	m := methods[s.Name]
	s.Strength = cmp.Or(s.Strength, m.usual)
	return Adversary{m, s}
}

// Includes reports whether a server attacks.
func (a Adversary) Includes(server int) bool {
	_, found := slices.BinarySearch(a.Servers, server)
	return found
}

// Poison returns the training set as the adversary's servers see it. Which
// labels flip depends on their place in a shard, which is the same on any host.
func (a Adversary) Poison(train *data.Set, shards [][]int32) *data.Set {
	if a.flips == nil {
		return train
	}
	flipped := make([]bool, train.Len())
	for _, server := range a.Servers {
		rng := a.Seed.Stream("label-flip", server)
		for _, sample := range shards[server] {
			flipped[sample] = rng.Float64() < a.flips(a.Strength)
		}
	}
	return train.Relabel(func(sample, class int) int {
		if flipped[sample] {
			return len(train.Classes()) - 1 - class
		}
		return class
	})
}

// Intercept returns what tampers with an actor's messages, or nil if nothing does.
func (a Adversary) Intercept(actor int) stage.Interceptor {
	if a.tamper == nil || !a.Includes(actor) {
		return nil
	}
	return a.tamper(a.Settings)
}
