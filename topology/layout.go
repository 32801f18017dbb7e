package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPreamble is how many rows of titles may stand above the edges.
const maxPreamble = 20

// layout says where in a file's rows the edges are.
type layout struct {
	edges   []row
	columns [2]int // those of an edge's two ends
	width   int    // the header's count of columns; 0 without a header
	count   row    // a line that states the number of servers, if there is one
}

// Header cells, in lower case, that name an edge's first and second ends.
var endNames = [2]*regexp.Regexp{
	regexp.MustCompile(`^((node|server|vertex)[ _-]?)?(source|src|from|start|origin|sender|u|i)([ _-]?(id|node|server|name))?$|^(node|server|vertex|id)[ _-]?[1a]$`),
	regexp.MustCompile(`^((node|server|vertex)[ _-]?)?(target|dst|dest|destination|to|end|receiver|v|j)([ _-]?(id|node|server|name))?$|^(node|server|vertex|id)[ _-]?[2b]$`),
}

var rowNumberName = regexp.MustCompile(`(?i)^(id|index|no\.?|nr\.?|row|(edge|link)([ _-]?id)?)$`)

// findLayout sets titles, a header and a count of servers apart from the edges.
// A row is never skipped if one of its ends is a label further down.
func findLayout(rows []row) (layout, error) {
	l := layout{columns: [2]int{0, 1}}
	start := 0
	if header, columns, found := findNamedHeader(rows); found {
		start, l.columns, l.width = header+1, columns, len(rows[header].fields)
	} else {
		for start < min(len(rows), maxPreamble) && !isCount(rows[start]) && isHeading(rows[start], rows[start+1:]) {
			l.width = len(rows[start].fields)
			start++
		}
		if l.width > 2 && rowNumberName.MatchString(rows[start-1].fields[0]) {
			return l, fmt.Errorf("line %d: cannot tell which columns hold an edge's ends; name them source and target", rows[start-1].line)
		}
	}
	for _, r := range rows[:min(start+1, len(rows))] {
		if isCount(r) {
			l.count = r
		}
	}
	if start < len(rows) && isCount(rows[start]) {
		start++
	}
	if l.edges = rows[start:]; len(l.edges) == 0 && l.count.field(0) != "1" {
		return l, errors.New("no edges; write one a line, as two labels such as \"0 1\"")
	}
	return l, nil
}

func findNamedHeader(rows []row) (header int, columns [2]int, found bool) {
	for k, r := range rows[:min(len(rows), maxPreamble+1)] {
		if isNumber(r.field(0)) && isNumber(r.field(1)) {
			break // the edges have begun
		}
		for end, names := range endNames {
			columns[end] = slices.IndexFunc(r.fields, func(field string) bool { return names.MatchString(strings.ToLower(field)) })
		}
		if min(columns[0], columns[1]) < 0 {
			continue
		}
		recurs := func(above row) bool {
			return sharesLabel(above, rows[k+1:], columns) || above.line != r.line && sharesLabel(above, rows[k:k+1], columns)
		}
		return k, columns, !slices.ContainsFunc(rows[:k+1], recurs)
	}
	return 0, columns, false
}

func isCount(r row) bool {
	_, err := strconv.Atoi(r.field(0))
	return len(r.fields) == 1 && err == nil
}

// isHeading recognises a title or header without knowing its words: it is one
// cell, or has words in columns that end in numbers.
func isHeading(r row, below []row) bool {
	if len(below) == 0 || sharesLabel(r, below, [2]int{0, 1}) {
		return false
	}
	last := below[len(below)-1]
	overNumber := func(column int) bool {
		return r.field(column) != "" && !isNumber(r.field(column)) && isNumber(last.field(column))
	}
	if len(r.fields) == 1 {
		return !isStrayEdge(r.fields[0], below)
	}
	return overNumber(0) && isNumber(last.field(1)) || overNumber(2) && !isNumber(r.field(0))
}

// isStrayEdge recognises an edge that was typed with another separator, and would pass for a title.
func isStrayEdge(cell string, below []row) bool {
	ends := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(" \t,;|", r) })
	known := func(end string) bool { return sharesLabel(row{fields: []string{end, end}}, below, [2]int{0, 1}) }
	return len(ends) >= 2 && (isNumber(ends[0]) && isNumber(ends[1]) || known(ends[0]) && known(ends[1]))
}

func sharesLabel(r row, others []row, columns [2]int) bool {
	for _, column := range columns {
		label := r.field(column)
		if label != "" && len(r.fields) > 1 && slices.ContainsFunc(others, func(other row) bool {
			return other.field(columns[0]) == label || other.field(columns[1]) == label
		}) {
			return true
		}
	}
	return false
}

// check refuses rows that are no edges, and other formats that would pass for
// a wrong edge list.
func (l layout) check(spaced bool) error {
	if isMatrix(l.edges) || isMatrix(l.edges[1:]) { // the first row may name the columns
		return errors.New("this is an adjacency matrix; write one edge a line instead, as two labels")
	}
	first := l.edges[0]
	if strings.HasPrefix(first.field(0), "[") && !strings.HasSuffix(first.field(0), "]") || len(l.edges) == 1 && l.width == 0 && len(first.fields) > 3 && !spaced {
		return fmt.Errorf("line %d: this looks like a list from JSON or Python; write one edge a line instead, as two labels", first.line)
	}
	if l.startsWithCounts() {
		return fmt.Errorf("line %d could be an edge, or the counts of servers and edges; start it with # if it is no edge, or else put the header \"source target\" above it", first.line)
	}
	for _, r := range l.edges {
		switch {
		case r.field(l.columns[0]) == "" || r.field(l.columns[1]) == "":
			return fmt.Errorf("line %d: an edge needs two labels, separated as on the other lines, but this has %.60q; if it is a header, name the two columns source and target",
				r.line, strings.TrimSpace(strings.Join(r.fields, " ")))
		case !spaced && len(r.fields) <= l.width:
			// A header accounts for further columns, filled or not.
		case spaced && len(r.fields) != l.width && slices.ContainsFunc(r.fields[2:], func(f string) bool { return !isNumber(f) }):
			return fmt.Errorf("line %d: more than two labels; quote labels that have spaces, and start a title with #", r.line)
		case len(r.fields) != len(first.fields):
			return fmt.Errorf("line %d has %d fields, but line %d has %d; write one edge a line (adjacency lists are not read)",
				r.line, len(r.fields), first.line, len(first.fields))
		}
	}
	return nil
}

// startsWithCounts reports a first row, such as "4 3", that counts the servers and edges below it.
func (l layout) startsWithCounts() bool {
	first, rest := l.edges[0], l.edges[1:]
	if l.width > 1 || isCount(l.count) || len(first.fields) != 2 || first.fields[1] != strconv.Itoa(len(rest)) {
		return false
	}
	labels := map[string]bool{}
	for _, r := range rest {
		labels[r.field(0)], labels[r.field(1)] = true, true
	}
	return first.fields[0] == strconv.Itoa(len(labels))
}

// isMatrix reports a square of numbers, each row perhaps after its name, that
// has only zeros and ones, or is symmetric and too wide for weighted edges.
func isMatrix(rows []row) bool {
	n := len(rows)
	if n < 3 || len(rows[0].fields) < n || len(rows[0].fields) > n+1 {
		return false
	}
	names := len(rows[0].fields) - n
	symmetric, binary := true, true
	for i, r := range rows {
		for j := range n {
			cell := r.field(names + j)
			if !isNumber(cell) {
				return false
			}
			symmetric = symmetric && cell == rows[j].field(names+i)
			binary = binary && (cell == "0" || cell == "1")
		}
	}
	return binary || symmetric && n > 3
}
