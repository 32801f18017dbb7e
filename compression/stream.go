package compression

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

const (
	numberBits    = 32
	checksumBytes = 4
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("compression: the encoding is damaged")
)

// A writer packs fields of up to 32 bits into an encoding whose size is known.
type writer struct {
	bytes   []byte
	size    int
	pending uint64
	count   int // of bits in pending
}

func newWriter(bits int) writer {
	size := (bits + 7) / 8
	return writer{bytes: make([]byte, 0, size+checksumBytes), size: size}
}

func (w *writer) put(field uint32, bits int) {
	w.pending |= uint64(field) << w.count
	if w.count += bits; w.count >= 32 {
		w.bytes = binary.LittleEndian.AppendUint32(w.bytes, uint32(w.pending))
		w.pending >>= 32
		w.count -= 32
	}
}

func (w *writer) putNumber(x float32) { w.put(math.Float32bits(x), numberBits) }

func (w *writer) finish() []byte {
	for ; len(w.bytes) < w.size; w.pending >>= 8 {
		w.bytes = append(w.bytes, byte(w.pending))
	}
	return binary.LittleEndian.AppendUint32(w.bytes, crc32.Checksum(w.bytes, castagnoli))
}

// A reader unpacks what a writer packed, and then zeros.
type reader struct {
	bytes   []byte
	pending uint64
	count   int
}

func newReader(encoded []byte, bits int) (reader, error) {
	size := (bits + 7) / 8
	if len(encoded) != size+checksumBytes {
		return reader{}, fmt.Errorf("compression: the encoding has %d bytes, where this vector's has %d", len(encoded), size+checksumBytes)
	}
	if crc32.Checksum(encoded[:size], castagnoli) != binary.LittleEndian.Uint32(encoded[size:]) {
		return reader{}, errDamaged
	}
	return reader{bytes: encoded[:size]}, nil
}

func (r *reader) take(bits int) uint32 {
	for ; r.count < bits && len(r.bytes) > 0; r.count += 8 {
		r.pending |= uint64(r.bytes[0]) << r.count
		r.bytes = r.bytes[1:]
	}
	field := uint32(r.pending & (1<<bits - 1))
	r.pending >>= bits
	r.count -= bits
	return field
}

func (r *reader) takeNumber() float32 { return math.Float32frombits(r.take(numberBits)) }
