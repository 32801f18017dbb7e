package onnx

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/cpu"
)

// An evaluator is the host of a model that keeps the file's own weights.
type evaluator struct {
	graph      *graph.Graph
	vocabulary int // the fewest rows that ids are looked up in
}

func (e *evaluator) Tensor(t *Tensor) *graph.Node {
	return reshape(constantNode(e.graph, t.stored()), t.StoredDims()...)
}

func (*evaluator) BatchNorm(x, scale, offset, mean, variance *graph.Node, epsilon, _ float64) *graph.Node {
	return graph.InternalBatchNormForInference(x, scale, offset, mean, variance, float32(epsilon), -1)
}

func (*evaluator) Dropout(x *graph.Node, _ float64) *graph.Node { return x }
func (e *evaluator) Vocabulary(rows int)                        { e.vocabulary = min(e.vocabulary, rows) }

// A prediction is a compiled evaluation of one batch size.
type prediction struct {
	*cpu.Program
	dims       []int // of the output
	vocabulary int
}

func (m *Model) evaluation(backend *cpu.Backend, batch int, sample []int) (*evaluator, *graph.Node, error) {
	host := &evaluator{graph.NewGraph(backend, "predict"), math.MaxInt}
	dims := slices.Concat([]int{batch}, sample)
	if err := catch(func() { checkDims(dims) }); err != nil {
		return nil, nil, err
	}
	y, err := m.Build(host, graph.Parameter(host.graph, "x", shapes.Make(dtypes.Float32, dims...)), sample, false)
	return host, y, err
}

// Outputs counts the values that the model gives for a sample of that shape, or is 0 if it takes none.
func (m *Model) Outputs(sample []int) int {
	_, y, err := m.evaluation(cpu.New(), 2, sample)
	if err != nil {
		return 0
	}
	return y.Shape().Size() / 2
}

func (m *Model) compile(batch int, sample []int) (p prediction, err error) {
	backend := cpu.New()
	host, y, err := m.evaluation(backend, batch, sample)
	if err != nil {
		return p, err
	}
	p.dims, p.vocabulary = slices.Clone(y.Shape().Dimensions), host.vocabulary
	p.Program, err = backend.Compile(host.graph, 0, y)
	return p, err
}

func (p prediction) run(x []float32) []float32 {
	y := make([]float32, product(p.dims))
	p.Run([][]float32{x}, [][]float32{y})
	return y
}

// Predict evaluates the file, with its own weights, on samples of the given shape, whose first axis counts them.
func (m *Model) Predict(x []float32, dims []int) (y []float32, outputDims []int, err error) {
	fits := func(have, want int) bool { return have > 0 && (want == 0 || have == want) }
	if len(x) == 0 || len(dims) == 0 || !slices.EqualFunc(dims[1:], m.InputDims(), fits) {
		return nil, nil, fmt.Errorf("the samples have the shape %v, and the model takes a batch of %s", dims, m.DescribeInput())
	}
	batch, size := min(dims[0], 16), len(x)/dims[0]
	p, err := m.compile(batch, dims[1:])
	if err != nil {
		return nil, nil, err
	}
	notAnID := func(v float32) bool {
		return v != float32(math.Trunc(float64(v))) || v < 0 || float64(v) >= float64(p.vocabulary)
	}
	if i := slices.IndexFunc(x, notAnID); i >= 0 && p.vocabulary < math.MaxInt {
		return nil, nil, fmt.Errorf("sample %d holds %v, and the model takes ids from 0 to %d", i/size, x[i], p.vocabulary-1)
	}
	full := make([]float32, batch*size)
	for part := range slices.Chunk(x, len(full)) {
		copy(full, part)
		y = append(y, p.run(full)[:len(part)/size*product(p.dims[1:])]...)
	}
	return y, with(p.dims, 0, dims[0]), nil
}

// DescribeInput gives the shape of a sample, as "[3, 32, 32]".
func (m *Model) DescribeInput() string {
	words := make([]string, len(m.InputDims()))
	for i, length := range m.InputDims() {
		if words[i] = "any"; length > 0 {
			words[i] = fmt.Sprint(length)
		}
	}
	return "[" + strings.Join(words, ", ") + "]"
}

const batchFirst = "check that LSTM, GRU and transformer layers have batch_first=True, or are given a transposed input"

// CheckSamplesApart refuses a model in which one sample's output changes with another. It tries
// random samples of the given shape, unless that would be slow.
func (m *Model) CheckSamplesApart(sample []int) error {
	p, err := m.compile(2, sample)
	if err != nil || p.Bytes() > 1<<30 || p.Flops() > 1e11 {
		return err
	}
	rng, size := rand.New(rand.NewPCG(1, 1)), product(sample)
	draw := func(x []float32) []float32 {
		for i := range x {
			if x[i] = rng.Float32(); m.TakesIntegers() {
				x[i] = float32(rng.IntN(min(p.vocabulary, 100)))
			}
		}
		return x
	}
	x := draw(make([]float32, 2*size))
	for changed := range 2 { // a recurrent layer that runs along the batch carries a change only one way
		before := p.run(x)
		draw(x[changed*size:][:size])
		after, half := p.run(x), len(before)/2
		for i := range half {
			if at := (1-changed)*half + i; math.Abs(float64(after[at]-before[at])) > 0 { // NaN shows nothing
				return errors.New("a sample's output depends on the others in its batch; the batch must be the first axis, so " + batchFirst)
			}
		}
	}
	return nil
}

// checkNotAlongBatch is [Model.CheckSamplesApart] for a file whose batch is fixed at 1, where no samples can
// mix. A layer that took the batch for its sequence then has many sequences of one step, and learns no order.
func (c *call) checkNotAlongBatch(steps, sequences int) {
	if c.input.dims[0] == 1 && steps == 1 && sequences > 1 {
		fail("it runs along an axis of length 1, which may be the batch; %s; if so, export with a dynamic batch", batchFirst)
	}
}
