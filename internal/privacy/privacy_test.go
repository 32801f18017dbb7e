package privacy

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestEpsilonMeetsReferenceValues(t *testing.T) {
	for _, c := range []struct {
		q, noise       float64
		steps          int
		delta, epsilon float64
	}{
		{0.04, 1.5, 2250, 1e-5, 7.32911},
		{0.004, 1.3, 3750, 1e-5, 0.92205},
		{0.004, 0.7, 11250, 1e-5, 6.09254},
		{0.1, 1, 100, 1e-5, 7.89926},
		{1, 4, 20, 1e-6, 5.92682},
		{0.5, 2, 1, 1e-3, 0.97712},
	} {
		if got := Epsilon(c.q, c.noise, c.steps, c.delta); !(math.Abs(got-c.epsilon) < 1e-5) {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func TestTheIntegralAgreesWithTheSeries(t *testing.T) {
	for _, q := range []float64{1e-9, 1e-4, 0.03, 0.5, 0.999} {
		for _, noise := range []float64{leastIntegrated, 0.1, 0.3, 0.7, 1, 3, 100} {
			m := newMechanism(q, noise)
			for _, alpha := range []float64{2, 3, 7, 11} {
				if got, want := m.integrate(alpha), m.expand(alpha); !(math.Abs(got-want) <= 1e-11*want+rounding*alpha) {
					t.Errorf("q %g, noise %g, order %g: %g by the integral and %g by the series", q, noise, alpha, got, want)
				}
			}
		}
	}
}

func TestEpsilonRisesWithExposureAndFallsWithNoise(t *testing.T) {
	qs := []float64{1e-300, 1e-6, 0.01, 0.9, 1}
	noises := []float64{math.Inf(1), 1e200, 1e6, 20, 1, 0.2, 0.0401, 0.0399, 1e-9, 1e-149, 1e-200, 0}
	for _, steps := range []int{1, 1000, math.MaxInt} {
		rarer := make([]float64, len(noises))
		for _, q := range qs {
			noisier := 0.0
			for i, noise := range noises {
				got := Epsilon(q, noise, steps, 1e-5)
				if !(got >= 0.999*max(noisier, rarer[i])) && (steps < math.MaxInt || math.IsNaN(got)) {
					t.Errorf("q %g, noise %g, %d steps: ε %g is under %g or %g", q, noise, steps, got, noisier, rarer[i])
				}
				noisier, rarer[i] = got, got
			}
		}
	}
}

func TestEdgesOfTheDomain(t *testing.T) {
	got := fmt.Sprint(Epsilon(0.1, 0, 0, 1e-5), Epsilon(0, 0, 9, 1e-5), Epsilon(0.1, 1, 9, 1), Epsilon(0.1, 0, 9, 1e-5),
		Epsilon(0.1, 1, 9, 0), Epsilon(-1, 1, 9, 1e-5), Epsilon(0.1, math.NaN(), 9, 1e-5), Epsilon(0.1, 1, -1, 1e-5))
	if got != "0 0 0 +Inf +Inf NaN NaN NaN" {
		t.Error(got)
	}
}

func TestNoiseIsTheLeastThatServesTheWorst(t *testing.T) {
	// The worst has neither the highest chance nor the most steps.
	exposures := []Exposure{{0.004, 3750}, {0.04, 2250}, {0.1, 10}, {0.04, 100}, {1, 0}}
	if got, err := Noise(7.32911, 1e-5, exposures...); err != nil || math.Abs(got-1.5) > 1e-5 {
		t.Errorf("got %v, %v", got, err)
	}
	worst := func(noise float64) (epsilon float64) {
		for _, e := range exposures {
			epsilon = max(epsilon, Epsilon(e.Q, noise, e.Steps, 1e-5))
		}
		return epsilon
	}
	for _, epsilon := range []float64{0.01, 1, 1e5} {
		noise, err := Noise(epsilon, 1e-5, exposures...)
		if err != nil || worst(noise) > epsilon || worst(noise*0.99999) <= epsilon {
			t.Errorf("ε %g: got %v, %v", epsilon, noise, err)
		}
	}
	for _, c := range []struct {
		epsilon, delta float64
		want           string
	}{{0.001, 1e-5, "no less than 0.0035"}, {0, 1e-5, "privacy.epsilon"}, {1, 0, "privacy.delta"}} {
		if _, err := Noise(c.epsilon, c.delta, exposures...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestSameBitsOnEveryCPU(t *testing.T) {
	hash := sha256.New()
	for _, target := range []float64{0.1, 3, 1e5} {
		noise, err := Noise(target, 1e-5, Exposure{0.03, 700})
		a := New(0.03, noise)
		fmt.Fprintln(hash, noise, err, a.divergences, a.Epsilon(333, 1e-6))
	}
	if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != "e5dd61c89f8fc150" {
		t.Errorf("the hash is %s", got)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New(0.01, 1)
	}
}

func BenchmarkEpsilon(b *testing.B) {
	a := New(0.01, 1)
	for b.Loop() {
		a.Epsilon(1000, 1e-5)
	}
}
