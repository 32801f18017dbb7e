package experiment

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/task"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/models"
)

// checkTask refuses what needs classes where there are none. It follows checkAdversary.
func (p *Plan) checkTask() error {
	c, t := p.Config, p.Config.Task()
	var problems []error
	if !t.HasClasses() && p.adversary.Attack.Label != nil {
		problems = append(problems, fmt.Errorf("adversary.attack: %s changes a sample's class, and data.task: %s has no classes; choose an attack on models, such as sign-flip", c.Adversary.Attack, t))
	}
	if t == task.Regression && c.IsSet("train.loss") && p.registry.losses.reserves(c.Train.Loss) {
		problems = append(problems, fmt.Errorf("train.loss: %s needs classes; leave it out, and regression descends the %s", c.Train.Loss, t.Loss()))
	}
	if p.Data == nil {
		return errors.Join(problems...)
	}
	if classes := p.Data.Train.Classes(); c.Data.PositiveClass != "" && len(classes) != 2 {
		problems = append(problems, fmt.Errorf("data.positive_class: is for data with two classes, and this has %d", len(classes)))
	} else if p.positiveClass() < 0 {
		problems = append(problems, fmt.Errorf("data.positive_class: %q is not one of the classes, %s", c.Data.PositiveClass, someOf(classes)))
	}
	return errors.Join(problems...)
}

// positiveClass is the label that data.positive_class names, or -1 if there is no such class.
func (p *Plan) positiveClass() int {
	name, classes := p.Config.Data.PositiveClass, p.Data.Train.Classes()
	if name == "" {
		return 1
	}
	if exact := slices.Index(classes, name); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(classes, func(class string) bool {
		return nameKey(class) == nameKey(name)
	})
}

func toWire(s models.Score) *wire.Score {
	sums := task.Sums{Samples: int64(s.Samples), Correct: int64(s.Correct), Positions: int64(s.Positions), LossSum: s.LossSum}
	for _, output := range s.Outputs() {
		sums.Outputs = append(sums.Outputs, task.Output(output))
	}
	return wire.ScoreOf(sums)
}

// scored is a round, a server's row or a summary.
type scored interface {
	SetScore(runfolder.Split, task.Score, figure)
}

// setScores gives a row each of the task's scores on a split.
func (p *Plan) setScores(row scored, on runfolder.Split, s *wire.Score) {
	sums := s.Sums()
	for _, score := range p.Config.Task().Scores() {
		row.SetScore(on, score, figure(score.Of(sums)))
	}
}

// setMeanScores is setScores with the mean over the servers for which each score is defined.
func (p *Plan) setMeanScores(row scored, on runfolder.Split, servers []*wire.Score) {
	for _, score := range p.Config.Task().Scores() {
		var values []float64
		for _, s := range servers {
			if value := score.Of(s.Sums()); !math.IsNaN(value) {
				values = append(values, value)
			}
		}
		row.SetScore(on, score, figure(stat.Mean(values, nil)))
	}
}

// target is eval.target before it is reached, or nil if there is none.
func (p *Plan) target() *runfolder.Target {
	value := p.Config.Eval.Target
	if value == 0 {
		return nil
	}
	score, _ := p.Config.Task().Target(value)
	return runfolder.NewTarget(score, value)
}
