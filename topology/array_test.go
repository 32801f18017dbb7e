package topology

import (
	"encoding/binary"
	"fmt"
	"testing"
)

func npyFile(rows, columns int, values ...float64) string {
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }\n", rows, columns)
	content := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	content, _ = binary.Append(append(content, header...), binary.LittleEndian, values) // floats have a fixed size
	return string(content)
}

func init() {
	writers["array"] = func(g *Graph) string {
		var ends []float64
		for _, edge := range g.Edges() {
			ends = append(ends, float64(edge[0]), float64(edge[1]))
		}
		return npyFile(len(ends)/2, 2, ends...)
	}
}

func TestArrays(t *testing.T) {
	for _, content := range []string{
		npyFile(4, 4, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0),
		gzipped(npyFile(2, 4, 0, 0, 1, 2, 1, 2, 2, 3)),
		npyFile(5, 3, 0, 1, 0.5, 0, 2, 1, 1, 2, 1, 2, 3, 1, 0, 3, 0),
	} {
		if g, err := readString(t, content); err != nil || fmt.Sprint(g.Edges()) != kite {
			t.Errorf("%q: %v", content, err)
		}
	}
	for content, want := range map[string]string{
		npyFile(3, 3, 0, 1, 0.5, 1, 2, 0.7, 2, 3, 0.2): "a matrix or 3 weighted edges",
		npyFile(1, 4, 0, 1, 1, 2):                      "size [1 4]",
		npyFile(3, 2, 0, 1, 1, 2, 2, 0.5):              "edge 3 has the end 0.5",
		npyFile(1, 2, 0, 1<<24+1):                      "whole numbers from 0 to",
		npyFile(100_000, 100_000, 0, 1, 1):             "its header claims",
	} {
		_, err := readString(t, content)
		wantError(t, err, want)
	}
	g, err := ReadMixingFile(saved(t, npyFile(3, 3, 0.6, 0.4, 0, 0.4, 0.3, 0.3, 0, 0.3, 0.7)), false)
	if err != nil || matrixOf(g) != "[[0.6 0.4 0] [0.4 0.3 0.3] [0 0.3 0.7]]" {
		t.Errorf("the weights differ from those of the same matrix as text: %v", err)
	}
}
