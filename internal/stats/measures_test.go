package stats

import (
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
)

func TestOwnMeasuresAreTabulated(t *testing.T) {
	s := load(t, runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{
		{Key: "algorithm.name", Values: []string{"fedavg", "mine", "yours"}},
		{Key: "seed", Values: []string{"1", "2", "3"}},
	}}, func(at []int) *runtest.Run {
		run, seed := runtest.Done(at[1]+1, "", 0.5, 0.6), float64(at[1])
		switch at[0] {
		case 1:
			run.Measure("drift", 7, -1-seed)
			run.Measure("step_size", 7, (1+seed)*1e-8)
		case 2:
			run.Measure("local_accuracy", 0.07, 0.5+seed/100)
			run.Measure("drift", 7, 0)
		}
		return &run
	}))
	// Three values a step apart have an interval of ± 4.303/√3 steps.
	const want = `Measures after 2 rounds
  Algorithm  Drift         Step size            Local accuracy (%)
  fedavg
  mine       -2.00 ± 2.48  2.00e-08 ± 2.48e-08
  yours      0 ± 0                              51.00 ± 2.48
`
	if !strings.Contains(s.Text(), want) {
		t.Errorf("got\n%s", s.Text())
	}
	if s = loadWith(t, "{at: round=1}", s.Dirs...); !strings.Contains(s.Text(), "mine       7.00 ± 0.00  7.00 ± 0.00\n") {
		t.Errorf("at round 1, got\n%s", s.Text())
	}
}
