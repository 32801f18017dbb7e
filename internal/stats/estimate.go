package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is the mean of N values, with the half-width of its 95% t-interval.
// Mean is NaN without a value, and Half with fewer than two.
type Estimate struct {
	N          int
	Mean, Half float64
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
		return Estimate{0, math.NaN(), math.NaN()}
	case 1:
		return Estimate{1, kept[0], math.NaN()}
	default:
		mean, deviation := stat.MeanStdDev(kept, nil)
		return Estimate{n, mean, critical(n-1) * deviation / math.Sqrt(float64(n))}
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

// Verdict says where the interval of a difference lies, for a measure of which more is better.
func (e Estimate) Verdict() string {
	switch {
	case e.N == 0:
		return "no pair"
	case e.N == 1:
		return "one seed"
	case e.Mean == 0 && e.Half == 0:
		return "equal"
	case e.Mean-e.Half > 0:
		return "ahead"
	case e.Mean+e.Half < 0:
		return "behind"
	default:
		return "inconclusive"
	}
}
