package report

import (
	"encoding/csv"
	"fmt"
	"io"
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

// latexText also braces [ and *, which a \\ on the line before would swallow.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
	`[`, `{[}`, `*`, `{*}`,
)

var latexNumber = strings.NewReplacer("±", `$\pm$`, "-", "$-$")

// latex is a tabular for the booktabs package, to \input inside the paper's own table.
func latex(t stats.Table) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%% %s\n%% Needs \\usepackage{booktabs}.\n\\begin{tabular}{", strings.TrimSpace(stats.Printable(t.Title+". "+t.Note)))
	cells := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		if column.Unit == stats.Text {
			text.WriteByte('l')
		} else {
			text.WriteByte('r')
		}
		cells[i] = latexText.Replace(stats.Printable(column.Heading()))
	}
	fmt.Fprintf(&text, "}\n\\toprule\n%s \\\\\n\\midrule\n", strings.Join(cells, " & "))
	for _, row := range t.Rows {
		for i, column := range t.Columns {
			if column.Unit == stats.Text {
				cells[i] = latexText.Replace(column.Format(row[i]))
			} else {
				cells[i] = latexNumber.Replace(column.Format(row[i]))
			}
		}
		fmt.Fprintf(&text, "%s \\\\\n", strings.Join(cells, " & "))
	}
	text.WriteString("\\bottomrule\n\\end{tabular}\n")
	return text.String()
}
