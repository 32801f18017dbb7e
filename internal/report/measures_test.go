package report

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
)

func TestOwnMeasuresGetCurvesAndATable(t *testing.T) {
	dir := runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{axis("algorithm.name", "fedavg", "mine")}}, func(at []int) *runtest.Run {
		run := runtest.Done(1, "", 0.5, 0.6)
		if at[0] == 1 {
			run.Measure("drift", -40, -20)
			run.Measure("staleness", 0, 0)
			run.Measure("final_accuracy", 0.25, 0.75) // also the name of a figure
		}
		return &run
	})
	checkFigures(t, write(t, dir), "measure-drift", "measure-staleness", "measure-final-accuracy", "final-accuracy")
	for name, labels := range map[string][]string{
		"measure-drift": {"Drift", "−40"}, "measure-final-accuracy": {"Final accuracy (%)", "70"}, "final-accuracy": {"Test accuracy (%)"},
	} {
		texts := svgTexts(t, filepath.Join(dir, figuresDir, name+".svg"))
		if slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(texts, label) }) {
			t.Errorf("%s says %q, want %q", name, texts, labels)
		}
	}
	if got := fmt.Sprint(readCSV(t, dir, tablesDir, "measures.csv")); got != "[[algorithm.name drift staleness final_accuracy] [fedavg   ] [mine -20 0 0.75]]" {
		t.Errorf("measures.csv is %s", got)
	}
	if tex := read(t, filepath.Join(dir, tablesDir, "measures.tex")); !strings.Contains(tex, "fedavg &  &  &  \\\\\nmine & $-$20.0 & 0 & 75.00 \\\\") {
		t.Errorf("measures.tex is\n%s", tex)
	}
}

func TestTheReportGoesByTraitsAndNotByNames(t *testing.T) {
	for _, weighting := range []string{"", "algorithm: {weighting: uniform}"} {
		s := load(t, runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{axis("cases", "a", "b")}}, func(at []int) *runtest.Run {
			run := runtest.Done(1, []string{"", weighting}[at[0]], 0.5)
			run.Setup = runfolder.Setup{Algorithm: "mine", Servers: 2, Edges: [][2]int{{0, 1}}, FixedWeights: at[0] == 0}
			return &run
		}))
		var page bytes.Buffer
		must(t, Page(&page, s, nil))
		if shown := strings.Contains(page.String(), "Averages weighted by</dt><dd>uniform"); shown != (weighting != "") {
			t.Errorf("with %q, shown is %v", weighting, shown)
		}
		if worth := (&content{Study: s}).worthShowing(); worth(s.Runs[0]) || !worth(s.Runs[1]) {
			t.Error("fixed weights are shown beside adaptive ones")
		}
	}
}
