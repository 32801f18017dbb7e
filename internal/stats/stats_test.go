package stats

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/task"
)

var testAccuracy = ScoreMetric(runfolder.Test, task.Accuracy)

func load(t *testing.T, dirs ...string) *Study {
	t.Helper()
	s, err := Load(dirs...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestIntervalsAreSciPys(t *testing.T) {
	var cases []struct {
		Baseline, Method []float64
		Mean, Paired     [2]float64
	}
	content, err := os.ReadFile("testdata/intervals.json")
	if err != nil || json.Unmarshal(content, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the fixture", err)
	}
	group := func(values []float64) *Group {
		g := &Group{}
		for seed, value := range values {
			run := runfolder.Run{Rounds: runtest.Done(seed, "", value).Rounds}
			g.Runs = append(g.Runs, &Run{Run: run, Seed: strconv.Itoa(seed), Status: runfolder.StatusDone})
		}
		return g
	}
	accuracy := new(Study).Final(testAccuracy)
	for _, c := range cases {
		g := group(c.Method)
		g.Baseline = group(c.Baseline)
		slices.Reverse(g.Baseline.Runs) // pairs go by seed, not by position
		for got, want := range map[Estimate][2]float64{g.Mean(accuracy): c.Mean, g.Difference(accuracy): c.Paired} {
			if !(math.Abs(got.Mean-got.Half-want[0]) < 1e-9 && math.Abs(got.Mean+got.Half-want[1]) < 1e-9) {
				t.Errorf("got %+v, want the interval %v", got, want)
			}
		}
	}
}

// graphs is a sweep in which, on the line, dynaweight's seed 2 diverges and simple's seed 3 never starts.
func graphs(t *testing.T) string {
	final := [2][2][3]float64{{{0.60, 0.70, 0.80}, {0.71, 0.80, 0.89}}, {{0.50, 0.60, 0}, {0.55, 0, 0.85}}}
	return runtest.Sweep(t, runfolder.Sweep{
		Axes: []runfolder.Axis{
			{Key: "topology.name", Values: []string{"ring", "line"}},
			{Key: "algorithm.name", Values: []string{"simple", "dynaweight"}},
			{Key: "seed", Values: []string{"1", "2", "3"}},
		},
		Baseline: map[string]string{"algorithm.name": "simple"},
	}, func(at []int) *runtest.Run {
		end := final[at[0]][at[1]][at[2]]
		run := runtest.Done(at[2]+1, "eval: {target: 0.75}", math.NaN(), end-0.1, end)
		if end == 0 && at[1] == 0 {
			return nil
		} else if end == 0 {
			run.Rounds = runtest.Done(0, "", math.NaN(), 0.2).Rounds
			run.Summary.Status, run.Summary.Error = runfolder.StatusDiverged, "server 3,\x1b round 3"
		}
		return &run
	})
}

func TestClosingTable(t *testing.T) {
	// On the ring the differences are 11, 10 and 9 points: 10 ± 4.303·1/√3.
	const want = `Results after 3 rounds
  Topology  Algorithm   Runs                   Test accuracy (%)     Difference (points)  Verdict
  ring      simple      3 done                 70.00 ± 24.84                              baseline
  ring      dynaweight  3 done                 80.00 ± 22.36         +10.00 ± 2.48        ahead
  line      simple      2 done, 1 not started  55.00 ± 63.53 (n=2)                        baseline
  line      dynaweight  2 done, 1 diverged     70.00 ± 190.59 (n=2)  +5.00 (n=1)          one seed
  Mean over 3 seeds ± half its 95% t-interval.
  Differences from the baseline are paired by seed.
  Verdicts are t-tests at 5%, not corrected for multiple comparisons.
  A run that did not get that far is in no mean, so n says how many are.

To a test accuracy of 75%
  Topology  Algorithm   Reached                   Rounds     Data sent       Compute (s)
  ring      simple      in 1 of 3                 3          3.00 kB         6.00
  ring      dynaweight  in 2 of 3                 2.5 ± 6.4  2.50 ± 6.35 kB  5.0 ± 12.7
  line      simple      in 0 of 3 (1 unfinished)
  line      dynaweight  in 1 of 3                 2          2.00 kB         4.00
  Mean over 3 seeds ± half its 95% t-interval.
  Taken in the first tested round that reaches the target, over the runs that reach it.

line, dynaweight, seed 2: diverged: server 3,  round 3
`
	s := load(t, graphs(t))
	if got := s.Text(); got != want || len(s.Warnings) > 0 {
		t.Errorf("got\n%s\nwant\n%s\nwith the warnings %q", got, want, s.Warnings)
	}
}

func TestAnotherRoundAndBaseline(t *testing.T) {
	dir := graphs(t)
	if _, err := LoadWith(section(t, "{at: round=1}"), dir); err == nil || !strings.Contains(err.Error(), "[2 3]") {
		t.Errorf("an untested round gave %v", err)
	}
	if _, err := LoadWith(section(t, "{baseline: star}"), dir); err == nil || !strings.Contains(err.Error(), "topology.name=ring") {
		t.Errorf("an unknown baseline gave %v", err)
	}
	s := loadWith(t, "{at: round=2, baseline: ring}", dir)
	// Line less ring, with the run that diverges later: 0.45−0.61, 0.2−0.7, 0.75−0.79.
	if got := s.Groups[3].Difference(s.Final(testAccuracy)); got.N != 3 || math.Abs(got.Mean+0.7/3) > 1e-12 || s.Method != 0 {
		t.Errorf("got %+v on the axis %d", got, s.Method)
	}
}

func TestAnEarlierRoundKnowsNothingOfLaterOnes(t *testing.T) {
	s := loadWith(t, "{at: round=2}", graphs(t))
	// Of the ring's runs, only dynaweight's seed 3 has 75% by then.
	if simple, dyna := s.reached(s.Groups[0]), s.reached(s.Groups[1]); simple != "in 0 of 3" || dyna != "in 1 of 3" || !strings.Contains(s.Text(), "75% by round 2") {
		t.Error(s.Text())
	}
}

func TestAnUnfinishedRunClaimsNoLength(t *testing.T) {
	run := runtest.Done(1, "", 0.5, 0.6, 0.7)
	run.Rounds, run.Summary = run.Rounds[:1], nil
	if got := load(t, run.Write(t, t.TempDir())).When(); got != "so far" {
		t.Errorf("got %q", got)
	}
}

func TestCurveKeepsOneSetOfRuns(t *testing.T) {
	g := load(t, graphs(t)).Groups[3]
	if c := Curve(g.Typical(), BytesSent, testAccuracy); len(c) != 2 || c[0].X != 2000 || math.Abs(c[0].Y.Mean-0.6) > 1e-12 {
		t.Errorf("the runs that are done give %+v", c)
	}
	if c := Curve(g.Runs, Rounds, testAccuracy); len(c) != 1 || c[0].Y.N != 3 {
		t.Errorf("all the runs give %+v", c)
	}
}

func TestFoldersAreToldApartByTheirSettings(t *testing.T) {
	folder := func(seed int, settings, digest string, accuracies ...float64) string {
		run := runtest.Done(seed, settings, accuracies...)
		run.Setup.DataDigest = digest
		return run.Write(t, t.TempDir())
	}
	const simple, dyna = "algorithm: {name: simple}", "algorithm: {name: dynaweight}"
	first := folder(1, simple, "a", 0.5)
	for _, c := range []struct {
		others        []string
		axes, warning string
		groups        int
	}{
		{[]string{first + string(filepath.Separator)}, "", "", 1},
		{[]string{folder(2, simple+"\ncheckpoint: {every: 3}\ndata: {path: elsewhere}", "a", 0.6)}, "", "", 1},
		{[]string{folder(1, dyna, "a", 0.7)}, "algorithm.name", "", 2},
		{[]string{folder(1, "algorithm: {name: dynaweight, loss_samples: 0}\ntopology: {name: ring}", "a", 0.7)}, "algorithm.name", "", 2},
		{[]string{folder(2, dyna, "a", 0.7)}, "algorithm.name", "seeds differ: {1}, {2}", 2},
		{[]string{folder(1, dyna, "b", 0.7)}, "algorithm.name", "not on the same samples", 2},
		{[]string{folder(1, dyna+"\nmodel: {hidden: [1, 2]}", "a", 0.7)}, "algorithm.name", "also differ in model.hidden", 2},
		{[]string{folder(1, simple, "a", 0.5, 0.6)}, "rounds", "different lengths", 2},
		{[]string{folder(1, simple, "a", 0.5)}, "repeat", "do not count as more seeds", 2},
	} {
		s := load(t, append([]string{first}, c.others...)...)
		warnings := strings.Join(s.Warnings, "\n")
		if strings.Join(s.keys(), " ") != c.axes || len(s.Groups) != c.groups || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("want %+v, got the axes %v, %d groups and %q", c, s.Axes, len(s.Groups), warnings)
		}
		if c.groups == 2 && s.Groups[1].Baseline != s.Groups[0] {
			t.Errorf("%+v: the first folder is not the baseline", c)
		}
	}
}

func TestOneUnreadableRunDoesNotHideTheSweep(t *testing.T) {
	dir := graphs(t)
	if err := os.WriteFile(filepath.Join(dir, "runs", "0", runfolder.SummaryFile), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	if text := load(t, dir).Text(); !strings.Contains(text, "2 done, 1 unreadable") || !strings.Contains(text, "summary.json is damaged") {
		t.Error(text)
	}
}

func TestScoresGiveTheLastTrainingAccuracy(t *testing.T) {
	run := runtest.Done(1, "", 0.5, 0.6)
	run.Rounds[0].TrainAccuracy, run.Rounds[1].TrainAccuracy = 0.25, 0.75
	tables := load(t, run.Write(t, t.TempDir())).Tables()
	scores := tables[slices.IndexFunc(tables, func(t Table) bool { return t.Name == "scores" })]
	at := slices.Index(scores.Columns, ScoreMetric(runfolder.Train, task.Accuracy).Column)
	if at < 0 || scores.Rows[0][at].Mean != 0.75 {
		t.Errorf("got the columns %v and the row %v", scores.Columns, scores.Rows[0])
	}
}

func TestABaselineOnAKeyWithOneValueComparesNothing(t *testing.T) {
	s := load(t, runtest.Sweep(t, runfolder.Sweep{
		Axes:     []runfolder.Axis{{Key: "algorithm.name", Values: []string{"simple"}}, {Key: "topology", Values: []string{"ring", "line"}}},
		Baseline: map[string]string{"algorithm.name": "simple"},
	}, func([]int) *runtest.Run { return new(runtest.Done(1, "", 0.5)) }))
	if len(s.Tables()) == 0 || s.Method != 0 || s.Groups[0].Baseline != nil {
		t.Errorf("the method is axis %d, and the baseline %v", s.Method, s.Groups[0].Baseline)
	}
}

func TestUnlikeTrainingIsWarnedOfAtTheRoundThatIsMeasured(t *testing.T) {
	s := load(t, runtest.Sweep(t, runfolder.Sweep{
		Axes:     []runfolder.Axis{{Key: "cases", Values: []string{"simple", "afl"}}},
		Baseline: map[string]string{"cases": "simple"},
	}, func(at []int) *runtest.Run {
		run := runtest.Done(1, "", slices.Repeat([]float64{0.5}, 1+at[0])...)
		for i := range run.Rounds {
			run.Rounds[i].SamplesTrained = int64(100 * (i + 1) / (1 + at[0]))
		}
		return &run
	}))
	if len(s.Warnings) > 0 {
		t.Errorf("both end with 100 samples, yet: %q", s.Warnings)
	}
	if s = loadWith(t, "{at: round=1}", s.Dirs...); !strings.Contains(strings.Join(s.Warnings, ""), "afl (0.5 times)") {
		t.Errorf("got %q", s.Warnings)
	}
}

func TestFoldersAgreeOnASettingHoweverTheyWordIt(t *testing.T) {
	sweep := func(seed int, algorithmKey, rate string) string {
		names := []string{"simple", "fedavg"}
		return runtest.Sweep(t, runfolder.Sweep{
			Axes: []runfolder.Axis{{Key: algorithmKey, Values: names}, {Key: "train.learning_rate", Values: []string{rate}}},
		}, func(at []int) *runtest.Run {
			return new(runtest.Done(seed, "algorithm: {name: "+names[at[0]]+"}\ntrain: {learning_rate: 0.001}", 0.5))
		})
	}
	s := load(t, sweep(1, "algorithm", "1e-3"), sweep(2, "algorithm.name", "0.001"))
	if !slices.Equal(s.keys(), []string{"algorithm.name"}) || len(s.Groups) != 2 || len(s.Groups[0].Runs) != 2 {
		t.Errorf("got the axes %v and %d groups", s.Axes, len(s.Groups))
	}
}

func TestScoresNameThePositiveClass(t *testing.T) {
	run := runtest.Done(1, "", 0.5)
	run.Summary.PositiveClass = "normal"
	tables := load(t, run.Write(t, t.TempDir())).Tables()
	if !slices.ContainsFunc(tables, func(table Table) bool { return strings.Contains(table.Note, `"normal" as the positive`) }) {
		t.Error("no table names it")
	}
}
