package topology

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ReadFile reads a connected, undirected graph from an edge list, as NetworkX,
// DecentralizePy or a spreadsheet writes it: one edge a line, as two labels
// separated by spaces, tabs, commas, semicolons or bars. Weights and further
// columns are ignored. Above the edges may stand titles, a header and the count
// of servers. Lines that start with # are comments.
//
// Servers are numbered in the order of their labels: by value if all are whole
// numbers, so that 0 to N−1 keep their numbers, and otherwise alphabetically,
// with "n2" before "n10". A file may have 128 MiB and 15 million fields.
func ReadFile(path string) (*Graph, error) { return readFile(path, false) }

// ReadDirectedFile is [ReadFile] for a directed graph: a line "a b" means that a
// sends to b. Each server's model must be able to reach every other.
func ReadDirectedFile(path string) (*Graph, error) { return readFile(path, true) }

func readFile(path string, directed bool) (*Graph, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	g, err := parse(text, directed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

func parse(text string, directed bool) (*Graph, error) {
	rows, spaced, err := splitRows(text)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(rows)
	if err != nil {
		return nil, err
	}
	build := New
	if directed {
		build = NewDirected
	}
	if len(l.edges) == 0 {
		return build(1, nil)
	}
	if err := l.check(spaced); err != nil {
		return nil, err
	}
	labels, edges, err := numberServers(l)
	if err != nil {
		return nil, err
	}
	if count, err := strconv.Atoi(l.count.field(0)); err == nil && count != len(labels) {
		return nil, fmt.Errorf("line %d says that there are %d servers, but the edges name %d; the file may be cut short, or a server may have no edge",
			l.count.line, count, len(labels))
	}
	g, err := build(len(labels), edges)
	if err != nil {
		return nil, err
	}
	g.labels = labels
	if pieces := g.pieces(); len(pieces) > 1 {
		return nil, piecesError(g, pieces, edges[0], l.edges[0].line)
	}
	return g, nil
}

func piecesError(g *Graph, pieces [][]int, firstEdge [2]int, firstLine int) error {
	if g.directed { // nothing leaves the last piece
		return fmt.Errorf("the directed graph is not strongly connected, so its servers could never agree: no path leads from %.60q to %.60q; add edges that lead back",
			g.labels[pieces[len(pieces)-1][0]], g.labels[pieces[0][0]])
	}
	slices.SortStableFunc(pieces, func(a, b []int) int { return len(b) - len(a) })
	hint := ""
	if len(g.Neighbors(firstEdge[0])) == 1 && len(g.Neighbors(firstEdge[1])) == 1 && !isNumber(g.labels[firstEdge[0]]) {
		hint = fmt.Sprintf("; if line %d is a title or header, start it with #", firstLine)
	}
	return fmt.Errorf("the graph is in %d pieces, which could never agree: no path joins %.60q to %.60q; "+
		"add edges between the pieces, or keep only the largest, which has %d of the %d servers%s",
		len(pieces), g.labels[pieces[0][0]], g.labels[pieces[1][0]], len(pieces[0]), g.Len(), hint)
}

// label is one spelling of a server's name.
type label struct {
	text       string
	line, uses int
	server     int

	whole bool
	value int64  // if whole
	key   string // for ordering as text
}

func numberServers(l layout) (names []string, edges [][2]int, err error) {
	var labels []*label
	byText := map[string]*label{}
	for _, r := range l.edges {
		for _, column := range l.columns {
			text := r.fields[column]
			if byText[text] == nil {
				value, whole := wholeNumber(text)
				byText[text] = &label{text: text, line: r.line, whole: whole, value: value}
				labels = append(labels, byText[text])
			}
			byText[text].uses++
		}
	}
	switch words := slices.DeleteFunc(slices.Clone(labels), func(l *label) bool { return l.whole }); {
	case len(words) == 0:
		names = numberByValue(labels)
	case len(words) == 1 && words[0].uses == 1 && len(labels) > 2:
		return nil, nil, fmt.Errorf("line %d: %.60q is the only label that is no whole number; correct it, or start the line with # if it is no edge",
			words[0].line, words[0].text)
	default:
		if names, err = numberByText(labels); err != nil {
			return nil, nil, err
		}
	}
	edges = make([][2]int, len(l.edges))
	for k, r := range l.edges {
		edges[k] = [2]int{byText[r.fields[l.columns[0]]].server, byText[r.fields[l.columns[1]]].server}
	}
	return names, edges, nil
}

// wholeNumber also takes 7 as NumPy and spreadsheets write it: 7.0e+00, 7,00.
func wholeNumber(text string) (int64, bool) {
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	// "1,000" may be one or a thousand, and "1e3" a name.
	plain := strings.ContainsAny(text, ".,+") && !thousands.MatchString(text)
	return int64(value), err == nil && plain && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

var (
	thousands = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	digitRuns = regexp.MustCompile(`\d+`)
)

func numberByValue(labels []*label) (names []string) {
	slices.SortFunc(labels, func(a, b *label) int { return cmp.Compare(a.value, b.value) })
	for k, l := range labels {
		if k == 0 || l.value != labels[k-1].value {
			names = append(names, strconv.FormatInt(l.value, 10))
		}
		l.server = len(names) - 1
	}
	return names
}

func numberByText(labels []*label) (names []string, err error) {
	for _, l := range labels {
		// Putting its length before each number sorts 2 before 10.
		l.key = digitRuns.ReplaceAllStringFunc(strings.ToLower(l.text), func(digits string) string {
			return fmt.Sprintf("%09d%s", len(digits), digits)
		})
	}
	slices.SortStableFunc(labels, func(a, b *label) int { return strings.Compare(a.key, b.key) })
	for k, l := range labels {
		if k > 0 && l.key == labels[k-1].key {
			return nil, fmt.Errorf("line %d: %.60q differs only in letter case from %.60q on line %d; spell one server one way, or rename the other",
				l.line, l.text, labels[k-1].text, labels[k-1].line)
		}
		l.server = k
		names = append(names, strings.Clone(l.text)) // so that the file's text can be freed
	}
	return names, nil
}
