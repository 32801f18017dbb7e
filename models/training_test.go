package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cpu/kernel"
)

func epochOrder(epoch int) *rand.Rand { return seeded(uint64(100 + epoch)) }

func scaled(v []float32, factor float32) []float32 {
	for i := range v {
		v[i] *= factor
	}
	return v
}

// A stepper is not comparable, so it would panic in a cache's key.
type stepper struct {
	vectors int
	step    func(Step)
}

func (s stepper) Vectors() int   { return s.vectors }
func (s stepper) Step(step Step) { s.step(step) }

// trained gives the model's first weights after each of the trainings in turn.
func trained(t *testing.T, e *Engine, trainings ...Training) []float32 {
	t.Helper()
	params, state := e.model.Init(seeded(1)), OptimizerState{}
	for _, training := range trainings {
		training.Rand = seeded(2)
		need(e.Train(t.Context(), params, &state, training))(t)
	}
	return params
}

func TestStepsTakeAnyStretchOfTheWalk(t *testing.T) {
	shard, rng := upTo(40)[7:30], seeded(3)
	for range 200 {
		training := Training{
			Indices: shard, BatchSize: []int{1, 4, 22, 23, math.MaxInt}[rng.IntN(5)],
			Steps: 1 + rng.IntN(20), FirstBatch: rng.IntN(30), InOrder: rng.IntN(4) == 0, Order: epochOrder,
		}
		var all, got [][]int32
		for epoch := range 50 {
			order := slices.Clone(shard)
			if !training.InOrder {
				epochOrder(epoch).Shuffle(len(order), reflect.Swapper(order))
			}
			all = slices.AppendSeq(all, slices.Chunk(order, training.BatchSize))
		}
		must(t, new(walk).eachEpoch(training, func(_, samples []int32) error {
			got = slices.AppendSeq(got, slices.Chunk(slices.Clone(samples), training.BatchSize))
			return nil
		}))
		if want := all[training.FirstBatch:][:training.Steps]; !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v took %v, want %v", training, got, want)
		}
	}
}

func TestEqualTrainingsGiveEqualBits(t *testing.T) {
	m := need(New(MLP(8), tableRow, 3))(t)
	e, plain := cpuEngine(t, m), oneEpoch(noiseSet(t, tableRow, 3, 10), 4)
	with := func(change func(*Training)) Training {
		training := plain
		change(&training)
		return training
	}
	stretch := func(first, steps int) Training {
		return with(func(c *Training) { c.Epochs, c.FirstBatch, c.Steps, c.Order = 0, first, steps, epochOrder })
	}
	for name, pair := range map[string][2][]Training{
		"a Mu of 0":        {{plain}, {with(func(c *Training) { c.Correction.Anchor = m.Init(seeded(5)) })}},
		"a far clip":       {{plain}, {with(func(c *Training) { c.ClipNorm = 1e6 })}},
		"AdamW, no decay":  {{plain}, {with(func(c *Training) { c.Optimizer.Name = "adamw" })}},
		"a walk in pieces": {{stretch(0, 8)}, {stretch(0, 2), stretch(2, 5), stretch(7, 1)}},
		"steps and epochs": {{with(func(c *Training) { c.InOrder, c.Epochs = true, 2 })}, {with(func(c *Training) { c.InOrder, c.Steps = true, 6 })}},
	} {
		if !slices.Equal(trained(t, e, pair[0]...), trained(t, e, pair[1]...)) {
			t.Errorf("%s: the bits differ", name)
		}
	}
}

// fullTraining uses all the arithmetic that a step can have.
func fullTraining(t *testing.T, m *Model, o Optimizer) Training {
	training := oneEpoch(noiseSet(t, m.input, m.classes, 14), 4)
	training.Rate, training.Optimizer, training.ClipNorm = 0.05, o, 0.5
	training.FirstBatch, training.Steps, training.Order = 2, 9, epochOrder
	training.Correction = Correction{Anchor: m.Init(seeded(5))[:m.trainable], Mu: 0.3, Shift: scaled(m.Init(seeded(6)), 0.1)[:m.trainable]}
	return training
}

var newerOptimizers = []Optimizer{
	{Name: "sgd", Momentum: 0.8, Nesterov: true, WeightDecay: 0.1},
	{Name: "adamw", WeightDecay: 2},
}

// torchStepper does the whole of a training's step in float64, as PyTorch's manual has it.
func torchStepper(t Training, clipped *int) Stepper {
	return stepper{2, func(s Step) {
		factor := min(1, t.ClipNorm/(math.Sqrt(dot(s.Gradient, s.Gradient))+1e-6))
		if factor < 1 {
			*clipped++
		}
		c, count := t.Correction, float64(s.Count)
		for i := range s.Params {
			p, m, v := float64(s.Params[i]), float64(s.Moments[0][i]), float64(s.Moments[1][i])
			g := factor*float64(s.Gradient[i]) + float64(c.Shift[i]) + c.Mu*(p-float64(c.Anchor[i]))
			if t.Optimizer.Name == "adamw" {
				m, v = 0.9*m+0.1*g, 0.999*v+0.001*g*g
				p -= s.Rate * (s.WeightDecay*p + m/(1-math.Pow(0.9, count))/(math.Sqrt(v/(1-math.Pow(0.999, count)))+1e-8))
			} else {
				g += s.WeightDecay * p
				m = t.Optimizer.Momentum*m + g
				p -= s.Rate * (g + t.Optimizer.Momentum*m)
			}
			s.Params[i], s.Moments[0][i], s.Moments[1][i] = float32(p), float32(m), float32(v)
		}
	}}
}

func TestAStepIsClipThenCorrectionThenOptimizer(t *testing.T) {
	m := need(New(MLP(8), tableRow, 3))(t)
	for _, o := range newerOptimizers {
		training, clipped := fullTraining(t, m, o), 0
		reference := training
		reference.ClipNorm, reference.Correction = 0, Correction{}
		reference.Optimizer = Optimizer{Name: "torch", WeightDecay: o.WeightDecay, Custom: torchStepper(training, &clipped)}
		want := trained(t, cpuEngine(t, m), reference, reference)
		if clipped == 0 || clipped == 2*training.Steps {
			t.Errorf("%s: %d steps were clipped, and the test needs both kinds", o.Name, clipped)
		}
		for _, e := range []*Engine{cpuEngine(t, m), deviceEngine(t, m)} {
			for i, got := range trained(t, e, training, training) {
				near(t, fmt.Sprintf("%s on %T: parameter %d", o.Name, e.runner, i), float64(got), float64(want[i]), 1e-5)
			}
		}
	}
}

func TestDeviceWalksAndCorrectsAsTheCPUDoes(t *testing.T) {
	m := need(New(MLP(8), data.Shape{Height: 3, Width: 4, Channels: 2}, 3))(t)
	device := deviceEngine(t, m) // one for all, so that a stale graph would show
	for name, change := range map[string]func(*Training){
		"augment":  func(c *Training) { c.Augment = data.Augment{Crop: 1, Flip: true} },
		"in order": func(c *Training) { c.InOrder = true },
		"epochs":   func(c *Training) { c.InOrder, c.Steps, c.FirstBatch, c.Epochs = true, 0, 0, 2 },
		"no shift": func(c *Training) { c.Correction.Shift = nil },
		"no pull":  func(c *Training) { c.Correction.Mu = 0 },
		"other mu": func(c *Training) { c.Correction.Mu = 2 },
		"no clip":  func(c *Training) { c.ClipNorm = 0 },
	} {
		training := fullTraining(t, m, Optimizer{Name: "sgd"})
		training.Indices = training.Indices[3:]
		change(&training)
		want := trained(t, cpuEngine(t, m), training)
		for i, got := range trained(t, device, training) {
			near(t, name, float64(got), float64(want[i]), 1e-5)
		}
	}
}

func TestCorrectedStepsHaveTheSameBitsOnEveryPathAndAllocateNothing(t *testing.T) {
	before := kernel.Path()
	t.Cleanup(func() { must(t, kernel.Use(before)) })
	m := need(New(MLP(30), tableRow, 3))(t)
	custom := Optimizer{Custom: stepper{1, func(s Step) { kernel.Accumulate(s.Params, s.Gradient) }}}
	for _, o := range append([]Optimizer{{Name: "sgd"}, custom}, newerOptimizers...) {
		e, training := cpuEngine(t, m), fullTraining(t, m, o)
		training.InOrder, training.Correction.Gradient = true, func(gradient, _ []float32) { gradient[0] = 0 }
		want := trained(t, e, training)
		for _, path := range kernel.Paths() {
			must(t, kernel.Use(path))
			if !slices.Equal(trained(t, e, training), want) {
				t.Errorf("%q differs on the path %s", o.Name, path)
			}
		}
		ctx, state := t.Context(), OptimizerState{}
		if n := testing.AllocsPerRun(2, func() { need(e.Train(ctx, want, &state, training))(t) }); n != 0 {
			t.Errorf("%q allocates %v times a round", o.Name, n)
		}
	}
}

func TestTheHookComesLastBeforeTheOptimizer(t *testing.T) {
	m := need(New(MLP(8), tableRow, 3))(t)
	training := fullTraining(t, m, Optimizer{Name: "sgd"})
	training.Correction.Gradient = func(gradient, params []float32) { copy(gradient, params) }
	got := trained(t, cpuEngine(t, m), training)
	for i, first := range m.Init(seeded(1)) {
		near(t, "a parameter", float64(got[i]), float64(first)*math.Pow(1-0.05, 9), 1e-6)
	}
}

func TestGoCodeInAStepIsBlamedOnTheCPUAndRefusedOnADevice(t *testing.T) {
	m := need(New(MLP(), tableRow, 2))(t)
	hooked := oneEpoch(noiseSet(t, tableRow, 2, 4), 2)
	custom := hooked
	hooked.Correction.Gradient = func(gradient, _ []float32) { gradient[len(gradient)] = 0 }
	custom.Optimizer = Optimizer{Name: "lion", Custom: stepper{0, func(s Step) { clear(s.Moments[0]) }}}
	for name, training := range map[string]Training{"Gradient": hooked, `optimizer "lion"`: custom} {
		_, err := cpuEngine(t, m).Train(t.Context(), m.Init(seeded(1)), &OptimizerState{}, training)
		wantError(t, err, name, "out of range", "(at training_test.go:")
		_, err = deviceEngine(t, m).Train(t.Context(), m.Init(seeded(1)), &OptimizerState{}, training)
		wantError(t, err, name, "only the device cpu")
	}
}
