package kernel

import "time"

// Peak measures the rate of one core at fused multiply-adds on the path in use,
// in floating-point operations a second. It takes about a tenth of a second.
func Peak() float64 {
	var best float64
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
		// The best of many short trials is one that nothing interrupted.
		began := time.Now()
		operations := spin()
		if elapsed := time.Since(began).Seconds(); elapsed > 0 {
			best = max(best, operations/elapsed)
		}
	}
	return best
}

// spin does multiply-adds for a millisecond or so, and returns how many operations.
func spin() float64 {
	const rows, depth, width, repeats = 6, 64, 64, 3
	p := product{
		c: matrix{make([]float32, rows*width), width}, a: make([]float32, rows*depth), b: matrix{make([]float32, width), 0},
		rows: line(rows, depth), depth: line(depth, 1), width: width, repeats: repeats - 1,
	}
	p.run()
	return 2 * rows * depth * width * repeats
}
