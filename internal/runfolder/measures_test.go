package runfolder

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestMeasuresAreWrittenLastAndReadBack(t *testing.T) {
	dir, columns := t.TempDir(), Columns{Measures: []string{"step_size", "drift"}, ServerMeasures: []string{"staleness"}}
	f, err := Create(dir, "", nil, Setup{}, columns)
	must(t, errors.Join(err, f.Close()))
	f, err = Open(dir) // as a resume does
	must(t, errors.Join(err, f.Rewind(nil)))
	for i, measures := range []map[string]Figure{{"step_size": 0.5, "drift": -1e-9}, {"drift": 0}, nil} {
		r := NewRound(i + 1)
		r.Measures, r.Servers = measures, []ServerRow{NewServerRow(0), NewServerRow(1)}
		r.Servers[0].Measures = map[string]Figure{"staleness": Figure(i)}
		must(t, f.Append(r))
	}
	summary := NewSummary()
	summary.Measures = map[string]Figure{"drift": 0, "step_size": Unmeasured()}
	must(t, errors.Join(f.WriteSummary(summary), f.Close()))

	files := snapshot(t, dir)
	if want := ",compute_seconds,step_size,drift\n1,,,,,,0,0,0,,,0.5,-1e-09\n2,,,,,,0,0,0,,,,0\n3,,,,,,0,0,0,,,,\n"; !strings.HasSuffix(files[RoundsFile], want) {
		t.Errorf("rounds.csv is\n%s", files[RoundsFile])
	}
	if !strings.Contains(files[ServersFile], ",seconds,staleness\n") {
		t.Errorf("servers.csv is\n%s", files[ServersFile])
	}
	run, err := Read(dir)
	must(t, err)
	got := fmt.Sprint(run.Summary.Measures)
	for _, r := range run.Rounds {
		got += fmt.Sprintf("; %v %v %v", r.Measures, r.Servers[0].Measures, r.Servers[1].Measures)
	}
	if want := "map[drift:0 step_size:]; map[drift:-1e-09 step_size:0.5] map[staleness:0] map[]; map[drift:0] map[staleness:1] map[]; map[] map[staleness:2] map[]"; got != want {
		t.Errorf("read %s", got)
	}

	must(t, os.WriteFile(f.path(RoundsFile), []byte(strings.Replace(files[RoundsFile], "0.5", "half", 1)), 0o666))
	_, err = Read(dir)
	wantError(t, err, RoundsFile, "line 2: step_size")
	must(t, os.WriteFile(f.path(SetupFile), []byte(strings.Replace(files[SetupFile], "drift", "../drift", 1)), 0o666))
	_, err = Read(dir)
	wantError(t, err, SetupFile, `"../drift"`)
}

func TestARunWithoutMeasuresWritesNoNewKey(t *testing.T) {
	f := create(t, t.TempDir())
	must(t, f.WriteSummary(NewSummary()))
	files := snapshot(t, f.Dir())
	for _, key := range []string{"measures", "colour", "fixed_weights"} {
		if strings.Contains(files[SetupFile]+files[SummaryFile], key) {
			t.Errorf("%s is written", key)
		}
	}
}

func TestMeasureNames(t *testing.T) {
	for _, name := range []string{"epsilon", "local_accuracy_worst_tenth", "l2_norm_1", strings.Repeat("a", 40)} {
		must(t, CheckMeasure(name))
	}
	for _, name := range []string{"", "Step", "step size", "step-size", "_a", "a_", "a__b", "1st", "ε", "a\n", strings.Repeat("a", 41)} {
		wantError(t, CheckMeasure(name), "lower snake case")
	}
	for name, file := range map[string]string{"round": RoundsFile, "virtual_seconds": RoundsFile, "validation_loss": RoundsFile, "server": ServersFile, "centrality": ServersFile} {
		wantError(t, CheckMeasure(name), file)
	}
	_, err := Create(t.TempDir(), "", nil, Setup{}, Columns{ServerMeasures: []string{"a", "b", "a"}})
	wantError(t, err, `"a" is listed twice`)
}
