package privacy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const mostNoise = 1e9

// An Exposure is how often one server's data is read: Steps times, each unit with chance Q.
type Exposure struct {
	Q     float64
	Steps int
}

// Noise returns the least noise, to within a millionth of it, at which no
// exposure spends more than epsilon. It is 0 if none reads any data.
func Noise(epsilon, delta float64, exposures ...Exposure) (float64, error) {
	if !(epsilon > 0) || math.IsInf(epsilon, 1) {
		return 0, fmt.Errorf("privacy.epsilon: must be a number above 0, not %g", epsilon)
	}
	if !(delta > 0 && delta < 1) {
		return 0, fmt.Errorf("privacy.delta: must be above 0 and below 1, not %g", delta)
	}
	noise, longest := 0.0, 0
	likeliestFirst := func(a, b Exposure) int { return cmp.Or(cmp.Compare(b.Q, a.Q), cmp.Compare(b.Steps, a.Steps)) }
	for _, e := range slices.SortedFunc(slices.Values(exposures), likeliestFirst) {
		if !(e.Q >= 0) || e.Steps < 0 {
			return 0, fmt.Errorf("privacy: cannot account for %d steps with a chance of %g", e.Steps, e.Q)
		}
		if e.Steps <= longest { // an earlier one is as likely and as long
			continue
		}
		longest = e.Steps
		meets := func(noise float64) bool { return Epsilon(e.Q, noise, e.Steps, delta) <= epsilon }
		if meets(noise) {
			continue
		}
		if floor := Epsilon(e.Q, mostNoise, e.Steps, delta); floor > epsilon {
			return 0, fmt.Errorf("privacy.epsilon: no noise meets %g, since at a delta of %g the accountant shows no less than %.3g; raise epsilon or privacy.delta",
				epsilon, delta, floor)
		}
		noise = leastAbove(noise, meets)
	}
	return noise, nil
}

// leastAbove bisects between a noise that is too little and one that is enough.
func leastAbove(low float64, meets func(noise float64) bool) float64 {
	high := max(2*low, 1)
	for !meets(high) {
		low, high = high, min(2*high, mostNoise)
	}
	for high-low > 1e-6*high {
		if middle := (low + high) / 2; meets(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
