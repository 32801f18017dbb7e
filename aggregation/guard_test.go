package aggregation

import "testing"

func TestGuardCapsLosses(t *testing.T) {
	losses := []float64{2, 1e6, 1}
	wantClose(t, Guard{}.CapLosses(losses), 2, 3*2, 1)
	wantClose(t, Guard{Tolerance: 5}.CapLosses(losses), 2, 5*2, 1)
	wantClose(t, losses, 2, 1e6, 1)
	wantClose(t, Guard{}.CapLosses([]float64{1, nan, 2, 4}), 1, 3*(2+4)/2, 2, 4)
	wantClose(t, Guard{}.CapLosses([]float64{1, -1e6, 2}), 1, 3*2, 2)
	wantClose(t, Guard{}.CapLosses([]float64{1, nan, -inf}), 1, inf, inf)
}

func TestGuardScreensByDistance(t *testing.T) {
	// The distances are 0, 1, 2, 6 and 6.5, so the limit is 3 × 2.
	n := onALine(10, 11, 8, 16, 3.5)
	wantEqual(t, Guard{}.Screen(n), Exclusion{4, reasonFar})
	wantEqual(t, Guard{Tolerance: 4}.Screen(n))
	// A lone neighbour is at twice the median, however far that is.
	wantEqual(t, Guard{}.Screen(onALine(0, 1e6)))
	// Models that are not finite do not raise the median.
	wantEqual(t, Guard{}.Screen(onALine(0, 1, 50, nan32, inf32)),
		Exclusion{2, reasonFar}, Exclusion{3, reasonNotFinite}, Exclusion{4, reasonNotFinite})
	// A server that has diverged is not hidden.
	wantEqual(t, Guard{}.Screen(onALine(nan32, 1, 2)))
}

func TestGuardAsksOnlyThatRunningStatisticsBeFinite(t *testing.T) {
	n := around([]float32{0, 0}, []float32{1, 1e6}, []float32{1, 0}, []float32{1, nan32})
	n.Trainable = 1
	wantEqual(t, Guard{}.Screen(n), Exclusion{3, reasonNotFinite})
}

func TestGuardScreensClaims(t *testing.T) {
	// With degree 2 and a loss of 1.5 here, an honest claim is at most 3/1.5 = 2.
	for _, c := range []struct {
		claim, loss float64
		reason      string
	}{
		{6, 1.5, ""}, {6.01, 1.5, reasonHighClaim}, {0, inf, ""}, {3e12, 0, ""}, {1, nan, reasonHighClaim},
		{nan, 1.5, reasonBadClaim}, {inf, 0, reasonBadClaim}, {-1, 1.5, reasonBadClaim},
	} {
		n := onALine(0, 1)
		n.Peers[0].Centrality, n.Peers[0].Loss = 1e6, 1
		n.Peers[1].Centrality, n.Peers[1].Loss = c.claim, c.loss
		var want []Exclusion
		if c.reason != "" {
			want = []Exclusion{{1, c.reason}}
		}
		wantEqual(t, Guard{}.Screen(n), want...)
	}
}

func TestGuardMeasuresFromTheMedianInAFederatedAverage(t *testing.T) {
	// The median is 2, and the distances from it are 42, 1, 0, 1 and 2.
	n := onALine(-40, 1, 2, 3, 4, nan32)
	n.Self = -1
	wantEqual(t, Guard{}.Screen(n), Exclusion{0, reasonFar}, Exclusion{5, reasonNotFinite})
}

func TestGuardCapsClaims(t *testing.T) {
	n := onALine(0, 1, 1, 1)
	for j, loss := range []float64{1, 0.25, 1, nan} {
		n.Peers[j].Centrality, n.Peers[j].Loss = 4, loss
	}
	claims := func(peers []Peer) (all []float64) {
		for _, peer := range peers {
			all = append(all, peer.Centrality)
		}
		return all
	}
	wantClose(t, claims(Guard{}.CapClaims(n)), 4, 4, 1.5, 0)
	wantClose(t, claims(Guard{Credit: 0.5}.CapClaims(n)), 4, 2, 0.5, 0)
	wantClose(t, claims(n.Peers), 4, 4, 4, 4)
}

func TestGuardBoundsTheWeightOfAnAdversaryAtItsThresholds(t *testing.T) {
	// Six honest neighbours are at distance 1 and the adversary is at 3. Every loss is
	// 1, so honest centralities are 1. The adversary claims 3 × (1 + the degree that it states).
	for _, degree := range []int{7, 1000} {
		n := onALine(0, 1, 1, 1, -1, -1, -1, 3)
		for j := range n.Peers {
			n.Peers[j].Degree, n.Peers[j].Centrality, n.Peers[j].Loss = 7, 1, 1
		}
		claim := 3 * float64(1+degree)
		n.Peers[7].Degree, n.Peers[7].Centrality = degree, claim
		wantEqual(t, Guard{}.Screen(n))
		wantClose(t, weigh(t, DynaWeight{}, 0, n.Peers...)[7:], claim/(7+claim))
		wantClose(t, weigh(t, DynaWeight{}, 0, Guard{}.CapClaims(n)...)[7:], 1.5/(7+1.5))
	}
}
