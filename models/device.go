package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/starling-fl/starling/data"
)

const (
	deviceEvalBatch = 256
	// maxUnscored is how many steps may be queued before the host waits for their scores.
	maxUnscored = 64
)

// A deviceRunner works on any GoMLX backend that has memory of its own, such as XLA's on a GPU.
// The shard, the vector and the optimizer's state go there once a round and stay. Like GoMLX,
// its inner methods panic on an error; train and evaluate turn that back into one.
type deviceRunner struct {
	model   *Model
	backend backends.Backend
	graphs  graphCache[deviceKey, deviceGraph]
	picks   graphCache[pickKey, *graph.Graph]
	walk    walk
	staging batch
	live    map[*tensors.Tensor]bool // freed when a call ends, as Go's collector cannot see their size
}

func newDeviceRunner(m *Model, backend backends.Backend) *deviceRunner {
	r := &deviceRunner{model: m, backend: backend, live: map[*tensors.Tensor]bool{}}
	r.graphs.compile = func(key deviceKey) (deviceGraph, error) { return m.compileDevice(backend, key) }
	r.graphs.release = func(g deviceGraph) { g.Finalize() }
	r.picks.compile = func(key pickKey) (*graph.Graph, error) { return m.compilePick(backend, key) }
	r.picks.release = (*graph.Graph).Finalize
	return r
}

// A deviceRound is the training of one server.
type deviceRound struct {
	*deviceRunner
	Training
	steps      int64
	fixedSizes [fixedInputs]int
	fixed      []*tensors.Tensor // those whose size is not 0
	state      []*tensors.Tensor // the vector, then the moments
	pool       []*tensors.Tensor // samples and labels
	unscored   []deviceBatch
	score      Score
}

type deviceBatch struct {
	indices        []int32
	logits, losses *tensors.Tensor
}

func (r *deviceRunner) train(ctx context.Context, params []float32, state *OptimizerState, t Training) (Score, error) {
	switch {
	case t.Privacy != nil:
		return Score{}, errors.New("training with Privacy clips each sample's gradient, which only the device cpu can do")
	case t.Optimizer.Custom != nil:
		return Score{}, fmt.Errorf("optimizer %q is a Custom one, in Go, which only the device cpu can run", t.Optimizer.Name)
	case t.Correction.Gradient != nil:
		return Score{}, errors.New("a correction's Gradient hook is Go code, which only the device cpu can run; Anchor, Mu and Shift run on any")
	}
	round := deviceRound{deviceRunner: r, Training: t, steps: state.Steps}
	vectors := slices.AppendSeq([][]float32{params}, slices.Chunk(state.Moments, r.model.trainable))
	err := r.freeing(func() {
		for _, vector := range vectors {
			round.state = append(round.state, r.upload(vector, len(vector)))
		}
		round.run(ctx)
		for i, vector := range vectors {
			r.download(vector, round.state[i])
		}
		state.Steps = round.steps
	})
	return round.score, err
}

func (r *deviceRound) run(ctx context.Context) {
	for i, values := range r.fixedValues() {
		if r.fixedSizes[i] = len(values); len(values) > 0 {
			r.fixed = append(r.fixed, r.upload(values, len(values)))
		}
	}
	check(r.walk.eachEpoch(r.Training, func(rows, samples []int32) error {
		switch {
		case r.Augment != data.Augment{}: // crops and flips are made on the host, afresh each epoch
			r.uploadPool(samples)
			rows = countUp(nil, len(samples))
		case r.pool == nil:
			r.uploadPool(r.Indices)
		}
		for start := 0; start < len(rows); start += min(r.BatchSize, len(rows)) {
			check(ctx.Err())
			end := start + min(r.BatchSize, len(rows)-start)
			r.step(rows[start:end], samples[start:end])
		}
		r.collectScores()
		return nil
	}))
}

func (r *deviceRound) uploadPool(indices []int32) {
	r.free(r.pool...)
	rows := roundUp(len(indices))
	r.staging.fill(r.model, rows, r.Set, indices, r.Augment, r.Rand)
	r.pool = r.uploadStaged(rows)
}

// step trains on those rows of the pool, which hold those samples.
func (r *deviceRound) step(rows, samples []int32) {
	pick, err := r.picks.get(pickKey{poolRows: r.pool[0].Shape().Dim(0), batch: len(rows)})
	check(err)
	rowNumbers := r.keep(tensors.FromFlatDataAndDimensions(rows, len(rows), 1))
	picked := r.execute(pick, r.pool[0], r.pool[1], rowNumbers)

	r.steps++
	step := r.graph(deviceKey{pass: pass{true, len(rows)}, optimizer: r.Optimizer, fixedSizes: r.fixedSizes})
	stepSize, correction := r.Optimizer.stepScalars(r.Rate, r.steps)
	inputs := append(r.state, r.upload([]float32{stepSize}), r.upload([]float32{correction}))
	inputs = append(inputs, picked...)
	for _, d := range step.dropouts {
		mask := make([]float32, d.size())
		d.draw(mask, r.Rand)
		inputs = append(inputs, r.upload(mask, d.dims...))
	}
	outputs := r.execute(step.Graph, slices.Concat(r.fixed, inputs)...)
	r.free(append(inputs, rowNumbers)...)
	r.state = outputs[2:]
	r.unscored = append(r.unscored, deviceBatch{samples, outputs[0], outputs[1]})
	if len(r.unscored) == maxUnscored {
		r.collectScores()
	}
}

func (r *deviceRound) collectScores() {
	for _, b := range r.unscored {
		r.addScore(&r.score, r.Set, b)
	}
	r.unscored = r.unscored[:0]
}

func (r *deviceRunner) evaluate(ctx context.Context, params []float32, set *data.Set, indices []int32, logits []float32) (Score, error) {
	var score Score
	err := r.freeing(func() {
		rows := min(deviceEvalBatch, roundUp(len(indices)))
		forward, vector := r.graph(deviceKey{pass: pass{false, rows}}), r.upload(params, len(params))
		for chunk := range slices.Chunk(indices, rows) {
			check(ctx.Err())
			r.staging.fill(r.model, rows, set, chunk, data.Augment{}, nil)
			staged := r.uploadStaged(rows)
			outputs := r.execute(forward.Graph, vector, staged[0], staged[1])
			start := score.Samples * r.model.classes
			batchLogits := r.addScore(&score, set, deviceBatch{chunk, outputs[0], outputs[1]})
			if logits != nil {
				copy(logits[start:], batchLogits)
			}
			r.free(staged...)
		}
	})
	return score, err
}

// addScore fetches and frees a batch's results, and returns its logits.
func (r *deviceRunner) addScore(score *Score, set *data.Set, b deviceBatch) []float32 {
	logits, losses := make([]float32, b.logits.Size()), make([]float32, b.losses.Size())
	r.download(logits, b.logits)
	r.download(losses, b.losses)
	r.free(b.logits, b.losses)
	score.add(set, b.indices, logits, losses)
	return logits
}

func (r *deviceRunner) close() {
	r.graphs.trim(0)
	r.picks.trim(0)
}

func (r *deviceRunner) graph(key deviceKey) deviceGraph {
	g, err := r.graphs.get(key)
	check(err)
	return g
}

func (r *deviceRunner) execute(g *graph.Graph, inputs ...*tensors.Tensor) []*tensors.Tensor {
	arguments := make([]any, len(inputs))
	for i, input := range inputs {
		arguments[i] = input
	}
	outputs := g.Run(arguments...)
	for _, output := range outputs {
		r.keep(output)
	}
	return outputs
}

func (r *deviceRunner) upload(values []float32, dims ...int) *tensors.Tensor {
	buffer, err := r.backend.BufferFromFlatData(0, values, shapes.Make(dtypes.Float32, dims...))
	check(err)
	t, err := tensors.FromBuffer(r.backend, buffer)
	check(err)
	return r.keep(t)
}

func (r *deviceRunner) uploadStaged(rows int) []*tensors.Tensor {
	return []*tensors.Tensor{r.upload(r.staging.x, r.model.inputDims(rows)...), r.upload(r.staging.labels, rows, r.model.labelWidth())}
}

func (r *deviceRunner) download(values []float32, t *tensors.Tensor) {
	check(tensors.ConstFlatData(t, func(flat []float32) { copy(values, flat) }))
}

func (r *deviceRunner) keep(t *tensors.Tensor) *tensors.Tensor {
	r.live[t] = true
	return t
}

func (r *deviceRunner) free(done ...*tensors.Tensor) {
	for _, t := range done {
		delete(r.live, t)
		check(t.FinalizeAll())
	}
}

// freeing calls work, and then frees what it left on the device, whether or not it failed.
func (r *deviceRunner) freeing(work func()) error {
	workErr := catch(work)
	return errors.Join(workErr, catch(func() { r.free(slices.Collect(maps.Keys(r.live))...) }))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
