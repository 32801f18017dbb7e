package runfolder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func create(t testing.TB, dir string) *Folder {
	t.Helper()
	f, err := Create(dir, "test", []byte("seed: 1\n"), Setup{Algorithm: "simple", Servers: 2}, Columns{})
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func sampleRound(n int) Round {
	r := NewRound(n)
	r.TrainLoss, r.Seconds, r.BytesSent = 1/Figure(n), Figure(n)/2, int64(n)*3e9
	if n%2 == 0 {
		r.TestAccuracy = 0.75
	}
	row := NewServerRow(1)
	row.Centrality = 2.5
	r.Servers, r.Weights = []ServerRow{row}, []Weight{{1, 0, 0.25}, {1, 1, 0.75}}
	if n%3 == 0 {
		r.Exclusions = []Exclusion{{"leader 0", "1", "=cmd(), far"}}
	}
	return r
}

// snapshot maps each file under dir to its content.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || path == lockFile { // Windows cannot read a held lock
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	}))
	return files
}

func TestTablesAreFlushedAsRoundsFinish(t *testing.T) {
	f := create(t, t.TempDir())
	must(t, f.Append(sampleRound(2)))
	if _, there := snapshot(t, f.Dir())[ExclusionsFile]; there {
		t.Error("exclusions.csv exists before any exclusion")
	}
	must(t, f.Append(sampleRound(3)))
	files := snapshot(t, f.Dir())
	for name, want := range map[string]string{
		RoundsFile: "round,train_loss,train_accuracy,test_loss,test_accuracy,consensus_error,samples_trained,messages_sent,bytes_sent,seconds,compute_seconds\n" +
			"2,0.5,,,0.75,,0,0,6000000000,1,\n3,0.3333333333333333,,,,,0,0,9000000000,1.5,\n",
		ServersFile: "round,server,train_loss,train_accuracy,test_loss,test_accuracy,consensus_error,centrality,samples_trained,messages_sent,bytes_sent,seconds\n" +
			"2,1,,,,,,2.5,0,0,0,\n3,1,,,,,,2.5,0,0,0,\n",
		WeightsFile:    "round,server,neighbor,weight\n2,1,0,0.25\n2,1,1,0.75\n3,1,0,0.25\n3,1,1,0.75\n",
		ExclusionsFile: "round,actor,excluded,reason\n3,leader 0,1,\"'=cmd(), far\"\n",
	} {
		if files[name] != want {
			t.Errorf("%s is\n%swant\n%s", name, files[name], want)
		}
	}
	wantError(t, f.Append(sampleRound(3)), "round 3 cannot follow")
}

func TestReadGivesBackWhatWasWritten(t *testing.T) {
	f, err := Create(t.TempDir(), "", []byte("seed: 7\n"), Setup{Classes: []string{"a"}}, Columns{Virtual: true, Validation: true})
	must(t, err)
	want := sampleRound(6)
	want.VirtualSeconds, want.ValidationAccuracy, want.Servers[0].VirtualSeconds = 12.5, 0.5, 3
	summary := NewSummary()
	summary.Status, summary.F1, summary.TestLoss = StatusDone, 0.9, Figure(math.Inf(1))
	must(t, errors.Join(f.Append(want), f.WriteSummary(summary), f.Close()))

	run, err := Read(f.Dir())
	must(t, err)
	if got := fmt.Sprintf("%+v", run.Rounds); got != fmt.Sprintf("%+v", []Round{want}) {
		t.Errorf("read %s\nwant %+v", got, want)
	}
	if s := run.Summary; s.F1 != 0.9 || s.TestLoss.Finite() || s.Status != "done" || string(run.Config) != "seed: 7\n" || run.Setup.Classes[0] != "a" {
		t.Errorf("read %+v with %+v", run, s)
	}
	if text := snapshot(t, f.Dir())[SummaryFile]; !strings.Contains(text, `"test_loss": null`) {
		t.Errorf("an infinite loss is not null in %s", text)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	finished := create(t, filepath.Join(t.TempDir(), "a", "b"))
	must(t, finished.Close())
	foreign := t.TempDir()
	must(t, os.WriteFile(filepath.Join(foreign, SetupFile), []byte("mine"), 0o666))
	for _, dir := range []string{finished.Dir(), foreign} {
		before := snapshot(t, dir)
		_, err := Create(dir, "", nil, Setup{}, Columns{})
		wantError(t, err, dir, "never overwritten")
		if !maps.Equal(before, snapshot(t, dir)) {
			t.Errorf("%s changed", dir)
		}
	}
	_, err := Create(filepath.Join(foreign, SetupFile), "", nil, Setup{}, Columns{})
	wantError(t, err, "cannot use")
}

func TestDefaultFoldersAreDistinctAndStayUnderRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	for range 3 {
		f, err := Create("", "../<b>.yaml", nil, Setup{}, Columns{})
		must(t, err)
		must(t, f.Close())
	}
	if made, _ := filepath.Glob("runs/*"); len(made) != 3 || !strings.HasPrefix(filepath.Base(made[0]), "b-yaml-") {
		t.Errorf("made %q", made)
	}
	for text, want := range map[string]string{"..": "run", "NUL": "runnul", `50%_a&b`: "50-_a-b", `C:\x/y`: "c-x-y"} {
		if got := SafeName(text); got != want {
			t.Errorf("SafeName(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	f := create(t, t.TempDir())
	if _, err := Open(f.Dir()); !errors.Is(err, ErrHeld) {
		t.Errorf("opening a live run gave %v", err)
	}
	must(t, f.Close())
	for _, name := range []string{SummaryFile, SetupFile} {
		must(t, os.WriteFile(f.path(name), []byte(`{"format_version": 2, "servers": {}}`), 0o666))
		_, err := Open(f.Dir())
		wantError(t, err, name, "format 2", "upgrade")
	}
	empty := t.TempDir()
	_, err := Open(empty)
	wantError(t, err, "not a run folder")
	if entries, _ := os.ReadDir(empty); len(entries) > 0 {
		t.Errorf("Open left %v", entries)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	f := create(t, t.TempDir())
	must(t, writeBytes(f.path(ModelFile), []byte("old")))
	before := snapshot(t, f.Dir())
	wantError(t, f.WriteModel(func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return errors.New("broke")
	}), ModelFile, "broke")
	if !maps.Equal(before, snapshot(t, f.Dir())) {
		t.Error("the folder changed")
	}
}
