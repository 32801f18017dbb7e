package topology

import (
	"fmt"
	"strings"
	"testing"
)

func matrixOf(g *Graph) string {
	var rows [][]float64
	for i := range g.Len() {
		rows = append(rows, nil)
		for j := range g.Len() {
			rows[i] = append(rows[i], g.Weight(i, j))
		}
	}
	return fmt.Sprint(rows)
}

func TestMixingFilesKeepTheirWeights(t *testing.T) {
	const (
		even   = "[[0.6 0.4 0] [0.4 0.3 0.3] [0 0.3 0.7]]"
		oneWay = "[[0.75 0.25 0] [0 0.5 0.5] [0.125 0 0.875]]"
	)
	for _, c := range []struct {
		text, want, note string
		directed         bool
	}{
		{text: "0.6 0.4 0\n0.4 0.3 0.3\n0 0.3 0.7\n", want: even},
		{text: ",c,a,b\nb,0.3,0.4,0.3\nc,0.7,0,0.3\na,0,0.6,0.4\n", want: even},
		{text: "0 1 0.4\n1 2 0.3\n", want: even, note: "what is left of 1"},
		{text: "0 0 0.6\n0 1 0.4\n1 1 0.3\n2 1 0.3\n2 2 0.7\n0 2 0\n", want: even},
		{text: "graph { 0 -- 1 [weight=0.4]; 1 -- 2 [weight=0.3] }", want: even},
		{text: "0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\n", want: "[[0 0.5 0.5] [0.5 0 0.5] [0.5 0.5 0]]"},
		{text: "0.5 0.5 0\n0.333 0.333 0.333\n0 0.5 0.5\n", want: "[[0.5 0.5 0] [0.33333334 0.33333334 0.33333334] [0 0.5 0.5]]", note: "scaled"},
		{text: "0.75 0.25 0\n0 0.5 0.5\n0.125 0 0.875\n", want: oneWay, directed: true, note: "not doubly stochastic"},
		{text: "1 0 0.25\n2 1 0.5\n0 2 0.125\n", want: oneWay, directed: true},
	} {
		if g, err := ReadMixingFile(saved(t, c.text), c.directed); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := matrixOf(g); got != c.want || !strings.Contains(strings.Join(g.Notes(), "\n"), c.note) {
			t.Errorf("%q gave %s, and %q", c.text, got, g.Notes())
		}
	}
}

func TestOnlyAMixingMatrixIsOne(t *testing.T) {
	for text, want := range map[string]string{
		"0 1\n1 2\n":                            "has no weight to mix by",
		"0 1 0\n1 0 1\n0 1 0\n":                 `server "1" gives sum to 2, not 1`,
		"0.6 0.39 0\n0.4 0.3 0.3\n0 0.3 0.7\n":  `server "0" gives sum to 0.99`,
		"0 1 0.6\n1 2 0.6\n":                    "sum to 1.2",
		"0.5 0.25 0\n0.5 0.5 0.5\n0 0.25 0.5\n": "transpose",
		"0.4 0.6 0\n0.6 -0.2 0.6\n0 0.6 0.4\n":  "a weight of -0.2",
		"0 1 0.5\n1 2 0.5\n2 3 0.5\n3 0 0.5\n":  "in turns",
		"0.5 0.5 0\n0 0.5 0.5\n0 0 1\n":         "none back",
		"0 1 0.4\n1 2 0.3\n0 1 0.2\n1 2 0.3\n":  "two weights, 0.4 and 0.2",
		"0.5 0.5 0\n0.5 0.5 0\n0 0 1\n":         "in 2 pieces",
	} {
		_, err := ReadMixingFile(saved(t, text), false)
		wantError(t, err, want)
	}
	_, err := generate(t, Ring, 3, 1).WithWeights([]float64{1})
	wantError(t, err, "takes 9 weights")
}
