package cpu

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/support/exceptions"
)

// network has a little of every kind of step. Its images come after its weights.
func network(batch int) example {
	dims := [][]int{{3, 3, 2, 16}, {16}, {3, 3, 16, 32}, {32, 10}, {batch, 10, 10, 2}}
	return example{name: "network", dims: dims, fn: func(x []*graph.Node) *graph.Node {
		y := halve(relu(addBias(convSame(x[4], x[0]), graph.Tanh(x[1]))))
		y = graph.MeanPool(graph.Sigmoid(convSame(y, x[2]))).Window(2).Done()
		y = standardize(graph.ReduceMean(graph.Concatenate([]*graph.Node{y, graph.Neg(graph.Square(y))}, 1), 1, 2), 1)
		// The shortcut of a single sample is shaped like a bias.
		return graph.LogSoftmax(graph.Add(graph.MatMul(y, x[3]), graph.Slice(y, graph.AxisRange(), graph.AxisRange(0, 10))))
	}}
}

const networkWeights = 4

func TestANetwork(t *testing.T) { network(3).check(t) }

func TestARunAllocatesNothing(t *testing.T) {
	p := network(4).compile(t, New(), 0)
	inputs := inputsFor(p, rand.New(rand.NewPCG(1, 1)))
	outputs := run(p, inputs)
	if n := testing.AllocsPerRun(5, func() { p.Run(inputs, outputs) }); n != 0 {
		t.Errorf("%v allocations a run", n)
	}
}

func TestInputsAreNeverWritten(t *testing.T) {
	p := network(2).compile(t, New(), 0)
	inputs := inputsFor(p, rand.New(rand.NewPCG(1, 1)))
	run(p, inputs)
	if !sameBits(inputs, inputsFor(p, rand.New(rand.NewPCG(1, 1)))) {
		t.Error("an input changed")
	}
}

func TestASampleDoesNotDependOnItsBatch(t *testing.T) {
	const batch = 19
	b := New()
	all, one := network(batch).forwardOnly().compile(t, b, 0), network(1).forwardOnly().compile(t, b, 0)
	inputs := inputsFor(all, rand.New(rand.NewPCG(1, 1)))
	together := run(all, inputs)[0]
	for i := range batch {
		alone := run(one, append(slices.Clone(inputs[:networkWeights]), nth(inputs[networkWeights], i, 200)))
		if !sameBits(alone, [][]float32{nth(together, i, 10)}) {
			t.Errorf("sample %d differs when it is alone", i)
		}
	}
}

func TestHeldWorkIsKept(t *testing.T) {
	rng, b, e := rand.New(rand.NewPCG(1, 1)), New(), network(2).forwardOnly()
	p, plain, larger := e.compile(t, b, networkWeights), e.compile(t, b, 0), network(8).compile(t, b, 0)
	if p.heldSteps != 3 {
		t.Errorf("%d steps are hoisted, want the two packings and the bias", p.heldSteps)
	}
	got := [][]float32{make([]float32, 20)}
	for model := range 2 {
		inputs := inputsFor(p, rng)
		if model == 0 {
			p.RunHeld(inputs, got) // with nothing to keep yet
		} else {
			p.Run(inputs, got)
		}
		run(larger, inputsFor(larger, rng)) // grows the arena, and writes all over it
		inputs[networkWeights] = randomFloats(rng, 400)
		p.RunHeld(inputs, got)
		if !sameBits(got, run(plain, inputs)) {
			t.Errorf("model %d: RunHeld differs from Run", model)
		}
	}
}

func TestOutputsThatAreNotFreshResults(t *testing.T) {
	b := New()
	g := graph.NewGraph(b, "outputs")
	x := parameters(g, dtypes.Float32, [][]int{{2}, {2}, {3}})
	sum := graph.Add(x[0], x[1])
	p, err := b.Compile(g, 1, sum, graph.Reshape(sum, 2, 1), x[1], graph.Neg(x[0]), graph.ZerosLike(x[0]), graph.Square(sum))
	if err != nil {
		t.Fatal(err)
	}
	inputs := [][]float32{{1, 2}, {10, 20}, {0, 0, 0}}
	want := [][]float32{{11, 22}, {11, 22}, {10, 20}, {-1, -2}, {0, 0}, {121, 484}}
	got := run(p, inputs)
	for _, output := range got {
		output[0] = nan
	}
	if p.RunHeld(inputs, got); !sameBits(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheArenaIsReused(t *testing.T) {
	const size, layers = 64, 20
	p := of2("deep", dims(size, size), dims(size, size), func(x, w *graph.Node) *graph.Node {
		for range layers {
			x = graph.Tanh(graph.MatMul(x, w))
		}
		return x
	}).forwardOnly().compile(t, New(), 0)
	if p.Bytes() > 3*4*size*size {
		t.Errorf("%d bytes for layers of %d", p.Bytes(), 4*size*size)
	}
	if want := 2.0 * layers * size * size * size; p.Flops() != want {
		t.Errorf("%v operations, want %v", p.Flops(), want)
	}
}

func TestWhatIsLackingIsNamed(t *testing.T) {
	for want, fn := range map[string]func(x *graph.Node) *graph.Node{
		"Round":   graph.Round,
		"Gather":  func(x *graph.Node) *graph.Node { return graph.Gather(x, graph.Const(x.Graph(), []int32{0, 0})) },
		"Float64": func(x *graph.Node) *graph.Node { return graph.ConvertDType(x, dtypes.Float64) },
		"Bool":    graph.IsPositive,
		"Div on Int32": func(x *graph.Node) *graph.Node {
			return graph.DivScalar(graph.ConvertDType(x, dtypes.Int32), 2)
		},
		"max pooling": func(x *graph.Node) *graph.Node { return halve(graph.InsertAxes(x, -1)) },
		"size is even": func(x *graph.Node) *graph.Node {
			return graph.Gradient(graph.ReduceAllSum(conv(x, graph.OnesLike(x))), x)[0]
		},
	} {
		b := New()
		g := graph.NewGraph(b, want)
		var err error
		if caught := exceptions.TryCatch[error](func() {
			_, err = b.Compile(g, 0, fn(parameters(g, dtypes.Float32, [][]int{{2, 2, 2, 2}})[0]))
		}); caught != nil {
			err = caught
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one that names %s", err, want)
		}
	}
}

func TestAWrongLengthIsNamed(t *testing.T) {
	p := of1("negate", dims(3), graph.Neg).forwardOnly().compile(t, New(), 0)
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "input 0 has 2 floats, want 3") {
			t.Errorf("got the panic %q", message)
		}
	}()
	p.Run([][]float32{{1, 2}}, [][]float32{make([]float32, 3)})
}
