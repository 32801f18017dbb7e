package kernel

import "math"

// Gather sets row i of dst to row indices[i] of table. An index outside the table gives a row of
// NaN, so that the mistake shows.
func Gather(dst, table, indices []float32) {
	width := len(dst) / len(indices)
	for i, index := range indices {
		if row := rowAt(table, index, width); row != nil {
			copy(dst[i*width:], row)
		} else {
			Fill(dst[i*width:][:width], float32(math.NaN()))
		}
	}
}

// ScatterAdd adds row i of rows to row indices[i] of table, in order. It skips an index outside the table.
func ScatterAdd(table, rows, indices []float32) {
	width := len(rows) / len(indices)
	for i, index := range indices {
		row, x := rowAt(table, index, width), rows[i*width:][:width]
		if len(row) >= 4*lanes {
			Accumulate(row, x)
			continue
		}
		for j := range row {
			row[j] += x[j]
		}
	}
}

func rowAt(table []float32, index float32, width int) []float32 {
	if !(index >= 0 && float64(index) < float64(len(table)/width)) {
		return nil
	}
	return table[int(index)*width:][:width]
}
