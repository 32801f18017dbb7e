package stats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/internal/runfolder"
)

// Seeded reports whether any group has several runs, and so an interval.
func (s *Study) Seeded() bool { return len(s.Groups) < len(s.Runs) }

func (s *Study) deviations() bool { return s.Options.Spread == "deviation" }

// Shown returns an estimate whose Half is what the report puts after ±.
func (s *Study) Shown(e Estimate) Estimate {
	if s.deviations() {
		e.Half = e.Deviation
	}
	return e
}

// Interval is what follows ± by default.
const Interval = "half its 95% t-interval"

// Spread words what follows a mean's ±.
func (s *Study) Spread() string {
	if s.deviations() {
		return "one standard deviation"
	}
	return Interval
}

// Seeds counts the runs of a group: "one seed", "5 seeds" or "3 to 5 seeds".
func (s *Study) Seeds() string {
	if !s.Seeded() {
		return "one seed"
	}
	var counts []int
	for _, g := range s.Groups {
		counts = append(counts, len(g.Runs))
	}
	return span(counts) + " seeds"
}

// Basis is the sentence that says what a table or a figure of means rests on.
func (s *Study) Basis() string { return s.BasisWith(s.Spread()) }

// BasisWith is Basis where what follows ± is not the report's choice.
func (s *Study) BasisWith(spread string) string {
	basis := "One seed"
	if s.Seeded() {
		basis = fmt.Sprintf("Mean over %s ± %s", s.Seeds(), spread)
	}
	if samples := s.samples(func(setup runfolder.Setup) int { return setup.TestSamples }); samples != "" {
		basis += "; " + samples + " test samples"
	}
	return basis + "."
}

// samples words a count of the runs' samples. It is empty if a run did not record it, as those of the first release did not.
func (s *Study) samples(count func(runfolder.Setup) int) string {
	var counts []int
	for _, r := range s.started() {
		counts = append(counts, count(r.Setup))
	}
	if len(counts) == 0 || slices.Min(counts) == 0 {
		return ""
	}
	return span(counts)
}

func span(counts []int) string {
	low, high := humanize.Comma(int64(slices.Min(counts))), humanize.Comma(int64(slices.Max(counts)))
	if low == high {
		return low
	}
	return low + " to " + high
}

// Correction words how the tests allow for their number.
func (s *Study) Correction() string {
	if s.Corrected() {
		return "with Holm's correction"
	}
	return "not corrected for multiple comparisons"
}

// verdictHint says how to get verdicts, where there is no baseline.
func (s *Study) verdictHint() string {
	switch {
	case len(s.Groups) == 1:
		return "Verdicts need a baseline and two seeds or more: run a sweep with sweep.baseline, or compare folders by sim report BASELINE DIR."
	case !slices.ContainsFunc(s.Groups, (*Group).Compared):
		return fmt.Sprintf("For differences and verdicts, name a baseline: sim report DIR --baseline %.60q, or sweep.baseline in the config.", s.Groups[0].Values[s.Method])
	}
	return ""
}

// scoreNote opens the note of a table of scores.
func (s *Study) scoreNote() string { return strings.TrimSpace(s.Basis()+" "+s.Coverage()) + " " }

func (s *Study) verdictNote(comparisons map[*Group]Comparison) string {
	tests := 0
	for _, c := range comparisons {
		if c.N > 1 {
			tests++
		}
	}
	switch {
	case !slices.ContainsFunc(s.Groups, (*Group).Compared):
		return ""
	case tests == 0:
		return "Differences from the baseline are paired by seed, and verdicts need two seeds or more. "
	case s.Corrected():
		return fmt.Sprintf("Differences from the baseline are paired by seed. Verdicts are t-tests at 5%%, %s over the %d of them. ", s.Correction(), tests)
	}
	return "Differences from the baseline are paired by seed. Verdicts are t-tests at 5%, " + s.Correction() + ". "
}

func (s *Study) boldNote(where string) string {
	if !s.Seeded() {
		return "Bold is the best " + where + "."
	}
	return fmt.Sprintf("Bold is the best %s, and those that a paired t-test at 5%% cannot tell from it (%s).", where, s.Correction())
}
