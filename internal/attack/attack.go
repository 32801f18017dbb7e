// Package attack makes servers misbehave, for research on defences.
//
// An attack changes what a server sends or trains on from the outside, so the
// actor's own code knows nothing of it. An adversary mixes with its true model.
package attack

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/exact"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/wire"
)

// A method is one attack. Its nil parts leave the server honest in that respect.
type method struct {
	// strength is the default.
	strength float64
	// flips gives the share of the server's labels that become K−1−y.
	flips func(strength float64) float64
	// value replaces each value of a model that the server sends.
	value func(v float32, strength float64, rng *rand.Rand) float32
	// claim replaces a loss or centrality that the server sends, or returns nil.
	claim func(sent *wire.Body, strength float64) *wire.Body
}

var methods = map[string]method{
	"sign-flip": {strength: 1, value: func(v float32, scale float64, _ *rand.Rand) float32 { return float32(-scale) * v }},
	"noise": {strength: 1, value: func(v float32, deviation float64, rng *rand.Rand) float32 {
		return v + float32(deviation*exact.Normal(rng))
	}},
	"nan": {strength: 1, value: func(v float32, share float64, rng *rand.Rand) float32 {
		if rng.Float64() < share {
			return float32(math.NaN())
		}
		return v
	}},
	"label-flip": {strength: 1, flips: func(share float64) float64 { return share }},
	"inflate-centrality": {strength: 1e6, flips: func(float64) float64 { return 1 }, claim: func(sent *wire.Body, claim float64) *wire.Body {
		if sent.GetCentrality() == nil {
			return nil
		}
		return wire.Centrality(claim)
	}},
	"slander": {strength: 1e6, claim: func(sent *wire.Body, loss float64) *wire.Body {
		if sent.GetLoss() == nil {
			return nil
		}
		return wire.Loss(loss)
	}},
}

// Names lists the attacks.
func Names() []string { return slices.Sorted(maps.Keys(methods)) }

// Known reports whether name is an attack.
func Known(name string) bool { return slices.Contains(Names(), name) }

// An Adversary is the servers of a run that attack, and how.
type Adversary struct {
	method
	servers []int
	seed    seed.Seed
}

// New returns an adversary of the ascending servers. Strength 0 is the attack's default.
func New(name string, strength float64, servers []int, seed seed.Seed) Adversary {
	m := methods[name]
	m.strength = cmp.Or(strength, m.strength)
	return Adversary{m, servers, seed}
}

// Includes reports whether a server attacks.
func (a Adversary) Includes(server int) bool {
	_, found := slices.BinarySearch(a.servers, server)
	return found
}

// Poison returns the training set as the adversary's servers see it. Which
// labels flip depends on their place in a shard, which is the same on any host.
func (a Adversary) Poison(train *data.Set, shards [][]int32) *data.Set {
	if a.flips == nil {
		return train
	}
	flipped := make([]bool, train.Len())
	for _, server := range a.servers {
		rng := a.seed.Stream("label-flip", server)
		for _, sample := range shards[server] {
			flipped[sample] = rng.Float64() < a.flips(a.strength)
		}
	}
	return train.Relabel(func(sample, class int) int {
		if flipped[sample] {
			return len(train.Classes()) - 1 - class
		}
		return class
	})
}

// Intercept returns what tampers with an actor's messages, or nil if it is honest.
func (a Adversary) Intercept(actor int) actors.Interceptor {
	if !a.Includes(actor) {
		return nil
	}
	return tamperer{a}
}

type tamperer struct{ Adversary }

func (tamperer) Heard([]*wire.Mail) {}

func (t tamperer) Rewrite(p *wire.Parcel) []*wire.Parcel {
	body := p.GetBody()
	if model := body.GetParams(); model != nil && t.value != nil && len(p.GetHeaders()) > 0 {
		h := p.GetHeaders()[0]
		rng := t.seed.Stream("attack", int(h.GetFrom()), int(h.GetRound()), int(h.GetStep()), int(h.GetPhase()))
		values := make([]float32, len(model.GetValues()))
		for i, v := range model.GetValues() {
			values[i] = t.value(v, t.strength, rng)
		}
		body = wire.Params(values, int(model.GetDegree()), int(model.GetSamples()))
	} else if t.claim != nil {
		body = cmp.Or(t.claim(body, t.strength), body)
	}
	return []*wire.Parcel{{Headers: p.GetHeaders(), Body: body}}
}
