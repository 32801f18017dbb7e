package kernel

import "time"

// Peak measures the rate of one core at fused multiply-adds on the path in use,
// in floating-point operations a second. It takes about a tenth of a second.
func Peak() float64 {
	var best float64
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
		// The best of many short trials is one that nothing interrupted.
		began, done := time.Now(), 0
		for time.Since(began) < time.Millisecond {
			done += spin()
		}
		best = max(best, 2*float64(done)/time.Since(began).Seconds())
	}
	return best
}

// spin does multiply-adds for some microseconds, and returns how many.
func spin() int {
	if active != portable {
		return spinVector(10000)
	}
	var sums [1024]float32
	addScaled(sums[:], sums[:], 1)
	return len(sums)
}
