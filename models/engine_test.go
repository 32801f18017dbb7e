package models

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// smallModels has every layer, at sizes that the portable kernels train quickly.
func smallModels(t *testing.T) map[string]*Model {
	all := map[string]*Model{}
	for name, network := range map[string]Network{"lenet": LeNet(), "cnn": CNN(), "resnet8": ResNet(8), "mlp": MLP(12, 7), "layers": layersNetwork} {
		all[name] = need(New(network, smallImage, 5))(t)
	}
	return all
}

func TestEveryKernelPathGivesTheSameBits(t *testing.T) {
	before := kernel.Path()
	t.Cleanup(func() { must(t, kernel.Use(before)) })
	set := noiseSet(t, smallImage, 5, 7)
	for name, m := range smallModels(t) {
		paths := map[string][]string{}
		for _, path := range kernel.Paths() {
			must(t, kernel.Use(path))
			e, params := cpuEngine(t, m), m.Init(seeded(1))
			trained := need(e.Train(t.Context(), params, &OptimizerState{}, oneEpoch(set, 4)))(t)
			evaluated := need(e.Evaluate(t.Context(), params, set, upTo(7), nil))(t)
			hash := sha256.New()
			must(t, m.WriteValues(hash, params))
			result := fmt.Sprintf("%x %v %v", hash.Sum(nil), trained, evaluated)
			paths[result] = append(paths[result], path)
		}
		if len(paths) != 1 {
			t.Errorf("%s differs between kernels: %v", name, paths)
		}
	}
}

func TestASamplesLogitsDoNotDependOnItsBatch(t *testing.T) {
	const samples, classes = 37, 5
	set := noiseSet(t, smallImage, classes, samples)
	for name, m := range smallModels(t) {
		e, params := cpuEngine(t, m), m.Init(seeded(1))
		all := make([]float32, samples*classes)
		need(e.Evaluate(t.Context(), params, set, upTo(samples), all))(t)
		for _, count := range []int{1, 2, 3, 7, 18} {
			some := make([]float32, count*classes)
			need(e.Evaluate(t.Context(), params, set, upTo(samples)[samples-count:], some))(t)
			if !slices.Equal(some, all[len(all)-len(some):]) {
				t.Errorf("%s: the last %d samples differ when evaluated alone", name, count)
			}
		}
		if !slices.Equal(params, m.Init(seeded(1))) {
			t.Errorf("%s: evaluation changed the parameters", name)
		}
	}
}

// Any worker may get any server's job, so what an engine did before must not show.
func TestAUsedEngineEqualsANewOne(t *testing.T) {
	set := noiseSet(t, smallImage, 5, 21)
	for name, m := range smallModels(t) {
		used, vector := cpuEngine(t, m), m.Init(seeded(9))
		need(used.Train(t.Context(), vector, &OptimizerState{}, oneEpoch(set, 8)))(t)
		need(used.Evaluate(t.Context(), vector, set, upTo(21), nil))(t)
		var results []string
		for _, e := range []*Engine{used, cpuEngine(t, m)} {
			copy(vector, m.Init(seeded(1))) // the same memory, with other values
			evaluated := need(e.Evaluate(t.Context(), vector, set, upTo(21), nil))(t)
			trained := need(e.Train(t.Context(), vector, &OptimizerState{}, oneEpoch(set, 5)))(t)
			results = append(results, fmt.Sprint(evaluated, trained, dot(vector, vector)))
		}
		if results[0] != results[1] {
			t.Errorf("%s: a used engine gave %s, and a new one %s", name, results[0], results[1])
		}
	}
}

func TestSteadyWorkAllocatesNothing(t *testing.T) {
	set := noiseSet(t, smallImage, 5, 19)
	for name, m := range smallModels(t) {
		e, params, state, training := cpuEngine(t, m), m.Init(seeded(1)), OptimizerState{}, oneEpoch(set, 8)
		training.Augment = data.Augment{Crop: 1, Flip: true}
		ctx := t.Context()
		if allocations := testing.AllocsPerRun(2, func() {
			_, trainErr := e.Train(ctx, params, &state, training)
			_, evalErr := e.Evaluate(ctx, params, set, training.Indices, nil)
			must(t, errors.Join(trainErr, evalErr))
		}); allocations != 0 {
			t.Errorf("%s allocates %v times a round", name, allocations)
		}
	}
}

func TestEachEpochVisitsTheShardOnceInANewOrder(t *testing.T) {
	m := need(New(MLP(3), tableRow, 2))(t)
	e, set := cpuEngine(t, m), noiseSet(t, tableRow, 2, 40)
	training := oneEpoch(set, 4)
	training.Indices, training.Epochs = upTo(40)[10:33], 2

	// At a rate of 0 the order cannot matter, and the score shows which samples were seen.
	training.Rate = 0
	params, state := m.Init(seeded(1)), OptimizerState{}
	trained := need(e.Train(t.Context(), params, &state, training))(t)
	once := need(e.Evaluate(t.Context(), params, set, training.Indices, nil))(t)
	checkScore(t, "two epochs", trained, Score{Samples: 2 * 23, Correct: 2 * once.Correct, LossSum: 2 * once.LossSum})
	if state.Steps != 2*6 || !slices.Equal(training.Indices, upTo(40)[10:33]) {
		t.Errorf("took %d steps, and left the shard as %v", state.Steps, training.Indices)
	}

	// Two epochs equal two single ones, unshuffled, on the orders that the source gives.
	training.Rate, training.Rand = 0.1, seeded(5)
	need(e.Train(t.Context(), params, &OptimizerState{}, training))(t)
	want, state, source := m.Init(seeded(1)), OptimizerState{}, seeded(5)
	training.Epochs, training.Rand = 1, rand.New(highest{})
	for range 2 {
		source.Shuffle(23, reflect.Swapper(training.Indices))
		need(e.Train(t.Context(), want, &state, training))(t)
	}
	if !slices.Equal(params, want) {
		t.Error("the epochs were not shuffled by Training.Rand")
	}
}

func TestABatchAboveTheShardIsTheShard(t *testing.T) {
	m := need(New(MLP(3), tableRow, 2))(t)
	e, set := cpuEngine(t, m), noiseSet(t, tableRow, 2, 9)
	exact, huge := m.Init(seeded(1)), m.Init(seeded(1))
	need(e.Train(t.Context(), exact, &OptimizerState{}, oneEpoch(set, 9)))(t)
	need(e.Train(t.Context(), huge, &OptimizerState{}, oneEpoch(set, math.MaxInt)))(t)
	if !slices.Equal(exact, huge) {
		t.Error("the two batch sizes trained differently")
	}
}

func TestManyBatchSizesKeepFewGraphs(t *testing.T) {
	builds := 0
	m := need(New(then(func(_ *Builder, x *graph.Node) *graph.Node { builds++; return x }), tableRow, 2))(t)
	e, params, set := cpuEngine(t, m), m.Init(seeded(1)), noiseSet(t, tableRow, 2, 2*maxGraphs)
	builds = 0
	for short := 1; short < set.Len(); short++ {
		for _, size := range []int{set.Len(), short} {
			training := oneEpoch(set, size)
			training.Indices = upTo(size)
			need(e.Train(t.Context(), params, &OptimizerState{}, training))(t)
		}
	}
	if kept := len(e.runner.(*cpuRunner).programs.entries); kept != maxGraphs || builds != set.Len() {
		t.Errorf("kept %d graphs and built %d, want %d and one for each of %d sizes", kept, builds, maxGraphs, set.Len())
	}
}

func TestDropoutDropsItsShareInTrainingOnly(t *testing.T) {
	// The first logit is the sum of a vector that goes through dropout. From zero, on a sample
	// of class 0, its gradient is -1/2 times the mask.
	const size, rate = 4000, 0.25
	m := need(New(func(b *Builder, x *graph.Node) *graph.Node {
		sum := graph.ReduceAllSum(b.Dropout(b.Param("p", Constant(0), size), rate))
		column := graph.BroadcastToDims(sum, dim(x, 0), 1)
		return graph.Concatenate([]*graph.Node{column, graph.ZerosLike(column)}, 1)
	}, tableRow, 2))(t)
	e, params, set := cpuEngine(t, m), m.Init(seeded(1)), noiseSet(t, tableRow, 2, 1)
	training := oneEpoch(set, 1)
	training.Optimizer, training.Rate = Optimizer{Name: "sgd"}, 1
	need(e.Train(t.Context(), params, &OptimizerState{}, training))(t)
	kept := slices.DeleteFunc(slices.Clone(params), func(v float32) bool { return v == 0 })
	near(t, "the share kept", float64(len(kept))/size, 1-rate, 0.03)
	near(t, "the smallest step", float64(slices.Min(kept)), 0.5/(1-rate), 1e-6)
	near(t, "the largest step", float64(slices.Max(kept)), 0.5/(1-rate), 1e-6)

	logits := make([]float32, 2)
	need(e.Evaluate(t.Context(), params, set, upTo(1), logits))(t)
	near(t, "the sum in evaluation", float64(logits[0]), float64(len(kept))*0.5/(1-rate), 0.1)
}

func TestBatchNormOnOneRowUsesItsRunningStatistics(t *testing.T) {
	m := need(New(then(func(b *Builder, x *graph.Node) *graph.Node { return b.BatchNorm("bn", x) }), tableRow, 2))(t)
	e, params, set := cpuEngine(t, m), m.Init(seeded(1)), noiseSet(t, tableRow, 2, 8)
	need(e.Train(t.Context(), params, &OptimizerState{}, oneEpoch(set, 4)))(t)
	statistics := slices.Clone(params[m.Trainable():])
	want := need(e.Evaluate(t.Context(), params, set, upTo(8), nil))(t)
	training := oneEpoch(set, 1)
	training.Rate = 0
	checkScore(t, "single rows", need(e.Train(t.Context(), params, &OptimizerState{}, training))(t), want)
	if !slices.Equal(statistics, params[m.Trainable():]) {
		t.Error("single rows moved the running statistics")
	}
}

func TestReLUHasNoGradientAtZero(t *testing.T) {
	m := need(New(MLP(4), tableRow, 2))(t)
	params := m.Init(seeded(1))
	hidden := params[:6*4+4]
	clear(hidden)
	need(cpuEngine(t, m).Train(t.Context(), params, &OptimizerState{}, oneEpoch(noiseSet(t, tableRow, 2, 5), 5)))(t)
	if dot(hidden, hidden) != 0 {
		t.Errorf("the hidden layer moved to %v", hidden)
	}
}

func TestEngineRefusesBadArguments(t *testing.T) {
	m := need(New(MLP(), tableRow, 2))(t)
	e, params, set := cpuEngine(t, m), m.Init(seeded(1)), noiseSet(t, tableRow, 2, 4)
	for want, spoil := range map[string]func(*Training, *OptimizerState){
		"set is nil":             func(c *Training, _ *OptimizerState) { c.Set = nil },
		"samples are 12x11x3":    func(c *Training, _ *OptimizerState) { c.Set = noiseSet(t, smallImage, 2, 4) },
		"model has 2 classes":    func(c *Training, _ *OptimizerState) { c.Set = noiseSet(t, tableRow, 3, 4) },
		"no sample 4":            func(c *Training, _ *OptimizerState) { c.Indices = upTo(5) },
		"batch size (0)":         func(c *Training, _ *OptimizerState) { c.BatchSize = 0 },
		"not NaN":                func(c *Training, _ *OptimizerState) { c.Rate = Schedule{Name: "cosine"}.Rate(1, 1) },
		"steps (-1)":             func(c *Training, _ *OptimizerState) { c.Steps = -1 },
		"needs a count of steps": func(c *Training, _ *OptimizerState) { c.FirstBatch = 1 },
		"needs Order":            func(c *Training, _ *OptimizerState) { c.Steps = 1 },
		"epoch 0 is nil":         func(c *Training, _ *OptimizerState) { c.Steps, c.Order = 1, func(int) *rand.Rand { return nil } },
		"clip norm":              func(c *Training, _ *OptimizerState) { c.ClipNorm = -1 },
		"Anchor has 3 values":    func(c *Training, _ *OptimizerState) { c.Correction.Anchor = make([]float32, 3) },
		"Shift has 0 values":     func(c *Training, _ *OptimizerState) { c.Correction.Shift = []float32{} },
		"Mu must be":             func(c *Training, _ *OptimizerState) { c.Correction.Mu = math.NaN() },
		"no Anchor":              func(c *Training, _ *OptimizerState) { c.Correction.Mu = 1 },
		"give a copy":            func(c *Training, _ *OptimizerState) { c.Correction = Correction{Anchor: params, Mu: 1} },
		"nesterov needs":         func(c *Training, _ *OptimizerState) { c.Optimizer = Optimizer{Name: "sgd", Nesterov: true} },
		"asks for -1 vectors":    func(c *Training, _ *OptimizerState) { c.Optimizer.Custom = stepper{vectors: -1} },
		"random source":          func(c *Training, _ *OptimizerState) { c.Rand = nil },
		`optimizer "lion"`:       func(c *Training, _ *OptimizerState) { c.Optimizer.Name = "lion" },
		"adam needs 28":          func(_ *Training, s *OptimizerState) { s.Steps = 3 },
	} {
		training, state := oneEpoch(set, 2), OptimizerState{}
		spoil(&training, &state)
		_, err := e.Train(t.Context(), params, &state, training)
		wantError(t, err, want)
	}
	_, err := e.Evaluate(t.Context(), params[1:], set, upTo(4), nil)
	wantError(t, err, "has 13 values")
	_, err = e.Evaluate(t.Context(), params, set, upTo(4), make([]float32, 3))
	wantError(t, err, "logits has 3")
	_, err = NewEngine(m, "tpu")
	wantError(t, err, `"tpu"`)
	e.Close()
	_, err = e.Evaluate(t.Context(), params, set, upTo(4), nil)
	wantError(t, err, "closed")
}

// countdown is cancelled after a number of checks.
type countdown struct {
	context.Context
	checks int
}

func (c *countdown) Err() error {
	if c.checks--; c.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsBetweenBatches(t *testing.T) {
	m := need(New(MLP(), tableRow, 2))(t)
	set := noiseSet(t, tableRow, 2, 4*deviceEvalBatch)
	for _, e := range []*Engine{cpuEngine(t, m), deviceEngine(t, m)} {
		_, trainErr := e.Train(&countdown{t.Context(), 2}, m.Init(seeded(1)), &OptimizerState{}, oneEpoch(set, 4))
		score, evalErr := e.Evaluate(&countdown{t.Context(), 2}, m.Init(seeded(1)), set, upTo(set.Len()), nil)
		if !errors.Is(trainErr, context.Canceled) || !errors.Is(evalErr, context.Canceled) || score.Samples == 0 {
			t.Errorf("%T gave %v, and %v after %d samples", e.runner, trainErr, evalErr, score.Samples)
		}
	}
}
