package stats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
)

func TestKeepDropOrderAndNames(t *testing.T) {
	dir := graphs(t)
	s := loadWith(t, "{keep: [Ring], drop: [seed=3], order: [dynaweight], names: {simple: Plain, algorithm.name: Rule, test_accuracy: Top-1}}", dir)
	const want = `Results after 3 rounds
  Rule        Runs    Top-1 (%)      Difference (points)  Verdict
  dynaweight  2 done  75.50 ± 57.18  +10.50 ± 6.35        ahead
  Plain       2 done  65.00 ± 63.53                       baseline
`
	if !strings.HasPrefix(s.Text(), want) || len(s.Warnings) > 0 || s.View() != "custom" {
		t.Errorf("got\n%s\nwith %q", s.Text(), s.Warnings)
	}
	if got := column(t, s.Plain().RunTable(), "algorithm.name"); strings.Count(got, "simple") != 6 {
		t.Errorf("sweep.csv would have %s", got)
	}
	for yaml, want := range map[string]string{
		"{drop: [simpel]}":               `report.drop: "simpel" is no case or swept value; did you mean "simple"?`,
		"{keep: [ring], drop: [ring]}":   "leave no run",
		"{names: {ring: a, line: a}}":    `both be called "a"`,
		"{columns: [test_accurcy]}":      `did you mean "test_accuracy"?`,
		"{columns: [auroc]}":             "no run has a value of auroc",
		"{score: rmse}":                  "choose from accuracy",
		"{at: best}":                     "needs data.validation",
		"{at: virtual=1s}":               "needs a network section",
		"{baseline: ring, drop: [ring]}": "the baseline",
	} {
		if _, err := LoadWith(section(t, yaml), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", yaml, err)
		}
	}
	if got := loadWith(t, "{order: [star], names: {rign: a}}", dir).Warnings; len(got) != 2 {
		t.Errorf("words that name nothing gave %q", got)
	}
}

func TestAFoldersOwnSectionNeverCostsItsReport(t *testing.T) {
	dir := graphs(t)
	if err := os.WriteFile(filepath.Join(dir, runfolder.ConfigFile), []byte("report: {drop: line, at: round=9}"), 0o666); err != nil {
		t.Fatal(err)
	}
	if s := load(t, dir); len(s.Groups) != 2 || s.When() != "after 3 rounds" || s.View() != "" || !strings.Contains(strings.Join(s.Warnings, ""), "no run was tested in round 9") {
		t.Errorf("got\n%s\nwith %q", s.Text(), s.Warnings)
	}
}

func TestCasesSurviveBeingPickedByHand(t *testing.T) {
	dir := t.TempDir()
	sweep := runfolder.Sweep{Axes: []runfolder.Axis{{Key: "cases", Values: []string{"Careful", "bold one"}}}}
	var picks []string
	for i, settings := range []string{"train: {learning_rate: 0.1, batch_size: 8}", "train: {learning_rate: 1, batch_size: 9}"} {
		sweep.Runs = append(sweep.Runs, runfolder.SweepRun{Dir: "ab"[i : i+1], Values: sweep.Axes[0].Values[i : i+1]})
		picks = append(picks, runtest.Done(1, settings, 0.5).Write(t, filepath.Join(dir, sweep.Runs[i].Dir)))
	}
	if err := runfolder.WriteSweep(dir, sweep); err != nil {
		t.Fatal(err)
	}
	if s := load(t, picks...); column(t, s.results(), "cases") != "Careful|bold one" || len(s.Axes) != 1 || len(s.Warnings) > 0 {
		t.Errorf("got\n%s\nwith %q", s.Text(), s.Warnings)
	}
	alone := runtest.Done(1, "algorithm: {name: fedavg}", 0.5).Write(t, t.TempDir())
	if got := column(t, load(t, append(picks, alone)...).results(), "cases"); got != "Careful|bold one|fedavg" {
		t.Errorf("beside another run: %s", got)
	}
}

func TestNoLabelReadsUnset(t *testing.T) {
	for _, c := range [][3]string{
		{"topology: {name: ring}", "ring", "no topology"},
		{"train: {clip_norm: 1}", "clip norm = 1", "no clip norm"},
		{"train: {shuffle: false}", "shuffle = false", "shuffle = true"},
	} {
		s := load(t, runtest.Done(1, c[0], 0.5).Write(t, t.TempDir()), runtest.Done(1, "", 0.5).Write(t, t.TempDir()))
		if s.GroupLabel(s.Groups[0]) != c[1] || s.GroupLabel(s.Groups[1]) != c[2] || strings.Contains(s.Text(), "unset") {
			t.Errorf("%v: got %s in\n%s", c, s.GroupLabel(s.Groups[1]), s.Text())
		}
	}
}

func TestWithoutABaselineTheTableSaysHowToGetVerdicts(t *testing.T) {
	if text := load(t, costly(t)).Text(); !strings.Contains(text, `sim report DIR --baseline "lean"`) {
		t.Error(text)
	}
}
