package experiment

import (
	"github.com/starling-fl/starling/attack"
	"github.com/starling-fl/starling/internal/adversary"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/seed"
)

func attacks(c *config.Config) map[string]attack.Attack {
	return map[string]attack.Attack{
		"sign-flip": attack.SignFlip(), "noise": attack.Noise(), "nan": attack.NaN(), "label-flip": attack.LabelFlip(),
		"inflate-centrality": attack.InflateCentrality(), "slander": attack.Slander(), "evade": attack.Evade(c.Algorithm.Tolerance),
	}
}

func adversaryOf(c *config.Config) adversary.Adversary {
	return adversary.Adversary{
		Name: c.Adversary.Attack, Attack: attacks(c)[c.Adversary.Attack], Strength: c.Adversary.Strength,
		Servers: adversaries(c), Seed: seed.Seed(c.Seed),
	}
}
