package algorithms

import (
	"time"

	"github.com/starling-fl/starling/actors"
)

func init() { register("async-gossip", asyncGossip{}, "gossip learning", hegedus2019gossip) }

// asyncGossip is gossip learning, after Hegedűs et al. 2019, "Gossip Learning as
// a Decentralized Alternative to Federated Learning". Each server loops at its own
// speed: it trains, sends y_i to its neighbours, and takes the plain mean of y_i
// and each neighbour's newest model that has arrived since it last mixed.
//
// Our choices: a turn cannot end while the last one's model is still being sent, and
// a model that is replaced before its turn on the receiver's link is passed over. So a
// slow link builds no backlog. A server that is away gives up the training in hand.
type asyncGossip struct {
	Period time.Duration `default:"1s" doc:"The virtual time that counts as a round."`
}

func (o asyncGossip) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.AsyncMesh(o.Period), Server: o.turn, Uniform: true, FixedWeights: true,
		Measures: []string{"staleness"}, Summary: "Gossip in which each server goes at its own speed (Hegedűs et al. 2019)",
	}, nil
}

func (asyncGossip) turn(n *actors.Node) {
	trainOwnModel(n)
	heard := n.Exchange(actors.Msg{Values: n.Model()})
	for _, m := range heard {
		if m.From != n.ID() {
			n.Record("staleness", m.Staleness)
		}
	}
	adoptMean(n, heard)
}

const hegedus2019gossip = `@inproceedings{hegedus2019gossip,
  author = {Heged{\H{u}}s, Istv{\'a}n and Danner, G{\'a}bor and Jelasity, M{\'a}rk},
  title = {Gossip Learning as a Decentralized Alternative to Federated Learning},
  booktitle = {Distributed Applications and Interoperable Systems},
  pages = {74--90},
  year = {2019},
}`
