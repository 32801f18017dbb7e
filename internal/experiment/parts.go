package experiment

import (
	"fmt"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/adversary"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/models"
)

// These build the parts that a config names, alike for a plan and on a worker.

func (r *Registry) algorithm(c *config.Config) (actors.Algorithm, error) {
	a := c.Algorithm
	if _, known := r.methods[a.Name]; !known {
		return actors.Algorithm{}, unknownName("algorithm.name", a.Name, r.methods.Names())
	}
	built, err := a.Build()
	if a.IsRule() {
		built.Rule = func() (aggregation.Weigher, error) { return r.rules.build(a.Name, c, a.Options) }
	}
	return built, err
}

func (r *Registry) mixer(c *config.Config) (aggregation.Mixer, error) {
	return r.mixers.build(c.Algorithm.Defense, c, c.Algorithm.DefenseOptions)
}

// compression is nil if the config has none.
func (r *Registry) compression(c *config.Config) (*stage.Compression, error) {
	s := c.Compression
	if !s.Enabled() {
		return nil, nil
	}
	compressor, err := r.compressors.build(s.Name, c, s.Options)
	return &stage.Compression{Compressor: compressor, Name: s.Name, ErrorFeedback: s.ErrorFeedback}, err
}

// usesMixer reports whether the defence takes the place of weighted means.
func usesMixer(c *config.Config) bool {
	return c.Algorithm.Defense != "none" && c.Algorithm.Defense != "guard"
}

func (r *Registry) adversary(c *config.Config) (a adversary.Adversary, err error) {
	if len(adversaries(c)) == 0 {
		return a, nil
	}
	a = adversary.Adversary{Name: c.Adversary.Attack, Strength: c.Adversary.Strength, Servers: adversaries(c), Seed: seed.Seed(c.Seed)}
	if a.Attack, err = r.attacks.build(a.Name, c, c.Adversary.Options); err != nil {
		return a, err
	}
	return a, a.Check()
}

// adversaries lists the servers that attack. Centralized training has none.
func adversaries(c *config.Config) []int {
	if c.Algorithm.Shape().Pooled {
		return nil
	}
	return c.Adversary.Servers
}

func (r *Registry) optimizer(c *config.Config) (o models.Optimizer, err error) {
	t := c.Train
	o = models.Optimizer{Name: t.Optimizer, Momentum: t.Momentum, Nesterov: t.Nesterov, WeightDecay: t.WeightDecay}
	if r.optimizers.reserves(t.Optimizer) {
		return o, nil
	}
	if o.Custom, err = r.optimizers.build(t.Optimizer, c, t.OptimizerOptions); err != nil {
		return models.Optimizer{}, err
	}
	return o, protect("train.optimizer", t.Optimizer, func() error {
		if count := o.Vectors(); count < 0 {
			return fmt.Errorf("it asks for %d vectors", count)
		}
		return nil
	})
}

func (r *Registry) model(c *config.Config, file *models.ONNX, train *data.Set) (model *models.Model, err error) {
	makeModel, err := r.modelMaker(c, file)
	if err != nil {
		return nil, err
	}
	var loss models.Loss
	if !r.losses.reserves(c.Train.Loss) {
		loss, err = r.losses.build(c.Train.Loss, c, c.Train.LossOptions)
	}
	if err != nil || train == nil {
		return nil, err
	}
	err = protect("model.name", c.Model.Name, func() (err error) {
		model, err = makeModel(train.Spec())
		return err
	})
	if err != nil || loss == nil {
		return model, err
	}
	err = protect("train.loss", c.Train.Loss, func() (err error) { model, err = model.WithLoss(loss); return err })
	return model, err
}
