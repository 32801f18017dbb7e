package aggregation

import (
	"math"
	"slices"
	"strings"
	"testing"
)

var (
	nan, inf     = math.NaN(), math.Inf(1)
	nan32, inf32 = float32(nan), float32(inf)
)

func wantClose(t *testing.T, got []float64, want ...float64) {
	t.Helper()
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-12 || math.IsNaN(a) && math.IsNaN(b) }
	if !slices.EqualFunc(got, want, near) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func weigh(t *testing.T, rule Weigher, self int, peers ...Peer) []float64 {
	t.Helper()
	weights, err := rule.Weights(Neighborhood{Peers: peers, Self: self})
	if err != nil {
		t.Fatal(err)
	}
	return weights
}

func TestSimpleCoversThoseHeard(t *testing.T) {
	peer := Peer{Degree: 3}
	wantClose(t, weigh(t, Simple{}, 0, peer, peer, peer, peer), 0.25, 0.25, 0.25, 0.25)
	wantClose(t, weigh(t, Simple{}, 0, peer, peer), 0.5, 0.5)
}

func TestMetropolis(t *testing.T) {
	leaf, self, hub := Peer{Degree: 1}, Peer{Degree: 2}, Peer{Degree: 5}
	// 1/(1+max(2,1)), the rest, 1/(1+max(2,5)).
	wantClose(t, weigh(t, Metropolis{}, 1, leaf, self, hub), 1.0/3, 1.0/2, 1.0/6)
	// The hub is not heard, and its sixth goes to the server alone.
	wantClose(t, weigh(t, Metropolis{}, 1, leaf, self), 1.0/3, 1.0/2+1.0/6)
	wantClose(t, weigh(t, Metropolis{}, 0, self), 1)
}

func TestDynaWeightCentrality(t *testing.T) {
	p := DynaWeight{}.Centrality
	wantClose(t, []float64{p([]float64{0.5, 1.5, 4}), p([]float64{0, 0}), p([]float64{1, inf}), p([]float64{1, nan})},
		3.0/6, 2e12, 0, nan)
}

func TestDynaWeight(t *testing.T) {
	for _, c := range []struct{ centralities, want []float64 }{
		{[]float64{0.5, 1.5}, []float64{0.5 / 2, 1.5 / 2}},
		{[]float64{0, 2}, []float64{0, 1}},
		{[]float64{0, 0}, []float64{0.5, 0.5}},
		{[]float64{inf, 7, inf}, []float64{0.5, 0, 0.5}},
		{[]float64{math.MaxFloat64, math.MaxFloat64}, []float64{0.5, 0.5}},
		{[]float64{inf, nan, 1}, []float64{nan, nan, nan}},
	} {
		var peers []Peer
		for _, centrality := range c.centralities {
			peers = append(peers, Peer{Centrality: centrality})
		}
		wantClose(t, weigh(t, DynaWeight{}, 0, peers...), c.want...)
	}
	if _, err := (DynaWeight{}).Weights(Neighborhood{Peers: []Peer{{Centrality: -1}}}); err == nil {
		t.Error("a negative centrality was accepted")
	}
}

func TestRulesAgreeOnARegularGraphWithEqualLosses(t *testing.T) {
	for degree := range 12 {
		centrality := DynaWeight{}.Centrality(slices.Repeat([]float64{0.7}, 1+degree))
		peers := slices.Repeat([]Peer{{Degree: degree, Centrality: centrality}}, 1+degree)
		simple := weigh(t, Simple{}, degree/2, peers...)
		wantClose(t, weigh(t, Metropolis{}, degree/2, peers...), simple...)
		wantClose(t, weigh(t, DynaWeight{}, degree/2, peers...), simple...)
	}
}

func TestEqualLossesGiveSimpleWeightsAtAnyDegrees(t *testing.T) {
	var peers []Peer
	for _, degree := range []int{1, 2, 9} {
		peers = append(peers, Peer{Centrality: DynaWeight{}.Centrality(slices.Repeat([]float64{0.7}, 1+degree))})
	}
	wantClose(t, weigh(t, DynaWeight{}, 1, peers...), 1.0/3, 1.0/3, 1.0/3)
}

func TestNoPeersIsAnError(t *testing.T) {
	for _, rule := range []Weigher{Simple{}, Metropolis{}, DynaWeight{}} {
		if _, err := rule.Weights(Neighborhood{Self: -1}); err == nil {
			t.Errorf("%T weighed nobody", rule)
		}
	}
}

func TestMean(t *testing.T) {
	peers := []Peer{{Params: []float32{4, 0, -8}}, {Params: []float32{nan32, inf32, 1}}, {Params: []float32{8, 4, 4}}}
	dst := []float32{9, 9, 9}
	Mean(dst, peers, []float64{0.25, 0, 0.75})
	wantEqual(t, dst, 1+6, 0+3, -2+3)
}

func TestCheckWeights(t *testing.T) {
	if err := CheckWeights([]float64{0.1, 0.2, 0.7}, 3); err != nil {
		t.Error(err)
	}
	for want, weights := range map[string][]float64{
		"1 weights for 2": {1}, "is -0.5": {1.5, -0.5}, "is NaN": {nan, 1}, "sum to 0.9": {0.5, 0.4}, "sum to +Inf": {inf, 0},
	} {
		if err := CheckWeights(weights, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", weights, err, want)
		}
	}
}
