package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/models"
)

// usesMixer reports whether the defence takes the place of weighted means.
func usesMixer(c *config.Config) bool {
	return c.Algorithm.Defense != "none" && c.Algorithm.Defense != "guard"
}

// exchangesScores reports whether servers send each other losses and centralities.
func (p *Plan) exchangesScores() bool {
	c := p.Config
	rule, _ := p.registry.rules.build(c.Algorithm.Name, c, c.Algorithm.Options) // nil for a federated wiring
	_, scores := rule.(aggregation.Scorer)
	return scores && !usesMixer(c)
}

func (p *Plan) checkRules() error {
	c, a := p.Config, p.Config.Algorithm
	var problems []error
	if a.Gossip() {
		_, err := p.registry.rules.build(a.Name, c, a.Options)
		problems = append(problems, err)
	} else if a.Defense == "guard" {
		problems = append(problems, fmt.Errorf("algorithm.defense: guard needs neighbours, and %s has none; choose median, trimmed-mean or krum", a.Name))
	}
	if a.Name == "hfl" && c.Servers > 0 && a.Groups > c.Servers {
		return errors.Join(append(problems, fmt.Errorf("algorithm.groups: %d groups need as many servers, and there are %d", a.Groups, c.Servers))...)
	}
	if usesMixer(c) {
		mixer, err := p.registry.mixers.build(a.Defense, c, a.DefenseOptions)
		problems = append(problems, err)
		if quorum, ok := mixer.(interface{ MinPeers() int }); ok {
			if have, who := p.fewestPeers(); have > 0 && have < quorum.MinPeers() {
				problems = append(problems, fmt.Errorf("algorithm.defense: %s needs %d models to mix, but %s has only %d", a.Defense, quorum.MinPeers(), who, have))
			}
		}
	}
	return errors.Join(problems...)
}

// fewestPeers finds the actor with the fewest models to mix; 0 if that is not known.
func (p *Plan) fewestPeers() (count int, who string) {
	c, a := p.Config, p.Config.Algorithm
	switch {
	case c.Servers == 0:
	case a.Name == "hfl":
		return c.Servers / a.Groups, "the smallest group"
	case !a.Gossip():
		return p.trainersPerRound(), "a round"
	case p.Graph != nil:
		fewest := 0
		for server := range p.Graph.Len() {
			if len(p.Graph.Neighbors(server)) < len(p.Graph.Neighbors(fewest)) {
				fewest = server
			}
		}
		return 1 + len(p.Graph.Neighbors(fewest)), fmt.Sprintf("server %d with its neighbours", fewest)
	}
	return 0, ""
}

// trainersPerRound counts the servers that train in a round when none is away.
func (p *Plan) trainersPerRound() int {
	if a := p.Config.Algorithm; a.Name == "fedavg" || a.Name == "afl" {
		return stage.Chosen(a.Fraction, p.servers())
	}
	return p.servers()
}

// checkServers checks the keys that name a server, now that the count is known.
func (p *Plan) checkServers() error {
	c := p.Config
	var problems []error
	check := func(key string, server int) {
		if c.Servers > 0 && server >= c.Servers {
			problems = append(problems, fmt.Errorf("%s: there is no server %d; they are 0 to %d", key, server, c.Servers-1))
		}
	}
	for _, server := range c.Adversary.Servers {
		check("adversary.servers", server)
	}
	for _, link := range c.Network.Links {
		check("network.links", max(link.Between[0], link.Between[1]))
	}
	for _, speed := range c.Network.Compute.Servers {
		check("network.compute.servers", speed.Server)
	}
	for _, absence := range c.Network.Absences {
		if absence.Server != nil {
			check("network.absences", *absence.Server)
		}
	}
	return errors.Join(problems...)
}

func (p *Plan) checkAdversary() error {
	c := p.Config
	names := slices.Sorted(maps.Keys(attacks(c)))
	switch servers := adversaries(c); {
	case len(servers) == 0:
		return nil
	case !slices.Contains(names, c.Adversary.Attack):
		return unknownName("adversary.attack", c.Adversary.Attack, names)
	case len(servers) == c.Servers:
		return errors.New("adversary.servers: at least one server must be honest")
	}
	return adversaryOf(c).Check()
}

// adversaries lists the servers that attack. Centralized training has none.
func adversaries(c *config.Config) []int {
	if c.Algorithm.Name == "centralized" {
		return nil
	}
	return c.Adversary.Servers
}

func (p *Plan) checkMemory() error {
	need, have := p.Memory(), AvailableMemory()
	if len(p.Config.Cluster.Workers) > 0 {
		return p.checkStarter(have)
	}
	if need <= have {
		return nil
	}
	return fmt.Errorf("servers: the run needs about %s of memory and this machine has %s; use fewer servers, a smaller model or batch, or a cluster",
		humanize.Bytes(need), humanize.Bytes(have))
}

func (p *Plan) checkDevice() error {
	if p.Config.Device == "cpu" {
		return nil
	}
	engine, err := models.NewEngine(p.Model, p.Config.Device)
	if err != nil {
		return fmt.Errorf("device: %w", err)
	}
	engine.Close()
	return nil
}
