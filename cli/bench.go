package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/experiment"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/models"
)

const (
	benchBatch   = 16
	benchClasses = 10
)

// throughput is a model's samples a second on one core.
type throughput struct {
	Model      string  `json:"model"`
	Train      float64 `json:"train_samples_per_second"`
	Eval       float64 `json:"eval_samples_per_second"`
	TrainShare float64 `json:"train_share_of_peak"`
	EvalShare  float64 `json:"eval_share_of_peak"`
	Peak       float64 `json:"peak_gflops"`
	Kernels    string  `json:"kernels"`
}

func (a *app) benchCommand() *cobra.Command {
	var asJSON bool
	var limit float64
	command := &cobra.Command{
		Use:   "bench [MODEL]...",
		Short: "Measure how fast models train and evaluate on one core",
		Long: `Measures samples a second on one core, with Adam at batch 16, on random images:
32x32x3 for ResNets and 28x28x1 for the rest. Each rate is also given as a share of
the core's measured FMA peak, counting the arithmetic of direct convolution.
The default models are lenet, cnn and resnet20.`,
		ValidArgs: experiment.ModelNames(a.registry),
		RunE: func(command *cobra.Command, names []string) error {
			if !(limit > 0 && limit <= 3600) {
				return config.Invalid(fmt.Errorf("--seconds: must be above 0 and at most 3600, got %v", limit))
			}
			if len(names) == 0 {
				names = []string{"lenet", "cnn", "resnet20"}
			}
			return a.bench(command.Context(), names, time.Duration(limit*float64(time.Second)), asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each model")
	command.Flags().Float64Var(&limit, "seconds", 3, "how long to measure each rate")
	return command
}

func (a *app) bench(ctx context.Context, names []string, limit time.Duration, asJSON bool) error {
	benchmarks, problems := make([]benchmark, len(names)), make([]error, len(names))
	for i, name := range names {
		benchmarks[i], problems[i] = a.newBenchmark(strings.ToLower(name))
	}
	if err := config.Invalid(problems...); err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	peak := kernel.Peak()
	if !asJSON {
		a.logf("one core, %s kernels, FMA peak %.1f GFLOP/s; samples a second:", kernel.Path(), peak/1e9)
	}
	for _, b := range benchmarks {
		t, err := b.measure(ctx, limit, peak)
		if err == nil && asJSON {
			err = json.NewEncoder(a.stdout).Encode(t)
		} else if err == nil {
			err = a.print(fmt.Sprintf("%-10s train %8.0f (%3.0f%% of peak)   evaluate %8.0f (%3.0f%% of peak)\n", t.Model, t.Train, 100*t.TrainShare, t.Eval, 100*t.EvalShare))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type benchmark struct {
	name  string
	shape data.Shape
	model *models.Model
}

func (a *app) newBenchmark(name string) (benchmark, error) {
	b := benchmark{name: name, shape: data.Shape{Height: 28, Width: 28, Channels: 1}}
	if strings.HasPrefix(name, "resnet") {
		b.shape = data.Shape{Height: 32, Width: 32, Channels: 3}
	}
	c, err := config.Load("", []string{"model.name=" + strconv.Quote(name)}, a.methods())
	if err != nil {
		return b, err
	}
	network, err := experiment.Network(a.registry, c)
	if err == nil {
		b.model, err = models.New(network, b.shape, benchClasses)
	}
	return b, err
}

func (b benchmark) measure(ctx context.Context, limit time.Duration, peak float64) (throughput, error) {
	cost := b.model.Cost(benchBatch)
	// A call takes about a quarter of a second at most, like a round on a small shard.
	set, indices, err := randomImages(b.shape, 64*min(max(int(peak/4/cost.TrainFlops/64), 1), 16))
	if err != nil {
		return throughput{}, err
	}
	engine, err := models.NewEngine(b.model, "cpu")
	if err != nil {
		return throughput{}, err
	}
	defer engine.Close()
	rng := seed.Seed(1).Stream("bench")
	params := b.model.Init(rng)
	var state models.OptimizerState
	training := models.Training{Set: set, Indices: indices, Epochs: 1, BatchSize: benchBatch, Rate: 1e-4, Optimizer: models.Optimizer{Name: "adam"}, Rand: rng}
	trained, err := rate(limit, func() (models.Score, error) { return engine.Train(ctx, params, &state, training) })
	if err != nil {
		return throughput{}, err
	}
	evaluated, err := rate(limit, func() (models.Score, error) { return engine.Evaluate(ctx, params, set, indices, nil) })
	share := func(flops float64) float64 { return math.Round(1000*flops/peak) / 1000 }
	return throughput{
		Model: b.name, Train: math.Round(trained), Eval: math.Round(evaluated),
		TrainShare: share(trained * cost.TrainFlops), EvalShare: share(evaluated * cost.EvalFlops),
		Peak: math.Round(peak/1e8) / 10, Kernels: kernel.Path(),
	}, err
}

// rate gives samples a second, after one call that pays for compiling.
func rate(limit time.Duration, call func() (models.Score, error)) (float64, error) {
	_, err := call()
	samples, start := 0, time.Now()
	for err == nil && (samples == 0 || time.Since(start) < limit) {
		var score models.Score
		score, err = call()
		samples += score.Samples
	}
	return float64(samples) / time.Since(start).Seconds(), err
}

func randomImages(shape data.Shape, samples int) (*data.Set, []int32, error) {
	rng := seed.Seed(1).Stream("bench images")
	pixels, labels, indices := make([]byte, samples*shape.Size()), make([]int32, samples), make([]int32, samples)
	for i := range pixels {
		pixels[i] = byte(rng.Uint32())
	}
	for i := range labels {
		labels[i], indices[i] = rng.Int32N(benchClasses), int32(i)
	}
	set, err := data.NewImages(shape, strings.Split("0123456789", ""), pixels, labels)
	return set, indices, err
}
