package stats

import (
	"cmp"
	"math"
	"slices"
)

// level is the chance of a false verdict that the tests allow.
const level = 0.05

// A Comparison is the paired t-test of one group against another.
type Comparison struct {
	Estimate // of the difference
	// P is the two-sided p-value, and Adjusted the same after any correction. Both are NaN without two pairs.
	P, Adjusted float64
}

// paired estimates m of a less m of b, over the seeds for which both have it.
func paired(a, b *Group, m Measure) Estimate {
	base := map[string]float64{}
	for _, r := range b.Runs {
		base[r.Seed] = m.Of(r)
	}
	var differences []float64
	for _, r := range a.Runs {
		if value, both := base[r.Seed]; both {
			differences = append(differences, m.Of(r)-value)
		}
	}
	return Mean(differences...)
}

// Corrected reports whether the tests are corrected for multiple comparisons.
func (s *Study) Corrected() bool { return s.Options.Correction == "holm" }

// test tests a family of differences against zero.
func (s *Study) test(differences []Estimate) []Comparison {
	p := make([]float64, len(differences))
	for i, e := range differences {
		p[i] = e.P()
	}
	adjusted := p
	if s.Corrected() {
		adjusted = Holm(p)
	}
	comparisons := make([]Comparison, len(p))
	for i, e := range differences {
		comparisons[i] = Comparison{e, p[i], adjusted[i]}
	}
	return comparisons
}

// Holm adjusts p-values by Holm's step-down method. A NaN is no test, and stays NaN.
func Holm(p []float64) []float64 {
	var order []int
	for i, value := range p {
		if !math.IsNaN(value) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted, floor := slices.Clone(p), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(len(order)-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}

// Comparisons tests each group against its baseline. They are one family, across all settings.
func (s *Study) Comparisons(m Measure) map[*Group]Comparison {
	differences := make([]Estimate, len(s.Groups))
	for i, g := range s.Groups {
		differences[i] = g.Difference(m)
	}
	comparisons := map[*Group]Comparison{}
	for i, c := range s.test(differences) {
		comparisons[s.Groups[i]] = c
	}
	return comparisons
}

// Verdict says whether the group is better or worse than its baseline.
func (c Comparison) Verdict(better Direction) string {
	switch {
	case c.N == 0:
		return "no pair"
	case c.N == 1:
		return "one seed"
	case c.Mean == 0 && c.Deviation == 0:
		return "equal"
	case c.Adjusted >= level:
		return "inconclusive"
	case c.Mean*float64(better) > 0:
		return "ahead"
	default:
		return "behind"
	}
}

// leaders finds, in each facet, the group with the best mean of m and those that cannot be told from it.
func (s *Study) leaders(m Measure) map[*Group]bool {
	leaders := map[*Group]bool{}
	if m.Better == Neither {
		return leaders
	}
	for _, facet := range s.Facets() {
		for _, g := range s.leadersAmong(facet.Groups, m) {
			leaders[g] = true
		}
	}
	return leaders
}

func (s *Study) leadersAmong(groups []*Group, m Measure) []*Group {
	merit := func(g *Group) float64 { return g.Mean(m).Mean * float64(m.Better) }
	measured := slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return g.Mean(m).N == 0 })
	if !slices.ContainsFunc(measured, func(g *Group) bool { return merit(g) != merit(measured[0]) }) {
		return nil // nothing to tell apart
	}
	// A mean over the runs that survived must not win.
	rivals := slices.DeleteFunc(measured, func(g *Group) bool { return g.Mean(m).N < len(g.Runs) })
	if len(rivals) == 0 {
		return nil
	}
	best := slices.MaxFunc(rivals, func(a, b *Group) int { return cmp.Compare(merit(a), merit(b)) })
	rivals = slices.DeleteFunc(rivals, func(g *Group) bool { return g == best })
	differences := make([]Estimate, len(rivals))
	for i, g := range rivals {
		differences[i] = paired(g, best, m)
	}
	leaders := []*Group{best}
	for i, c := range s.test(differences) {
		if c.Adjusted >= level || merit(rivals[i]) == merit(best) {
			leaders = append(leaders, rivals[i])
		}
	}
	return leaders
}
