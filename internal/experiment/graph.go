package experiment

import (
	"fmt"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/topology"
)

func (p *Plan) readGraph() (err error) {
	c := p.Config
	if !c.Algorithm.Shape().Graph || c.Topology.Name != "file" || c.Topology.Path == "" {
		return nil
	}
	// An algorithm that cannot be built is reported with the other checks of it.
	switch algorithm, _ := p.registry.algorithm(c); {
	case algorithm.Needs&actors.GivenWeights != 0:
		p.Graph, err = topology.ReadMixingFile(c.Topology.Path, c.Topology.Directed)
	case c.Topology.Directed:
		p.Graph, err = topology.ReadDirectedFile(c.Topology.Path)
	default:
		p.Graph, err = topology.ReadFile(c.Topology.Path)
	}
	if err != nil {
		return fmt.Errorf("topology.path: %w", err)
	}
	p.Notes = append(p.Notes, p.Graph.Notes()...)
	return p.settleServers(p.Graph.Len(), "the graph in "+c.Topology.Path)
}
