package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is the mean of N values, with the half-width of its 95% t-interval and their
// sample standard deviation. Mean is NaN without a value, and the others with fewer than two.
type Estimate struct {
	N                     int
	Mean, Half, Deviation float64
}

// Mean estimates the mean of those values that are finite.
func Mean(values ...float64) Estimate {
	kept := make([]float64, 0, len(values))
	for _, v := range values {
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			kept = append(kept, v)
		}
	}
	switch n := len(kept); n {
	case 0:
		return Estimate{0, math.NaN(), math.NaN(), math.NaN()}
	case 1:
		return Estimate{1, kept[0], math.NaN(), math.NaN()}
	default:
		mean, deviation := stat.MeanStdDev(kept, nil)
		return Estimate{n, mean, critical(n-1) * deviation / math.Sqrt(float64(n)), deviation}
	}
}

// criticals caches quantiles by degrees of freedom: a band needs one for every round.
var criticals sync.Map

func critical(freedom int) float64 {
	t, known := criticals.Load(freedom)
	if !known {
		t = distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(0.975)
		criticals.Store(freedom, t)
	}
	return t.(float64)
}

// P is the two-sided p-value of Student's t-test that the mean is 0. It is NaN with fewer than two values.
func (e Estimate) P() float64 {
	switch {
	case e.N < 2:
		return math.NaN()
	case e.Mean == 0:
		return 1
	case e.Deviation == 0:
		return 0
	}
	// Both tails, by the incomplete beta function, which keeps its digits where p is tiny.
	t, freedom := e.Mean/e.Deviation*math.Sqrt(float64(e.N)), float64(e.N-1)
	return mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
}
