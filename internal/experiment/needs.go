package experiment

import (
	"errors"
	"fmt"

	"github.com/starling-fl/starling/actors"
)

// checkNeeds refuses a config that breaks what the algorithm assumes.
func (p *Plan) checkNeeds(needs actors.Needs) error {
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
	refuse(actors.PlainSGD, t.Momentum != 0, "train.momentum", "%s, which momentum would distort; set it to 0", fromDistance)
	refuse(actors.SGD, t.Nesterov, "train.nesterov", "%s, and allows only for plain momentum; set it to false", fromDistance)
	refuse(actors.NoDefense, c.Algorithm.Defense != "none", "algorithm.defense",
		"keeps a sum over all servers, which goes wrong for good once %s leaves out or reweighs an update; set it to none", c.Algorithm.Defense)
	refuse(actors.GivenWeights, c.Topology.Name != "file", "topology.name", "mixes by the weights in a graph's file, and %s has none; set topology: {name: file, path: FILE}", c.Topology.Name)
	return errors.Join(problems...)
}
