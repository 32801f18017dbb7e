package models

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/starling-fl/starling/data"
)

// Training is one server's local work for a round. A step is a batch's gradient, which Privacy
// may clip and blur, then ClipNorm, then Correction, then Optimizer.
type Training struct {
	Set     *data.Set
	Indices []int32 // the shard; never changed
	// Each epoch is a pass over the shard in a new order. The last batch may be short, so a
	// batch size above the shard's means the whole shard.
	Epochs, BatchSize int
	Rate              float64
	Optimizer         Optimizer
	Augment           data.Augment
	Rand              *rand.Rand // draws augmentation, dropout, Privacy's samples and noise and, without Steps, the order

	InOrder bool // no epoch is shuffled
	// Steps, if above 0, replaces Epochs: it takes that many batches, from FirstBatch on, of an
	// endless walk through epoch after epoch. Batches and epochs count from 0. An epoch's order
	// is drawn from Order(epoch) alone, which must give a fresh source with the same seed each
	// time, so that any stretch of the walk can be taken without the earlier ones.
	Steps, FirstBatch int
	Order             func(epoch int) *rand.Rand

	Privacy    *Privacy // nil is off
	ClipNorm   float64  // as PyTorch's clip_grad_norm_; 0 is off
	Correction Correction
}

func (t Training) check() error {
	switch {
	case t.Steps < 0 || t.FirstBatch < 0:
		return fmt.Errorf("steps (%d) and the first batch (%d) must be at least 0", t.Steps, t.FirstBatch)
	case t.Steps == 0 && t.Epochs < 1 || t.BatchSize < 1:
		return fmt.Errorf("epochs (%d) and batch size (%d) must be at least 1", t.Epochs, t.BatchSize)
	case t.Steps == 0 && t.FirstBatch > 0:
		return fmt.Errorf("a first batch (%d) needs a count of steps", t.FirstBatch)
	case t.Steps > 0 && !t.InOrder && t.Order == nil && t.Privacy == nil:
		return errors.New("training by steps needs Order or InOrder")
	case !(t.Rate >= 0) || math.IsInf(t.Rate, 0):
		return fmt.Errorf("the learning rate must be finite and at least 0, not %v", t.Rate)
	case !(t.ClipNorm >= 0):
		return fmt.Errorf("the clip norm must be at least 0, not %v", t.ClipNorm)
	case t.Privacy != nil:
		return t.Privacy.check()
	}
	return nil
}

// A walk is the memory in which a runner puts a shard in order.
type walk struct {
	places, samples []int32
}

// eachEpoch visits the part of each epoch that t trains on, which starts at a batch. It gives
// the places in the shard, and the samples that are there; both last until the next visit.
func (w *walk) eachEpoch(t Training, visit func(places, samples []int32) error) error {
	w.places = countUp(w.places, len(t.Indices))
	if t.Steps > 0 {
		return w.eachStretch(t, visit)
	}
	for range t.Epochs {
		if !t.InOrder {
			shuffle(w.places, t.Rand)
		}
		if err := visit(w.places, w.samplesAt(t.Indices, w.places)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) eachStretch(t Training, visit func(places, samples []int32) error) error {
	n := len(t.Indices)
	size := min(t.BatchSize, n)
	batches := (n + size - 1) / size
	epoch, first := t.FirstBatch/batches, t.FirstBatch%batches
	for left := t.Steps; left > 0; epoch, first = epoch+1, 0 {
		if !t.InOrder {
			rng := t.Order(epoch)
			if rng == nil {
				return fmt.Errorf("the random source for the order of epoch %d is nil", epoch)
			}
			shuffle(countUp(w.places, n), rng)
		}
		taken := min(left, batches-first)
		places := w.places[first*size : min((first+taken)*size, n)]
		if err := visit(places, w.samplesAt(t.Indices, places)); err != nil {
			return err
		}
		left -= taken
	}
	return nil
}

func (w *walk) samplesAt(shard, places []int32) []int32 {
	w.samples = w.samples[:0]
	for _, place := range places {
		w.samples = append(w.samples, shard[place])
	}
	return w.samples
}

// countUp gives 0 to n-1, in buffer if they fit.
func countUp(buffer []int32, n int) []int32 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	for i := range buffer {
		buffer[i] = int32(i)
	}
	return buffer
}

func shuffle(order []int32, rng *rand.Rand) {
	rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
}
