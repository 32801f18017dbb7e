package report

import (
	"fmt"
	"testing"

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
