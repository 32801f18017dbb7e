package stats

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/task"
)

func section(t *testing.T, yaml string) config.Report {
	t.Helper()
	options, err := config.LoadReport("", []string{"report=" + yaml})
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func loadWith(t *testing.T, yaml string, dirs ...string) *Study {
	t.Helper()
	s, err := LoadWith(section(t, yaml), dirs...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// inMemory is a study of methods m0, m1, … against m0, with a final score for each seed. NaN is a run that diverged.
func inMemory(t *testing.T, of task.Task, yaml string, scores ...[]float64) *Study {
	t.Helper()
	s := &Study{Dirs: []string{""}, swept: []string{config.CaseAxis}}
	for method, row := range scores {
		for seed, score := range row {
			made := runtest.DoneAt(of, seed, "", score)
			r := &Run{
				Run:  runfolder.Run{Config: []byte{}, Setup: made.Setup, Rounds: made.Rounds, Summary: made.Summary},
				Seed: strconv.Itoa(seed), Status: runfolder.StatusDone, settings: map[string]string{config.CaseAxis: fmt.Sprint("m", method)},
			}
			if s.Runs = append(s.Runs, r); math.IsNaN(score) {
				r.Status = runfolder.StatusDiverged
			}
		}
	}
	s.arrangeSweep(runfolder.Sweep{Baseline: map[string]string{config.CaseAxis: "m0"}})
	s, err := s.arranged(section(t, yaml))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// column gives the cells under a key as people see them, with a star for bold.
func column(t *testing.T, table Table, key string) string {
	t.Helper()
	at := slices.IndexFunc(table.Columns, func(c Column) bool { return c.Key == key })
	if at < 0 {
		t.Fatalf("%s has no %s among %v", table.Name, key, table.Columns)
	}
	var cells []string
	for _, row := range table.Rows {
		cells = append(cells, map[bool]string{true: "*"}[row[at].Bold]+table.Columns[at].Format(row[at]))
	}
	return strings.Join(cells, "|")
}

func TestTestsAreSciPysAndHolmIsStatsmodels(t *testing.T) {
	var cases []struct {
		Scores             [][]float64
		Deviation, P, Holm []float64
		Rejected           []bool
	}
	content, err := os.ReadFile("testdata/holm.json")
	if err != nil || json.Unmarshal(content, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the fixture", err)
	}
	near := func(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want }
	overturned := 0
	for _, c := range cases {
		s := inMemory(t, task.Classification, "{correction: holm, spread: deviation}", c.Scores...)
		m := s.Final(s.Headline())
		verdicts := strings.Split(column(t, s.results(), "verdict"), "|")
		for i, g := range s.Groups[1:] {
			got := s.Comparisons(m)[g]
			if !near(got.P, c.P[i]) || !near(got.Adjusted, c.Holm[i]) || (verdicts[i+1] != "inconclusive") != c.Rejected[i] || !near(s.results().Rows[i+1][2].Half, c.Deviation[i]) {
				t.Errorf("method %d of %+v: got %+v and %s", i, c, got, verdicts[i+1])
			}
			if got.P < level && !c.Rejected[i] {
				overturned++
			}
		}
		if note := s.results().Note; !strings.Contains(note, "Holm's correction over the 6") || !strings.Contains(note, "± one standard deviation") {
			t.Error(note)
		}
	}
	if overturned == 0 {
		t.Error("the fixture has no verdict that the correction changes")
	}
}

func TestBoldIsTheBestAndItsEquals(t *testing.T) {
	scores := [][]float64{{0.5, 0.6, 0.7}, {0.6, 0.7, 0.8}, {0.7, 0.6, 0.77}, {0.99, math.NaN(), 0.99}}
	for of, want := range map[task.Task]string{task.Classification: "-**-", task.Regression: "*-*-"} {
		var got string
		for _, row := range inMemory(t, of, "{}", scores...).Comparison().Rows {
			got += map[bool]string{true: "*", false: "-"}[row[1].Bold]
		}
		if got != want {
			t.Errorf("%s: bold is %s, want %s", of, got, want)
		}
	}
	if got := column(t, inMemory(t, task.Classification, "{}", []float64{0.5}, []float64{0.7}, []float64{0.69}).results(), "test_accuracy"); got != "50.00|*70.00|69.00" {
		t.Errorf("with one seed: %s", got)
	}
}

func TestALowerErrorIsAhead(t *testing.T) {
	s := inMemory(t, task.Regression, "{}", []float64{3, 4, 5}, []float64{2, 3.1, 3.9}, []float64{4, 5.1, 5.9})
	if got := column(t, s.results(), "verdict"); got != "baseline|ahead|behind" {
		t.Errorf("the verdicts are %s", got)
	}
	for _, table := range append(s.Tables(), s.RunTable()) {
		if text := strings.ToLower(table.text()); strings.Contains(text, "accuracy") || strings.Contains(text, "precision") || strings.Contains(text, "classif") {
			t.Errorf("a regression has\n%s", text)
		}
	}
}

func TestTargetsAndSitesGoByTheTasksScore(t *testing.T) {
	run := runtest.DoneAt(task.NextToken, 1, "eval: {target: 12}", 0.1, 0.2, 0.3)
	run.Score(runfolder.Test, task.Perplexity, 30, 11, 9)
	run.Summary.Sites = []runfolder.SiteScore{{Site: "easy", Accuracy: 0.1}, {Site: "hard", Accuracy: 0.2}}
	run.Summary.Sites[0].SetScore(task.Perplexity, 5)
	run.Summary.Sites[1].SetScore(task.Perplexity, 20)
	s := loadWith(t, "{score: perplexity}", run.Write(t, t.TempDir()))
	if got := s.target().Title + column(t, s.target(), "rounds_to_target") + column(t, s.sites(), "site") + column(t, s.results(), "test_perplexity"); got != "To a test perplexity of 12"+"2"+"hard|easy"+"9.00" {
		t.Error(got)
	}
}

// costly has a method that sends 1 kB a round and one that sends 2 kB. Both are tested in rounds 2, 4 and 6.
func costly(t *testing.T) string {
	nan := math.NaN()
	return runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{{Key: "cases", Values: []string{"lean", "heavy"}}}}, func(at []int) *runtest.Run {
		run := runtest.Done(1, "", [][]float64{{nan, 0.2, nan, 0.4, nan, 0.9}, {nan, 0.3, nan, 0.8, nan, 0.7}}[at[0]]...)
		run.Score(runfolder.Validation, task.Accuracy, [][]float64{{nan, 0.1, nan, 0.6, nan, 0.6}, {nan, 0.5, nan, 0.4, nan, 0.3}}[at[0]]...)
		run.Measure("epsilon", 1, 2, 3, 4, 5, 6)
		run.Measure("local_accuracy", nan, 0.1, nan, 0.2, nan, 0.4)
		for i := range run.Rounds {
			run.Rounds[i].BytesSent *= int64(1 + at[0])
			run.Rounds[i].VirtualSeconds = figure(30 * (i + 1) / (1 + at[0]))
		}
		run.Setup.TestSamples = 1500
		return &run
	})
}

func TestMoments(t *testing.T) {
	dir := costly(t)
	for at, want := range map[string][3]string{ // the scores, the title, and part of a warning
		"bytes=4kB":   {"*40.00|30.00", "within 4 kB sent"},
		"bytes=7.9kB": {"*90.00|30.00", "within 7.9 kB sent", "unspent by lean; heavy"},
		"bytes=3000":  {"20.00|", "within 3 kB sent", "ran out before the first test of heavy"},
		"virtual=1m":  {"20.00|*80.00", "within 60 s of virtual time"},
		"compute=8s":  {"40.00|*80.00", "within 8 s of compute"},
		"best":        {"*40.00|30.00", "at the best validation round"},
		"last=2":      {"65.00|*75.00", "over the last 2 tested rounds"},
	} {
		s := loadWith(t, "{at: "+at+"}", dir)
		warnings := strings.Join(s.Warnings, " ")
		if got := column(t, s.results(), "test_accuracy"); got != want[0] || s.When() != want[1] || !strings.Contains(warnings, want[2]) || (warnings == "") != (want[2] == "") {
			t.Errorf("%s: %s %s, with %q", at, got, s.When(), warnings)
		}
	}
	table := loadWith(t, "{at: last=2, columns: [epsilon, local_accuracy, bytes_sent]}", dir).Comparison()
	if got := column(t, table, "epsilon") + " " + column(t, table, "local_accuracy") + " " + column(t, table, "bytes_sent"); got != "6.00|6.00 30.00|30.00 *6.00 kB|12.0 kB" || table.Note != "One seed; 1,500 test samples." {
		t.Errorf("over the last rounds, scores are means and totals are not, yet: %s; %s", got, table.Note)
	}
	for at, want := range map[string]string{"bytes=1kB": "came at 2 kB sent", "last=4": "has 3", "round=3": "[2 4 6]"} {
		if _, err := LoadWith(section(t, "{at: "+at+"}"), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", at, err)
		}
	}
}

func TestARunThatBrokeWithinABudgetHasNoScore(t *testing.T) {
	// The line's dynaweight diverges on one seed after round 2, at 2 kB.
	for at, want := range map[string]int{"bytes=2kB": 3, "bytes=2.5kB": 2} {
		if s := loadWith(t, "{at: "+at+"}", graphs(t)); s.Groups[3].Mean(s.Final(testAccuracy)).N != want {
			t.Errorf("%s: %s", at, s.Text())
		}
	}
}
