// Package onnx reads an ONNX file and builds its graph in GoMLX, to be trained.
//
// [Read] gathers the file and its external data. [Parse] checks them, and decides what becomes of
// each initializer. [Model.Build] then runs the nodes through a table of operators, once for each
// batch size. What follows from shapes and constants alone is worked out on the spot, and the rest
// becomes GoMLX nodes. Nothing here knows a model by name.
package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The limits, which docs/pytorch.md states.
const (
	maxBytes   = 1<<31 - 1 // of a file with its external data
	maxValues  = 1 << 28   // in all of a file's tensors
	maxNodes   = 100_000
	maxFields  = 5_000_000
	maxNesting = 8
	maxRank    = 12
	maxSize    = 1 << 30 // of one value, for a whole batch
	maxSample  = 1 << 30 // of all values together, for each sample
	maxSteps   = 4096    // of a recurrent layer
	maxTaps    = 4096    // of a window
	maxBuilt   = 500_000 // GoMLX nodes
	maxKnown   = 1 << 16 // values of a constant that is worked out while building
	maxFolded  = 1 << 25 // the same, for all of them together
	minOpset   = 9
)

// externalField is a field that onnx.proto does not use. Read appends one for each file of external data.
const externalField = 1 << 20

// Read loads a file together with its external data, which must lie within the file's folder.
// The result refers to no path, so it can be sent to another process.
func Read(path string) ([]byte, error) {
	external, room := map[string][]byte{}, int64(maxBytes)
	load := func(files fs.FS, name string) ([]byte, error) {
		info, err := fs.Stat(files, name) // first, since opening a pipe would wait
		switch {
		case err != nil:
			return nil, cause(err)
		case !info.Mode().IsRegular():
			return nil, errors.New("not a plain file")
		case info.Size() > room:
			return nil, errors.New("past the limit of 2 GiB for a model's files")
		}
		room -= info.Size()
		content, err := fs.ReadFile(files, name)
		return content, cause(err)
	}
	folder := filepath.Dir(path)
	file, err := load(os.DirFS(folder), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	d := decoder{external: func(location string) []byte {
		if content, loaded := external[location]; loaded {
			return content
		}
		if !filepath.IsLocal(location) {
			fail("its external data %.100q lies outside the model's folder", location)
		}
		root, err := os.OpenRoot(folder) // which also refuses a link that leads outside
		if err == nil {
			defer root.Close()
			external[location], err = load(root.FS(), filepath.ToSlash(filepath.Clean(location)))
		}
		if err != nil {
			fail("its external data %.100q, which must be in the model's folder: %w", location, err)
		}
		return external[location]
	}}
	if err := catch(func() { d.model(file) }); err != nil {
		return nil, err
	}
	for _, location := range slices.Sorted(maps.Keys(external)) {
		file = protowire.AppendString(protowire.AppendTag(file, externalField, protowire.BytesType), location)
		file = protowire.AppendBytes(protowire.AppendTag(file, externalField+1, protowire.BytesType), external[location])
	}
	return file, nil
}

// cause drops the path from an error, since the caller names the file.
func cause(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

// A Model is a checked graph. It is immutable, and safe for concurrent use.
type Model struct {
	// Tensors are in the order in which the graph first uses them.
	Tensors []*Tensor
	// Notes tell the user what was decided, a line each.
	Notes []string
	// Aliases gives, for each further name that a tied weight has in PyTorch, its name in Tensors.
	Aliases map[string]string

	nodes  []*node // those that the output needs, each after its inputs
	input  port
	output string
	opset  int
}

// Parse checks a file. frozen names initializers, or whole layers, that are not to be trained;
// a * stands for any text.
func Parse(file []byte, frozen []string) (*Model, error) {
	m, external := &Model{}, map[string][]byte{}
	d := decoder{external: func(location string) []byte { return external[location] }}
	err := catch(func() {
		location := ""
		for f := range d.each(file) {
			switch f.id {
			case externalField:
				location = string(f.bytes)
			case externalField + 1:
				external[location] = f.bytes
			}
		}
		var g *graphProto
		if g, m.opset = d.model(file); m.opset < minOpset {
			fail("its opset is %d, and the oldest that is read is %d", m.opset, minOpset)
		}
		m.findPorts(g)
		m.nodes = sortNodes(g)
		checkOperators(m.nodes)
		m.adopt(g, frozen)
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// InputDims is the shape of one sample, with 0 for an axis of any length.
func (m *Model) InputDims() []int { return m.input.dims[1:] }

// TakesIntegers reports whether samples are ids.
func (m *Model) TakesIntegers() bool { return m.input.kind == integer }

// LastOperator is the one that gives the output.
func (m *Model) LastOperator() string { return m.nodes[len(m.nodes)-1].op }

// toInt saturates, since ONNX writes "to the end" as the largest int64. NaN gives 0.
func toInt(x float64) int {
	if math.IsNaN(x) {
		return 0
	}
	return int(max(-math.MaxInt32, min(x, math.MaxInt32)))
}

// checkDims returns the size of a shape that is within the limits.
func checkDims(dims []int) int {
	if len(dims) > maxRank {
		fail("a tensor has %d axes, and the limit is %d", len(dims), maxRank)
	}
	room := maxSize
	for _, d := range dims {
		if d < 0 {
			fail("the shape %v has a negative length", dims)
		}
		if room /= max(d, 1); room == 0 {
			fail("a tensor of shape %v is past the limit of %d values", dims, maxSize)
		}
	}
	return product(dims)
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}
