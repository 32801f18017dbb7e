// Package privacy says what ε a run has spent, by the Rényi accountant for the
// subsampled Gaussian mechanism (Mironov et al. 2019), converted to (ε, δ) as in
// Balle et al. 2020. Results have the same bits on every CPU.
//
// Each step draws every unit with chance q, and adds Gaussian noise whose
// standard deviation is noise times the clipping norm.
package privacy

import (
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/exact"
)

// An order is one at which the Rényi divergence is tracked.
type order struct{ alpha, logAlpha, logRatio float64 }

// orders are Opacus's, so that figures can be compared, and four more, without
// which no noise would give an ε under 0.1.
var orders = func() (all []order) {
	add := func(alpha float64) {
		all = append(all, order{alpha, exact.Log(alpha), exact.Log((alpha - 1) / alpha)})
	}
	for tenths := 11; tenths < 110; tenths++ {
		add(float64(tenths) / 10)
	}
	for alpha := 12; alpha < 64; alpha++ {
		add(float64(alpha))
	}
	for alpha := 128; alpha <= 1024; alpha *= 2 {
		add(float64(alpha))
	}
	return all
}()

// An Accountant knows what one step costs. It never changes, so it is safe to share.
type Accountant struct {
	// divergences has one step's at each order, or nothing if a step reads no data.
	divergences []float64
}

// New returns the accountant for a chance q, of which 1 or more means always.
func New(q, noise float64) *Accountant {
	if q == 0 {
		return &Accountant{}
	}
	if !(q > 0 && noise >= 0) {
		return &Accountant{slices.Repeat([]float64{math.NaN()}, len(orders))}
	}
	step := newMechanism(min(q, 1), noise)
	divergences := make([]float64, len(orders))
	for i, o := range orders {
		divergences[i] = step.divergence(o.alpha)
	}
	return &Accountant{divergences}
}

// Epsilon returns the ε spent by so many steps: 0 for none, +Inf without noise
// or at a delta of 0, and NaN if any argument, here or to New, is negative or NaN.
func (a *Accountant) Epsilon(steps int, delta float64) float64 {
	switch {
	case steps < 0 || !(delta >= 0):
		return math.NaN()
	case steps == 0 || a.divergences == nil || delta >= 1:
		return 0
	}
	least, logDelta := math.Inf(1), exact.Log(delta)
	for i, divergence := range a.divergences {
		o := orders[i]
		least = min(least, float64(float64(steps)*divergence)+o.logRatio-(logDelta+o.logAlpha)/(o.alpha-1))
	}
	return max(least, 0)
}

// Epsilon is [Accountant.Epsilon] for one use.
func Epsilon(q, noise float64, steps int, delta float64) float64 {
	return New(q, noise).Epsilon(steps, delta)
}
