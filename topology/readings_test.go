package topology

import (
	"fmt"
	"testing"
)

func TestSmallFilesThatResembleAnotherFormByChance(t *testing.T) {
	const line, triangle, star, fork = "[[0 1] [1 2] [2 3]]", "[[0 1] [0 2] [1 2]]", "[[0 1] [0 2] [0 3]]", "[[0 1] [0 2]]"
	for content, want := range map[string]string{
		"0 1 2\n1 2 3\n2 3 1\n":    line, // a symmetric square
		"1 2 3\n2 3 1\n3 1 5\n":    triangle,
		"1 2 1\n2 3 2\n3 1 3\n":    triangle, // or edges after their row numbers
		"1 2 1\n2 3 2\n3 4 3\n":    line,
		"1 0 10\n2 0 20\n3 0 30\n": star,
		"0 1 2\n1 2 5\n":           "[[0 1] [1 2]]", // or sources above targets

		"#x.py\n# GMT Sun\n# \na,b,c,d\nb\nc\nd\n": star,

		npyFile(2, 3, 1, 2, 1, 1, 3, 2): fork,
		npyFile(2, 3, 0, 1, 2, 1, 2, 3): line,
		npyFile(2, 2, 0, 0, 1, 2):       fork,
		npyFile(2, 2, 0, 1, 0, 2):       fork,
	} {
		if g, err := readString(t, content); err != nil {
			t.Errorf("%q: %v", content, err)
		} else if fmt.Sprint(g.Edges()) != want {
			t.Errorf("%q gave %v, want %s", content, g.Edges(), want)
		}
	}
	for _, content := range []string{"0 1 2\n1 2 3\n", "1 0 2\n2 0 3\n3 0 1\n", "1 0 1\n2 1 0\n3 1 2\n4 2 1\n"} {
		_, err := readString(t, content)
		wantError(t, err, "could be")
	}
}
