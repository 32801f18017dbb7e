package topology

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// nameTheEnds is the cure for any table that is an edge list and may be something else.
	nameTheEnds = `if it is an edge list, put a header above it that names two columns source and target`
	listsAlone  = `neighbour lists without their servers; if so, start each line with its server, as "0: 1 2"`
)

func couldBe(first row, other string) error {
	return fmt.Errorf("from line %d on, this could be %s; %s", first.line, other, nameTheEnds)
}

var (
	weightName = regexp.MustCompile(`(?i)^((edge|link|mixing)[ _.-]?)?(weights?|w|wt|w_?ij)$`)
	onlyMarks  = regexp.MustCompile(`^[-<>=:~→←↔–—]+$`)
)

func readEdgeList(t table) (*listing, error) {
	layout, err := findLayout(t.rows)
	if err != nil {
		return nil, err
	}
	l := newListing("an edge list")
	if l.count = layout.count; len(layout.edges) == 0 {
		return l, nil
	}
	if err := layout.check(t.spaced); err != nil {
		return nil, err
	}
	weights := layout.weightColumn()
	for _, r := range layout.edges {
		if weights >= 0 {
			r.weight = r.field(weights)
		}
		l.add(r.fields[layout.columns[0]], r.fields[layout.columns[1]], r.line, weightOf(r.weight))
	}
	if at := slices.IndexFunc(l.labels, func(l *label) bool { return onlyMarks.MatchString(l.text) }); at >= 0 {
		return nil, fmt.Errorf("line %d: %.60q is an arrow or a blank, not a label; write one edge a line, as \"0 1\" or \"0 -> 1\"", l.labels[at].line, l.labels[at].text)
	}
	if weights < 0 {
		err = layout.checkNotEveryPair(len(l.labels))
	}
	l.form += layout.describe(weights)
	return l, err
}

// weightColumn is the one that the header calls weight, or else an unnamed third and last, or −1.
func (l layout) weightColumn() int {
	if at := slices.IndexFunc(l.header.fields, weightName.MatchString); at >= 0 && !slices.Contains(l.columns[:], at) {
		return at
	}
	if _, most := widths(l.edges); most == 3 && (len(l.header.fields) < 3 || counts(l.header.fields)) &&
		slices.ContainsFunc(l.edges, func(r row) bool { return math.Abs(weightOf(r.field(2))) > 0 }) {
		return 2
	}
	return -1
}

func (l layout) describe(weights int) string {
	first := 1
	if l.indexed {
		first = 2
	}
	_, most := widths(l.edges)
	if most == 2 && !l.indexed {
		return ""
	}
	text := fmt.Sprintf(" with its ends in columns %d and %d", first+l.columns[0], first+l.columns[1])
	if weights >= 0 {
		text += fmt.Sprintf(" and weights in column %d", first+weights)
	}
	return text
}

// check refuses rows that are no edges, and other forms that would pass for a wrong edge list.
func (l layout) check(spaced bool) error {
	first, width := l.edges[0], len(l.header.fields)
	opensList := func(cell string) bool { return strings.Contains(cell, "[") && !strings.Contains(cell, "]") }
	if opensList(first.field(l.columns[0])) || opensList(first.field(l.columns[1])) || len(l.edges) == 1 && width == 0 && len(first.fields) > 3 && !spaced {
		return fmt.Errorf("line %d: this looks like a list from JSON or Python; write one edge or one row of a matrix a line, as np.savetxt does", first.line)
	}
	if l.startsWithCounts() {
		return fmt.Errorf("line %d could be an edge, or the counts of servers and edges; start it with # if it is no edge, or else put the header \"source target\" above it", first.line)
	}
	if !l.named && !slices.ContainsFunc(l.header.fields, weightName.MatchString) {
		if doubt := l.doubt(); doubt != "" {
			return couldBe(first, doubt)
		}
	}
	for _, r := range l.edges {
		switch {
		case r.field(l.columns[0]) == "" || r.field(l.columns[1]) == "":
			return fmt.Errorf("line %d: an edge needs two labels, separated as on the other lines, but this has %.60q; if it is a header, name the two columns source and target",
				r.line, strings.TrimSpace(strings.Join(r.fields, " ")))
		case !spaced && len(r.fields) <= width:
			// A header accounts for further columns, filled or not.
		case spaced && len(r.fields) != width && !all(r.fields[2:], isValue):
			return fmt.Errorf("line %d: more than two labels; quote labels that have spaces, start a title with #, and write neighbour lists as \"a: b c\"", r.line)
		case len(r.fields) != len(first.fields):
			return fmt.Errorf("line %d has %d fields, but line %d has %d; write one edge a line, a square matrix, or neighbour lists as \"0: 1 2\"",
				r.line, len(r.fields), first.line, len(first.fields))
		}
	}
	return nil
}

// doubt names what else the rows could well be, if anything.
func (l layout) doubt() string {
	least, most := widths(l.edges)
	switch {
	case listsNeighboursOnly(l.edges):
		return listsAlone
	case l.resemblesMatrix(most):
		return fmt.Sprintf("a matrix, but its %d rows and %d columns are no full square of numbers", len(l.edges), most)
	case most < 3:
		return ""
	case !l.indexed && couldBeNumbered(l.edges):
		return "edges after their row numbers; if so, remove the first column"
	case most > 3 && namesOnlyRows(l.edges):
		return `neighbour lists with counts, repeats or padding; if so, write only the neighbours, as "0: 1 2"`
	case least == most && (l.thirdHoldsLabels() || l.hasKeyword()):
		return `neighbour lists, or edges with their ends in other columns; write lists as "a: b c"`
	}
	return ""
}

// resemblesMatrix reports ends that are more likely weights: fractions, or nothing
// but 0 and 1. So do numbers under no names, in more columns than rows.
func (l layout) resemblesMatrix(width int) bool {
	ends := slices.Concat(column(l.edges, 0), column(l.edges, 1))
	if width < 3 { // where "1.2" may be a name
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasPrefix(end, "0.") && isFraction(end) })
	}
	binary := all(ends, func(end string) bool { w := weightOf(end); return end == "" || w == 0 || w == 1 })
	anonymous := len(l.header.fields) < width || counts(l.header.fields) || slices.ContainsFunc(l.header.fields, isNumber)
	least, _ := widths(l.edges)
	return binary && len(l.edges) > 2 && (width > 3 || len(l.edges) != 4) || // two servers have four pairs
		slices.ContainsFunc(ends, isFraction) && all(l.edges, func(r row) bool { return isValue(r.field(2)) }) && slices.ContainsFunc(ends, func(end string) bool { return weightOf(end) < 1 }) ||
		anonymous && least == width && width > max(len(l.edges), 3) && all(l.edges, func(r row) bool { return isValue(r.fields[width-1]) }) && !areMeasuredEdges(l.edges)
}

// areMeasuredEdges reports a graph in the first two columns, and only fractions in the third.
func areMeasuredEdges(rows []row) bool {
	return isGraph(rows, [2]int{0, 1}) && all(column(rows, 2), isFraction)
}

// namesOnlyRows reports a row for each server, in which every cell is a server, a count of the rest, or −1.
func namesOnlyRows(rows []row) bool {
	servers := places(column(rows, 0))
	known := func(cell string) bool { _, found := servers[cell]; return found || cell == "-1" }
	alike := func(r row) bool { return slices.Equal(r.fields[2:], rows[0].fields[2:]) } // as weights of 1 are
	return len(servers) > 2 && all(rows, func(r row) bool {
		return len(r.fields) > 1 && all(r.fields[2:], known) && (known(r.fields[1]) || r.fields[1] == strconv.Itoa(len(r.fields)-2))
	}) && !all(rows, alike)
}

// hasKeyword reports one word in every row, as in "e 0 1" or "0 to 1", beside two columns that make a graph.
func (l layout) hasKeyword() bool {
	constant := func(c int) bool { return all(l.edges, func(r row) bool { return r.field(c) == l.edges[0].field(c) }) }
	for c := range 2 {
		if constant(c) && !isNumber(l.edges[0].field(c)) && !constant(2) && isGraph(l.edges, [2]int{1 - c, 2}) {
			return true
		}
	}
	return false
}

// thirdHoldsLabels reports a third column that mostly has words from the first two,
// or any of their labels after a second column that is one word throughout.
func (l layout) thirdHoldsLabels() bool {
	ends, shared := map[string]bool{}, 0
	for _, r := range l.edges {
		ends[r.field(0)], ends[r.field(1)] = true, true
	}
	verb := len(l.edges) > 1 && all(l.edges, func(r row) bool { return r.field(1) == l.edges[0].field(1) && !isNumber(r.field(1)) })
	for _, r := range l.edges {
		if ends[r.field(2)] && (verb || !isNumber(r.field(2))) {
			shared++
		}
	}
	return verb && shared > 0 || 2*shared > len(l.edges) && len(l.header.fields) < 3
}

// couldBeNumbered reports a first column that counts the rows, before two that make a graph.
func couldBeNumbered(rows []row) bool {
	if len(rows) == 1 { // which as an edge would join nothing
		return counts(column(rows, 0)) && isGraph(rows, [2]int{1, 2}) && !isGraph(rows, [2]int{0, 1})
	}
	return counts(column(rows, 0)) && isGraph(rows, [2]int{1, 2}) && !isWeightedChain(rows) &&
		!all(rows, func(r row) bool { return r.field(2) == rows[0].field(2) }) &&
		!all(rows, func(r row) bool { return r.field(2) == r.field(0) }) && // the same graph either way
		(!isSmallAndTidy(rows, [2]int{0, 1}) || isSmallAndTidy(rows, [2]int{1, 2}))
}

// isWeightedChain recognises a line or ring in order, the one common edge list whose
// first column counts. Its weights are above 0, and do not climb in step with the labels.
func isWeightedChain(rows []row) bool {
	climbs := 0
	for k, r := range rows {
		if !(weightOf(r.field(2)) > 0) || k > 0 && r.fields[0] != rows[k-1].fields[1] {
			return false
		}
		if k > 0 && weightOf(r.fields[2]) == weightOf(rows[k-1].fields[2])+1 {
			climbs++
		}
	}
	return climbs < max(len(rows)-2, 2)
}

// startsWithCounts reports a first row, such as "4 3", that counts the servers and edges below it.
func (l layout) startsWithCounts() bool {
	first, rest := l.edges[0], l.edges[1:]
	if len(l.header.fields) > 1 || isCount(l.count) || len(first.fields) != 2 || first.fields[1] != strconv.Itoa(len(rest)) {
		return false
	}
	labels := map[string]bool{}
	for _, r := range rest {
		labels[r.field(0)], labels[r.field(1)] = true, true
	}
	return first.fields[0] == strconv.Itoa(len(labels))
}

// checkNotEveryPair refuses a list of all pairs in which some other column seems to say which are edges.
func (l layout) checkNotEveryPair(servers int) error {
	_, most := widths(l.edges)
	if most < 3 || 2*len(l.edges) < servers*(servers-1) {
		return nil
	}
	pairs := map[[2]string]bool{}
	zeros, firstZero := make([]int, most), make([]int, most)
	apart := 0
	for _, r := range l.edges {
		if a, b := r.fields[l.columns[0]], r.fields[l.columns[1]]; a != b {
			pairs[[2]string{min(a, b), max(a, b)}], apart = true, apart+1
			for c, cell := range r.fields {
				if weightOf(cell) == 0 || strings.EqualFold(cell, "no") {
					if zeros[c]++; zeros[c] == 1 {
						firstZero[c] = r.line
					}
				}
			}
		}
	}
	for c := range most {
		if 2*len(pairs) == servers*(servers-1) && zeros[c] > 0 && zeros[c] < apart && !slices.Contains(l.columns[:], c) && !counts(column(l.edges, c)) {
			return fmt.Errorf("every pair of servers is listed, and line %d has a 0 or no in column %d; give that column the header weight, and numbers, if it tells which pairs are edges, or else remove it",
				firstZero[c], c+1)
		}
	}
	return nil
}

// readEdgeIndex reads PyTorch Geometric's form: a row of sources above a row of targets.
func readEdgeIndex(t table) (*listing, error) {
	if len(t.rows) < 2 || len(t.rows) > maxPreamble {
		return nil, nil
	}
	above, from, to := t.rows[:len(t.rows)-2], t.rows[len(t.rows)-2], t.rows[len(t.rows)-1]
	header := len(above) > 0 && len(from.fields) > 4 && counts(slices.DeleteFunc(slices.Clone(above[len(above)-1].fields), func(f string) bool { return f == "" }))
	named := endNames[0].MatchString(strings.ToLower(from.field(0))) && endNames[1].MatchString(strings.ToLower(to.field(0)))
	if named || header && above[len(above)-1].field(0) == "" {
		from.fields, to.fields = from.fields[1:], to.fields[1:]
	}
	if header {
		above = above[:len(above)-1]
	}
	cells := slices.Concat(from.fields, to.fields)
	if len(from.fields) != len(to.fields) || len(from.fields) < 3 || slices.Contains(cells, "") ||
		!all(cells, isWhole) && slices.ContainsFunc(cells, isNumber) ||
		!all(above, func(r row) bool {
			return !isNumber(r.field(0)) && r.field(0) != "" && len(r.fields) != len(from.fields) && !slices.Contains(cells, r.field(0))
		}) {
		return nil, nil
	}
	l, pairs := newListing("a row of sources above a row of targets"), make([]row, len(from.fields))
	for k := range pairs {
		pairs[k].fields = []string{from.fields[k], to.fields[k]}
		l.add(from.fields[k], to.fields[k], from.line, math.NaN())
	}
	// Two edges with further columns have the same shape.
	switch asIndex, asEdges := isGraph(pairs, [2]int{0, 1}), isGraph([]row{from, to}, [2]int{0, 1}); {
	case named || len(pairs) > 3 && (asIndex || !asEdges || len(pairs) > 5) || asIndex && !asEdges:
		return l, nil
	case asIndex && (isSmallAndTidy(pairs, [2]int{0, 1}) || len(pairs) > 3 || from.fields[0] == to.fields[1] && from.fields[1] == to.fields[0] ||
		!isSmallAndTidy([]row{from, to}, [2]int{0, 1})):
		return nil, fmt.Errorf("lines %d and %d could be two weighted edges, or a row of sources above a row of targets; if the latter, start them with the words source and target; %s",
			from.line, to.line, nameTheEnds)
	}
	return nil, nil
}
