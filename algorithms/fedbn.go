package algorithms

import (
	"errors"
	"slices"

	"github.com/starling-fl/starling/actors"
)

func init() { register("fedbn", fedBN{}, "FedBN", li2021fedbn) }

// fedBN is from Li et al. 2021, "FedBN: Federated Learning on Non-IID Features
// via Local Batch Normalization". It is [fedPer] with every batch norm personal:
// its weights, and its running statistics.
type fedBN struct{ FedAvg }

func (o fedBN) Algorithm() (actors.Algorithm, error) {
	a := o.With(nil, nil)
	a.Personal, a.Summary = batchNorms, "FedAvg with batch norms that stay with each server (Li et al. 2021)"
	return a, nil
}

func batchNorms(all []actors.Tensor) ([]actors.Tensor, error) {
	norms := slices.DeleteFunc(all, func(t actors.Tensor) bool { return !t.BatchNorm })
	if len(norms) == 0 {
		return nil, errors.New("the model has no batch norm, so this would be fedavg; choose one that has, such as resnet20")
	}
	return norms, nil
}

const li2021fedbn = `@inproceedings{li2021fedbn,
  author = {Li, Xiaoxiao and Jiang, Meirui and Zhang, Xiaofei and Kamp, Michael and Dou, Qi},
  title = {{FedBN}: Federated Learning on Non-{IID} Features via Local Batch Normalization},
  booktitle = {International Conference on Learning Representations},
  year = {2021},
}`
