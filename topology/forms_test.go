package topology

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const kiteGraphML = `<?xml version="1.0" encoding="ISO-8859-1"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="edge" attr.name="weight"><default>1</default></key><key id="v" for="node" attr.name="name"/>
<graph edgedefault="undirected"><desc>Sites</desc>
<node id="n0"><data key="v">d` + "\xe9" + `</data></node><node id="n1"><data key="v">c</data></node>
<node id="n2"><data key="v">b</data></node><node id="n3"><data key="v">a</data></node>
<edge source="n0" target="n1"/><edge source="n1" target="n2"/><edge source="n1" target="n3"/><edge source="n2" target="n3"/>
<edge source="n0" target="n3"><data key="d0">0.0</data></edge>
</graph></graphml>`

// otherKites are keyed by the form that must be reported, and a remark.
var otherKites = map[string]string{
	"an adjacency matrix":                      "0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n",
	"an adjacency matrix/titles":               "Sites in 2024\n4\n0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n",
	"an adjacency matrix/upper triangle":       "0,1,1,0\n0,0,1,0\n0,0,0,1\n0,0,0,0\n",
	"an adjacency matrix/uneven weights":       "1 2 3 0\n4 1 5 0\n6 7 1 8\n0 0 9 1\n",
	"an adjacency matrix/labelled":             "site,d,a,c,b\nb,0,1,1,0\na,0,0,1,1\nd,0,0,1,0\nc,1,1,0,1\n",
	"an adjacency matrix/respelled":            ",A.1,B,C,D\na 1,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0,0,1,0\n",
	"neighbour lists/as floats":                "0 1.0 2.0\n1 0.0 2.0\n2 0.0 1.0 3.0\n3 2.0\n",
	"an adjacency matrix/blanks":               ";a;b;c;d\na;;1;1;\nb;1;;1;\nc;1;1;;1\nd;;;1;\n",
	"an adjacency matrix/pandas":               ",0,1,2,3\n0,0,1,1,0\n1,1,0,1,0\n2,1,1,0,1\n3,0,0,1,0\n",
	"an adjacency matrix/pandas without index": "0,1,2,3\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
	"an adjacency matrix/names beside":         "a 0 1 1 0\nb 1 0 1 0\nc 1 1 0 1\nd 0 0 1 0\n",
	"an adjacency matrix/numbers beside":       "1 0 1 1 0\n2 1 0 1 0\n3 1 1 0 1\n4 0 0 1 0\n",
	"an adjacency matrix/names above":          "d,c,b,a\n0,1,0,0\n1,0,1,1\n0,1,0,1\n0,1,1,0\n",
	"an adjacency matrix/write.csv":            "\"\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"1\",0,1,1,0\n\"2\",1,0,1,0\n\"3\",1,1,0,1\n\"4\",0,0,1,0\n",
	"an adjacency matrix/write.table":          "\"a\" \"b\" \"c\" \"d\"\n\"a\" 0 1 1 0\n\"b\" 1 0 1 0\n\"c\" 1 1 0 1\n\"d\" 0 0 1 0\n",
	"an adjacency matrix/truth values":         "False,True,True,False\nTrue,False,True,False\nTrue,True,False,True\nFalse,False,True,False\n",
	"a mixing matrix/fractions":                "1/3 1/3 1/3 0\n1/3 1/3 1/3 0\n1/4 1/4 1/4 1/4\n0 0 1/2 1/2\n",
	"a mixing matrix/decimal commas":           "0,5 0,25 0,25 0\n0,25 0,5 0,25 0\n0,25 0,25 0,25 0,25\n0 0 0,25 0,75\n",
	"an edge list/zero weights":                "0 1 1\n0 2 1\n0 3 0\n1 2 1\n1 3 0.0\n2 3 1\n",
	"an edge list/zero in a dict":              "0 1 {}\n0 2 {}\n0 3 {'weight': np.float64(0.0)}\n1 2 {'weight': 2}\n2 3 {}\n",
	"an edge list/zero in a named column":      "km,Weight,from,to\n0,1,a,b\n3,1,a,c\n4,0,a,d\n5,1,b,c\n6,1,c,d\n",
	"an edge list/zero that is no weight":      "source,target,km\n0,1,0\n0,2,4\n1,2,5\n2,3,6\n",
	"an edge list/keys of a multigraph":        "0 1 0\n0 2 0\n1 2 0\n2 3 0\n",
	"an edge list/write.csv":                   "\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",0,2\n\"3\",1,2\n\"4\",2,3\n",
	"an edge list/write.table":                 "\"V1\" \"V2\"\n\"1\" 0 1\n\"2\" 0 2\n\"7\" 1 2\n\"9\" 2 3\n",
	"an edge list/write.table with names":      "from to\n1 a b\n2 a c\n3 b c\n4 c d\n",
	"an edge list/pandas":                      ",0,1,2\n0,0,1,1\n1,0,2,1\n2,1,2,1\n3,2,3,1\n4,0,3,0\n",
	"an edge list/KONECT":                      "% sym\n% 4 4 4\n1 2 1 99\n1 3 1 98\n2 3 1 97\n3 4 1 96\n3 4 1 95\n",
	"a list of arrows":                         "Our own sites\n0 -> 1\n0->2;\n2 <- 1\n2 → 3 0.5\n",
	"a list of arrows/both ways":               "source -- target\na -- b\na <-> c\nb - c\nc--\"d e\"\n",
	"a list of arrows/dashes":                  "0-1\n0-2\n1-2\n2-3\n",
	"neighbour lists":                          "0 1 2\n1 0 2\n2 0 1 3\n3 2\n",
	"neighbour lists/with themselves":          "a a b c\nb a b c\nc a b c d\nd c d\n",
	"neighbour lists/write_adjlist":            "#x.py\n# GMT Sun\n# \n0 1 2\n1 2\n2 3\n3\n",
	"neighbour lists/colons":                   "0: 1, 2\n1: [2]\n2:3\n3:\n",
	"neighbour lists/in one cell":              "node,neighbours\n0,\"1,2\"\n1,\"[0, 2]\"\n2,0;1;3\n3,2\n",
	"a row of sources":                         "0 0 1 2\n1 2 2 3\n",
	"a row of sources/named":                   "source,a,a,b,c\ntarget,b,c,c,d\n",
	"a row of sources/pandas":                  ",0,1,2,3\n0,0,0,1,2\n1,1,2,2,3\n",
	"GraphML":                                  kiteGraphML,
	"DOT":                                      "// sites\nstrict graph G {\n graph [rankdir = LR]; a -- {b \"c\"}; b:n -- c -- d [color=red]\n {edge [style=invis]; a -- d}\n\"\\n\";\n}",
	"DOT/digraph":                              "digraph{0->1->0; 0->2 [dir=both]; edge [dir=none]; 1->2->3; 0->3 [weight=\"0\"]}",
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a Buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func TestOtherFormsGiveTheSameGraphAndSayWhatTheyWere(t *testing.T) {
	for name, text := range otherKites {
		form, _, _ := strings.Cut(name, "/")
		for _, content := range []string{text, gzipped("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))} {
			if name == "GraphML" && content != text { // which is not UTF-8
				content = gzipped(text)
			}
			if g, err := readString(t, content); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := fmt.Sprint(g.Edges()); got != kite || !strings.Contains(g.Notes()[0], "read as "+form) {
				t.Errorf("%s: got %s, and %q", name, got, g.Notes())
			}
		}
	}
}

func TestSmallTablesAreToldApart(t *testing.T) {
	const line, triangle, ring = "[[0 1] [1 2]]", "[[0 1] [0 2] [1 2]]", "[[0 1] [0 3] [1 2] [2 3]]"
	for text, want := range map[string]string{
		"0.6 0.4 0\n0.4 0.3 0.3\n0 0.3 0.7\n":             line,
		"0.6 0.4 0\n0.2 0.5 0.3\n0 0.1 0.9\n":             line,
		"0,1,0\n1,0,1\n0,1,0\n":                           line,
		"0 2 0\n2 0 3\n0 3 0\n":                           line,
		"0,1,2\n0,1,0\n1,0,1\n0,1,0\n":                    line,
		",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n":             line,
		",0,1\n0,0,1\n1,1,2\n":                            line,
		"0 1 0.5 70\n1 2 0.2 31\n":                        line,
		"0 1 0.5 70\n1 2 0.2 31\n2 3 0.1 8\n3 0 0.7 12\n": ring,
		"0 1 1 1\n1 2 1 1\n2 3 1 1\n3 4 1 1\n4 0 1 1\n":   "[[0 1] [0 4] [1 2] [2 3] [3 4]]",
		"hub a 3\nhub b 5\n":                              "[[0 2] [1 2]]",
		"0 1 5\n1 2 7\n":                                  line,
		"0.5 0.3 0.2\n0.2 0.5 0.3\n0.3 0.2 0.5\n":         triangle,
		"0 1 0.5\n1 2 0.5\n2 0 0.5\n":                     triangle,
		"0 1\n0 2\n1 2\n":                                 triangle,
		",0,1,2\n0,0,1,5\n1,1,2,6\n2,2,0,9\n":             triangle,
		"0.5 0.5\n0.5 0.5\n":                              "[[0 1]]",
		"0 1 3\n1 0 2\n2 1 3\n3 2 0\n":                    ring,
		"0 1 3\n1 2 3\n2 3 1\n3 0 2\n":                    ring,
		"source target w\n0 1 2\n1 2 3\n2 3 0.1\n3 0 1\n": ring,
	} {
		if g, err := parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := fmt.Sprint(g.Edges()); got != want {
			t.Errorf("%q: got %s, and %q", text, got, g.Notes())
		}
	}
}

func TestDoubtfulAndForeignFilesNameTheirForm(t *testing.T) {
	const graphML = `<graphml><graph><edge source="a" target="b"/>`
	for text, want := range map[string]string{
		"0 5 2\n5 0 0\n2 0 0\n":                                "could be a matrix or 3 weighted edges",
		"1 2 2\n1 3 0\n2 0 1\n":                                "could be a matrix or 3 weighted edges",
		"0 2 1 4\n1 2 0 2\n2 2 1 3\n3 2 2 4\n4 2 0 3\n":        "neighbour lists with counts",
		"0 1 2 3\n1 0 -1 -1\n2 0 4 -1\n3 0 -1 -1\n4 2 -1 -1\n": "or padding",
		"e 0 1\ne 1 2\n":                                       "ends in other columns",
		"0 to 1\n0 to 2\n":                                     "ends in other columns",
		"- [0, 1]\n- [0, 2]\n- [1, 2]\n":                       "a list from JSON or Python",
		"tensor([[0, 1, 1, 2],\n [1, 0, 2, 1]])\n":             "a list from JSON or Python",
		"0 1,2\n1 0,2\n2 0,1\n":                                "is several servers",
		"0,0,1\n":                                              "after their row numbers",
		"0 1 2\n1 2 3\n":                                       "could be two weighted edges, or a row of sources",
		"0 1 2\n1 2 3\n2 3 0\n3 0 1\n":                         "could be neighbour lists or weighted edges",
		"1 3\n0 2\n1 3\n0 2\n":                                 "neighbour lists without their servers",
		"1,0,1\n2,0,2\n3,1,2\n4,2,3\n":                         "after their row numbers",
		"0,a,b\n1,a,c\n2,b,c\n":                                "after their row numbers",
		"a\tpp\tb\nb\tpp\tc\n":                                 "ends in other columns",
		"0 1 1 0\n1 0 1 0\n1 1 0 1\n":                          "3 rows and 4 columns are no full square",
		"0.5 0.5 0\n0.5 0 0.5\n0 0.5 0.5\n0 0 1\n":             "4 rows and 3 columns are no full square",
		"0 1 -1 1\n1 0 1 1\n-1 1 0 1\n1 1 1 0\n":               "-1 in row 1 and column 3",
		",a,b,c\na,0,1,NA\nb,1,0,1\nc,0,1,0\n":                 `line 2: "NA" is no number`,
		",a,b,c\na,0,1,0\nb,1,0,1\nd,0,1,0\n":                  `a row "d" and no such column`,
		"our mixing matrix\n0 1 0\n1 0 1\n0 1 0\n":             "line 1 could be a title",
		"NaN,1,2,3\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n":      "line 1: \"NaN\" is the only",
		"0,1,1,0\n1,0,1,0\n1,1,0,NA\n0,0,1,0\n":                "a matrix, but",
		"NaN,0,1,2,2\n1,2,2,3,4\n":                             "a matrix, but",
		",0.4,0\n0.4,0.3,0.3\n0,0.3,0.7\n":                     "a matrix, but",
		"0.6,0.4\n0.4,0.3\n0,0.3\n":                            "a matrix, but",
		"0 1 0\n1 0 0\n0 0 0\n":                                "read as an adjacency matrix, the graph is in 2 pieces",
		"0 1 0\n0 0 1\n1 0 0\n":                                "set topology.directed: true",
		"0 1 1\n1 0 0\n1 2 1\n2 0 1\n":                         `from "0" to "1" and none back`,
		"a -> b\nb -> c\nc -> a\n":                             "set topology.directed: true",
		"from,to,linked\na,b,1\na,c,0\nb,c,1\n":                "every pair of servers is listed, and line 3",
		"0 -> 1 2\n1 -> 2\n":                                   "line 1: expected one arrow",
		"0,->,1\n1,->,2\n2,->,3\n":                             "source and target",
		"0: 1 0.5\n1: 0 0.5\n":                                 "lists cannot hold weights",
		graphML + `<node id="c"/></graph></graphml>`:           "in 2 pieces",
		graphML + "\n<hyperedge/>":                             "line 2 has a hyperedge",
		graphML + `<node id="a"><graph/></node>`:               "a graph within a node",
		graphML + "</graph><graph>":                            "a second graph",
		graphML:                                                "unexpected EOF",
		"graph { a -- b; c }":                                  "in 2 pieces",
		"graph { a -- }":                                       "as DOT",
		"graph " + strings.Repeat("{", 200):                    "nested deeper than the limit",
		gzipped("0 1\n1 2\n")[:20]:                             "cannot be read to its end",
		"graph [\n  node [\n    id 0\n":                        "nx.read_gml",
		"Creator \"igraph\"\ngraph\n[\n  directed 0\n":         "nx.read_gml",
		"<?xml version='1.0'?>\n<gexf>":                        "nx.read_gexf",
		"*Vertices 3\n*Edges\n1 2\n2 3\n":                      "nx.read_pajek",
		"%%MatrixMarket matrix\n3 3 2\n2 1\n3 2\n":             "scipy.io.mmread",
		`{"directed": false, "nodes": [{"id": 0}]}`:            "is node-link JSON",
		"{0: [1, 2],\n 1: [0],\n 2: [0]}":                      "a dict from JSON or Python",
		"\x80\x04\x95":                                         "pickle.load",
	} {
		if g, err := readString(t, text); err == nil {
			t.Errorf("%q gave %v, and %q", text, g.Edges(), g.Notes())
		} else if !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// writers save a directed graph, whose lists say whom each server sends to.
var writers = map[string]func(g *Graph) string{
	"edges":  func(g *Graph) string { return "source target\n" + eachEdge(g, "%d %d\n") },
	"arrows": func(g *Graph) string { return eachEdge(g, "%[2]d <- %[1]d\n") },
	"index":  func(g *Graph) string { return "source" + eachEdge(g, " %[1]d") + "\ntarget" + eachEdge(g, " %[2]d") },
	"DOT":    func(g *Graph) string { return "digraph {\n" + eachEdge(g, "%d -> %d;\n") + "}" },
	"GraphML": func(g *Graph) string {
		return `<graphml><graph edgedefault="directed">` + eachEdge(g, `<edge source="%d" target="%d"/>`) + "</graph></graphml>"
	},
	"lists": func(g *Graph) string {
		var text strings.Builder
		for i := range g.Len() {
			fmt.Fprintf(&text, "%d: %v\n", i, g.Listeners(i))
		}
		return text.String()
	},
	"matrix": func(g *Graph) string {
		var text strings.Builder
		for i := range g.Len() {
			cells := slices.Repeat([]string{"0"}, g.Len())
			for _, j := range g.Listeners(i) {
				cells[j] = "1"
			}
			text.WriteString(strings.Join(cells, " ") + "\n")
		}
		return text.String()
	},
}

func eachEdge(g *Graph, format string) string {
	var text strings.Builder
	for _, edge := range g.Edges() {
		fmt.Fprintf(&text, format, edge[0], edge[1])
	}
	return text.String()
}

func connectedOut(t testing.TB, servers, peers int, rng *rand.Rand) *Graph {
	g, err := RandomOut(servers, peers, rng)
	if err != nil {
		t.Fatal(err)
	}
	edges := g.Edges()
	for i := range servers {
		edges = append(edges, [2]int{i, (i + 1) % servers})
	}
	if g, err = NewDirected(servers, edges); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestEveryFormKeepsADirectedGraph(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 24 {
		want := connectedOut(t, 3+trial/3, trial%3, rng)
		for form, write := range writers {
			if g, err := (reading{directed: true}).parse([]byte(write(want)), "graph"); err != nil {
				t.Errorf("%s of %v: %v", form, want.Edges(), err)
			} else if !slices.Equal(g.Edges(), want.Edges()) {
				t.Errorf("%s of %v gave %v", form, want.Edges(), g.Edges())
			}
		}
	}
	for _, text := range []string{"graph {0 -- 1}", "0 <-> 1", `<graphml><graph><edge source="0" target="1"/></graph></graphml>`} {
		if g, err := ReadDirectedFile(saved(t, text)); err != nil || len(g.Edges()) != 2 {
			t.Errorf("%s is not two-way: %v", text, err)
		}
	}
}

// BenchmarkRead's larger files have ten times the bytes of its smaller.
func BenchmarkRead(b *testing.B) {
	for form, write := range writers {
		sizes := []int{10_000, 100_000}
		if form == "matrix" {
			sizes = []int{500, 1581}
		}
		for _, servers := range sizes {
			b.Run(fmt.Sprint(form, "/", servers), func(b *testing.B) {
				content := []byte(write(connectedOut(b, servers, 3, rand.New(rand.NewPCG(1, 1)))))
				b.SetBytes(int64(len(content)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := (reading{directed: true}).parse(content, "graph"); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
