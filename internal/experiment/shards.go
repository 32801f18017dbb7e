package experiment

import "fmt"

// noteLoneSamples warns of a Dirichlet draw whose servers are in part too small to learn anything.
func (p *Plan) noteLoneSamples() {
	lone := 0
	for _, shard := range p.Shards {
		if len(shard) == 1 {
			lone++
		}
	}
	if p.Config.Partition.Name == "dirichlet" && lone > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("the Dirichlet draw leaves %d of %d servers a single sample; raise partition.min_samples or partition.alpha", lone, len(p.Shards)))
	}
}
