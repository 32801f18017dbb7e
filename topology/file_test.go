package topology

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// kite is a triangle of 0, 1 and 2, with 3 hanging from 2.
const kite = "[[0 1] [0 2] [1 2] [2 3]]"

var kites = map[string]string{
	"plain":             "0 1\n0 2\n1 2\n2 3\n",
	"empty column":      "0,,1\n0,,2\n1,,2\n2,,3\n",
	"exponents":         "0E+00,1\n0,2\n1,2E+00\n2,3\n",
	"accents":           "a b\na c\u00e9\nb ce\u0301\nc\u00e9 d\n",
	"tuples and commas": "(0, 0),(0, 1),{}\n(0, 0),(1, 0),{}\n(0, 1),(1, 0),{}\n(1, 0),(1, 1),{}\n",
	"tabs and dicts":    "A x\tB\t{}\nA x\tC\t{}\nB\tC\t{}\nC\tD\t{}\n",
	"any order":         "3 2\n2 1\n1 1\n2 0\n1 0\n0 1",
	"comments":          "# source target\n0 1 # first\n\n0 2\n  # more\n1 2\n2 3\n",
	"count line":        "4\n0 1\n1 0\n0 2\n2 0\n1 2\n2 1\n2 3\n3 2\n",
	"data dicts":        "0 1 {}\n0 2 {'weight': 2, 'a': {'b': 1}}\n1 2 {'color': '#fff'}\n2 3 {}\n",
	"commas and dicts":  "0,1,{}\n0,2,{'weight': 2, 'a': 1}\n1,2,{}\n2,3,{}\n",
	"weights":           "0 1 0.5\n0 2 1e-3\n1 2 2\n2 3 1\n",
	"decimal commas":    "0 1 0,5\n0 2 0,5\n1 2 2,5\n2 3 1,0\n",
	"tuples":            "(0, 0) (0, 1) {}\n(0, 0) (1, 0) {}\n(0, 1) (1, 0) {}\n(1, 0) (1, 1) {}\n",
	"numpy":             "0.0e+00 1.0e+00\n0.0e+00 2.0e+00\n1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n",
	"pandas":            ",source,target\n0,0,1\n1,0,2\n2,1,2\n3,2,3\n",
	"numeric order":     "-5 9\n-5 10\n09 10\n10 100\n",
	"natural order":     "n1 n2\nn1 N10\nn2 N10\nN10 n11\n",
	"tabs and spaces":   "0\t1\n0 2\n1\t2\n 2  3 \n",
	"old line ends":     "0, 1\r0, 2\r1, 2\r2, 3\r",
	"excel":             "\ufeffsep=;\r\nOur sites, 2024;;\r\n;;\r\nFROM;TO;Weight\r\n0;1;0,5\r\n0;2;\r\n;;\r\n1;2;1\r\n2;3;1\r\n",
	"margin":            ",,\n,Quelle,Ziel\n,0,1\n,0,2\n,1,2\n,2,3\n",
	"title":             "Links between our sites\n0 1\n0 2\n1 2\n2 3\n",
	"other columns":     "Id,Target,Type,Source\n7,b,x,a\n8,c,y,a\n9,c,z,b\n10,d,x,c\n",
	"unknown header":    "left|right|km\na|b|1\na|c|2\nb|c|3\nc|d|4\n",
	"quoted":            "node1,node2\n\"A, Inc\",B\n\"A, Inc\",C\nB,C\nC, \"D\"\n",
	"spaces in labels":  "Source\tTarget\nA x\tB x\nA x\tC x\nB x\tC x\nC x\tD x\n",
	"no header":         "u v\nu w\nv w\nw x\n",
	"utf-16":            "\xff\xfe" + strings.Join(strings.Split("0\t1\n0\t2\n1\t2\n2\t3\n", ""), "\x00") + "\x00",
}

func readString(t *testing.T, text string) (*Graph, error) {
	t.Helper()
	return ReadFile(saved(t, text))
}

func TestEveryFormGivesTheSameGraph(t *testing.T) {
	for name, text := range kites {
		if g, err := readString(t, text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(g.Edges()); got != kite {
			t.Errorf("%s: got %s with labels %q", name, got, g.Labels())
		}
	}
}

func TestLabels(t *testing.T) {
	for text, want := range map[string][]string{
		kites["numeric order"]:           {"-5", "9", "10", "100"},
		kites["quoted"]:                  {"A, Inc", "B", "C", "D"},
		"hub core\n1 2\n2 core\n":        {"1", "2", "core", "hub"},
		"1.1 1.10\n1.10 1.2\n":           {"1.1", "1.2", "1.10"},
		"0 1 1\n1 2 1\n2 0 1\n":          {"0", "1", "2"},
		"source,target\nNan,Inf\n":       {"Inf", "Nan"},
		"source target\n3 2\n2 1\n1 0\n": {"0", "1", "2", "3"},
		"1\n":                            nil,
	} {
		if g, err := readString(t, text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if !slices.Equal(g.Labels(), want) {
			t.Errorf("%q: got %q, want %q", text, g.Labels(), want)
		}
	}
}

var badFiles = map[string]string{
	"":                               "no edges",
	"#REF!,1\n0,2\n1,2\n":            "line 1 holds a spreadsheet's error",
	"ID,left,right\n0,0,1\n1,0,2\n":  "line 1: cannot tell which columns",
	"[[0,1],[1,2],[2,0]]":            "a list from JSON or Python",
	"[[0, 1],\n [1, 2]]":             "a list from JSON or Python",
	"0,1,1,2,2,0":                    "line 1: this looks like a list",
	"4 3\n0 1\n1 2\n2 3\n":           "line 1 could be an edge, or the counts",
	"0;1\n1,2\n2,3\n":                "line 1: an edge needs two labels",
	"a b\nb,c\nc,a\n":                "line 1: an edge needs two labels",
	"source,target\n":                "no edges",
	"0 1\n1 2\n3 4\n":                `2 pieces, which could never agree: no path joins "0" to "3"; add edges`,
	"left right\na b\nb c\n":         "if line 1 is a title or header",
	"5\n0 1\n1 2\n":                  "line 1 says that there are 5 servers, but the edges name 3",
	"0 1\n\n2\n1 2\n":                "line 3: an edge needs two labels",
	"0,1\n1,\n1,2\n":                 "line 2: an edge needs two labels",
	"0 1 2 3\n1 2\n2 3\n":            "line 2 has 2 fields, but line 1 has 4",
	"New York Boston\nBoston Lyon\n": "line 1: more than two labels",
	"Graph 1\n0 1\n1 2\n":            `line 1: "Graph" is the only label`,
	"0 1\n1 2\n2 O\n":                `line 3: "O" is the only label`,
	"Oslo Bern\nbern Rome\n":         `line 2: "bern" differs only in letter case from "Bern" on line 1`,
	"a,b\n\"b,c\n":                   "line 2: a quotation mark",
	"a b\nb Z\xfcrich\n":             "line 2 is not UTF-8",
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range badFiles {
		_, err := readString(t, text)
		wantError(t, err, "net.edges: ")
		wantError(t, err, want)
	}
	_, err := ReadFile(filepath.Join(t.TempDir(), "absent.edges"))
	wantError(t, err, "absent.edges")
	_, err = parse("0" + strings.Repeat(",", maxFields) + "1")
	wantError(t, err, "past the limit")
}

func FuzzParse(f *testing.F) {
	for _, text := range kites {
		f.Add(text)
	}
	for _, text := range otherKites {
		f.Add(text)
	}
	for text := range badFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = reading{directed: len(text)%2 == 0, mixing: true}.parse([]byte(text), "graph") // which must not panic
		g, err := parse(text)
		if err != nil {
			return
		}
		checkSimpleAndConnected(t, g)
		if g.Len() > 1 && len(g.Labels()) != g.Len() {
			t.Errorf("%d labels for %d servers", len(g.Labels()), g.Len())
		}
	})
}

func parse(text string) (*Graph, error) { return reading{}.parse([]byte(text), "graph") }
