package check

import (
	"errors"
	"fmt"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/registry"
)

// checkNeeds refuses a config that breaks what the algorithm assumes.
func (p *checker) checkNeeds(needs actors.Needs) error {
	c, name := p.Config, p.Config.Algorithm.Name
	var problems []error
	refuse := func(need actors.Needs, broken bool, key, format string, values ...any) {
		if needs&need != 0 && broken {
			problems = append(problems, fmt.Errorf("%s: %s %s", key, name, fmt.Sprintf(format, values...)))
		}
	}
	const fromDistance = "works out a server's gradients from how far it moved"
	t := c.Train
	refuse(actors.PlainSGD|actors.SGD, t.Optimizer != "sgd", "train.optimizer", "%s, which holds for sgd and not for %s; set train.optimizer: sgd", fromDistance, t.Optimizer)
	cure := "set it to 0"
	if c.Algorithm.Has("allow_momentum") {
		cure += ", or change the method by algorithm.allow_momentum: true"
	}
	refuse(actors.PlainSGD, t.Momentum != 0, "train.momentum", "%s, which momentum would distort; %s", fromDistance, cure)
	refuse(actors.SGD, t.Nesterov, "train.nesterov", "%s, and allows only for plain momentum; set it to false", fromDistance)
	refuse(actors.NoDefense, c.Algorithm.Defense != "none", "algorithm.defense",
		"keeps a sum over all servers, which goes wrong for good once %s leaves out or reweighs an update; set it to none", c.Algorithm.Defense)
	refuse(actors.GivenWeights, c.Topology.Name != "file", "topology.name", "mixes by the weights in a graph's file, and %s has none; set topology: {name: file, path: FILE}", c.Topology.Name)
	const keeps = "keeps state that agrees with its neighbours' only"
	refuse(actors.NoLoss, c.Network.Drops(), "network", "%s if every message arrives; set network.loss and network.deadline to 0", keeps)
	refuse(actors.NoAbsence, c.Network.Thins(), "network", "%s if every server takes part in every round; leave out network.churn and network.absences", keeps)
	refuse(actors.FixedGraph, c.Topology.Changes(), "topology", "%s if they stay the same; choose a graph that does not change", keeps)
	if oneWay := c.Topology.Directed; oneWay && !p.Algorithm.Directed {
		problems = append(problems, fmt.Errorf("topology.directed: %s is not made for edges that go one way, and would drift from the true mean; use push-sum", name))
	} else {
		refuse(actors.Undirected, p.Graph != nil && p.Graph.Directed(), "topology.name", "needs edges that go both ways, and %s has others", c.Topology.Name)
	}
	if least := p.Algorithm.MinServers; c.Servers > 0 && c.Servers < least {
		problems = append(problems, fmt.Errorf("servers: %s with %s needs at least %d, and there are %d", name, c.Algorithm.Keys(), least, c.Servers))
	}
	return errors.Join(problems...)
}

func (p *checker) checkPersonal() error {
	if p.Algorithm.Personal == nil || p.Model == nil {
		return nil
	}
	return registry.Protect("algorithm.name", p.Config.Algorithm.Name, func() error {
		_, err := p.Algorithm.Personal(p.Tensors())
		return err
	})
}

func (p *checker) checkCompression() error {
	c, name := p.Config, p.Config.Algorithm.Name
	if c.Compression.Enabled() && !c.Algorithm.Shape().Compresses {
		return fmt.Errorf("compression.name: applies to a change from a model that both ends hold, and %s sends none; set it to none, or use choco or an algorithm with an aggregator", name)
	}
	if c.Compression.Enabled() && p.Registry.IsOwn(name) && p.Algorithm.Wiring != nil && p.CompressesNothing() {
		return fmt.Errorf("compression.name: applies to a message's Values, and the servers of %s send none; Extra vectors travel whole", name)
	}
	_, err := p.Registry.Compression(c)
	return err
}

// checkWaiting refuses a network that an algorithm without waiting cannot run on.
func (p *checker) checkWaiting() error {
	c, n, name := p.Config, p.Config.Network, p.Config.Algorithm.Name
	if !c.Algorithm.Shape().Async {
		return nil
	}
	var problems []error
	timed := map[int]bool{}
	for _, s := range n.Compute.Servers {
		timed[s.Server] = true
	}
	if n.Compute.SamplesPerSecond == 0 && len(timed) < max(c.Servers, 1) {
		problems = append(problems, fmt.Errorf("network.compute: %s goes by how long each server trains; set network.compute.samples_per_second", name))
	}
	if n.Deadline > 0 {
		problems = append(problems, fmt.Errorf("network.deadline: under %s nobody waits, so nothing is late; set it to 0", name))
	}
	if n.Loss == 1 && !c.Algorithm.Shape().Apart {
		problems = append(problems, fmt.Errorf("network.loss: at 1, no update would reach the coordinator of %s, so no round would end", name))
	}
	return errors.Join(problems...)
}

// checkHandOver refuses a defence that an attack would simply go round. It follows checkAdversary.
func (p *checker) checkHandOver(resuming bool) error {
	c := p.Config
	if !c.Algorithm.Shape().HandsOver || c.Algorithm.Defense == "none" || p.adversary.Attack.Vector == nil {
		return nil
	}
	reason := fmt.Sprintf("under %s the only copy of the model passes through the servers, so %s would corrupt it where %s has nothing to compare it with",
		c.Algorithm.Name, c.Adversary.Attack, c.Algorithm.Defense)
	if resuming {
		p.Notes = append(p.Notes, reason)
		return nil
	}
	return fmt.Errorf("algorithm.defense: %s; use fedavg, whose coordinator is honest", reason)
}
