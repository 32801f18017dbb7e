package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/measure"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/wire"
)

// outcome is the models at the end of a round, and how they score.
type outcome struct {
	// all has every holder's model. counted has those that the figures cover.
	all, counted []*wire.Model
	// consensus is that of the counted models.
	consensus        measure.Consensus
	test, validation *wire.Score
	// local has each server's scores under eval.local.
	local []*wire.Model
	// detail is nil but for the last round. So is global, which is for servers that have their own models besides.
	detail *detail
	global []float32
}

func (r *run) isHonest(id int) bool {
	_, attacks := slices.BinarySearch(adversaries(r.Config), id)
	return !attacks
}

// counted lists the holders that a round's figures cover. Of servers' own models, these are
// the honest ones. With no global model, the absent are left out, unless all are.
func (r *run) counted(round int) []int {
	holders := r.exp.Holders(round)
	shape := r.Config.Algorithm.Shape()
	if !shape.Own {
		return holders
	}
	honest := slices.DeleteFunc(holders, func(id int) bool { return !r.isHonest(id) })
	present := slices.DeleteFunc(slices.Clone(honest), func(id int) bool { return r.exp.Network.Away(id, round) })
	if len(present) == 0 || !shape.Apart {
		return honest
	}
	return present
}

// tested draws eval.servers of the counted: as far as can be, the same in every round.
func (r *run) tested(counted []int) []int {
	want := sampled(len(counted), r.Config.Eval.Servers)
	if want == len(counted) {
		return counted
	}
	drawn := slices.DeleteFunc(seed.Seed(r.Config.Seed).Stream("tested").Perm(r.servers()), func(id int) bool {
		_, isCounted := slices.BinarySearch(counted, id)
		return !isCounted
	})
	return drawn[:want]
}

// test fetches and scores the models. The actors are at rest meanwhile, so the
// time that it takes can be told apart from training.
func (r *run) test(ctx context.Context, round int) (*outcome, error) {
	defer r.stopwatch.pause()()
	counted := r.counted(round)
	o := &outcome{test: &wire.Score{}, validation: &wire.Score{}}
	var err error
	if round < r.Config.Rounds {
		o.all, err = r.monitor.Models(ctx, round, r.tested(counted), false)
	} else {
		o.detail = newDetail(r.kit.Test, r.positiveClass())
		o.all, err = r.monitor.ModelsInDetail(ctx, round, r.tested(counted), o.detail.batch(), o.detail.take)
	}
	if err == nil && r.Config.Eval.Local > 0 {
		o.local, err = r.monitor.TestLocally(ctx, round)
	}
	if err == nil && o.detail != nil && r.algorithm.OwnModels {
		o.global, err = r.monitor.Global(ctx, round)
	}
	if err != nil {
		return nil, err
	}
	var vectors [][]float32
	for _, model := range o.all {
		if _, isCounted := slices.BinarySearch(counted, int(model.GetActor())); !isCounted {
			continue
		}
		test, validation := scoresOf(model)
		if test.GetSamples() > 0 && (math.IsNaN(test.Loss()) || math.IsInf(test.Loss(), 0)) {
			return nil, divergence{fmt.Errorf("%s diverged in round %d: its test loss is not finite", r.exp.Name(int(model.GetActor())), round)}
		}
		o.test.Add(test)
		o.validation.Add(validation)
		o.counted, vectors = append(o.counted, model), append(vectors, model.GetValues())
	}
	o.consensus = measure.ConsensusOf(vectors, r.Model.Trainable())
	return o, nil
}

func scoresOf(model *wire.Model) (test, validation *wire.Score) {
	test, validation = &wire.Score{}, &wire.Score{}
	for _, part := range model.GetParts() {
		test.Add(part.GetTest())
		validation.Add(part.GetValidation())
	}
	return test, validation
}
