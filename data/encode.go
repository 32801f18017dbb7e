package data

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/internal/task"
)

// An encoded set is a line of JSON, then in little-endian order the labels,
// the targets and sites if any, and the samples, then a CRC-32 of all that.
type header struct {
	Version        int
	Shape          Shape
	Samples        int
	Floats         bool
	Classes, Sites []string
	Mean, Factor   []float32
	// These are left out where the first release had none, so its digests stand.
	Task       task.Task `json:",omitempty"`
	Targets    int       `json:",omitempty"`
	Vocabulary int       `json:",omitempty"`
}

const encodingVersion = 1

var errDamaged = errors.New("the encoded data set is damaged or cut short")

func (s *Set) header() header {
	return header{encodingVersion, s.shape, s.Len(), s.values != nil, s.classes, s.siteNames, s.scale.mean, s.scale.factor, s.task, s.width, s.vocabulary}
}

// encode writes to a buffer or a hash, neither of which can fail.
func (s *Set) encode(w io.Writer, h header) {
	_ = json.NewEncoder(w).Encode(h)
	_ = binary.Write(w, binary.LittleEndian, s.labels)
	for some := range slices.Chunk(s.targets, 1<<16) { // Write copies what it is given
		_ = binary.Write(w, binary.LittleEndian, some)
	}
	_ = binary.Write(w, binary.LittleEndian, s.sites)
	size := s.shape.Size()
	var sample []byte
	for _, at := range s.rows {
		if s.values == nil {
			sample = row(s.pixels, at, size)
		} else {
			sample, _ = binary.Append(sample[:0], binary.LittleEndian, row(s.values, at, size))
		}
		_, _ = w.Write(sample)
	}
}

// Digest is the SHA-256, in hex, of the set's samples, labels, sites and
// normalisation. It does not depend on the format of the files that they came
// from, nor on the letter case of names.
func (s *Set) Digest() string {
	h := s.header()
	h.Classes, h.Sites = folded(h.Classes), folded(h.Sites)
	sum := sha256.New()
	s.encode(sum, h)
	return hex.EncodeToString(sum.Sum(nil))
}

func folded(names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = phrase.Fold(name)
	}
	return out
}

// MarshalBinary encodes the set's own samples, with a checksum.
func (s *Set) MarshalBinary() ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, s.Bytes()+1024))
	s.encode(out, s.header())
	return binary.LittleEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

// UnmarshalBinary fills a new Set from [Set.MarshalBinary]'s bytes, which it
// checks and does not keep.
func (s *Set) UnmarshalBinary(encoded []byte) error {
	end := len(encoded) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(encoded[:end]) != binary.LittleEndian.Uint32(encoded[end:]) {
		return errDamaged
	}
	line, body, _ := bytes.Cut(encoded[:end], []byte("\n"))
	var h header
	if err := json.Unmarshal(line, &h); err != nil {
		return errDamaged
	}
	if h.Version != encodingVersion {
		return fmt.Errorf("the data set is encoded in version %d, and this program reads version %d", h.Version, encodingVersion)
	}
	if !h.describes(len(body)) {
		return errDamaged
	}
	decoded := &Set{shape: h.Shape, classes: h.Classes, scale: scale{h.Mean, h.Factor}, task: h.Task, width: h.Targets, vocabulary: h.Vocabulary}
	decoded.labels, body = decodeWords[int32](body, h.Samples)
	if h.Targets > 0 {
		decoded.targets, body = decodeWords[float32](body, h.Samples*h.Targets)
	}
	if len(h.Sites) > 0 {
		decoded.siteNames = h.Sites
		decoded.sites, body = decodeWords[int32](body, h.Samples)
	}
	if h.Floats {
		decoded.values, _ = decodeWords[float32](body, len(body)/4)
	} else {
		decoded.pixels = slices.Clone(body)
	}
	if _, err := decoded.finish(); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	*s = *decoded
	return nil
}

// describes reports whether h is sound and fits a body of that many bytes.
func (h header) describes(body int) bool {
	if h.Shape.check() != nil || len(h.Mean) != len(h.Factor) || len(h.Mean) != 0 && len(h.Mean) != h.Shape.Channels {
		return false
	}
	if !slices.Contains(task.All(), h.Task) || h.Task.HasClasses() != (h.Targets == 0) || h.Targets < 0 || h.Targets > input.MaxSampleSize ||
		h.Task == task.NextToken && h.Vocabulary == 0 {
		return false
	}
	record := h.Shape.Size()
	if h.Floats {
		record *= 4
	}
	record += 4 + 4*h.Targets
	if len(h.Sites) > 0 {
		record += 4
	}
	return body%record == 0 && body/record == h.Samples
}

func decodeWords[T int32 | float32](from []byte, n int) (words []T, rest []byte) {
	words = make([]T, n)
	_, _ = binary.Decode(from, binary.LittleEndian, words) // the header's sizes are checked
	return words, from[4*n:]
}
