package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// networkSettings lists the keys of the network section that are in use.
func (c *content) networkSettings() stats.Table {
	t := stats.Table{Name: "network", Title: "The simulated network", Labels: 1, Columns: []stats.Column{{Key: "key", Title: "Key"}, {Key: "value", Title: "Value"}}}
	n := newNarrator(c.Study)
	t.Note = when(slices.ContainsFunc(n.runs, func(r *stats.Run) bool { return len(r.Keys("network")) == 0 }), "Some of the runs have no simulated network.")
	for _, s := range n.inUse("network") {
		t.Rows = append(t.Rows, []stats.Cell{{Text: s.key}, {Text: strings.Join(s.values, " or ")}})
	}
	return t
}

// faultCurves leaves out the kinds of fault that never happened.
func (c *content) faultCurves() []figure {
	figures := c.byRound(stats.ServersAway)
	for _, y := range []stats.Metric{stats.MessagesLost, stats.MessagesLate} {
		figures = append(figures, c.curves(figure{name: fileName(y.Key), title: y.Title + " so far"}, stats.Rounds, y)...)
	}
	return figures
}

// absences holds the rounds in which each server was away.
type absences map[int][]int

func (c *content) readAbsences(r *stats.Run) (absences, error) {
	away, until := absences{}, c.Until(r)
	return away, r.EachServerRow(func(round *runfolder.Round, row runfolder.ServerRow) {
		if round.Round <= until && row.Measures[runfolder.Away] == 1 {
			away[row.Server] = append(away[row.Server], round.Round)
		}
	})
}

// whoWasAway has a figure for the first seed of each setting, and for a single run a table too.
func (c *content) whoWasAway() (table stats.Table, figures []figure, err error) {
	examples, note := c.examples(
		func(r *stats.Run) bool {
			return slices.Contains(r.Columns.ServerMeasures, runfolder.Away) && c.Until(r) > 0
		},
		func(a, b *stats.Run) bool {
			return c.Until(a) == c.Until(b) && !slices.ContainsFunc(append(slices.Concat(a.Keys("network.churn"), b.Keys("network.churn")), "network.absences", "seed", "servers"),
				func(key string) bool { return a.Setting(key) != b.Setting(key) })
		})
	matrices := chart.Matrices{XLabel: "Round", YLabel: "Server", Ceiling: 1, Aspect: 0.65, Bare: true}
	notes := []string{"A filled cell is a round that the server missed.", note}
	for _, e := range examples {
		away, err := c.readAbsences(e.Run)
		if err != nil {
			return table, nil, err
		}
		if len(away) == 0 {
			continue
		}
		matrix, binned := away.matrix(e, c.Until(e.Run))
		matrices.Panels, notes = append(matrices.Panels, matrix), append(notes, binned, serversNote(e.Run))
		if len(c.Runs) == 1 {
			table = away.table(e.Run)
		}
	}
	if len(matrices.Panels) > 0 {
		figures = []figure{{matrices.Figure(), "absences", "Who was away when", sentences(notes...)}}
	}
	return table, figures, nil
}

func (a absences) matrix(e example, rounds int) (m chart.Matrix, note string) {
	const mostColumns = 200
	width := (rounds + mostColumns - 1) / mostColumns
	m = chart.Matrix{Title: e.title, Rows: names(e.Setup.Labels, shownServers(e.Run))}
	for round := 1; round <= rounds; round += width {
		m.Columns = append(m.Columns, fmt.Sprint(round))
	}
	m.At = func(server, column int) float64 {
		start, end := 1+column*width, min(rounds, (column+1)*width)+1
		from, _ := slices.BinarySearch(a[server], start)
		to, _ := slices.BinarySearch(a[server], end)
		return float64(to-from) / float64(end-start)
	}
	return m, when(width > 1, fmt.Sprintf("A cell stands for %d rounds, and is shaded by the share missed.", width))
}

func (a absences) table(r *stats.Run) stats.Table {
	t := stats.Table{Name: "absences", Title: "Servers that were away", Note: listedNote(r), Labels: 1, Columns: []stats.Column{
		{Key: "server", Title: "Server"}, {Key: "missed", Title: "Rounds missed", Unit: stats.Count}, {Key: "rounds", Title: "Which"},
	}}
	for _, server := range slices.Sorted(maps.Keys(a)) {
		t.Rows = append(t.Rows, []stats.Cell{{Text: r.ServerName(server)}, {Estimate: stats.Mean(float64(len(a[server])))}, {Text: stretches(a[server])}})
	}
	return t
}

// stretches words ascending rounds as "3–5, 9".
func stretches(rounds []int) string {
	const most = 30
	var words []string
	for to := 0; to < len(rounds); to++ {
		from := to
		for to+1 < len(rounds) && rounds[to+1] == rounds[to]+1 {
			to++
		}
		if len(words) == most {
			return strings.Join(words, ", ") + " and " + english.Plural(len(rounds)-from, "later round", "")
		}
		words = append(words, fmt.Sprint(rounds[from])+when(to > from, fmt.Sprint("–", rounds[to])))
	}
	return strings.Join(words, ", ")
}
