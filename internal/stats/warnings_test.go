package stats

import (
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/task"
)

func TestRunsThatBlowUpButStayFiniteAreNamed(t *testing.T) {
	errors := [3][2]float64{{1, 1.1}, {5, 6}, {1e3, 1e9}}
	s := load(t, runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{
		{Key: "cases", Values: []string{"good", "poor", "wild"}}, {Key: "seed", Values: []string{"1", "2"}},
	}}, func(at []int) *runtest.Run {
		return new(runtest.DoneAt(task.Regression, 1+at[1], "", errors[at[0]][at[1]]))
	}))
	if got := strings.Join(s.Warnings, " "); !strings.Contains(got, "RMSE is over 100 times the best for wild.") {
		t.Errorf("the warnings are %q", got)
	}
}
