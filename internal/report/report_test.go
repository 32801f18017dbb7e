package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
)

var figureID = regexp.MustCompile(`<figure id="figure-([^"]+)"`)

func figureNames(page string) []string {
	var names []string
	for _, match := range figureID.FindAllStringSubmatch(page, -1) {
		names = append(names, match[1])
	}
	return names
}

// svgTexts parses an SVG strictly, and returns its labels.
func svgTexts(t *testing.T, path string) []string {
	t.Helper()
	svg := read(t, path)
	if bad := regexp.MustCompile(`[ ,"ML-](NaN|\+?Inf)`).FindString(svg); bad != "" {
		t.Errorf("%s has the coordinate %s", path, bad)
	}
	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		must(t, err)
		if start, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "g", "path", "text", "image"}, start.Name.Local) {
			t.Errorf("%s has a <%s>", path, start.Name.Local)
		} else if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
}

// checkFigures checks the files of each figure on the page, and returns all their labels.
func checkFigures(t *testing.T, page string, want ...string) (texts []string) {
	t.Helper()
	names := figureNames(read(t, page))
	for _, name := range want {
		if !slices.Contains(names, name) {
			t.Errorf("no figure %s among %v", name, names)
		}
	}
	for _, name := range names {
		path := filepath.Join(filepath.Dir(page), figuresDir, name)
		texts = append(texts, svgTexts(t, path+".svg")...)
		if pdf := read(t, path+".pdf"); !strings.HasPrefix(pdf, "%PDF-") || !strings.Contains(pdf, "/FontFile2") {
			t.Errorf("%s.pdf is no PDF with its font", name)
		}
	}
	return texts
}

func readCSV(t *testing.T, path ...string) [][]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(read(t, filepath.Join(path...)))).ReadAll()
	must(t, err)
	return records
}

func TestOneRunHasEveryFigure(t *testing.T) {
	dir := small.run().Write(t, t.TempDir())
	checkFigures(t, write(t, dir), "test-accuracy", "test-loss", "train-accuracy", "train-loss", "validation-accuracy", "validation-loss",
		"accuracy-by-bytes-sent", "accuracy-by-virtual-seconds", "compute-by-phase", "consensus-error", "graph", "weights", "exclusions",
		"confusion", "classes-held", "server-accuracy", "sites")
	if got := fmt.Sprint(readCSV(t, dir, tablesDir, "exclusions.csv")); got != "[[excluded adversary reason times] [2 yes too far 9] [3 no too far 3]]" {
		t.Errorf("the exclusions are %s", got)
	}
	pdf := filepath.Join(dir, figuresDir, "weights.pdf")
	before := read(t, pdf)
	if write(t, dir); read(t, pdf) != before {
		t.Error("the same run gave another PDF")
	}
}

func TestSweepTables(t *testing.T) {
	final := [][]float64{{0.5, 0.75}, {0.625, 1}}
	dir := runtest.Sweep(t, runfolder.Sweep{
		Axes:     []runfolder.Axis{axis("algorithm.name", "simple", "dynaweight"), axis("seed", "1", "2")},
		Baseline: map[string]string{"algorithm.name": "simple"},
	}, func(at []int) *runtest.Run { return new(runtest.Done(at[1]+1, "", final[at[0]][at[1]])) })
	checkFigures(t, write(t, dir), "test-accuracy", "final-accuracy", "differences")

	// With two seeds, half the interval is 12.7062 times half their distance.
	results := regexp.MustCompile(`(\.\d{4})\d+`).ReplaceAllString(read(t, filepath.Join(dir, tablesDir, "results.csv")), "$1")
	if want := "algorithm.name,runs,test_accuracy,test_accuracy_ci95,test_accuracy_n,test_accuracy_difference,test_accuracy_difference_ci95,test_accuracy_difference_n,verdict\n" +
		"simple,2 done,0.625,1.5882,2,,,0,baseline\ndynaweight,2 done,0.8125,2.3824,2,0.1875,0.7941,2,inconclusive\n"; results != want {
		t.Errorf("results.csv is\n%s", results)
	}
	if tex := read(t, filepath.Join(dir, tablesDir, "results.tex")); !strings.Contains(tex, `dynaweight & 2 done & \textbf{81.25 $\pm$ 238.24} & +18.75 $\pm$ 79.41 & inconclusive \\`) {
		t.Errorf("results.tex is\n%s", tex)
	}
	if runs := readCSV(t, dir, runfolder.SweepTableFile); len(runs) != 5 || fmt.Sprint(runs[0][:5], runs[3][:5]) != "[algorithm.name seed status rounds_done test_accuracy] [dynaweight 1 done 1 0.625]" {
		t.Errorf("sweep.csv is %q", runs)
	}
}

func TestUnevenRoundsAreAlsoShownBySamples(t *testing.T) {
	for passes, want := range map[int64]bool{1: false, 2: true} {
		dir := runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{axis("cases", "fedavg", "hfl")}}, func(at []int) *runtest.Run {
			run := runtest.Done(1, "eval: {target: 0.5}", 0.6)
			run.Rounds[0].SamplesTrained = []int64{100, 100 * passes}[at[0]]
			return &run
		})
		drawn := slices.Contains(figureNames(read(t, write(t, dir))), "accuracy-by-samples-trained")
		if listed := slices.Contains(readCSV(t, dir, tablesDir, "target.csv")[0], "samples_trained_to_target"); drawn != want || listed != want {
			t.Errorf("with %d passes a round, drawn is %v and listed is %v", passes, drawn, listed)
		}
	}
}

var hostile = []string{`<script>alert(1)</script>`, `=cmd()`, `50%_a&b`, `../../x`, "[\\input{x}]\x1b\"é😀"}

func hostileSweep(t *testing.T) string {
	return runtest.Sweep(t, runfolder.Sweep{Name: hostile[0], Axes: []runfolder.Axis{axis("cases", hostile...), axis(hostile[1], hostile[:2]...)}}, func(at []int) *runtest.Run {
		run := shape{hostile[at[0]], 1, 5, 5, 3, 5}.run()
		run.Setup.Classes, run.Setup.Labels, run.Summary.Sites[0].Site = hostile, hostile, hostile[at[0]]
		run.Summary.ComputeSeconds[hostile[0]] = 1
		return run
	})
}

func TestHostileNamesStayText(t *testing.T) {
	dir := hostileSweep(t)
	page := write(t, dir)
	if html := read(t, page); strings.Contains(html, "<script") || strings.Contains(html, "\x1b") || !strings.Contains(html, "50%_a&amp;b") {
		t.Error("the page does not escape names")
	}
	texts := checkFigures(t, page, "build-seconds", "classification-seconds")
	for _, name := range hostile[:4] {
		if !slices.Contains(texts, name) {
			t.Errorf("no figure says %s", name)
		}
	}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if !regexp.MustCompile(`^[a-z0-9./-]+$`).MatchString(path) {
			t.Errorf("a file is called %q", path)
		}
		if strings.HasSuffix(path, ".csv") {
			if cells := slices.Concat(readCSV(t, dir, path)...); slices.ContainsFunc(cells, func(c string) bool { return strings.HasPrefix(c, "=") }) {
				t.Errorf("%s has a formula", path)
			}
		}
		return err
	}))
	tex := read(t, filepath.Join(dir, tablesDir, "results.tex"))
	for _, want := range []string{`50\%\_a\&b`, `\textless{}script\textgreater{}`, `{[}\textbackslash{}input\{x\}]`} {
		if !strings.Contains(tex, want) {
			t.Errorf("no %s in\n%s", want, tex)
		}
	}
}

func TestOnlyItsOwnReportEntersAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := runtest.Done(1, "servers: 2", 0.4, 0.5).Write(t, "a"), runtest.Done(2, "servers: 4", 0.6, 0.7).Write(t, "b")
	own := write(t, a)
	before := read(t, own)
	if page := write(t, a, b); !strings.HasPrefix(filepath.ToSlash(page), "runs/comparison-") || !strings.Contains(read(t, page), "The seeds differ") {
		t.Errorf("the comparison is %s", page)
	}
	if _, err := Write(load(t, a, b), a); err == nil || !strings.Contains(err.Error(), "own report") {
		t.Errorf("a comparison into a run's folder gave %v", err)
	}
	if page, err := Write(loadAt(t, 1, a), ""); err != nil || page != filepath.Join("a", "report-round-1", "report.html") {
		t.Errorf("another view is %s, %v", page, err)
	}
	if read(t, own) != before {
		t.Error("the run's own report changed")
	}
}

func TestOddRunsStillGetAPage(t *testing.T) {
	for name, change := range map[string]func(*runtest.Run){
		"no round yet": func(r *runtest.Run) { r.Rounds, r.Summary = nil, nil },
		"one round":    func(r *runtest.Run) { r.Rounds, r.Summary.Rounds = r.Rounds[:1], 1 },
		"misshapen setup": func(r *runtest.Run) {
			r.Setup.ClassCounts[1], r.Setup.Edges[0], r.Setup.Labels, r.Summary.ConfusionMatrix[2] = nil, [2]int{-1, 99}, []string{"one"}, nil
		},
		"no class counts": func(r *runtest.Run) { r.Setup.ClassCounts = nil },
		"extremes": func(r *runtest.Run) {
			clear(r.Summary.ConfusionMatrix[0])
			for i := range r.Rounds {
				row := &r.Rounds[i]
				row.TestLoss = []number{1e-300, 1.7e308, 5, number(math.Inf(1))}[i%4]
				row.TrainLoss, row.ValidationLoss, row.ConsensusError = 1+number(i)*1e-16, -number(i), 5e-324
				row.TestAccuracy, row.TrainAccuracy, row.BytesSent, row.VirtualSeconds = 0, 1, 0, 1e-320
				row.Servers[0].Centrality = 1e300
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // as the runs of a sweep draw theirs
			run := small.run()
			change(run)
			checkFigures(t, write(t, run.Write(t, t.TempDir())))
		})
	}
	waiting := runtest.Sweep(t, runfolder.Sweep{Axes: []runfolder.Axis{axis("cases", "a", "b"), axis("servers", "1", "2", "3")}}, func([]int) *runtest.Run { return nil })
	if page := read(t, write(t, waiting)); !strings.Contains(page, "6 not started") {
		t.Error("a sweep that has not started does not say so")
	}
}

func TestLargeStudiesStayUnder5MB(t *testing.T) {
	for name, dir := range map[string]string{
		"1,000 servers and 100 classes": shape{"dynaweight", 1, 1000, 100, 20, 256}.run().Write(t, t.TempDir()),
		"2,000 rounds":                  shape{"dynaweight", 1, 8, 10, 2000, 8}.run().Write(t, t.TempDir()),
		"100 runs in 25 panels": shape{"", 0, 16, 26, 40, 1}.sweep(t, axis("algorithm.name", "simple", "dynaweight", "metropolis", "mine"), 1,
			axis("topology.name", names(nil, 5)...), axis("train.learning_rate", names(nil, 5)...)),
	} {
		var page bytes.Buffer
		must(t, Page(&page, load(t, dir), nil))
		t.Logf("%s: %d kB", name, page.Len()/1000)
		if page.Len() > 5e6 || len(figureNames(page.String())) < 15 {
			t.Errorf("%s: %d bytes with the figures %v", name, page.Len(), figureNames(page.String()))
		}
		if _, err := os.Stat(filepath.Join(dir, figuresDir)); err == nil {
			t.Errorf("%s: Page wrote to the disk", name)
		}
	}
}

func TestAPageTooLargeLosesItsLargestFigureButNotItsResults(t *testing.T) {
	sized := func(tenths int) pageFigure {
		return pageFigure{SVG: template.HTML(strings.Repeat(" ", tenths*mostFigureBytes/10))}
	}
	p := page{Sections: []pageSection{{Figures: []pageFigure{sized(6)}}, {Figures: []pageFigure{sized(2), sized(4), sized(1)}}}}
	p.shrink()
	for i, f := range slices.Concat(p.Sections[0].Figures, p.Sections[1].Figures) {
		if dropped := f.SVG == "" && f.Caption != ""; dropped != (i == 2) {
			t.Errorf("figure %d: dropped is %v", i, dropped)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for name, s := range map[string]shape{"ring": small, "1000-servers": {"dynaweight", 1, 1000, 100, 200, 256}} {
		dir := s.run().Write(b, b.TempDir())
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				write(b, dir)
			}
		})
	}
}
