package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

func TestALostMessageWeighsNothingAndAnAbsentServerIsSkipped(t *testing.T) {
	series, _ := (&content{Study: new(stats.Study)}).weightSeries([]given{
		{1: {0: 0.5, 1: 0.5}, 2: {0: 0.25, 1: 0.75}},
		{1: {0: 1}}, // did not hear server 1 in round 1, and was away in round 2
	}, 0, runfolder.Setup{Labels: []string{"a", "b"}})
	var got string
	for _, s := range series {
		got += fmt.Sprintf("%s: %v %v; ", s.Label, s.Points[0].Y, s.Points[1].Y)
	}
	if want := "from b: 0.25 0.75; own: 0.75 0.25; "; got != want {
		t.Errorf("got %s want %s", got, want)
	}
}

func TestNoWeightIsDrawnAcrossAnAbsence(t *testing.T) {
	series, _ := (&content{Study: new(stats.Study)}).weightSeries([]given{{1: {0: 1}, 2: {0: 1}, 5: {0: 1}, 6: {0: 1}}}, 0, runfolder.Setup{})
	strokes := func() int {
		svg, err := chart.Lines{Panels: []chart.LinePanel{{Series: series}}}.Figure().SVG(nil)
		must(t, err)
		return strings.Count(svg, "stroke:#444444")
	}
	apart := strokes()
	gaps := fmt.Sprint(series[0].Gaps)
	if series[0].Gaps = nil; gaps != "[4.5]" || apart != strokes()+1 {
		t.Errorf("the gaps are %s, and there are %d lines for %d without them", gaps, apart, strokes())
	}
}
