package algorithms

import (
	"cmp"
	"maps"
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

func init() { register("fedbuff", fedBuff{}, "FedBuff", nguyen2022federated) }

// fedBuff is from Nguyen et al. 2022, "Federated Learning with Buffered
// Asynchronous Aggregation". An update that arrives s versions late joins a buffer
// as Δ(1+s)^−staleness. A full buffer ends the round:
//
//	x += η_s·(the buffer's plain mean)
//
// After each arrival, and any step that it causes, the model goes to an idle server.
//
// Our choices: a defence sees the mean of one server's updates, so that a fast
// server has one vote. If every server is away, the buffer is used as it is.
// A server's samples and upload count in the round in which they reach the
// coordinator, which learns of a lost one when it would have come.
type fedBuff struct {
	serverRate
	Concurrency int     `range:"[0,10000000]" doc:"How many servers train at any time; 0 is all."`
	Buffer      int     `range:"[0,1000000]" doc:"How many updates make a round; 0 is 10, or concurrency if that is less."`
	Staleness   float64 `default:"0.5" range:"[0,)" doc:"An update that is s rounds late counts for (1+s) to the minus this."`
}

func (o fedBuff) Algorithm() (actors.Algorithm, error) {
	return actors.Algorithm{
		Wiring: actors.AsyncStar(o.Concurrency), Server: trainAndReply, Coordinator: o.coordinator, MinServers: o.Concurrency,
		MixSize: o.size(), Measures: []string{"staleness"}, Summary: "FedAvg that steps when a buffer of updates is full (Nguyen et al. 2022)",
	}, nil
}

func (o fedBuff) size() int { return cmp.Or(o.Buffer, min(10, cmp.Or(o.Concurrency, 10))) }

func (o fedBuff) coordinator(n *actors.Node) {
	x, buffer := n.Model(), map[int]actors.Msg{}
	size := cmp.Or(o.Buffer, min(o.size(), n.Servers()))
	for updates := 0; updates < size && n.Dispatch(actors.Msg{Values: x}) > 0; {
		reply, ok := n.Earliest()
		if !ok {
			continue
		}
		updates++
		n.Record("staleness", reply.Staleness)
		// The update becomes a model, x plus its discounted Δ, and joins its server's mean.
		trained := vec.Add(n.Trainable(x), vec.Pow(1+reply.Staleness, -o.Staleness), n.Delta(reply.Values, reply.Asked))
		model, own := slices.Concat(trained, reply.Values[len(trained):]), buffer[reply.From]
		own.From, own.Weight = reply.From, own.Weight+1
		own.Values = vec.Add(own.Values, 1/own.Weight, vec.Sub(model, own.Values))
		buffer[reply.From] = own
	}
	if mean, ok := n.Mix(slices.Collect(maps.Values(buffer))); ok {
		n.SetModel(mean.Step(x, o.ServerRate, mean.Delta(x)))
	}
}

const nguyen2022federated = `@inproceedings{nguyen2022federated,
  author = {Nguyen, John and Malik, Kshitiz and Zhan, Hongyuan and Yousefpour, Ashkan and Rabbat, Mike and Malek, Mani and Huba, Dzmitry},
  title = {Federated Learning with Buffered Asynchronous Aggregation},
  booktitle = {International Conference on Artificial Intelligence and Statistics},
  pages = {3581--3607},
  year = {2022},
}`
