package runfolder

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestReadLeavesOutATornRound(t *testing.T) {
	f := uninterrupted(t, 3)
	whole := snapshot(t, f.Dir())[RoundsFile]
	for length := range len(whole) {
		must(t, os.WriteFile(f.path(RoundsFile), []byte(whole[:length]), 0o666))
		run, err := Read(f.Dir())
		must(t, err)
		if want := max(0, strings.Count(whole[:length], "\n")-1); len(run.Rounds) != want || want > 0 && len(run.Rounds[want-1].Weights) != 2 {
			t.Fatalf("%q gave %+v", whole[:length], run.Rounds)
		}
	}
}

func TestReadTablesSavedAgain(t *testing.T) {
	f := uninterrupted(t, 3)
	must(t, errors.Join(f.WriteSummary(NewSummary()), f.Close()))
	clean := snapshot(t, f.Dir())[RoundsFile]
	want, err := Read(f.Dir())
	must(t, err)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for content, problem := range map[string]string{
		"\ufeff" + replace("\n", "\r\n"):            "",
		"My run;\n\n" + replace(",", ";", ".", ","): "",
		replace(",", "\t", "\n", "\t\n\t\t\n"):      "",
		strings.ToUpper(strings.TrimSpace(clean)):   "",
		replace("3000000000", "3E+09"):              "",
		replace("3000000000", `"3,000,000,000"`):    "line 2: bytes_sent",
		replace("3000000000", "3.000"):              "line 2: bytes_sent",
		replace("\n", "\r"):                         "Macintosh",
		replace("0.75", "75%"):                      "line 3: test_accuracy",
		replace("0.75", "0,75"):                     "line 3",
		replace("test_loss", "loss"):                `no column "test_loss"`,
		replace("\n3,", "\n2,"):                     "round 2 has two rows",
		clean[:len(clean)-15]:                       "line 4",
		clean[:strings.Index(clean, "\n3,")+1]:      "summary.json",
		"":                                          "no header",
	} {
		summary := NewSummary()
		summary.Status, summary.Rounds = StatusDone, 3
		must(t, errors.Join(writeJSON(f.path(SummaryFile), summary), os.WriteFile(f.path(RoundsFile), []byte(content), 0o666)))
		got, err := Read(f.Dir())
		if problem != "" {
			wantError(t, err, RoundsFile, problem)
		} else if err != nil || fmt.Sprint(got.Rounds) != fmt.Sprint(want.Rounds) {
			t.Errorf("%q gave %v, %v", content, got, err)
		}
	}
}

func TestSweepRunsStayInsideTheFolder(t *testing.T) {
	for want, run := range map[string]SweepRun{"outside": {Dir: "../x", Values: []string{"1"}}, "do not match": {Dir: "x"}} {
		dir := t.TempDir()
		must(t, WriteSweep(dir, Sweep{Axes: []Axis{{Key: "seed", Values: []string{"1"}}}, Runs: []SweepRun{run}}))
		_, err := ReadSweep(dir)
		wantError(t, err, SweepFile, want)
	}
}

func FuzzReadTable(f *testing.F) {
	f.Add([]byte("round,server,neighbor,weight\n1,0,1,0.5\n"))
	f.Add([]byte("title\r\nRound;Server;Neighbor;Weight\r\n1;0;1E+1;\"0,5\""))
	path := f.TempDir() + "/weights.csv"
	f.Fuzz(func(t *testing.T, content []byte) {
		must(t, os.WriteFile(path, content, 0o666))
		_ = readTable(path, len(content)%2 == 0, weightColumns, inRound[Weight]{}, func(w inRound[Weight]) {
			if min(w.round, w.row.Server, w.row.Neighbor) < 0 {
				t.Errorf("read %+v", w)
			}
		})
	})
}
