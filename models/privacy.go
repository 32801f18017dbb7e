package models

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/exact"
)

// Privacy makes training DP-SGD (Abadi et al. 2016), on the CPU only.
//
// Each step draws every one of the shard's n samples with chance q = min(1, BatchSize/n). Its
// gradient is the sum of theirs, each clipped to the length Clip, plus Gaussian noise of deviation
// Noise·Clip, all over q·n. A step that draws no sample is noise alone. An epoch is ⌈n/BatchSize⌉
// steps, and InOrder, FirstBatch and Order play no part.
//
// Samples and noise come from Training.Rand, so no two trainings may start it from one seed. The
// Score is of the samples that were drawn, which may be none, and has no noise.
type Privacy struct {
	Clip, Noise float64
}

func (p Privacy) check() error {
	switch {
	case !(p.Clip > 0) || math.IsInf(p.Clip, 0):
		return fmt.Errorf("privacy's clip must be finite and above 0, not %v", p.Clip)
	case !(p.Noise >= 0):
		return fmt.Errorf("privacy's noise must be at least 0, not %v", p.Noise)
	case p.Noise*p.Clip > math.MaxFloat32:
		return fmt.Errorf("privacy's noise (%v) times its clip (%v) must be a finite float32", p.Noise, p.Clip)
	}
	return nil
}

// Drawn batches come in every size. To keep programs few, one is cut into parts of at most
// maxPrivateRows, and each part is padded to a multiple of privateRowStep.
const (
	maxPrivateRows = 64
	privateRowStep = 4
)

// A privateRunner is what a cpuRunner needs for private steps.
type privateRunner struct {
	*cpuRunner
	single   cpuProgram
	clipped  graphCache[int, cpuProgram] // by rows; with no Program if the samples must go singly
	drawn    []int32
	padded   []int32
	most     [maxPrivateRows]float32
	limit    [1]float32
	addition []float32 // laid out like a parameter vector
}

func newPrivateRunner(r *cpuRunner) (*privateRunner, error) {
	tryOut, err := r.model.privacyTrial(r.backend)
	if err != nil {
		return nil, err
	}
	p := &privateRunner{cpuRunner: r, single: tryOut.single, addition: make([]float32, r.model.size)}
	p.clipped.compile = tryOut.compileClipped
	return p, nil
}

func (r *cpuRunner) trainPrivately(ctx context.Context, params []float32, state *OptimizerState, t Training) (score Score, err error) {
	if r.private == nil {
		if r.private, err = newPrivateRunner(r); err != nil {
			return score, err
		}
	}
	p, n := r.private, len(t.Indices)
	expected, steps := min(t.BatchSize, n), t.Steps // expected is q·n
	if steps == 0 {
		steps = t.Epochs * ((n + expected - 1) / expected)
	}
	for range steps {
		if err := ctx.Err(); err != nil {
			return score, err
		}
		p.drawn = drawEach(p.drawn[:0], t.Indices, float64(expected)/float64(n), t.Rand)
		if err := p.sumClipped(ctx, params, t, 1/float64(expected), &score); err != nil {
			return score, err
		}
		if t.Privacy.Noise > 0 {
			kernel.AddNoise(r.changes[:r.model.trainable], t.Privacy.Noise*t.Privacy.Clip/float64(expected), t.Rand)
		}
		if err := r.descend(params, state, t); err != nil {
			return score, err
		}
	}
	return score, nil
}

// drawEach appends each sample of the shard with that chance. It draws the gaps between those
// that it takes, which are geometric, so a step's time does not grow with the shard.
func drawEach(drawn, shard []int32, chance float64, rng *rand.Rand) []int32 {
	if chance == 1 {
		return append(drawn, shard...)
	}
	for miss := exact.Log(1 - chance); ; {
		gap := exact.Log(1-rng.Float64()) / miss
		if gap >= float64(len(shard)) {
			return drawn
		}
		drawn, shard = append(drawn, shard[int(gap)]), shard[int(gap)+1:]
	}
}

// sumClipped sets r.changes to scale times the sum of the drawn samples' clipped gradients.
func (r *privateRunner) sumClipped(ctx context.Context, params []float32, t Training, scale float64, score *Score) error {
	sum := runningSum{total: r.changes, term: r.addition}
	r.limit[0] = max(float32(t.Privacy.Clip*scale), math.SmallestNonzeroFloat32)
	for part := range slices.Chunk(r.drawn, maxPrivateRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := (len(part) + privateRowStep - 1) / privateRowStep * privateRowStep
		program, err := r.clipped.get(rows)
		if err != nil {
			return err
		}
		if program.Program != nil {
			r.pad(part, rows, scale)
			sum.add(func(term []float32) { r.differentiate(program, term, params, t, r.padded, r.most[:rows], r.limit[:]) })
			score.add(t.Set, part, r.logits, r.losses)
			continue
		}
		for sample := range slices.Chunk(part, 1) {
			sum.add(func(term []float32) {
				r.differentiate(r.single, term, params, t, sample)
				gradient := term[:r.model.trainable]
				kernel.Scale(gradient, float32(scale*min(1, t.Privacy.Clip/kernel.Norm(gradient))))
			})
			score.add(t.Set, sample, r.logits, r.losses)
		}
	}
	if len(r.drawn) == 0 {
		clear(r.changes)
	}
	return nil
}

// pad fills the rows with copies of a real sample, at a weight of 0: a row of zeros could give
// NaN, which no weight removes. The program descends the mean, so the other weights undo that.
func (r *privateRunner) pad(part []int32, rows int, scale float64) {
	r.padded = append(r.padded[:0], part...)
	kernel.Fill(r.most[:len(part)], float32(scale*float64(rows)))
	for row := len(part); row < rows; row++ {
		r.padded, r.most[row] = append(r.padded, part[0]), 0
	}
}

// A runningSum has its first term written in place, as most steps have no other.
type runningSum struct {
	total, term []float32
	started     bool
}

func (s *runningSum) add(write func(term []float32)) {
	if s.started {
		write(s.term)
		kernel.Accumulate(s.total, s.term)
	} else {
		write(s.total)
	}
	s.started = true
}
