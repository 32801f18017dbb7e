package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// A listing is what a file says, whatever its form.
type listing struct {
	form   string // such as "an edge list"
	labels []*label
	index  map[string]int32 // into labels
	links  []link
	// oneWay is set if the form itself gives each link a direction.
	oneWay bool
	// matrix is set if links lead from rows to columns, and a link left out has weight 0.
	matrix bool
	// stochastic is set for a matrix that looks like a mixing matrix.
	stochastic bool
	count      row // a line that states the number of servers, if there is one
}

// A link leads from one label to another, and once they are numbered, from server to server.
type link struct {
	from, to, line int32
	weight         float64 // NaN if it has none
}

func newListing(form string) *listing { return &listing{form: form, index: map[string]int32{}} }

func (l *listing) mention(text string, line int) int32 {
	at, known := l.index[text]
	if !known {
		at = int32(len(l.labels))
		l.index[text], l.labels = at, append(l.labels, &label{text: text, line: line})
	}
	l.labels[at].uses++
	return at
}

// declare names a server that the file lists apart from its edges, so that it is no slip.
func (l *listing) declare(text string, line int) int32 {
	l.mention(text, line)
	return l.mention(text, line)
}

func (l *listing) add(from, to string, line int, weight float64) {
	l.links = append(l.links, link{l.mention(from, line), l.mention(to, line), int32(line), weight})
}

// assemble makes a graph of a listing, and uses it up.
func (r reading) assemble(l *listing) (*Graph, error) {
	names, err := numberServers(l.labels)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 && l.count.field(0) != "1" {
		return nil, fmt.Errorf("read as %s, it has no servers", l.form)
	}
	if count, err := strconv.Atoi(l.count.field(0)); err == nil && count != max(len(names), 1) {
		return nil, fmt.Errorf("line %d says that there are %d servers, but the edges name %d; the file may be cut short, or a server may have no edge",
			l.count.line, count, len(names))
	}
	rowsHear := l.matrix && (l.stochastic || r.mixing)
	edges, zeros := l.number(rowsHear)
	build := New
	if r.directed {
		build = NewDirected
	}
	g, err := build(max(len(names), 1), edges)
	if err != nil {
		return nil, err
	}
	g.labels = names
	g.notes = []string{r.summary(l, g, rowsHear)}
	if len(zeros) > 0 {
		g.notes = append(g.notes, fmt.Sprintf("a weight of 0 is no edge, which leaves out %d of the file's %d pairs", len(zeros), len(zeros)+len(edges)))
	}
	if pieces := g.pieces(); len(pieces) > 1 {
		return nil, fmt.Errorf("read as %s, %w", l.form, piecesError(g, pieces, l, len(zeros)))
	}
	if !r.directed && (l.oneWay || len(zeros) > 0) {
		if err := r.checkTwoWay(g, l.oneWay, edges, zeros); err != nil {
			return nil, fmt.Errorf("read as %s, %w", l.form, err)
		}
	}
	if r.mixing {
		return g.withLinkWeights(l)
	}
	return g, nil
}

// number turns the links' labels into servers, and sorts those that join two by whether they weigh 0.
func (l *listing) number(reverse bool) (edges, zeros [][2]int) {
	edges = make([][2]int, 0, len(l.links))
	for k := range l.links {
		link := &l.links[k]
		if link.from, link.to = int32(l.labels[link.from].server), int32(l.labels[link.to].server); reverse {
			link.from, link.to = link.to, link.from
		}
		switch edge := [2]int{int(link.from), int(link.to)}; {
		case link.from == link.to:
		case link.weight == 0:
			zeros = append(zeros, edge)
		default:
			edges = append(edges, edge)
		}
	}
	return edges, zeros
}

func (r reading) summary(l *listing, g *Graph, rowsHear bool) string {
	if g.Len() == 1 {
		return "the graph was read as " + l.form + ": one server"
	}
	form, edges := l.form, "edge"
	if r.directed {
		edges = "one-way edge"
	}
	if g.edgeCount() != 1 {
		edges += "s"
	}
	if rowsHear && r.directed {
		form += ", in which a row's server hears the columns'"
	} else if l.matrix && r.directed {
		form += ", in which a row's server sends to the columns'"
	}
	return fmt.Sprintf("the graph was read as %s: %d servers, %.30q to %.30q, and %d %s", form, g.Len(), g.labels[0], g.labels[g.Len()-1], g.edgeCount(), edges)
}

// checkTwoWay is for an undirected graph whose file has one-way edges. They are
// taken both ways only if the file could not serve as a directed graph, as a
// matrix's upper triangle cannot.
func (r reading) checkTwoWay(g *Graph, oneWay bool, edges, zeros [][2]int) error {
	directed, err := NewDirected(g.Len(), edges)
	if err != nil {
		return err
	}
	lacking := zeros
	if oneWay {
		lacking = make([][2]int, len(edges))
		for k, edge := range edges {
			lacking[k] = [2]int{edge[1], edge[0]}
		}
	}
	at := slices.IndexFunc(lacking, func(e [2]int) bool { return directed.hears(e[0], e[1]) && !directed.hears(e[1], e[0]) })
	switch {
	case at < 0:
		return nil
	case r.mixing || directed.Components() == 1:
		return fmt.Errorf("the graph has an edge from %.60q to %.60q and none back; set topology.directed: true, or give each edge both ways, as NetworkX's G.to_undirected() does",
			g.labels[lacking[at][1]], g.labels[lacking[at][0]])
	}
	g.notes = append(g.notes, "the file's one-way edges are taken both ways, since topology.directed is not set")
	return nil
}

func (g *Graph) hears(i, j int) bool {
	_, found := slices.BinarySearch(g.Neighbors(i), j)
	return found
}

var severalNumbers = regexp.MustCompile(`^\d+([ ,;]+\d+)+$`)

func piecesError(g *Graph, pieces [][]int, l *listing, zeros int) error {
	hint := ""
	if zeros > 0 {
		hint = "; a weight of 0 is no edge"
	}
	if g.directed { // nothing leaves the last piece
		return fmt.Errorf("the directed graph is not strongly connected, so its servers could never agree: no path leads from %.60q to %.60q; add edges that lead back%s",
			g.labels[pieces[len(pieces)-1][0]], g.labels[pieces[0][0]], hint)
	}
	if len(l.links) == 0 {
		return errors.New("the graph has no edges")
	}
	slices.SortStableFunc(pieces, func(a, b []int) int { return len(b) - len(a) })
	if first := l.links[0]; !l.oneWay && len(g.Neighbors(int(first.from))) == 1 && len(g.Neighbors(int(first.to))) == 1 && !isNumber(g.labels[first.from]) {
		hint += fmt.Sprintf("; if line %d is a title or header, start it with #", first.line)
	}
	if at := slices.IndexFunc(g.labels, severalNumbers.MatchString); at >= 0 {
		hint += fmt.Sprintf(`; if %.60q is several servers, write neighbour lists as "0: 1 2"`, g.labels[at])
	}
	return fmt.Errorf("the graph is in %d pieces, which could never agree: no path joins %.60q to %.60q; "+
		"add edges between the pieces, or keep only the largest, which has %d of the %d servers%s",
		len(pieces), g.labels[pieces[0][0]], g.labels[pieces[1][0]], len(pieces[0]), g.Len(), hint)
}
