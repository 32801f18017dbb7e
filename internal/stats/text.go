package stats

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
)

// Text is the study for a terminal: the values chosen, the results, the cost of the target, the
// algorithms' own measures, the network's faults, and the runs that went wrong.
// It leaves Warnings to the caller.
func (s *Study) Text() string {
	var parts []string
	chosen, _ := s.tuningTables()
	for _, t := range []Table{chosen, s.results(s.Final(ScoreMetric(validation, s.Score))), s.target(), s.ownMeasures(), s.faults()} {
		if len(t.Rows) > 0 {
			parts = append(parts, t.text())
		}
	}
	if troubles := s.Troubles(); len(troubles) > 0 {
		parts = append(parts, strings.Join(troubles, "\n")+"\n")
	}
	return strings.Join(parts, "\n")
}

// Troubles has a line for each of the first runs that went wrong.
func (s *Study) Troubles() []string {
	const most = 10
	var lines []string
	for _, r := range s.Runs {
		if r.Broke() || r.Summary == nil && r.Error != "" {
			cause, _, _ := strings.Cut(r.Error, "\n")
			lines = append(lines, Printable(fmt.Sprintf("%s: %s: %.300s", s.RunLabel(r), r.Status, cmp.Or(cause, "see "+r.Dir))))
		}
	}
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("… and %d more; the table of runs has them all", len(lines)-most))
	}
	return lines
}

func (t Table) text() string {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	cells := make([]string, len(t.Columns))
	writeRow := func(cell func(int, Column) string) {
		for i, c := range t.Columns {
			cells[i] = cell(i, c)
		}
		_, _ = fmt.Fprintln(w, "  "+strings.Join(cells, "\t")) // a Builder cannot fail
	}
	writeRow(func(_ int, c Column) string { return Printable(c.Heading()) })
	for _, row := range t.Rows {
		writeRow(func(i int, c Column) string { return c.Format(row[i]) })
	}
	_ = w.Flush()

	lines := []string{Printable(t.Title)}
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	for sentence := range strings.SplitAfterSeq(strings.TrimSpace(t.Note+" "+t.Hint), ". ") {
		if sentence != "" {
			lines = append(lines, "  "+strings.TrimSpace(sentence))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
