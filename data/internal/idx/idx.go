// Package idx reads and writes arrays of bytes in IDX, the format of MNIST:
// two zero bytes, a type, a count of dimensions, each dimension as a
// big-endian uint32, then the values.
package idx

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/starling-fl/starling/internal/input"
)

const unsignedByte = 0x08

// Array is an IDX file's contents. The first dimension counts the samples.
type Array struct {
	Dims   []int
	Values []byte
}

// Read reads all of r, which can hold at most that many bytes.
func Read(r io.Reader, most int64) (Array, error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return Array{}, input.Cause(err)
	}
	if magic[0] != 0 || magic[1] != 0 || magic[3] < 1 || magic[3] > 4 {
		return Array{}, fmt.Errorf("not an IDX file of 1 to 4 dimensions: it starts with %q", magic[:])
	}
	if magic[2] != unsignedByte {
		return Array{}, fmt.Errorf("holds IDX type %#02x, and only unsigned bytes (0x08) are read; save other types as .npz", magic[2])
	}
	claimed := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, claimed); err != nil {
		return Array{}, input.Cause(err)
	}
	size, dims := 1.0, make([]int, len(claimed))
	for i, dim := range claimed {
		size *= float64(dim)
		dims[i] = int(dim)
	}
	if size == 0 {
		return Array{}, fmt.Errorf("is empty: its header gives the size %v", claimed)
	}
	if err := input.CheckSize(float64(claimed[0]), size); err != nil {
		return Array{}, fmt.Errorf("its header claims the size %v: %w", claimed, err)
	}
	if size > float64(most) {
		return Array{}, fmt.Errorf("the file is truncated: its header claims the size %v, more than it can hold", claimed)
	}
	values := make([]byte, int(size))
	if _, err := io.ReadFull(r, values); err != nil {
		return Array{}, input.Cause(err)
	}
	return Array{dims, values}, input.End(r)
}

// Encode gives the array as an IDX file.
func (a Array) Encode() []byte {
	out := []byte{0, 0, unsignedByte, byte(len(a.Dims))}
	for _, dim := range a.Dims {
		out = binary.BigEndian.AppendUint32(out, uint32(dim))
	}
	return append(out, a.Values...)
}
