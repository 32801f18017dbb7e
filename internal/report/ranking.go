package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// mostNamed servers get a row each in a figure. Of more, a table names the worst.
const mostNamed, worstNamed = 16, 10

// ranking is one score of each server of a run.
type ranking struct {
	stats.Column
	latest
	name string // in the names of its files
}

// rankings shows a single run's servers by their test scores, and by their local ones.
func (c *content) rankings() (tables []stats.Table, figures []figure, err error) {
	if len(c.Runs) > 1 {
		return nil, nil, nil
	}
	r, localKey := c.Runs[0], "local_"+c.Runs[0].Setup.Task.Headline().Key
	test := ranking{Column: c.Headline().Column, name: c.Score.Key}
	local := ranking{Column: stats.OwnMetric(localKey).Column, name: fileName(localKey)}
	if !r.ScoresOwnModels() && !slices.Contains(r.Columns.ServerMeasures, localKey) {
		return nil, nil, nil
	}
	until := c.Until(r)
	err = r.EachServerRow(func(round *runfolder.Round, row runfolder.ServerRow) {
		if round.Round > until {
			return
		}
		test.see(round.Round, row.Server, row.Score(runfolder.Test, c.Score))
		if value, has := row.Measures[localKey]; has {
			local.see(round.Round, row.Server, value)
		}
	})
	for _, k := range []ranking{test, local} {
		if len(k.byServer) < 2 {
			continue
		}
		basis := "One seed; each server's own held-out samples."
		if k.Key != localKey {
			basis = c.Basis()
		}
		note := sentences(when(len(k.byServer) < r.Setup.Servers, fmt.Sprintf("Of the %d servers, %d have a score.", r.Setup.Servers, len(k.byServer))), listedNote(r))
		figures = append(figures, noted(basis, k.figure(r, c.style(c.Groups[0]), note))...)
		if len(k.byServer) > mostNamed {
			tables = append(tables, k.worst(r, sentences(basis, note)))
		}
	}
	return tables, figures, err
}

func (k ranking) worstFirst() []int {
	return slices.SortedFunc(maps.Keys(k.byServer), func(a, b int) int {
		return cmp.Or(int(k.Better)*cmp.Compare(k.byServer[a], k.byServer[b]), cmp.Compare(a, b))
	})
}

func (k ranking) cell(server int) stats.Cell {
	return stats.Cell{Estimate: stats.Mean(k.byServer[server])}
}

func (k ranking) worst(r *stats.Run, note string) stats.Table {
	t := stats.Table{
		Name: "worst-servers-" + k.name, Title: fmt.Sprintf("%s of the worst %d servers in round %d", k.Title, worstNamed, k.round),
		Note: note, Labels: 1, Columns: []stats.Column{{Key: "server", Title: "Server"}, k.Column},
	}
	for _, server := range k.worstFirst()[:worstNamed] {
		t.Rows = append(t.Rows, []stats.Cell{{Text: r.ServerName(server)}, k.cell(server)})
	}
	return t
}

func (k ranking) figure(r *stats.Run, style chart.Style, note string) []figure {
	f := figure{name: "server-" + k.name, title: fmt.Sprintf("%s by server in round %d", k.Title, k.round), caption: note}
	if len(k.byServer) <= mostNamed {
		var rows []chart.Row
		for _, server := range slices.Sorted(maps.Keys(k.byServer)) {
			rows = append(rows, row("server "+r.ServerName(server), style, k.Column, k.cell(server)))
		}
		return rowFigure(f, chart.Rows{Rows: rows, Dots: true, Axis: valueAxis(k.Column)})
	}
	ranked := chart.Series{Style: style}
	for i, server := range k.worstFirst() {
		ranked.Points = append(ranked.Points, chart.Point{X: float64(i + 1), Y: scaled(k.Column, k.byServer[server])})
	}
	f.Figure = chart.Lines{
		Panels: []chart.LinePanel{{Series: []chart.Series{ranked}}}, X: chart.Axis{Label: "Servers, from worst to best", Whole: true}, Y: valueAxis(k.Column),
	}.Figure()
	return []figure{f}
}
