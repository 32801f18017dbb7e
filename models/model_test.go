package models

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/data"
)

func TestSizesAreThoseOfPyTorch(t *testing.T) {
	for name, c := range map[string]struct {
		network            Network
		input              data.Shape
		trainable, running int
	}{
		"lenet":    {LeNet(), mnistShape, 225_034, 0},
		"cnn":      {CNN(), mnistShape, 7_900, 0},
		"resnet20": {ResNet(20), cifarShape, 269_722, 2 * (7*16 + 6*32 + 6*64)},
		"resnet56": {ResNet(56), cifarShape, 853_018, 2 * (19*16 + 18*32 + 18*64)},
		"linear":   {MLP(), tableRow, 6*10 + 10, 0},
	} {
		m := need(New(c.network, c.input, 10))(t)
		if m.Trainable() != c.trainable || m.Size() != c.trainable+c.running {
			t.Errorf("%s has %d trainable of %d, want %d and %d more", name, m.Trainable(), m.Size(), c.trainable, c.running)
		}
	}
}

// then is a network of one step and a linear classifier.
func then(step Network) Network {
	return func(b *Builder, x *graph.Node) *graph.Node { return b.Dense("fc", b.Flatten(step(b, x)), b.Classes()) }
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	type node = *graph.Node
	for want, c := range map[string]struct {
		network Network
		input   data.Shape
	}{
		"the network is nil":       {nil, tableRow},
		"is empty":                 {MLP(), data.Shape{}},
		"table of 6 features":      {LeNet(), tableRow},
		"resnet20 is for images":   {ResNet(20), tableRow},
		"9x28x1 is too small":      {LeNet(), data.Shape{Height: 9, Width: 28, Channels: 1}},
		"8x3x1 is too small":       {CNN(), data.Shape{Height: 8, Width: 3, Channels: 1}},
		"6n+2":                     {ResNet(19), cifarShape},
		`"fc2.weight" has shape`:   {MLP(4, 0), tableRow},
		"past the limit":           {MLP(math.MaxInt), tableRow},
		"my own words":             {func(*Builder, node) node { panic("my own words") }, tableRow},
		"returned nil":             {func(*Builder, node) node { return nil }, tableRow},
		"logits shaped":            {func(b *Builder, x node) node { return b.Dense("fc", x, b.Classes()) }, tableRow},
		"nothing to train":         {func(b *Builder, x node) node { return b.Flatten(x) }, tableRow},
		"declared twice":           {then(func(b *Builder, x node) node { return b.Dense("fc", x, 2) }), tableRow},
		"needs an initializer":     {then(func(b *Builder, _ node) node { return b.Param("p", nil, 2, 2) }), tableRow},
		"Padding from 0":           {then(func(b *Builder, x node) node { return b.Conv("c", x, ConvOptions{Channels: 1, Kernel: 1, Padding: 1}) }), smallImage},
		"max-pool needs images":    {then(func(b *Builder, x node) node { return b.MaxPool(b.Flatten(x), 2) }), smallImage},
		"not divide into 4 groups": {then(func(b *Builder, x node) node { return b.GroupNorm("g", x, 4) }), tableRow},
		"under 1, not 1":           {then(func(b *Builder, x node) node { return b.Dropout(x, 1) }), tableRow},
		"nothing would feed":       {then(func(_ *Builder, x node) node { return graph.Parameter(x.Graph(), "p", x.Shape()) }), tableRow},
		"FFT":                      {then(func(_ *Builder, x node) node { return graph.Real(graph.RealFFT(x)) }), tableRow},
		"differs between calls": {then(func(b *Builder, x node) node {
			if b.Training() {
				return x
			}
			return b.LayerNorm("late", x)
		}), tableRow},
	} {
		_, err := New(c.network, c.input, 6)
		wantError(t, err, want)
	}
	_, err := New(MLP(), tableRow, 1)
	wantError(t, err, "at least 2 classes")
}

func TestSmallestInputsTrain(t *testing.T) {
	for name, shape := range map[string]data.Shape{
		"lenet":    {Height: 10, Width: 10, Channels: 1},
		"cnn":      {Height: 4, Width: 4, Channels: 5},
		"resnet20": {Height: 1, Width: 2, Channels: 1},
	} {
		m := need(New(testNetworks[name], shape, 2))(t)
		params := m.Init(seeded(1))
		// The last batch has one sample.
		score := need(cpuEngine(t, m).Train(t.Context(), params, &OptimizerState{}, oneEpoch(noiseSet(t, shape, 2, 5), 4)))(t)
		if math.IsNaN(score.LossSum+dot(params, params)) || slices.Equal(params, m.Init(seeded(1))) {
			t.Errorf("%s did not train: %+v", name, score)
		}
	}
}

func TestFirstWeightsFollowPyTorch(t *testing.T) {
	m := need(New(LeNet(), mnistShape, 10))(t)
	params := m.Init(seeded(1))
	for name, fanIn := range map[string]float64{"conv1.weight": 9, "conv2.weight": 288, "fc1.weight": 1600, "fc1.bias": 1600, "fc2.weight": 128} {
		values, bound := m.tensors[m.byName[name]].in(params), 1/math.Sqrt(fanIn)
		near(t, name+"'s largest", float64(slices.Max(values)), 0.95*bound, 0.05*bound)
		near(t, name+"'s smallest", float64(slices.Min(values)), -0.95*bound, 0.05*bound)
		// A uniform draw's square has the mean bound²/3 and a deviation of 0.3 bound².
		n := float64(len(values))
		near(t, name+"'s variance", dot(values, values)/n, bound*bound/3, 4*0.3*bound*bound/math.Sqrt(n))
	}

	m = need(New(ResNet(8), smallImage, 10))(t)
	params = m.Init(seeded(1))
	for name, want := range map[string]float32{"bn1.weight": 1, "bn1.bias": 0, "bn1.running_mean": 0, "bn1.running_var": 1} {
		if values := m.tensors[m.byName[name]].in(params); slices.Min(values) != want || slices.Max(values) != want {
			t.Errorf("%s starts as %v, want %v", name, values, want)
		}
	}
}

// The dense layer after Flatten stores its weights in the order of the graph that declared
// them. A graph that reaches the layer by another route must still mean the same.
func TestDenseAfterFlattenByEitherRoute(t *testing.T) {
	set := noiseSet(t, smallImage, 3, 4)
	var first []float32
	for _, detour := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		m := need(New(func(b *Builder, x *graph.Node) *graph.Node {
			x = b.Flatten(x)
			if b.Training() && detour[0] || !b.Training() && detour[1] {
				x = graph.Neg(graph.Neg(x))
			}
			return b.Dense("fc", x, b.Classes())
		}, smallImage, 3))(t)
		logits := make([]float32, 4*3)
		need(cpuEngine(t, m).Evaluate(t.Context(), m.Init(seeded(1)), set, upTo(4), logits))(t)
		if first == nil {
			first = logits
		}
		for i := range logits {
			near(t, "a logit", float64(logits[i]), float64(first[i]), 1e-5)
		}
	}
}

func TestCostCountsMultiplyAdds(t *testing.T) {
	cost := need(New(LeNet(), mnistShape, 10))(t).Cost(16)
	conv1, rest := 2.0*26*26*9*32, 2.0*(11*11*288*64+1600*128+128*10)
	near(t, "evaluation's operations", cost.EvalFlops, conv1+rest, 0.02*rest)
	// Each layer also finds two gradients, but the images need none.
	near(t, "training's operations", cost.TrainFlops, 2*conv1+3*rest, 0.06*rest)
	if gradient := int64(4 * 225_034); cost.EngineBytes < gradient || cost.EngineBytes > 20*gradient {
		t.Errorf("an engine takes %d bytes", cost.EngineBytes)
	}
}
