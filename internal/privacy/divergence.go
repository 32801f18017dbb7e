package privacy

import (
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/exact"
)

const (
	// Under this noise the integral needs too fine a grid, and Minkowski's bound is as good.
	leastIntegrated = 0.04
	// tail is how many standard deviations are integrated beyond each peak.
	tail = 10
	// rounding covers the error of a moment's logarithm, for each unit of its
	// order, so that no number of steps can make ε too small.
	rounding = 1e-15
)

// A mechanism is one step. The worst case compares N(0, σ²) with the mixture
// (1−q) N(0, σ²) + q N(1, σ²), and the divergence of order α is the logarithm of
// the αth moment of their ratio, over α−1. All sums are of logarithms, since
// moments overflow.
type mechanism struct {
	noise     float64
	logQ      float64
	logRest   float64 // of 1−q
	sharpness float64 // 1/(2σ²)
	spacing   float64
	logRatios []float64 // on the grid, as far as it has been needed
	terms     []float64 // scratch
}

func newMechanism(q, noise float64) *mechanism {
	return &mechanism{
		noise: noise, logQ: exact.Log(q), logRest: exact.Log(1 - q),
		sharpness: 0.5 / (noise * noise), spacing: min(noise, 1) / 2,
	}
}

func (m *mechanism) divergence(alpha float64) float64 {
	unsampled := alpha * m.sharpness
	var logMoment float64
	switch {
	case m.logQ == 0 || m.sharpness > 1e300:
		return unsampled
	case m.noise < leastIntegrated:
		logMoment = alpha * logSum(m.logRest, m.logQ+float64((alpha-1)*m.sharpness))
	case alpha == math.Trunc(alpha):
		logMoment = m.expand(alpha)
	default:
		logMoment = m.integrate(alpha)
	}
	return min((max(float64(logMoment), 0)+float64(rounding*alpha))/(alpha-1), unsampled)
}

// expand sums the binomial series, which ends for a whole order.
func (m *mechanism) expand(alpha float64) float64 {
	m.terms = m.terms[:0]
	logChoose := 0.0
	for k := 0.0; k <= alpha; k++ {
		m.terms = append(m.terms, logChoose+float64(k*m.logQ)+float64((alpha-k)*m.logRest)+float64(k*(k-1)*m.sharpness))
		logChoose += exact.Log((alpha - k) / (k + 1))
	}
	return logSum(m.terms...)
}

// integrate uses the trapezoid rule over a standard normal t, from the peak at 0
// to that at α/σ. The integrand is smooth within πσ of the real line, so at this
// spacing the rule's error is below rounding.
func (m *mechanism) integrate(alpha float64) float64 {
	m.terms = m.terms[:0]
	for i := range int((alpha/m.noise+2*tail)/m.spacing) + 1 {
		t := float64(float64(i)*m.spacing) - tail
		if i == len(m.logRatios) {
			m.logRatios = append(m.logRatios, logSum(m.logRest, m.logQ+t/m.noise-m.sharpness))
		}
		m.terms = append(m.terms, float64(alpha*m.logRatios[i])-float64(t*t/2))
	}
	return logSum(m.terms...) + exact.Log(m.spacing/math.Sqrt(2*math.Pi))
}

// logSum returns the logarithm of the sum of the terms' exponentials.
func logSum(terms ...float64) float64 {
	largest, sum := slices.Max(terms), 0.0
	for _, term := range terms {
		if term > largest-50 || term == largest {
			sum += exact.Exp(term - largest)
		}
	}
	return largest + exact.Log(sum)
}
