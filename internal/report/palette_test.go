package report

import (
	"fmt"
	"slices"
	"testing"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/stats"
)

// methodsStudy has a group for each method, in memory. The first is the baseline.
func methodsStudy(methods ...string) *stats.Study {
	s := &stats.Study{}
	for _, name := range methods {
		r := &stats.Run{Run: runfolder.Run{Setup: runfolder.Setup{Algorithm: name, Colour: registered[name]}}}
		s.Groups = append(s.Groups, &stats.Group{Values: []string{name}, Runs: []*stats.Run{r}})
		s.Groups[len(s.Groups)-1].Baseline = s.Groups[0]
	}
	return s
}

var released = []string{"dynaweight", "simple", "metropolis", "fedavg", "centralized", "hfl", "afl", "cfl"}

func TestAMethodKeepsItsStyle(t *testing.T) {
	many := methodStyles(methodsStudy(append([]string{"mine", "yours"}, released...)...))
	for pattern, name := range released {
		got := many[name]
		if hex := fmt.Sprintf("#%02x%02x%02x", got.Colour.R, got.Colour.G, got.Colour.B); hex != registered[name] || got.Pattern != pattern {
			t.Errorf("%s has %s and pattern %d", name, hex, got.Pattern)
		}
	}
	for name, style := range methodStyles(methodsStudy("cfl", "mine")) {
		if many[name] != style {
			t.Errorf("%s is %v, and %v in another report", name, style, many[name])
		}
	}
}

func TestNoTwoLinesOfAPanelLookAlike(t *testing.T) {
	if !alike(chart.RGB(0xd55e00), chart.RGB(0xe69f00)) {
		t.Error("Okabe and Ito's two oranges pass as different")
	}
	for _, methods := range [][]string{
		names(nil, mostSeries), {"dynaweight", "copycat", "amber"}, slices.Concat(released, []string{"teal", "copycat", "amber"}, names(nil, 14)),
	} {
		s := methodsStudy(methods...)
		styles, patterns, shown := methodStyles(s), map[int]bool{}, map[string]bool{}
		for _, sheet := range sheets(s) {
			for i, name := range sheet {
				shown[name], patterns[styles[name].Pattern%chart.Patterns()] = true, true
				if at := slices.IndexFunc(sheet[:i], func(other string) bool { return alike(styles[other].Colour, styles[name].Colour) }); at >= 0 {
					t.Errorf("%s looks like %s", name, sheet[at])
				}
			}
			if len(sheet) > mostSeries || sheet[0] != methods[0] {
				t.Errorf("a panel has %v", sheet)
			}
		}
		if len(shown) != len(methods) || len(patterns) != len(methods) {
			t.Errorf("of %d methods, %d are shown, in %d patterns", len(methods), len(shown), len(patterns))
		}
	}
}

func TestOnlyTheAlgorithmsNameGetsItsColour(t *testing.T) {
	styles := methodStyles(load(t, runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{axis("cases", "slow", "cfl")}}, func([]int) *runtest.Run {
		return shape{"cfl", 0, 2, 2, 2, 0}.run()
	})))
	if indigo := chart.RGB(0x332288); styles["cfl"].Colour != indigo || styles["slow"].Colour == indigo {
		t.Errorf("the styles are %v", styles)
	}
}
