package experiment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/models"
)

// checkAlgorithm builds the algorithm and its rule, and checks what it needs.
func (p *Plan) checkAlgorithm() (err error) {
	c := p.Config
	if p.algorithm, err = p.registry.algorithm(c); err != nil {
		return err
	}
	problems := []error{c.CheckGroups(), p.checkNeeds(p.algorithm.Needs), p.checkPersonal(), checkMeasures(c.Algorithm.Name, p.measures())}
	if p.algorithm.Rule != nil {
		problems = append(problems, protect("algorithm.name", c.Algorithm.Name, func() error {
			rule, err := p.algorithm.Rule()
			if err != nil {
				return err
			}
			p.noteUnsaved("rule", c.Algorithm.Name, rule)
			return checkBuilt(rule)
		}))
	}
	return errors.Join(problems...)
}

func checkMeasures(algorithm string, names []string) error {
	for i, name := range names {
		err := runfolder.CheckMeasure(name)
		if slices.Contains(names[:i], name) {
			err = fmt.Errorf("the run would have the measure %q twice", name)
		}
		if err != nil {
			return fmt.Errorf("algorithm.name: %s: %w", algorithm, err)
		}
	}
	return nil
}

func (p *Plan) checkDefense() error {
	c, a := p.Config, p.Config.Algorithm
	if a.Defense == "guard" && !a.Shape().Apart {
		return fmt.Errorf("algorithm.defense: guard needs neighbours, and %s has none; choose median, trimmed-mean or krum", a.Name)
	}
	if a.Defense == "guard" && a.Shape().Async {
		return fmt.Errorf("algorithm.defense: guard scores each model that arrives, which %s leaves no time for; choose median, trimmed-mean or krum", a.Name)
	}
	if !usesMixer(c) {
		return nil
	}
	mixer, err := p.registry.mixer(c)
	p.noteUnsaved("mixer", a.Defense, mixer)
	if quorum, ok := mixer.(interface{ MinPeers() int }); ok {
		if have, who := p.fewestPeers(); have > 0 && have < quorum.MinPeers() {
			cause := ""
			if a.Defense == "krum" || a.Defense == "trimmed-mean" {
				cause = fmt.Sprintf("; its need grows with algorithm.tolerate, which is %d", a.Tolerate)
			}
			return fmt.Errorf("algorithm.defense: %s needs %d models to mix, but %s has only %d%s", a.Defense, quorum.MinPeers(), who, have, cause)
		}
	}
	return err
}

// fewestPeers finds the actor with the fewest models to mix; 0 if that is not known.
func (p *Plan) fewestPeers() (count int, who string) {
	c, shape := p.Config, p.Config.Algorithm.Shape()
	switch {
	case c.Servers == 0:
	case p.algorithm.MixSize > 0:
		return min(p.algorithm.MixSize, c.Servers), fmt.Sprintf("%s with %s", c.Algorithm.Name, c.Algorithm.Keys())
	case shape.Groups > 0:
		return c.Servers / shape.Groups, "the smallest group"
	case !shape.Apart:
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
	shape := p.Config.Algorithm.Shape()
	return sampled(stage.Chosen(shape.Fraction, p.servers()), shape.Concurrency)
}

// exchangesScores reports whether servers send each other losses and centralities.
func (p *Plan) exchangesScores() bool { return p.profile().scores && !usesMixer(p.Config) }

func (p *Plan) profile() profile { return p.registry.profile(p.Config) }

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

func (p *Plan) checkAdversary() (err error) {
	if p.adversary, err = p.registry.adversary(p.Config); err != nil {
		return err
	}
	if count := len(p.adversary.Servers); count > 0 && count == p.Config.Servers {
		return errors.New("adversary.servers: at least one server must be honest")
	}
	return nil
}

func (p *Plan) checkOptimizer() (err error) {
	p.optimizer, err = p.registry.optimizer(p.Config)
	return err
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
