package aggregation

import (
	"cmp"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// Guard checks what neighbours say against what a server can measure for
// itself. It is our answer to a question that the DynaWeight paper leaves
// open. With t the tolerance:
//
//  1. Before summing, a server caps each loss that it heard at t times their
//     median.
//  2. Server i leaves j out if θ_j is not finite, or is further from θ_i than t
//     times the median distance, its own 0 included.
//  3. L_ji, which i measured, is one term of j's sum of losses, so an honest p_j
//     is at most (1 + d_j) / L_ji. Server i leaves j out if it claims over t
//     times that.
//
// The first and third apply under a [Scorer] only, and assume that its
// centrality is on [DynaWeight]'s scale. Medians protect a server only while
// most of its neighbourhood is honest. Nothing here stops an adversary that
// stays within the thresholds: where all losses are equal, it can take
// t(1 + d_j) times the weight of an honest peer.
type Guard struct {
	// Tolerance is t; 0 means 3. Below 2, a server with one neighbour always
	// leaves it out.
	Tolerance float64
}

func (g Guard) tolerance() float64 { return cmp.Or(g.Tolerance, 3) }

// CapLosses returns a capped copy of losses. One that no model can have, being
// negative or not finite, counts as +∞.
func (g Guard) CapLosses(losses []float64) []float64 {
	capped := make([]float64, len(losses))
	for m, loss := range losses {
		capped[m] = orInfinity(loss)
	}
	limit := g.tolerance() * median(capped)
	for m, loss := range capped {
		capped[m] = min(loss, limit)
	}
	return capped
}

// Screen returns the peers to leave out, by ascending ID, and never the server
// itself. It checks claims unless the server's own centrality is NaN, as it is
// under a rule that is no [Scorer]. A federated average has no model of its
// own, so there distances are taken from the peers' [Median].
func (g Guard) Screen(n Neighborhood) []Exclusion {
	if len(n.Peers) == 0 {
		return nil
	}
	scored := n.Self >= 0 && !math.IsNaN(n.Peers[n.Self].Centrality)
	distances := n.distancesFromCentre()
	// A model with no distance gets no say in the median, or it could lift the limit.
	limit := g.tolerance() * median(slices.DeleteFunc(slices.Clone(distances), notFinite))

	var excluded []Exclusion
	for j, peer := range n.Peers {
		var reason string
		switch {
		case j == n.Self:
			continue
		case !kernel.AllFinite(peer.Params):
			reason = reasonNotFinite
		case distances[j] > limit:
			reason = reasonFar
		case !scored:
			continue
		case notFinite(peer.Centrality) || peer.Centrality < 0:
			reason = reasonBadClaim
		case peer.Centrality > g.tolerance()*float64(1+peer.Degree)/max(orInfinity(peer.Loss), lossFloor):
			reason = reasonHighClaim
		default:
			continue
		}
		excluded = append(excluded, Exclusion{peer.ID, reason})
	}
	return excluded
}

func (n Neighborhood) distancesFromCentre() []float64 {
	var centre []float32
	if n.Self >= 0 {
		centre = n.Peers[n.Self].Params
	} else {
		centre = make([]float32, len(n.Peers[0].Params))
		_, _ = Median{}.Mix(centre, n) // fails only on vectors of unequal length
	}
	distances := make([]float64, len(n.Peers))
	for j, peer := range n.Peers {
		distances[j] = math.Sqrt(n.squaredDistance(centre, peer.Params))
	}
	return distances
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func orInfinity(loss float64) float64 {
	if loss >= 0 {
		return loss
	}
	return math.Inf(1)
}

// median is NaN for no values, and the mean of the middle two for an even count.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
