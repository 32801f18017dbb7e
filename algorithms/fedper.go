package algorithms

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/starling-fl/starling/actors"
)

func init() { register("fedper", fedPer{}, "FedPer", arivazhagan2019federated) }

// fedPer is from Arivazhagan et al. 2019, "Federated Learning with
// Personalization Layers". Some layers never leave a server, and the rest is FedAvg.
//
// Our choice: a server's own model, absent or not, is the latest average with its own personal layers.
type fedPer struct {
	FedAvg
	Personal []string `doc:"The layers that never leave a server, named as in model.safetensors, such as fc or layer3. Default: the last."`
}

func (o fedPer) Algorithm() (actors.Algorithm, error) {
	a := o.With(nil, nil)
	a.Personal, a.Summary = o.choose, "FedAvg with layers that stay with each server (Arivazhagan et al. 2019)"
	return a, nil
}

func (o fedPer) choose(all []actors.Tensor) (personal []actors.Tensor, err error) {
	var layers []string
	for _, t := range all {
		layer := t.Name
		if dot := strings.LastIndex(layer, "."); dot > 0 {
			layer = layer[:dot]
		}
		if !slices.Contains(layers, layer) {
			layers = append(layers, layer)
		}
	}
	names := o.Personal
	if len(names) == 0 {
		names = layers[len(layers)-1:]
	}
	within := func(t actors.Tensor, name string) bool { return strings.HasPrefix(t.Name+".", name+".") }
	for _, name := range names {
		if !slices.ContainsFunc(all, func(t actors.Tensor) bool { return within(t, name) }) {
			return nil, fmt.Errorf("algorithm.personal names %q, but the model's layers are %s", name, strings.Join(layers, ", "))
		}
	}
	for _, t := range all {
		if slices.ContainsFunc(names, func(name string) bool { return within(t, name) }) {
			personal = append(personal, t)
		}
	}
	if len(personal) == len(all) {
		return nil, errors.New("algorithm.personal covers the whole model, so nothing would be averaged; name fewer layers, or use the algorithm local")
	}
	return personal, nil
}

const arivazhagan2019federated = `@article{arivazhagan2019federated,
  author = {Arivazhagan, Manoj Ghuhan and Aggarwal, Vinay and Singh, Aaditya Kumar and Choudhary, Sunav},
  title = {Federated Learning with Personalization Layers},
  journal = {arXiv preprint arXiv:1912.00818},
  year = {2019},
}`
