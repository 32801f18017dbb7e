package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// writeCSV gives plain numbers in full. A table of means over seeds has two
// more columns for each: half the 95% interval or the standard deviation, and the count of runs.
func writeCSV(w io.Writer, t stats.Table) error {
	seeded := slices.ContainsFunc(t.Rows, func(row []stats.Cell) bool {
		return slices.ContainsFunc(row, func(c stats.Cell) bool { return c.N > 1 || c.Of > 1 })
	})
	suffix := "_ci95"
	if t.Deviations {
		suffix = "_sd"
	}
	records := make([][]string, 1+len(t.Rows))
	for i, column := range t.Columns {
		records[0] = append(records[0], runfolder.TextCell(column.Key))
		spread := seeded && column.Unit != stats.Text && column.Unit != stats.Probability
		if spread {
			records[0] = append(records[0], runfolder.TextCell(column.Key+suffix), runfolder.TextCell(column.Key+"_n"))
		}
		for r, row := range t.Rows {
			cell := row[i]
			fields := []string{runfolder.Figure(cell.Mean).String(), runfolder.Figure(cell.Half).String(), strconv.Itoa(cell.N)}
			if column.Unit == stats.Text {
				fields = []string{runfolder.TextCell(cell.Text)}
			} else if !spread {
				fields = fields[:1]
			}
			records[1+r] = append(records[1+r], fields...)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

var markdownSigns = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@^]")

// markdownText keeps text from becoming a link, a tag, a formula or another cell.
func markdownText(text string) string {
	return markdownSigns.ReplaceAllString(stats.Printable(text), `\$0`)
}

// markdown is a pipe table with its title and note.
func markdown(t stats.Table) string {
	var out strings.Builder
	row := func(cell func(int, stats.Column) string) {
		for i, column := range t.Columns {
			out.WriteString("| " + cell(i, column) + " ")
		}
		out.WriteString("|\n")
	}
	out.WriteString("**" + markdownText(t.Title) + "**\n\n")
	row(func(_ int, c stats.Column) string { return markdownText(c.Heading()) })
	row(func(_ int, c stats.Column) string { return "---" + when(c.Unit != stats.Text, ":") })
	for _, cells := range t.Rows {
		row(func(i int, c stats.Column) string {
			stars := when(cells[i].Bold, "**")
			return stars + markdownText(c.Format(cells[i])) + stars
		})
	}
	return out.String() + when(t.Caption() != "", "\n"+markdownText(t.Caption())+"\n")
}
