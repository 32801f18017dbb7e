// Package attack describes how a simulated server misbehaves, for research on defences.
//
// An attack changes what a server sends or trains on from the outside, so it
// works under every algorithm. The adversary still mixes with its true model.
package attack

import "math/rand/v2"

// An Attack is the ways in which a server lies. A nil function leaves it honest in that respect.
//
// The functions are called for several servers at once, and again after a resume.
// So they must keep no state, and draw only from the Situation's Rand.
type Attack struct {
	// Strength is used where adversary.strength is 0.
	Strength float64
	// Share says what the strength is a share of, such as "labels", if it is
	// one. A strength above 1 is then refused.
	Share string

	// Label gives the class, from 0 to classes−1, that a sample is trained as. It
	// is called before the run, for each sample of the server's shard in turn.
	Label func(class, classes int, s Situation) int
	// Vector changes a private copy of a vector that the server sends. It is
	// called for each vector of a message, and all receivers get the result.
	Vector func(v []float32, s Situation)
	// Loss gives the loss that the server reports for the receiver's model.
	Loss func(honest float64, s Situation) float64
	// Centrality gives the centrality that the server claims to the receiver.
	Centrality func(honest float64, s Situation) float64
}

// Nobody is the Receiver of a lie that is not told to one server in particular.
const Nobody = -1

// A Situation is what an adversary knows when it lies. Nothing in it is from an
// earlier round. Label is told only Server, Strength and Rand.
type Situation struct {
	Server, Round int
	// Receiver is who is told a loss or a centrality. Elsewhere it is Nobody.
	Receiver int
	// Strength is adversary.strength, or else the attack's own.
	Strength float64
	// Degree is the count of neighbours that the server states with its model
	// in this round. It is 0 before the model is sent.
	Degree int
	// Start is the model from which the server last trained in this round, or
	// nil if it has not trained yet. Where servers send a change in place of a
	// model, as under choco, its trainable values are zero.
	Start []float32
	// Losses has the loss of the server's model on each neighbour's shard, as
	// far as it has heard them in this round.
	Losses map[int]float64
	// Index says which vector of a message this is. The model is 0, and its Extra vectors follow.
	Index int
	// Rand is seeded by the run's seed, the server, and the message if there is one.
	Rand *rand.Rand
}
