package algorithms

import "github.com/starling-fl/starling/actors"

func init() { register("ditto", ditto{}, "Ditto", li2021ditto) }

// ditto is from Li et al. 2021, "Ditto: Fair and Robust Federated Learning
// Through Personalization". It is FedAvg, and each chosen server also trains a
// model v_i of its own, which starts as the first weights:
//
//	g += λ(v_i − x)
//
// Our choices: v_i has an optimizer of its own. It is trained after the reply has
// left, so the deadline does not cover it.
type ditto struct {
	FedAvg
	Lambda float64 `default:"0.1" range:"[0,1e18]" doc:"How hard a server's own model is pulled towards the global one."`
}

func (o ditto) Algorithm() (actors.Algorithm, error) {
	a := o.With(o.server, nil)
	a.OwnModels, a.Summary = true, "FedAvg, and a model for each server that is pulled towards it (Li et al. 2021)"
	return a, nil
}

func (o ditto) server(n *actors.Node) {
	in, ok := n.Accept()
	if !ok {
		return
	}
	y, ok := n.Train(in.Values, actors.Local{})
	if !ok {
		return
	}
	n.Reply(actors.Msg{Values: y.Model})
	if v, ok := n.Train(n.Model(), actors.Local{Anchor: in.Values, Mu: o.Lambda, Track: "own"}); ok {
		n.SetModel(v.Model)
	}
}

const li2021ditto = `@inproceedings{li2021ditto,
  author = {Li, Tian and Hu, Shengyuan and Beirami, Ahmad and Smith, Virginia},
  title = {Ditto: Fair and Robust Federated Learning Through Personalization},
  booktitle = {International Conference on Machine Learning},
  pages = {6357--6368},
  year = {2021},
}`
