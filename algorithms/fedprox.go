package algorithms

import "github.com/starling-fl/starling/actors"

func init() { register("fedprox", fedProx{}, "FedProx", li2020federated) }

// fedProx is from Li et al. 2020, "Federated Optimization in Heterogeneous
// Networks". It is FedAvg with a pull towards the global model in each step:
//
//	g += μ(y − x)
//
// Our choice: every server does all of its local work. One that misses the
// deadline is left out, as under FedAvg, and sends no partial result.
type fedProx struct {
	FedAvg
	Mu float64 `default:"0.01" range:"[0,1e18]" doc:"How hard each step is pulled towards the global model."`
}

func (o fedProx) Algorithm() (actors.Algorithm, error) {
	a := o.With(o.server, nil)
	a.Summary = "FedAvg with a proximal term (Li et al. 2020)"
	return a, nil
}

func (o fedProx) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	if y, ok := n.Train(in.Values, actors.Local{Anchor: in.Values, Mu: o.Mu}); ok {
		n.Reply(actors.Msg{Values: y.Model})
	}
}

const li2020federated = `@inproceedings{li2020federated,
  author = {Li, Tian and Sahu, Anit Kumar and Zaheer, Manzil and Sanjabi, Maziar and Talwalkar, Ameet and Smith, Virginia},
  title = {Federated Optimization in Heterogeneous Networks},
  booktitle = {Proceedings of Machine Learning and Systems},
  volume = {2},
  pages = {429--450},
  year = {2020},
}`
