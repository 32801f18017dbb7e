package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
	"github.com/starling-fl/starling/internal/task"
)

// Limits that keep a page readable and small. The tables' files have every row.
const (
	mostPanels       = 25  // of a figure of curves
	mostSeries       = 10  // in a panel
	mostCurves       = 100 // in a figure
	mostRows         = 100 // of a figure of bars or dots
	mostDetailPanels = 6   // of the figures that show single servers
	mostServers      = 256 // in those figures
	mostEdges        = 2500
	mostTableRows    = 200
	mostFigureBytes  = 3_800_000 // of all the figures on a page
)

// figure is a chart with its place in the report. name is that of its files.
type figure struct {
	chart.Figure
	name, title, caption string
}

type section struct {
	title   string
	tables  []stats.Table
	figures []figure
}

// content is a report before it has a format.
type content struct {
	*stats.Study
	facets   []stats.Facet
	styles   map[string]chart.Style // by the method axis's value
	sheets   [][]string             // likewise
	sections []section
}

// byServer is what takes reading the tables with rows for each server, which may be long.
type byServer struct {
	weights, graphs, exclusions, absences, ranks []figure
	exclusionTables, rankTables                  []stats.Table
	absenceTable                                 stats.Table
}

func (c *content) readServers() (b byServer, err error) {
	var problems [5]error
	b.weights, problems[0] = c.weights()
	b.graphs, problems[1] = c.graphs()
	b.exclusionTables, b.exclusions, problems[2] = c.exclusions()
	b.absenceTable, b.absences, problems[3] = c.whoWasAway()
	b.rankTables, b.ranks, problems[4] = c.rankings()
	return b, cmp.Or(problems[:]...)
}

func gather(s *stats.Study, withServers bool) (*content, error) {
	c := &content{Study: s, facets: s.Facets(), styles: methodStyles(s), sheets: sheets(s)}
	tables := map[string]stats.Table{}
	for _, t := range s.Tables() {
		tables[t.Name] = t
	}
	var servers byServer
	if withServers {
		var err error
		if servers, err = c.readServers(); err != nil {
			return nil, err
		}
	}
	c.add("Results", []stats.Table{tables["results"], tables["comparison"], tables[s.Score.Key+"-grid"], tables["target"]},
		c.scoreBySamples(), c.scoresByRound(runfolder.Test), c.byRound(stats.TestLoss), c.scoreBySetting(), c.finalScore(), c.differences())
	c.add("Network", []stats.Table{c.networkSettings(), tables["faults"], servers.absenceTable}, servers.absences, c.faultCurves())
	c.add("Tuning", []stats.Table{tables["tuning"], tables["tuning-grid"]})
	c.add("Measures", []stats.Table{tables["measures"]}, c.ownMeasures())
	c.add("Learning", []stats.Table{tables["differences"], tables["scores"]},
		c.scoresByRound(runfolder.Train), c.byRound(stats.TrainLoss), c.scoresByRound(runfolder.Validation), c.byRound(stats.ValidationLoss))
	c.add("Cost", []stats.Table{tables["costs"]},
		c.scoreAgainst(stats.BytesSent), c.scoreAgainst(stats.VirtualSeconds), c.scoreAgainst(stats.ComputeSeconds), c.times(), c.phases())
	c.add("Mixing", servers.exclusionTables, c.byRound(stats.ConsensusError), servers.graphs, servers.weights, servers.exclusions)
	title := "Servers"
	if slices.ContainsFunc(s.Tasks(), task.Task.HasClasses) {
		title = "Classes and servers"
	}
	c.add(title, append(servers.rankTables, tables["sites"]), c.confusion(), c.holdings(), servers.ranks, c.sites())
	return c, nil
}

// add takes figures as lists, since each maker returns none where it has nothing to show.
func (c *content) add(title string, tables []stats.Table, figures ...[]figure) {
	s := section{title, slices.DeleteFunc(tables, func(t stats.Table) bool { return len(t.Rows) == 0 }), slices.Concat(figures...)}
	if len(s.tables)+len(s.figures) > 0 {
		c.sections = append(c.sections, s)
	}
}

// facetColumns gives the last of several faceting axes a column for each value, if it has few.
func (c *content) facetColumns() int {
	last := len(c.Axes) - 1
	if last == c.Method {
		last--
	}
	if len(c.Axes) < 3 {
		return 0
	}
	return len(c.Axes[last].Values)
}

// method returns a group's value on the method axis or, without one, its algorithm.
func method(s *stats.Study, g *stats.Group) string {
	if s.Method < 0 {
		return g.Runs[0].Setup.Algorithm
	}
	return g.Values[s.Method]
}

func (c *content) style(g *stats.Group) chart.Style { return c.styles[method(c.Study, g)] }

// methodLabel is empty where there is only one method, which needs no legend.
func (c *content) methodLabel(g *stats.Group) string {
	if c.Method < 0 {
		return ""
	}
	return c.ValueLabel(c.Method, g.Values[c.Method])
}

// first cuts items to most, and returns a sentence for the caption if it had to.
func first[T any](items []T, most int, what string) ([]T, string) {
	if len(items) <= most {
		return items, ""
	}
	return items[:most], fmt.Sprintf("Only the first %d of %d %s are shown.", most, len(items), what)
}

// sentences joins those that are not empty, each once.
func sentences(all ...string) string {
	var kept []string
	for _, s := range all {
		if s != "" && !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return strings.Join(kept, " ")
}

func when(condition bool, sentence string) string {
	if condition {
		return sentence
	}
	return ""
}

func fileName(key string) string { return strings.ReplaceAll(key, "_", "-") }
