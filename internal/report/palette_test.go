package report

import (
	"fmt"
	"image/color"
	"testing"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
)

func stylesOf(t *testing.T, methods ...string) map[string]chart.Style {
	t.Helper()
	return methodStyles(load(t, shape{"", 0, 2, 2, 2, 0}.sweep(t, axis("algorithm.name", methods...), 1)))
}

func TestAMethodKeepsItsStyle(t *testing.T) {
	released := []string{"dynaweight", "simple", "metropolis", "fedavg", "centralized", "hfl", "afl", "cfl"}
	many := stylesOf(t, append([]string{"mine", "yours", "teal"}, released...)...)
	for pattern, name := range append(released, "teal") {
		got := many[name]
		if hex := fmt.Sprintf("#%02x%02x%02x", got.Colour.R, got.Colour.G, got.Colour.B); hex != registered[name] || name != "teal" && got.Pattern != pattern {
			t.Errorf("%s has %s and pattern %d", name, hex, got.Pattern)
		}
	}
	for name, style := range stylesOf(t, "teal", "cfl", "mine") {
		if many[name] != style {
			t.Errorf("%s is %v, and %v in another report", name, style, many[name])
		}
	}
	if styles := stylesOf(t, "dynaweight", "copycat"); styles["copycat"].Colour != styles["dynaweight"].Colour || styles["copycat"] == styles["dynaweight"] {
		t.Errorf("one colour for two algorithms gives %v", styles)
	}
}

func TestAFullPanelSharesNoColourOrPattern(t *testing.T) {
	for _, methods := range [][]string{names(nil, mostSeries), append(names(nil, mostSeries-1), "fedavg")} {
		colours, patterns := map[color.NRGBA]bool{}, map[int]bool{}
		for _, style := range stylesOf(t, methods...) {
			colours[style.Colour], patterns[style.Pattern%chart.Patterns()] = true, true
		}
		if len(colours) != mostSeries || len(patterns) != mostSeries {
			t.Errorf("%v have %d colours and %d patterns", methods, len(colours), len(patterns))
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
