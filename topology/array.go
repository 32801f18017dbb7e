package topology

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/starling-fl/starling/internal/npy"
)

const npyMagic = "\x93NUMPY"

// readArray reads a .npy file: a matrix if it is square, and otherwise edges.
func readArray(content []byte) (*listing, error) {
	array, err := npy.Read(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	refusal := fmt.Errorf("is an array of size %v; a graph is a square matrix, edges as E × 2 or 2 × E whole numbers, or E × 3 with weights", array.Dims)
	if len(array.Dims) != 2 {
		return nil, refusal
	}
	rows, columns := array.Dims[0], array.Dims[1]
	at := func(i, j int) float64 {
		if array.Bytes != nil {
			return float64(array.Bytes[i*columns+j])
		}
		return float64(array.Floats[i*columns+j])
	}
	across := func(k, part int) float64 { return at(part, k) }
	switch s := (square{rows, at}); {
	case rows == 3 && columns == 3 && !s.isTypical() && holdsGraph(rows, at):
		return nil, errors.New("could be a matrix or 3 weighted edges; save it as CSV, a matrix with the servers' names above it and beside it, or edges under the header source,target,weight")
	case rows == columns && (rows != 2 || s.every(func(i, j int) bool { return at(i, j) <= 1 })):
		return s.listing(nil, func(int) int { return 0 })
	case rows*columns > maxFields:
		return nil, fmt.Errorf("is past the limit of %d fields", maxFields)
	case rows == 2 && (columns > 3 || columns == 3 && (holdsGraph(columns, across) || !holdsGraph(rows, at)) || columns == 2 && !holdsGraph(rows, at)):
		return arrayEdges("a row of sources above a row of targets", columns, rows, across)
	case columns == 2 || columns == 3:
		return arrayEdges("an edge list", rows, columns, at)
	}
	return nil, refusal
}

// holdsGraph is [isGraph] for the first two parts of an array's edges.
func holdsGraph(edges int, at func(edge, part int) float64) bool {
	rows := make([]row, edges)
	for k := range rows {
		rows[k].fields = []string{strconv.FormatFloat(at(k, 0), 'f', -1, 32), strconv.FormatFloat(at(k, 1), 'f', -1, 32)}
	}
	return isGraph(rows, [2]int{0, 1})
}

// arrayEdges takes edges of two parts, or three with a weight.
func arrayEdges(form string, edges, parts int, at func(edge, part int) float64) (*listing, error) {
	const exact = 1 << 24 // the array was read as float32
	l := newListing(form)
	for k := range edges {
		var ends [2]string
		for side := range ends {
			end := at(k, side)
			if end != math.Trunc(end) || end < 0 || end >= exact {
				return nil, fmt.Errorf("is not square, so it was read as %s, but edge %d has the end %g; number the servers with whole numbers from 0 to %d", form, k+1, end, exact-1)
			}
			ends[side] = strconv.Itoa(int(end))
		}
		weight := math.NaN()
		if parts == 3 {
			weight = at(k, 2)
		}
		l.add(ends[0], ends[1], 0, weight)
	}
	return l, nil
}
