package algorithms

import (
	"math/rand/v2"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/topology"
)

func init() { register("epidemic", epidemic{}, "Epidemic Learning", devos2023epidemic) }

// epidemic is EL-Local, from De Vos et al. 2023, "Epidemic Learning: Boosting
// Decentralized Learning with Randomized Communication". In each round a server
// sends to a few others, drawn from the seed, and takes the plain mean of its own
// model and those that came.
type epidemic struct {
	Peers int `default:"3" range:"[1,10000000]" doc:"How many others a server sends to in each round."`
}

func (o epidemic) Algorithm() (actors.Algorithm, error) {
	draw := func(servers, _ int, rng *rand.Rand) (*topology.Graph, error) {
		return topology.RandomOut(servers, o.Peers, rng)
	}
	return actors.Algorithm{
		Wiring: actors.MeshOver(draw), Server: consensus{1}.round, Uniform: true, MinServers: o.Peers + 1, MixSize: o.Peers + 1,
		Summary: "Gossip with fresh random peers in each round (De Vos et al. 2023)", FixedWeights: true,
	}, nil
}

const devos2023epidemic = `@inproceedings{devos2023epidemic,
  author = {De Vos, Martijn and Farhadkhani, Sadegh and Guerraoui, Rachid and Kermarrec, Anne-Marie and Pires, Rafael and Sharma, Rishi},
  title = {Epidemic Learning: Boosting Decentralized Learning with Randomized Communication},
  booktitle = {Advances in Neural Information Processing Systems},
  volume = {36},
  year = {2023},
}`
