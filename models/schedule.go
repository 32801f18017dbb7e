package models

import (
	"math"

	"github.com/starling-fl/starling/internal/exact"
)

// A Schedule moves the learning rate from round to round. Rounds count from 1, and without
// a warm-up the first has the base rate.
//
//   - "constant", or no name, keeps it.
//   - "step" multiplies it by Factor after each Every rounds.
//   - "hold-exponential" keeps it through round Hold, then changes it by the same ratio each
//     round, to Final in round Until.
//   - "linear" changes it by the same amount each round, to Final in round Until.
//   - "cosine" follows half a wave over Until rounds, as PyTorch's CosineAnnealingLR does, so
//     it reaches Final only in the round after.
//
// After Until the rate stays at Final. Under any schedule, a round r up to Warmup has r/Warmup
// of its rate.
type Schedule struct {
	Name               string
	Every, Hold, Until int
	Factor, Final      float64
	Warmup             int
}

// Rate is the learning rate of a round, with the same bits on every CPU. For a schedule that
// means nothing it is NaN, which Engine.Train refuses.
func (s Schedule) Rate(base float64, round int) float64 {
	rate := s.warmRate(base, round)
	switch {
	case s.Warmup < 0:
		return math.NaN()
	case round < s.Warmup:
		return rate * float64(round) / float64(s.Warmup)
	}
	return rate
}

// warmRate is the rate that a round would have without a warm-up.
func (s Schedule) warmRate(base float64, round int) float64 {
	switch s.Name {
	case "", "constant":
		return base
	case "step":
		if s.Every >= 1 {
			return base * exact.Pow(s.Factor, float64((round-1)/s.Every))
		}
	case "hold-exponential":
		return s.ramp(base, round, max(s.Hold, 1), func(share float64) float64 {
			if base == 0 {
				return 0
			}
			return base * exact.Pow(s.Final/base, share)
		})
	case "linear":
		return s.ramp(base, round, 1, func(share float64) float64 { return base + float64((s.Final-base)*share) })
	case "cosine":
		if s.Until >= 1 {
			return s.cosine(base, round)
		}
	}
	return math.NaN()
}

func (s Schedule) cosine(base float64, round int) float64 {
	switch {
	case round <= 1:
		return base
	case round > s.Until:
		return s.Final
	}
	wave := 1 + exact.CosPi(float64(round-1)/float64(s.Until))
	return s.Final + float64((base-s.Final)*wave/2)
}

// ramp is base through round hold and Final from Until; between gets the share of the way gone.
func (s Schedule) ramp(base float64, round, hold int, between func(share float64) float64) float64 {
	switch {
	case round <= hold:
		return base
	case round >= s.Until:
		return s.Final
	}
	return between(float64(round-hold) / float64(s.Until-hold))
}
