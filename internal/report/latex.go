package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/starling-fl/starling/internal/stats"
)

// Widths are in points, for Computer Modern at \footnotesize. They only decide where a
// table is cut into parts: TeX itself shrinks a part that is still too wide.
const (
	letterWidth = 4.2
	columnGap   = 8
	narrowWidth = 280 // fits a column of a two-column page at four fifths of its size
	wideWidth   = 430 // likewise the text of a one-column page
	// mostLines of a table fit on a page, with its caption.
	mostLines   = 44
	cellLetters = 28 // in a line of a cell
	cellLines   = 3
)

const latexType = `\footnotesize\setlength{\tabcolsep}{4pt}\centering` + "\n"

// texTable is a table whose cells are broken into lines.
type texTable struct {
	stats.Table
	heads   [][]string
	cells   [][][]string // by row, then column
	letters []int        // the width of each column
}

func newTexTable(t stats.Table) texTable {
	x := texTable{Table: t, letters: make([]int, len(t.Columns)), cells: make([][][]string, len(t.Rows))}
	measure := func(column int, lines []string) []string {
		for _, line := range lines {
			x.letters[column] = max(x.letters[column], utf8.RuneCountInString(line))
		}
		return lines
	}
	for i, column := range t.Columns {
		for r, row := range t.Rows {
			x.cells[r] = append(x.cells[r], measure(i, clipped(column.Format(row[i]), cellLetters)))
		}
		x.heads = append(x.heads, measure(i, clipped(column.Subheading(), max(x.letters[i], 14))))
	}
	return x
}

// clipped wraps text, and cuts it from the middle if it is long, since long names tend to differ at their ends.
func clipped(text string, most int) []string {
	lines := wrap(strings.ReplaceAll(stats.Printable(text), " = ", "\u00a0=\u00a0"), most)
	if len(lines) > cellLines {
		lines = append(lines[:cellLines-1], "…"+lines[len(lines)-1])
	}
	return lines
}

func (x texTable) width(columns []int) (points float64) {
	for _, i := range columns {
		points += letterWidth*float64(x.letters[i]) + columnGap
	}
	return points
}

// part is a piece of a table that is set as one tabular.
type part struct {
	columns  []int
	from, to int // rows
	lines    int
}

// parts cuts the table so that each piece fits a page and about a width. Each repeats the columns that name the rows.
func (x texTable) parts(width float64) []part {
	var labels []int
	for i := range min(x.Labels, len(x.Columns)-1) {
		labels = append(labels, i)
	}
	blocks := [][]int{slices.Clone(labels)}
	for i := len(labels); i < len(x.Columns); i++ {
		// Where the names alone fill the width, more parts would be no narrower.
		last := len(blocks) - 1
		if len(blocks[last]) > len(labels) && x.width(append(slices.Clone(blocks[last]), i)) > max(width, 1.5*x.width(labels)) {
			blocks, last = append(blocks, slices.Clone(labels)), last+1
		}
		blocks[last] = append(blocks[last], i)
	}
	const headLines = 5 // with the rules
	var parts []part
	for _, columns := range blocks {
		parts = append(parts, part{columns: columns, lines: headLines})
		for r, row := range x.cells {
			lines := 1
			for _, i := range columns {
				lines = max(lines, len(row[i]))
			}
			if slices.Contains(x.Starts, r) {
				lines++
			}
			if parts[len(parts)-1].lines+lines > mostLines {
				parts = append(parts, part{columns, r, r, headLines})
			}
			parts[len(parts)-1].to++
			parts[len(parts)-1].lines += lines
		}
	}
	return parts
}

func linesOf(parts []part) (lines int) {
	for _, p := range parts {
		lines += p.lines
	}
	return lines
}

func (x texTable) align(column int) string {
	if x.Columns[column].Unit == stats.Text {
		return "l"
	}
	return "r"
}

// stack sets lines over one another, aligned as a tabular's own arguments say.
func stack(lines []string, vertical, horizontal string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = latexText(line)
	}
	if len(lines) < 2 {
		return strings.Join(escaped, "")
	}
	return fmt.Sprintf(`\begin{tabular}[%s]{@{}%s@{}}%s\end{tabular}`, vertical, horizontal, strings.Join(escaped, `\\`))
}

func (x texTable) cell(row, column int) string {
	lines, cell := x.cells[row][column], x.Rows[row][column]
	if x.Columns[column].Unit != stats.Text && cell.N > 0 {
		lines = []string{strings.ReplaceAll(strings.Join(lines, " "), "-", "−")}
	}
	if text := stack(lines, "t", x.align(column)); !cell.Bold {
		return text
	}
	return `\textbf{` + stack(lines, "t", x.align(column)) + `}`
}

// sharedHeads is the row of headings that span columns, with its rules.
func (x texTable) sharedHeads(columns []int) string {
	var heads []string
	var rules string
	for start := 0; start < len(columns); {
		over, end := x.Columns[columns[start]].Over, start+1
		for over != "" && end < len(columns) && x.Columns[columns[end]].Over == over {
			end++
		}
		if heads = append(heads, ""); over != "" {
			lines := clipped(over, max(14, int(x.width(columns[start:end])/letterWidth)))
			heads[len(heads)-1] = fmt.Sprintf(`\multicolumn{%d}{c}{%s}`, end-start, stack(lines, "b", "c"))
			rules += fmt.Sprintf(`\cmidrule(lr){%d-%d}`, start+1, end)
		}
		start = end
	}
	return when(rules != "", strings.Join(heads, " & ")+" \\\\\n"+rules+"\n")
}

// tabulars sets each part as a paragraph of its own, no wider than the line.
func (x texTable) tabulars(parts []part) string {
	var out strings.Builder
	for _, p := range parts {
		each := func(text func(column int) string) []string {
			texts := make([]string, len(p.columns))
			for at, i := range p.columns {
				texts[at] = text(i)
			}
			return texts
		}
		row := func(text func(column int) string) { out.WriteString(strings.Join(each(text), " & ") + " \\\\\n") }
		out.WriteString(`\resizebox{\ifdim\width>0.999\linewidth 0.999\linewidth\else\width\fi}{!}{%` + "\n")
		fmt.Fprintf(&out, "\\begin{tabular}{%s}\n\\toprule\n%s", strings.Join(each(x.align), ""), x.sharedHeads(p.columns))
		row(func(i int) string { return stack(x.heads[i], "b", x.align(i)) })
		for r := p.from; r < p.to; r++ {
			if r == p.from || slices.Contains(x.Starts, r) {
				out.WriteString("\\midrule\n")
			}
			row(func(i int) string { return x.cell(r, i) })
		}
		out.WriteString("\\bottomrule\n\\end{tabular}}\\par\\medskip\n")
	}
	return out.String()
}

func latexComment(text string) string {
	return "% " + strings.Join(wrap(stats.Printable(text), 100), "\n% ") + "\n"
}

// latex is a table with its note, to \input inside the paper's own table environment.
// One that is too wide for a column comes in two cuts, of which TeX takes the one that fits.
func latex(t stats.Table) string {
	x := newTexTable(t)
	narrow, wide := x.parts(narrowWidth), x.parts(wideWidth)
	body := x.tabulars(narrow)
	if len(wide) < len(narrow) {
		body = "\\ifdim\\linewidth>330pt % for the width of a page\n" + x.tabulars(wide) + "\\else % for one of two columns\n" + body + "\\fi\n"
	}
	return latexComment(t.Title) + "% Needs \\usepackage{booktabs,graphicx}.\n" +
		when(linesOf(narrow) > mostLines, "% It may be too long for a float. Outside one, it breaks across pages.\n") +
		"\\par\\begingroup" + latexType + body +
		when(t.Caption() != "", "\\raggedright "+latexProse(t.Caption())+"\\par\n") + "\\endgroup\n"
}

// latexFloats is a table with its caption, in as many floats as it fills. It spans both columns of a page if it must.
func latexFloats(t stats.Table, caption, label string) string {
	x := newTexTable(t)
	parts, environment := x.parts(wideWidth), "table"
	if slices.ContainsFunc(parts, func(p part) bool { return x.width(p.columns) > 250 }) {
		environment = "table*"
	}
	var out strings.Builder
	out.WriteString("% Needs \\usepackage{booktabs,graphicx}.\n")
	heading := "\\caption{" + latexProse(caption) + "}\n\\label{" + label + "}\n"
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && linesOf(parts[:n+1]) <= mostLines {
			n++
		}
		fmt.Fprintf(&out, "\\begin{%s}[tp]\n%s\\vspace{6pt}%s%s\\end{%[1]s}\n", environment, heading, latexType, x.tabulars(parts[:n]))
		parts, heading = parts[n:], "\\caption{Table~\\ref{"+label+"}, continued.}\n"
	}
	return out.String()
}
