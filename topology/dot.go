package topology

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"
)

const (
	maxDOTBytes = 16 << 20 // its syntax tree is many times larger
	maxDOTDepth = 100
	maxDOTEdges = 5_000_000 // "{a b} -- {c d}" multiplies them
)

var dotStart = regexp.MustCompile(`(?is)^(\s|//[^\n]*\n|#[^\n]*\n|/\*.*?\*/)*(strict\s+)?(di)?graph\b\s*("[^"]*"|[^\s{"]*)\s*\{(\s*[^'}\s]|\s+\})`)

// dotGraph walks a DOT file's syntax tree, which has no line numbers.
type dotGraph struct {
	*listing
	twoWay []link
}

func readDOT(text string) (*listing, error) {
	if len(text) > maxDOTBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for DOT; save it as an edge list", maxDOTBytes>>20)
	}
	depth := 0
	for _, r := range text {
		switch r {
		case '}':
			depth = max(depth-1, 0)
		case '{':
			if depth++; depth > maxDOTDepth {
				return nil, fmt.Errorf("nested deeper than the limit of %d for DOT", maxDOTDepth)
			}
		}
	}
	file, err := dot.ParseString(text + "\n")
	if err != nil {
		return nil, fmt.Errorf("as DOT: %.300s", err.Error())
	}
	if len(file.Graphs) != 1 {
		return nil, fmt.Errorf("has %d graphs in DOT; keep one to a file", len(file.Graphs))
	}
	g := dotGraph{listing: newListing("DOT")}
	if _, err := g.statements(file.Graphs[0].Stmts, dotEdge{weight: math.NaN()}); err != nil {
		return nil, err
	}
	g.addReverses(g.twoWay)
	return g.listing, nil
}

// dotEdge holds the attributes that bear on what an edge means.
type dotEdge struct {
	weight    float64
	dir       string
	invisible bool // as an edge is that only steers the layout
}

func (e dotEdge) with(attributes []*ast.Attr) dotEdge {
	for _, a := range attributes {
		switch value := dotText(a.Val); dotText(a.Key) {
		case "weight":
			e.weight = weightOf(value)
		case "dir":
			e.dir = value
		case "style":
			e.invisible = strings.Contains(value, "invis")
		}
	}
	return e
}

func dotText(id string) string {
	if len(id) >= 2 && id[0] == '"' {
		return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
	}
	return id
}

// statements returns the nodes that they mention, each once.
func (g *dotGraph) statements(statements []ast.Stmt, defaults dotEdge) (nodes []int32, err error) {
	for _, statement := range statements {
		var found []int32
		switch s := statement.(type) {
		case *ast.AttrStmt:
			if s.Kind == ast.EdgeKind {
				defaults = defaults.with(s.Attrs)
			}
		case *ast.NodeStmt:
			if s.Node.ID != `"\n"` { // which some versions of pydot add
				found, err = g.vertex(s.Node, defaults)
			}
		case *ast.Subgraph:
			found, err = g.vertex(s, defaults)
		case *ast.EdgeStmt:
			found, err = g.chain(s, defaults)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, found...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), nil
}

func (g *dotGraph) vertex(v ast.Vertex, defaults dotEdge) ([]int32, error) {
	if node, ok := v.(*ast.Node); ok {
		return []int32{g.declare(dotText(node.ID), 0)}, nil
	}
	return g.statements(v.(*ast.Subgraph).Stmts, defaults)
}

func (g *dotGraph) chain(s *ast.EdgeStmt, defaults dotEdge) ([]int32, error) {
	tails, err := g.vertex(s.From, defaults)
	nodes, attributes := slices.Clone(tails), defaults.with(s.Attrs)
	for edge := s.To; edge != nil && err == nil; edge = edge.To {
		var heads []int32
		if heads, err = g.vertex(edge.Vertex, defaults); len(g.links)+len(tails)*len(heads) > maxDOTEdges {
			return nil, fmt.Errorf("past the limit of %d edges for DOT", maxDOTEdges)
		}
		for _, tail := range tails {
			for _, head := range heads {
				g.join(tail, head, edge.Directed, attributes)
			}
		}
		nodes, tails = append(nodes, heads...), heads
	}
	return nodes, err
}

func (g *dotGraph) join(tail, head int32, arrow bool, e dotEdge) {
	if e.dir == "back" {
		tail, head = head, tail
	}
	if e.invisible {
		e.weight = 0
	}
	g.links = append(g.links, link{from: tail, to: head, weight: e.weight})
	if e.dir == "both" || e.dir == "none" || e.dir == "" && !arrow {
		g.twoWay = append(g.twoWay, g.links[len(g.links)-1])
	}
}
