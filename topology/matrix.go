package topology

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A square is a matrix, wherever it came from.
type square struct {
	size int
	at   func(i, j int) float64
}

func (s square) every(holds func(i, j int) bool) bool {
	for i := range s.size {
		for j := range s.size {
			if !holds(i, j) {
				return false
			}
		}
	}
	return true
}

func (s square) isBinary() bool {
	return s.every(func(i, j int) bool { return s.at(i, j) == 0 || s.at(i, j) == 1 })
}

// isStochastic reports whether the rows, or else the columns, sum to about 1.
func (s square) isStochastic() bool {
	rows, columns := make([]float64, s.size), make([]float64, s.size)
	for i := range s.size {
		for j := range s.size {
			value := s.at(i, j)
			rows[i], columns[j] = rows[i]+value, columns[j]+value
		}
	}
	nearOne := func(sum float64) bool { return math.Abs(sum-1) < 0.05 }
	return (all(rows, nearOne) || all(columns, nearOne)) && !s.isBinary()
}

// isTypical reports what is usual in a graph's matrix, and chance in a list of edges.
func (s square) isTypical() bool {
	return s.isBinary() || s.isStochastic() || s.every(func(i, j int) bool { return s.at(i, j) == s.at(j, i) }) ||
		s.every(func(i, j int) bool { return i != j || s.at(i, j) == 0 })
}

// listing takes the names of the rows, or nil for their numbers, and the line of each.
func (s square) listing(names []string, line func(i int) int) (*listing, error) {
	l := newListing("an adjacency matrix")
	l.oneWay, l.matrix = true, true
	if l.stochastic = s.isStochastic(); l.stochastic {
		l.form = "a mixing matrix"
	}
	for i := range s.size {
		if names == nil {
			l.declare(strconv.Itoa(i), line(i))
		} else {
			l.declare(names[i], line(i))
		}
	}
	for i := range s.size {
		for j := range s.size {
			value := s.at(i, j)
			if math.IsNaN(value) || math.IsInf(value, 0) || value < 0 && !l.stochastic {
				return nil, fmt.Errorf("the matrix has %g in row %d and column %d, counted from 1; write 0 for no edge, and a positive number for an edge", value, i+1, j+1)
			}
			if value != 0 {
				l.links = append(l.links, link{int32(i), int32(j), int32(line(i)), value})
			}
		}
		if len(l.links) > maxFields {
			return nil, fmt.Errorf("the matrix is past the limit of %d values that are not 0", maxFields)
		}
	}
	return l, nil
}

// A grid is a square of cells within a table.
type grid struct {
	header row      // the names of the columns, if any
	names  []string // those of the rows, if any
	body   []row
}

// readMatrix reads a square of numbers, with or without names above it and beside it.
func readMatrix(t table) (*listing, error) {
	g, found := findGrid(t.rows)
	if !found {
		return nil, nil
	}
	n := len(g.body)
	values := make([]float64, n*n)
	for i, r := range g.body {
		for j, cell := range r.fields {
			var ok bool
			if values[i*n+j], ok = cellValue(cell); !ok && cell != "" {
				if !g.isLabelled() {
					return nil, nil
				}
				return nil, fmt.Errorf("line %d: %.60q is no number; in a matrix, write 0 for no edge", r.line, cell)
			}
		}
	}
	s := square{n, func(i, j int) float64 { return values[i*n+j] }}
	if sure, err := g.isMatrix(s); !sure {
		return nil, err
	}
	names, columns, err := g.resolveNames(t.spaced)
	if err != nil {
		return nil, err
	}
	if columns != nil {
		s.at = func(i, j int) float64 { return values[i*n+columns[j]] }
	}
	return s.listing(names, func(i int) int { return g.body[i].line })
}

func findGrid(rows []row) (g grid, found bool) {
	holdsValues := func(r row) bool { return len(r.fields) > 1 && slices.ContainsFunc(r.fields[1:], isValue) }
	start := slices.IndexFunc(rows[:min(len(rows), maxPreamble+1)], holdsValues)
	if start < 0 {
		return g, false
	}
	// A title may hold a number, and a header may be all numbers.
	for start := start; start < min(len(rows)-1, maxPreamble+1); start++ {
		if g, found = gridFrom(rows, start); found {
			return g, true
		}
		r := rows[start]
		isHeader := counts(r.fields) || places(r.fields[1:]) != nil && (!isNumber(r.fields[0]) || len(r.fields) < len(rows[start+1].fields))
		if !isHeader && (isNumber(r.fields[0]) || all(r.fields[1:], isValue)) {
			break
		}
	}
	return g, false
}

// gridFrom takes the rows from start on as the square, and the one above as its header if that fits.
func gridFrom(rows []row, start int) (g grid, found bool) {
	body := rows[start:]
	n := len(body)
	least, most := widths(body)
	if most > n+1 || n*n > maxFields {
		return g, false
	}
	beside := most == n+1
	if start > 0 {
		switch above := rows[start-1]; {
		case len(above.fields) == n+1 && !isNumber(above.fields[0]) && (beside || above.fields[0] == ""):
			g.header, beside = row{line: above.line, fields: above.fields[1:]}, true
		case hasEmptyCorner(above): // so the first column is names, and the rest no square
			return g, false
		case len(above.fields) == n:
			g.header = above
		}
		// A row of numbers that is no header is part of something else.
		if above := rows[start-1]; len(above.fields) > 1 && all(above.fields[1:], isValue) && g.header.fields == nil ||
			slices.ContainsFunc(rows[:start-1], func(r row) bool { return len(r.fields) > 1 && all(r.fields[1:], isValue) && len(r.fields) >= least }) {
			return g, false
		}
	}
	g.body = slices.Clone(body)
	if beside {
		g.names = column(body, 0)
		for k := range g.body {
			g.body[k].fields = body[k].fields[1:]
		}
	}
	// Only with names on both sides can an empty cell stand for 0.
	full := least == most && most >= n && all(g.body, func(r row) bool { return len(r.fields) == n && !slices.Contains(r.fields, "") })
	return g, (!beside || places(g.names) != nil && !slices.ContainsFunc(g.names, isFraction)) && (full || g.isLabelled() && n > 2)
}

// isLabelled reports whether the rows and the columns have the same names.
func (g grid) isLabelled() bool {
	above := places(respelled(g.header.fields, asHeading))
	return g.names != nil && all(g.names, func(name string) bool { _, found := above[asHeading(name)]; return found })
}

// asHeading ignores what a header does to a name: its case, and R's dots for spaces.
func asHeading(name string) string {
	return strings.ReplaceAll(strings.ToLower(canonical(name)), " ", ".")
}

// isMatrix weighs the square against a list of as many edges with further columns.
func (g grid) isMatrix(s square) (bool, error) {
	n := s.size
	if g.isLabelled() && (n > 3 || !counts(g.names)) {
		return true, nil
	}
	if n == 2 { // "0 1" above "1 0" is the same graph either way
		return s.isStochastic() || g.names == nil && s.every(func(i, j int) bool { return s.at(i, j) > 0 && s.at(i, j) <= 1 }), nil
	}
	typical, asEdges := s.isTypical(), isGraph(g.body, [2]int{0, 1})
	// Weighted edges in order, such as "0 1 2", "1 2 3" and "2 3 1", can be symmetric by chance.
	if n == 3 && g.names == nil && s.every(func(i, _ int) bool { return s.at(i, 2) > 0 }) &&
		!s.every(func(i, _ int) bool { return s.at(i, i) == s.at(0, 0) }) && isSmallAndTidy(g.body, [2]int{0, 1}) {
		typical = false
	}
	fractional := slices.ContainsFunc(g.body, func(r row) bool { return isFraction(r.field(0)) || isFraction(r.field(1)) })
	switch {
	case g.names != nil && g.header.fields == nil || g.names == nil && all(g.header.fields, isNumber) && g.header.fields != nil:
		return typical && (n > 3 || !asEdges), nil // the names may be the first column or row of a list
	case typical && (n > 3 || !asEdges || s.at(0, 2) == 0), fractional, n > 3 && !asEdges && !couldBeNumbered(g.body):
		return true, nil
	case n == 3 && !typical && (asEdges && s.every(func(i, _ int) bool { return s.at(i, 2) != 0 }) || g.header.fields != nil), !typical && areMeasuredEdges(g.body):
		return false, nil
	}
	return false, couldBe(g.body[0], fmt.Sprintf("a matrix or %d weighted edges; if it is a matrix, name the servers above it and beside it, or save it as .npy", n))
}

// resolveNames returns the servers' names in the order of the rows and, if that
// is not the columns' order, each one's column.
func (g grid) resolveNames(spaced bool) (names []string, columns []int, err error) {
	header := g.header.fields
	words := slices.DeleteFunc(slices.Clone(header), isWhole)
	switch above := places(respelled(header, asHeading)); {
	case header == nil || counts(header) && g.names != nil && !g.isLabelled():
		return g.names, nil, nil
	case g.isLabelled():
		for _, name := range g.names {
			columns = append(columns, above[asHeading(name)])
		}
		return g.names, columns, nil
	case above == nil:
		return nil, nil, fmt.Errorf("line %d: each of a matrix's columns needs a name of its own; start the line with # if it is a title", g.header.line)
	case g.names == nil && len(words) == 1 && len(header) > 2:
		return nil, nil, fmt.Errorf("line %d: %.60q is the only name that is no whole number; correct it, or start each row with its name too", g.header.line, words[0])
	case g.names == nil && spaced && !counts(header) && !slices.IsSorted(header):
		return nil, nil, fmt.Errorf("line %d could be a title or the servers' names; start it with # if it is a title, or else start each row with its name", g.header.line)
	case g.names == nil || counts(g.names):
		return header, nil, nil
	}
	stranger := g.names[slices.IndexFunc(g.names, func(name string) bool { return !slices.Contains(header, name) })]
	return nil, nil, fmt.Errorf("line %d: the matrix has a row %.60q and no such column; give its rows and columns the same names", g.header.line, stranger)
}
