package topology

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const maxFileBytes = 128 << 20

// ReadFile reads a connected, undirected graph from an edge list, neighbour
// lists, a matrix, .npy, GraphML or DOT, any of them perhaps gzipped. The content
// decides the form, and [Graph.Notes] says which it was. A file that could be
// two different graphs is an error. A weight of 0 is no edge, and other weights
// are ignored. docs/graphs.md has each form's details.
//
// Servers are numbered in the order of their labels: by value if all are whole
// numbers, so that 0 to N−1 keep their numbers, and otherwise alphabetically,
// with "n2" before "n10". A file may have 128 MiB and 15 million fields.
func ReadFile(path string) (*Graph, error) { return reading{}.file(path) }

// ReadDirectedFile is [ReadFile] for a directed graph: a line "a b" means that a
// sends to b. Each server's model must be able to reach every other.
func ReadDirectedFile(path string) (*Graph, error) { return reading{directed: true}.file(path) }

// ReadMixingFile is [ReadFile] or [ReadDirectedFile] for a graph that keeps the
// file's weights, which must be a mixing matrix: see [Graph.WithWeights]. A
// matrix's row i has the weights that i gives, and a line "a b w" the weight
// that b gives to a. If no edge joins a server to itself, each keeps the rest.
func ReadMixingFile(path string, directed bool) (*Graph, error) {
	return reading{directed: directed, mixing: true}.file(path)
}

// reading is what is asked of a file.
type reading struct{ directed, mixing bool }

func (r reading) file(path string) (g *Graph, err error) {
	content, err := readContent(path)
	if err == nil {
		g, err = r.parse(content, path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

func readContent(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var source io.Reader = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("is damaged or cut short: %w", err)
		}
	}
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot be read to its end: %w", err)
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a graph", maxFileBytes>>20)
	}
	return content, nil
}

func (r reading) parse(content []byte, path string) (*Graph, error) {
	l, err := readListing(content, path)
	if err != nil {
		return nil, err
	}
	return r.assemble(l)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readListing(content []byte, path string) (*listing, error) {
	if bytes.HasPrefix(content, []byte(npyMagic)) {
		return readArray(content)
	}
	if err := refuseOtherFormats(content, path); err != nil {
		return nil, err
	}
	text := norm.NFC.String(lineEnds.Replace(string(content)))
	switch start := text[:min(len(text), sniffedBytes)]; {
	case xmlStart.MatchString(start):
		return readGraphML(text)
	case dotStart.MatchString(start):
		return readDOT(text)
	case mostLines(text, arrowAnywhere):
		return readArrows(text)
	case mostLines(text, colonLine):
		return readColonLists(text)
	}
	rows, spaced, err := splitRows(text)
	if err != nil {
		return nil, err
	}
	return readTable(table{rows: rows, spaced: spaced, byNetworkX: isByNetworkX(text)})
}

// isByNetworkX reports whether a file starts as write_adjlist's do.
func isByNetworkX(text string) bool {
	return strings.Contains(text[:min(len(text), sniffedBytes)], "\n# GMT ")
}

// A table is a file of rows, whose form is yet to be recognised.
type table struct {
	rows       []row
	spaced     bool // whether mere spaces separate the fields
	byNetworkX bool
}

// readTable tries the forms that would pass for a wrong edge list first. Each
// returns nothing if the table is not of its form.
func readTable(t table) (*listing, error) {
	if _, _, named := findNamedHeader(t.rows); !named && len(t.rows) > 0 {
		for _, read := range []func(table) (*listing, error){readNeighbourLists, readMatrix, readEdgeIndex} {
			if l, err := read(t); l != nil || err != nil {
				return l, err
			}
		}
	}
	return readEdgeList(t)
}
