package topology

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// sniffedBytes is how much of a file's start may show its format.
const sniffedBytes = 1 << 14

// A foreignFormat is known, and not read.
type foreignFormat struct {
	name string
	// Any one of these tells it.
	magic, pattern, extension string
	// load is the Python that reads the file f as a NetworkX graph, or else cure says what to do.
	load, cure string
}

const unpack = "unpack it, or compress the graph's file with gzip alone"

var foreignFormats = []foreignFormat{
	{name: "GML", pattern: `(?m)^\s*graph\s*\[\s*([a-z]+\s+[^=\s]|node\s*\[)`, load: `nx.read_gml(f, label="label" if "label" in open(f).read() else "id")`},
	{name: "GEXF", pattern: `<gexf\b`, load: "nx.read_gexf(f)"},
	{name: "Pajek", pattern: `(?im)^\*vertices\s+\d`, load: "nx.read_pajek(f)"},
	{name: "LEDA", pattern: `(?m)^LEDA\.GRAPH`, load: "nx.read_leda(f)"},
	{name: "Matrix Market", magic: "%%MatrixMarket", load: "nx.from_scipy_sparse_array(scipy.sparse.coo_array(scipy.io.mmread(f)))"},
	{name: "graph6", magic: ">>graph6<<", extension: ".g6", load: "nx.read_graph6(f)"},
	{name: "sparse6", magic: ">>sparse6<<", extension: ".s6", load: "nx.read_sparse6(f)"},
	{name: "DIMACS", pattern: `(?m)^p (edge|col|sp) \d+ \d+`, load: `nx.Graph(l.split()[1:3] for l in open(f) if l[0] in "ea")`},
	{name: "Trivial Graph Format", extension: ".tgf", load: `nx.parse_edgelist(open(f).read().split("\n#")[1].splitlines(), data=False)`},
	{name: "NetworkX's multiline adjacency list", pattern: `\n# GMT .*\n#.*\n\S+ \d+\r?\n\S+ \{`, load: "nx.read_multiline_adjlist(f)"},
	{name: "Cytoscape's JSON", pattern: `(?s)^\s*\{.*"elements"\s*:`, load: "nx.cytoscape_graph(json.load(open(f)))"},
	{name: "NetworkX's adjacency JSON", pattern: `(?s)^\s*\{.*"adjacency"\s*:`, load: "nx.adjacency_graph(json.load(open(f)))"},
	{name: "node-link JSON", pattern: `(?s)^\s*\{.*"(nodes|links)"\s*:`, load: `nx.DiGraph([(e["source"], e["target"], e) for k in ("links", "edges") for e in json.load(open(f)).get(k, [])])`},
	{name: "a dict from JSON or Python", pattern: `^\s*\{\s*("[^"]*"|'[^']*'|\d+)\s*:`, load: "nx.Graph({str(k): list(map(str, v)) for k, v in ast.literal_eval(open(f).read()).items()})"},
	{name: "a list from JSON or Python", pattern: `^\s*(\[\s*[\[(]|\([^()]*\),?\r?\n)`, cure: "write one edge or one row of a matrix a line, without brackets, as np.savetxt does"},
	{name: "a Python pickle", pattern: `^\x{FFFD}[\x02-\x05]`, extension: ".gpickle", load: `pickle.load(open(f, "rb"))`},
	{name: "a MATLAB file", magic: "MATLAB ", cure: `save the matrix with writematrix(A, "graph.csv")`},
	{name: "a spreadsheet", extension: ".xlsx", magic: "\xd0\xcf\x11\xe0", cure: "save the sheet as CSV"},
	{name: "a PyTorch file", extension: ".pt", cure: `save the tensor with np.save("graph.npy", torch.load(f).numpy())`},
	{name: "a SciPy sparse matrix", pattern: `(?s)^PK\x03\x04.{26}(indices|row|offsets)\.npy`, load: "nx.from_scipy_sparse_array(scipy.sparse.load_npz(f))"},
	{name: "a NumPy archive", extension: ".npz", cure: "save the one array with np.save"},
	{name: "Parquet", magic: "PAR1", load: "nx.from_pandas_edgelist(pandas.read_parquet(f))"},
	{name: "a zip archive", magic: "PK\x03\x04", cure: unpack},
	{name: "a tar archive", pattern: `\x00ustar[\x00 ]`, cure: unpack},
	{name: "compressed with bzip2", pattern: `^BZh\d1AY&SY`, cure: unpack},
	{name: "compressed with xz", magic: "\xfd7zXZ", cure: unpack},
	{name: "compressed with Zstandard", magic: "\x28\xb5\x2f\xfd", cure: unpack},
}

func refuseOtherFormats(content []byte, path string) error {
	start := content[:min(len(content), sniffedBytes)]
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	for _, f := range foreignFormats {
		matches := f.magic != "" && bytes.HasPrefix(start, []byte(f.magic)) || f.extension != "" && f.extension == extension ||
			f.pattern != "" && regexp.MustCompile(f.pattern).Match(start)
		switch {
		case !matches:
		case f.load == "":
			return fmt.Errorf("is %s, which is not read; %s", f.name, f.cure)
		default:
			return fmt.Errorf(`is %s, which is not read; convert it with NetworkX: f = %q; nx.write_edgelist(%s, "graph.csv", delimiter=",", data=["weight"])`, f.name, path, f.load)
		}
	}
	return nil
}
