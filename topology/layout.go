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
	header  row    // if there is one
	named   bool   // whether the header says which columns are the ends
	indexed bool   // whether a column of row names was set aside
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
		start, l.columns, l.header, l.named = header+1, columns, rows[header], true
	} else if header := slices.IndexFunc(rows[:min(len(rows), maxPreamble+1)], hasEmptyCorner); header >= 0 && places(column(rows[header+1:], 0)) != nil &&
		!slices.ContainsFunc(rows[:header], func(r row) bool { return isNumber(r.field(1)) }) {
		start, l.header, l.indexed = header+1, rows[header], true
		l.header.fields = l.header.fields[1:]
	} else {
		for start < min(len(rows), maxPreamble) && !isCount(rows[start]) && isHeading(rows[start], rows[start+1:]) {
			l.header = rows[start]
			start++
		}
		if len(l.header.fields) > 2 && rowNumberName.MatchString(l.header.fields[0]) {
			return l, fmt.Errorf("line %d: cannot tell which columns hold an edge's ends; name them source and target", l.header.line)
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
	if l.indexed = l.indexed || l.headerSkipsRowNames(); l.indexed {
		l.edges = slices.Clone(l.edges)
		for k := range l.edges {
			l.edges[k].fields = l.edges[k].fields[1:]
		}
	}
	return l, nil
}

// hasEmptyCorner recognises the header that R and pandas write above row names.
func hasEmptyCorner(r row) bool {
	return len(r.fields) > 2 && (r.fields[0] == "" || r.fields[0] == "Unnamed: 0") &&
		(counts(r.fields[1:]) || !slices.ContainsFunc(r.fields[1:], isNumber))
}

// headerSkipsRowNames recognises R's write.table, whose header is one cell short.
func (l layout) headerSkipsRowNames() bool {
	least, most := widths(l.edges)
	if least != most || most != len(l.header.fields)+1 || most < 3 || places(column(l.edges, 0)) == nil {
		return false
	}
	shifted := [2]int{l.columns[0] + 1, l.columns[1] + 1}
	return l.header.quoted && all(l.edges, func(r row) bool { return r.quoted && isWhole(r.fields[0]) }) ||
		l.named && (couldBeNumbered(l.edges) || isGraph(l.edges, shifted) && !isGraph(l.edges, l.columns))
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
