package report

import (
	"bytes"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/stats"
	"github.com/starling-fl/starling/internal/task"
)

// troubled has 20 servers and 6 rounds. Server 2 attacks, and 7 is away in rounds 2, 3 and 6.
// A server scores its number in per cent, but in the last round the order is reversed.
func troubled() *runtest.Run {
	run := shape{"dynaweight", 1, 20, 3, 6, 20}.run()
	run.Config += "model: {init: shared}\nnetwork: {loss: 0.1, jitter: 0s, churn: {leave: 0.2, return: 0.5}}\n"
	run.ServerMeasures, run.Setup.Labels = []string{runfolder.Away}, names([]string{"north", "<b>south"}, 20)
	run.Measure(runfolder.MessagesLost, 1, 2, 3, 4, 5, 16)
	run.Measure(runfolder.MessagesLate, 0, 0, 0, 0, 0, 0)
	run.Measure(runfolder.ServersAway, 0, 1, 1, 0, 0, 1)
	run.Measure(runfolder.ServersScored, 19, 18, 18, 19, 19, 18)
	for _, r := range run.Rounds {
		for i := range r.Servers {
			if r.Servers[i].TestAccuracy = number(i) / 100; r.Round == 6 {
				r.Servers[i].TestAccuracy = number(50-i) / 100
			}
		}
		r.Servers[7].Measures = map[string]number{runfolder.Away: r.Measure(runfolder.ServersAway)}
	}
	return run
}

// says checks a study's page, followed by its tables as Markdown.
func says(t *testing.T, s *stats.Study, wants ...string) string {
	t.Helper()
	var page bytes.Buffer
	must(t, Page(&page, s, nil))
	c, err := gather(s, true)
	must(t, err)
	text := html.UnescapeString(page.String())
	for _, section := range c.sections {
		for _, table := range section.tables {
			text += markdown(table)
		}
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing", want)
		}
	}
	return text
}

func TestAPageShowsItsFaultsUpToItsRound(t *testing.T) {
	s := load(t, troubled().Write(t, t.TempDir()))
	text := says(t, s, "| network.churn.leave | 0.2 |", "| 7 | 3 | 2–3, 6 |", "| 16 | 0 | 0.5 |", "figure-absences", "figure-messages-lost",
		"1 of 20 servers: 2<", "only the honest servers that were present: 18 of 20.", "18 to 19 of 20.",
		"---: |\n| 19 | 31.00 |\n| 18 |", "| 2 | yes | too far | 5 |", "Verdicts need a baseline")
	if strings.Contains(text, "| network.jitter") || strings.Contains(text, "figure-messages-late") || strings.Contains(text, "table-measures") {
		t.Error("the page shows what did not happen")
	}
	says(t, loadAt(t, 4, s.Dirs...), "| 7 | 2 | 2–3 |", "| 4 | 0 | 0.5 |", "present: 19 of 20.", "| 0 (north) | 0.00 |\n| 1 (\\<b\\>south) |", "| 2 | yes | too far | 3 |", "Centrality in round 4")

	both := loadAt(t, 4, troubled().Write(t, t.TempDir()), small.run().Write(t, t.TempDir()))
	says(t, both, "Exclusions at round 4", "| 3 | 1 |\n", "Some of the runs have no simulated network.")
}

func TestAdversariesAreNamedUnderAGlobalModel(t *testing.T) {
	run := runtest.Done(1, "", 0.5)
	run.Setup.Servers, run.Setup.Adversaries = 8, []int{3, 5}
	says(t, load(t, run.Write(t, t.TempDir())), "2 of 8 servers: 3, 5", "Test scores are of the global model, and all others of the honest servers only.")
}

func TestAPageKeepsWhatBefellTheRun(t *testing.T) {
	dir := runtest.Done(1, "", 0.5).Write(t, t.TempDir())
	must(t, os.WriteFile(filepath.Join(dir, runfolder.EventsFile), []byte(strings.Repeat("worker w1 is lost\r\n", 12)), 0o666))
	says(t, load(t, dir), "<li>worker w1 is lost</li>", "the first 10 of 12 events")
}

func TestASampleOfServersIsCounted(t *testing.T) {
	run := small.run()
	run.Config = strings.Replace(run.Config, "eval: {", "eval: {servers: 3, ", 1)
	run.Measure(runfolder.ServersScored, slices.Repeat([]float64{3}, small.rounds)...)
	says(t, load(t, run.Write(t, t.TempDir())), "Scores cover only a sample of the honest servers: 3 of 8. Verdicts")
}

func TestARegressionRanksItsServersByErrorAndHasItsGraph(t *testing.T) {
	run := runtest.DoneAt(task.Regression, 1, "", 2)
	run.Setup.Servers, run.Setup.Edges, run.ServerMeasures = 17, [][2]int{{0, 16}}, []string{"local_rmse"}
	for server := range 17 {
		row := runfolder.NewServerRow(server)
		row.Measures = map[string]number{"local_rmse": number(100 + server)}
		run.Rounds[0].Servers = append(run.Rounds[0].Servers, row)
	}
	run.Measure("local_rmse_worst_tenth", 115.5)
	says(t, load(t, run.Write(t, t.TempDir())), "---: |\n| 16 | 116 |\n| 15 |", ">16</text>", "Local RMSE, worst tenth")
}

func TestALongAbsenceIsSummedUp(t *testing.T) {
	var odd []int
	for round := 1; round < 1000; round += 2 {
		odd = append(odd, round)
	}
	if got := stretches(odd); !strings.HasSuffix(got, "57, 59 and 470 later rounds") {
		t.Error(got)
	}
	m, note := absences{0: odd}.matrix(example{Run: new(stats.Run)}, 999)
	if got := fmt.Sprint(len(m.Columns), m.At(0, 0), m.At(0, 1), m.At(0, 199), m.At(1, 0)); got != "200 0.6 0.4 0.5 0" || !strings.Contains(note, "5 rounds") {
		t.Error(got, note)
	}
}

func TestAQuickReportReadsNoLongTable(t *testing.T) {
	dir := small.run().Write(t, t.TempDir())
	must(t, os.Truncate(filepath.Join(dir, runfolder.WeightsFile), 3<<20)) // which no reader would accept
	path, err := WriteQuickly(load(t, dir))
	must(t, err)
	if page := read(t, path); !slices.Contains(figureNames(page), "test-accuracy") || !strings.Contains(page, "leaves out single servers") {
		t.Errorf("it has %v", figureNames(page))
	}
}
