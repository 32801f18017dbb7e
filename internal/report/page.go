package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS template.CSS
	//go:embed live.js
	liveJS string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageHTML)) })
)

// page is what page.html shows.
type page struct {
	Title, View     string
	Scores, Facts   []fact
	Warnings, Notes []string
	Sections        []pageSection
	Runs            *pageTable
	Setup, Config   string
	Files           bool    // whether there are files to link to
	Live            *banner // nil unless the page keeps fetching
}

type fact struct{ Name, Value string }

type pageSection struct {
	Title, ID string
	Tables    []pageTable
	Figures   []pageFigure
}

type pageFigure struct {
	Name, Title, Caption string
	Files, Wide          bool
	SVG                  template.HTML
}

type pageTable struct {
	Name, Title, Note string
	Files             bool
	Header            []pageCell
	Rows              [][]pageCell
}

type pageCell struct {
	Text, Link   string
	Number, Bold bool
}

func (*page) Style() template.CSS { return pageCSS }

// Script has its line ends as a browser reads them, whatever a checkout did, since Policy hashes it.
func (*page) Script() template.JS { return template.JS(strings.ReplaceAll(liveJS, "\r", "")) }

// Policy has the browser refuse any request, and any script but the live page's own.
func (p *page) Policy() string {
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
	if p.Live != nil {
		sum := sha256.Sum256([]byte(p.Script()))
		policy += fmt.Sprintf("; connect-src 'self'; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(sum[:]))
	}
	return policy
}

func (p *page) write(w io.Writer) error { return pageTemplate().Execute(w, p) }

// render draws the page and, unless out is nil, saves each figure and table there.
func (c *content) render(out *folder) (*page, error) {
	p := &page{Title: stats.Printable(c.Name), View: stats.Printable(c.View()), Scores: c.latestScores(), Facts: c.facts(), Warnings: slices.Concat(c.Troubles(), c.Warnings), Files: out != nil}
	for _, s := range c.sections {
		shown := pageSection{Title: s.title, ID: runfolder.SafeName(s.title)}
		for _, t := range s.tables {
			if p.Files {
				if err := saveTable(out, t); err != nil {
					return nil, err
				}
			}
			shown.Tables = append(shown.Tables, p.table(t))
		}
		for _, f := range s.figures {
			svg, err := drawFigure(out, f)
			if err != nil {
				return nil, err
			}
			caption := strings.Join(strings.Fields(strings.Replace(f.caption, f.Note(), "", 1)), " ") // the figure says that itself
			shown.Figures = append(shown.Figures, pageFigure{f.name, stats.Printable(f.title), stats.Printable(caption), p.Files, f.Wide(), template.HTML(svg)})
		}
		p.Sections = append(p.Sections, shown)
	}
	p.shrink()
	p.Setup = setup(c.Study).pandoc(strings.Clone)
	if r := c.Runs[0]; len(c.Runs) == 1 {
		p.Config, p.Notes = fmt.Sprintf("%.200000s", r.Config), r.Setup.Notes
		p.Warnings = append(p.Warnings, events(r.Dir)...)
		return p, nil
	}
	runs := c.RunTable()
	p.Runs = new(p.table(c.briefly(runs)))
	if p.Files {
		return p, saveTable(out, runs.Trimmed())
	}
	return p, nil
}

// events gives the first lines of a run's events.log, such as a lost worker.
func events(dir string) []string {
	log, _ := os.ReadFile(filepath.Join(dir, runfolder.EventsFile)) // most runs have none
	lines, cut := first(slices.Collect(strings.Lines(string(log))), 10, "events")
	for i, line := range lines {
		lines[i] = stats.Printable(fmt.Sprintf("%.500s", strings.TrimSpace(line)))
	}
	if cut != "" {
		lines = append(lines, cut)
	}
	return lines
}

// shrink takes the largest figures off the page until it is small enough,
// sparing the first section. Their files remain.
func (p *page) shrink() {
	var size int
	var spare []*pageFigure
	for i, s := range p.Sections {
		for j := range s.Figures {
			if size += len(s.Figures[j].SVG); i > 0 {
				spare = append(spare, &s.Figures[j])
			}
		}
	}
	slices.SortStableFunc(spare, func(a, b *pageFigure) int { return len(b.SVG) - len(a.SVG) })
	for _, f := range spare {
		if size > mostFigureBytes {
			size -= len(f.SVG)
			f.SVG, f.Caption = "", "This figure is only in its files, to keep the page small."
		}
	}
}

// briefly keeps the columns of the table of runs that fit on a page.
func (c *content) briefly(runs stats.Table) stats.Table {
	shown := []string{"seed", "adversaries", "status", "rounds_done", c.Headline().Key, "test_loss", "rounds_to_target", "folder", "error"}
	shown = append(shown, c.TunedKeys()...)
	for _, axis := range c.Axes {
		shown = append(shown, axis.Key)
	}
	return runs.Select(func(i int) bool { return slices.Contains(shown, runs.Columns[i].Key) }).Trimmed()
}

func (p *page) table(t stats.Table) pageTable {
	rows, cut := first(t.Rows, mostTableRows, "rows")
	shown := pageTable{Name: t.Name, Title: stats.Printable(t.Title), Note: stats.Printable(sentences(t.Caption(), t.Hint, cut)), Files: p.Files}
	for _, column := range t.Columns {
		shown.Header = append(shown.Header, pageCell{Text: stats.Printable(column.Heading()), Number: column.Unit != stats.Text})
	}
	for _, row := range rows {
		cells := make([]pageCell, len(row))
		for i, column := range t.Columns {
			cells[i] = pageCell{Text: fmt.Sprintf("%.400s", column.Format(row[i])), Number: column.Unit != stats.Text, Bold: row[i].Bold}
		}
		shown.Rows = append(shown.Rows, cells)
	}
	return shown
}

// linkRuns links each run's folder to its own report, for a page in the sweep's folder.
func (p *page) linkRuns(s *stats.Study) {
	if p.Runs == nil {
		return
	}
	column := slices.IndexFunc(p.Runs.Header, func(c pageCell) bool { return c.Text == "Folder" })
	for i, row := range p.Runs.Rows {
		report := filepath.Join(s.Runs[i].Dir, runfolder.ReportFile)
		inside, err := filepath.Rel(s.Dirs[0], report)
		if _, missing := os.Stat(report); missing == nil && err == nil {
			row[column].Link = (&url.URL{Path: "./" + filepath.ToSlash(inside)}).String()
		}
	}
}

// facts heads the page with what all the runs have in common.
func (c *content) facts() []fact {
	facts := []fact{{"Runs", stats.Outcomes(c.Runs)}}
	if r := c.Runs[0]; len(c.Runs) == 1 {
		facts[0] = fact{"Status", fmt.Sprintf("%s, %d of %d rounds", r.Status, len(r.Rounds), r.Length)}
	}
	common := func(name string, value func(*stats.Run) string) {
		var values []string
		for _, r := range c.Runs {
			if r.Config != nil && value(r) != "" && !slices.Contains(values, value(r)) && len(values) < 2 {
				values = append(values, value(r))
			}
		}
		if len(values) == 1 && values[0] != stats.Unset {
			facts = append(facts, fact{name, stats.Printable(values[0])})
		}
	}
	common("Algorithm", func(r *stats.Run) string { return r.Setup.Algorithm })
	common("Graph", func(r *stats.Run) string { return r.Setup.Topology })
	common("Servers", func(r *stats.Run) string { return humanize.Comma(int64(r.Setup.Servers)) })
	common("Model", func(r *stats.Run) string {
		return fmt.Sprintf("%s, %s parameters", r.Setup.Model, humanize.Comma(int64(r.Setup.Parameters)))
	})
	common("Data", func(r *stats.Run) string { return r.Setting("data.name") })
	common("Partition", func(r *stats.Run) string { return r.Setting("partition.name") })
	common("Unused samples", func(r *stats.Run) string { return humanize.Comma(int64(r.Setup.UnusedSamples)) })
	for _, setting := range [][2]string{{"Attack", "adversary.attack"}, {"Defence", "algorithm.defense"}} {
		common(setting[0], func(r *stats.Run) string {
			if value := r.Setting(setting[1]); value != "none" {
				return value
			}
			return stats.Unset
		})
	}
	common("Adversaries", func(r *stats.Run) string {
		return when(len(r.Setup.Adversaries) > 0, fmt.Sprintf("%d of %d servers: %s", len(r.Setup.Adversaries), r.Setup.Servers, r.Adversaries()))
	})
	common("Seed", func(r *stats.Run) string { return r.Seed })
	common("Averages weighted by", func(r *stats.Run) string {
		weighting := r.Setting("algorithm.weighting")
		return when(weighting != stats.Unset, weighting)
	})
	if s := c.Runs[0].Summary; len(c.Runs) == 1 && s != nil && s.ParamsSHA256 != "" {
		facts = append(facts, fact{"Parameters' SHA-256", s.ParamsSHA256})
	}
	return facts
}
