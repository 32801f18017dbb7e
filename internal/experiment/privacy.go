package experiment

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/privacy"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

const epsilonMeasure = "epsilon"

// A Budget is what a private run will spend.
type Budget struct {
	// Noise is the config's, or the least that meets its epsilon.
	Noise float64
	// Epsilon is that of the last round: infinite without noise, and NaN if it cannot be foreseen.
	Epsilon float64
	// Hedge is "at most " or "about " where the network, or a program's own code, decides how often a server trains.
	Hedge string
}

// checkPrivacy refuses what the accountant's bound would not cover.
func (p *Plan) checkPrivacy() error {
	c, name := p.Config, p.Config.Algorithm.Name
	if !c.Privacy.Enabled() || p.algorithm.Wiring == nil {
		return nil
	}
	var problems []error
	refuse := func(broken bool, format string, values ...any) {
		if broken {
			problems = append(problems, fmt.Errorf("privacy.unit: %s %s", c.Privacy.Unit, fmt.Sprintf(format, values...)))
		}
	}
	hasBatchNorm := slices.ContainsFunc(p.tensors(), func(t actors.Tensor) bool { return t.BatchNorm })
	refuse(hasBatchNorm, "does not cover batch norm, whose statistics come from the data with no noise; use a model without it, such as one with model.norm: group")
	if c.Privacy.Unit == config.PrivateServers {
		star := c.Algorithm.Shape().Star
		refuse(!star, "needs a coordinator that draws the servers and adds noise to their sum in each round, and %s has none; use privacy.unit: sample", name)
		refuse(star && p.algorithm.Steps > 1, "covers one reply a round, and %s asks for %d", name, p.algorithm.Steps)
		refuse(star && p.algorithm.Needs&actors.NoDefense != 0, "clips and blurs the updates, and %s keeps a sum that needs them whole", name)
		refuse(problems == nil && p.failsWith(func(e *actors.Experiment) { e.PrivateServers = &stage.Privacy{Clip: 1} }),
			"covers replies that hold a model and nothing else, and those of %s hold more", name)
		refuse(c.Algorithm.Defense != "none", "shows the coordinator only a noisy sum, and the defence %s needs each update; set algorithm.defense: none", c.Algorithm.Defense)
		return errors.Join(problems...)
	}
	refuse(c.Device != "cpu", "clips each sample's gradient, which only device: cpu can do")
	refuse(c.Algorithm.Defense == "guard", "does not cover guard, whose losses read the shard with no noise; choose median, trimmed-mean or krum")
	refuse(p.failsWith(func(e *actors.Experiment) { e.PrivateSamples = true }), "does not cover %s, whose losses read the shard with no noise; choose another algorithm, such as metropolis", name)
	refuse(c.Privacy.Epsilon > 0 && c.Algorithm.Shape().Async && c.Network.Throttles(),
		"cannot find the noise for privacy.epsilon, since under %s a limit on bandwidth decides how often a server trains; give privacy.noise", name)
	if p.Model != nil && !hasBatchNorm {
		err := p.Model.CheckPrivacy()
		refuse(err != nil, "does not cover this model: %v", err)
	}
	return errors.Join(problems...)
}

// planBudget follows the checks.
func (p *Plan) planBudget() error {
	c := p.Config.Privacy
	if !c.Enabled() {
		return nil
	}
	b := &Budget{}
	exposures, err := p.exposures(b)
	switch {
	case c.Noise != nil:
		if b.Noise = *c.Noise; err != nil {
			b.Epsilon = math.NaN()
		}
	case err != nil:
		return fmt.Errorf("privacy.epsilon: needs to know how often a server trains, and a trial of %s on a toy model did not tell (%w); give privacy.noise",
			p.Config.Algorithm.Name, err)
	default:
		if b.Noise, err = privacy.Noise(c.Epsilon, c.Delta, exposures...); err != nil {
			return err
		}
		p.Notes = append(p.Notes, fmt.Sprintf("privacy.epsilon %v needs a noise of %.6g", c.Epsilon, b.Noise))
	}
	if c.Unit == config.PrivateServers && p.Config.Algorithm.Shape().Own {
		p.Notes = append(p.Notes, "ε covers the global model only, and not the servers' own, which are the ones that are tested and saved")
	}
	for _, e := range exposures {
		b.Epsilon = max(b.Epsilon, privacy.Epsilon(e.Q, b.Noise, e.Steps, c.Delta))
	}
	p.Budget = b
	return nil
}

// exposures foresees how often the data will be read, and sets the budget's hedge.
func (p *Plan) exposures(b *Budget) ([]privacy.Exposure, error) {
	c := p.Config
	if c.Privacy.Unit == config.PrivateServers {
		return []privacy.Exposure{p.exposure(0, c.Rounds)}, nil
	}
	switch async := c.Algorithm.Shape().Async; {
	case async && c.Network.Throttles(), p.registry.own[c.Algorithm.Name] && !c.Algorithm.IsRule():
		b.Hedge = "about "
	case !async && (c.Network.Drops() || slices.ContainsFunc(c.Network.Absences, func(a config.Absence) bool { return a.Leader != nil })):
		b.Hedge = "at most "
	}
	trainings, err := p.foreseeTrainings(c.Rounds, patiently)
	sizes, mostSteps := p.shardSizes(), map[float64]int{}
	for server, count := range trainings {
		e := p.exposure(sizes[server], count)
		mostSteps[e.Q] = max(mostSteps[e.Q], e.Steps)
	}
	// A server that is drawn less often and no more times than another spends no more.
	var worst []privacy.Exposure
	for _, q := range slices.Backward(slices.Sorted(maps.Keys(mostSteps))) {
		if len(worst) == 0 || mostSteps[q] > worst[len(worst)-1].Steps {
			worst = append(worst, privacy.Exposure{Q: q, Steps: mostSteps[q]})
		}
	}
	return worst, err
}

// exposure is that of a shard after so many trainings or, if servers are private, rounds.
func (p *Plan) exposure(shard, times int) privacy.Exposure {
	c := p.Config
	if c.Privacy.Unit == config.PrivateServers {
		return privacy.Exposure{Q: c.Algorithm.Shape().Fraction, Steps: times}
	}
	return privacy.Exposure{Q: min(1, float64(c.Train.BatchSize)/float64(shard)), Steps: times * stepsTrained(c.Train, shard)}
}

// addEpsilon gives a round the most that any server has spent, from the trainings that really took place.
func (r *run) addEpsilon(row *runfolder.Round, reports []*wire.Report) {
	if r.Budget == nil || r.Budget.Noise == 0 {
		return
	}
	c, before := r.Config.Privacy, r.progress.Epsilon
	spend := func(e privacy.Exposure) {
		if r.accountants[e.Q] == nil {
			r.accountants[e.Q] = privacy.New(e.Q, r.Budget.Noise)
		}
		// JSON has no infinity, to which a tiny noise would overflow.
		r.progress.Epsilon = min(max(r.progress.Epsilon, r.accountants[e.Q].Epsilon(e.Steps, c.Delta)), math.MaxFloat64)
	}
	if c.Unit == config.PrivateServers {
		spend(r.exposure(0, row.Round))
	}
	for _, report := range reports {
		if id := int(report.GetActor()); c.Unit == config.PrivateSamples && id < r.servers() {
			spend(r.exposure(r.kit.ShardSizes[id], int(report.GetTrainings())))
		}
	}
	if c.Epsilon > 0 && before <= c.Epsilon && r.progress.Epsilon > c.Epsilon {
		r.say(fmt.Sprintf("warning: ε has passed privacy.epsilon in round %d, since %s trains more often than its first rounds foretold", row.Round, r.Config.Algorithm.Name))
	}
	setMeasure(&row.Measures, epsilonMeasure, r.progress.Epsilon)
}
