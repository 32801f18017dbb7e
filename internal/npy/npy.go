// Package npy reads arrays of numbers in NumPy's .npy format.
//
// It stands in for the npyio library, which allocates whatever a header claims,
// panics on a malformed one, and takes a truncated array for a whole one.
package npy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/starling-fl/starling/internal/input"
)

const maxHeaderBytes = 1 << 16

// Array holds an array in C order. The first dimension counts the samples.
type Array struct {
	Dims   []int
	Bytes  []byte    // of a uint8 array
	Floats []float32 // of any other
	// WasChannelsFirst tells that the file held N x C x H x W, which is now N x H x W x C.
	WasChannelsFirst bool
}

type header struct {
	dtype   string // such as "f4"
	order   binary.ByteOrder
	fortran bool
	dims    []int
}

var (
	dtypePattern   = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)`)
	fortranPattern = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapePattern   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	digitsPattern  = regexp.MustCompile(`\d+`)
)

// decoders turn an element's bits into its value.
var decoders = map[string]func(uint64) float32{
	"b1": unsigned, "u1": unsigned, "u2": unsigned, "u4": unsigned, "u8": unsigned,
	"i1": func(b uint64) float32 { return float32(int8(b)) },
	"i2": func(b uint64) float32 { return float32(int16(b)) },
	"i4": func(b uint64) float32 { return float32(int32(b)) },
	"i8": func(b uint64) float32 { return float32(int64(b)) },
	"f2": func(b uint64) float32 { return float16.Frombits(uint16(b)).Float32() },
	"f4": func(b uint64) float32 { return math.Float32frombits(uint32(b)) },
	"f8": func(b uint64) float32 { return float32(math.Float64frombits(b)) },
}

func unsigned(bits uint64) float32 { return float32(bits) }

// Read reads all of r, which can hold at most that many bytes.
func Read(r io.Reader, most int64) (Array, error) { return readArray(r, most, false) }

// ReadChannelsFirst is [Read] for an array that is N x C x H x W if it has four axes, whatever their lengths.
func ReadChannelsFirst(r io.Reader, most int64) (Array, error) { return readArray(r, most, true) }

func readArray(r io.Reader, most int64, channelsFirst bool) (Array, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	h, err := readHeader(buffered)
	if err != nil {
		return Array{}, err
	}
	if h.isText() {
		return Array{}, fmt.Errorf("has the type <%s, which is text; save it as integers or floats", h.dtype)
	}
	count, width := 1.0, int(h.dtype[1]-'0')
	for _, dim := range h.dims {
		count *= float64(dim)
	}
	held := 4 * count
	if h.dtype == "u1" {
		held = count
	}
	if err := input.CheckSize(float64(h.dims[0]), held); err != nil {
		return Array{}, fmt.Errorf("its header claims the size %v: %w", h.dims, err)
	}
	if count*float64(width) > float64(most) {
		return Array{}, fmt.Errorf("is truncated: its header claims the size %v, more than it can hold", h.dims)
	}
	a, walk := h.layout(channelsFirst)
	if h.dtype == "u1" {
		a.Bytes = make([]byte, int(count))
		err = scatter(a.Bytes, buffered, width, walk, func(b []byte) byte { return b[0] })
	} else {
		a.Floats = make([]float32, int(count))
		decode := decoders[h.dtype]
		err = scatter(a.Floats, buffered, width, walk, func(b []byte) float32 { return decode(h.bits(b)) })
	}
	if err != nil {
		return Array{}, input.Cause(err)
	}
	return a, input.End(buffered)
}

func readHeader(r io.Reader) (header, error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != "\x93NUMPY" {
		return header{}, errors.New("is not a NumPy array")
	}
	if version := start[6]; version > 1 { // the length has four bytes, not two
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return header{}, input.Cause(err)
		}
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeaderBytes {
		return header{}, fmt.Errorf("claims a header of %d bytes, over the limit of %d", length, maxHeaderBytes)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return header{}, input.Cause(err)
	}
	return parseHeader(string(text))
}

func parseHeader(text string) (header, error) {
	dtype, fortran, shape := dtypePattern.FindStringSubmatch(text), fortranPattern.FindStringSubmatch(text), shapePattern.FindStringSubmatch(text)
	switch {
	case dtype == nil || fortran == nil || shape == nil:
		return header{}, fmt.Errorf("is not a plain array of numbers: its header is %.80q", strings.TrimSpace(text))
	case dtype[2][0] == 'O':
		return header{}, fmt.Errorf("%w; save it as numbers of one shape, with np.stack or astype", ErrPickled)
	case decoders[dtype[2]] == nil && !(header{dtype: dtype[2]}).isText():
		return header{}, fmt.Errorf("has the type %s; save it as integers or floats", dtype[1]+dtype[2])
	}
	h := header{dtype: dtype[2], order: binary.LittleEndian, fortran: fortran[1] == "True"}
	if dtype[1] == ">" {
		h.order = binary.BigEndian
	}
	for _, digits := range digitsPattern.FindAllString(shape[1], -1) {
		dim, _ := strconv.Atoi(digits) // too large a one saturates, and is refused by its size
		h.dims = append(h.dims, dim)
	}
	if len(h.dims) < 1 || len(h.dims) > 4 || slices.Contains(h.dims, 0) {
		return header{}, fmt.Errorf("has the size (%.80s); expected 1 to 4 dimensions, none of them empty", shape[1])
	}
	return h, nil
}

func (h header) bits(b []byte) uint64 {
	switch len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(h.order.Uint16(b))
	case 4:
		return uint64(h.order.Uint32(b))
	}
	return h.order.Uint64(b)
}

// axis is one of the file's dimensions, and its stride in the result.
type axis struct{ size, stride int }

// layout gives the result's dimensions, and the file's axes, fastest first.
func (h header) layout(channelsFirst bool) (Array, []axis) {
	const mostChannels = 4
	var a Array
	from := []int{0, 1, 2, 3}[:len(h.dims)]
	if len(h.dims) == 4 && (channelsFirst || h.dims[1] <= mostChannels && h.dims[3] > mostChannels) {
		from, a.WasChannelsFirst = []int{0, 2, 3, 1}, true
	}
	a.Dims = make([]int, len(from))
	walk, stride := make([]axis, len(from)), 1
	for i, source := range slices.Backward(from) {
		a.Dims[i], walk[source] = h.dims[source], axis{h.dims[source], stride}
		stride *= h.dims[source]
	}
	if !h.fortran {
		slices.Reverse(walk)
	}
	return a, walk
}

// scatter reads elements in the file's order, and puts each in its place.
func scatter[T byte | float32](dst []T, r io.Reader, width int, walk []axis, decode func([]byte) T) error {
	const chunk = 1 << 13
	buffer, index, at := make([]byte, min(len(dst), chunk)*width), make([]int, len(walk)), 0
	for left := len(dst); left > 0; left -= chunk {
		elements := buffer[:min(left, chunk)*width]
		if _, err := io.ReadFull(r, elements); err != nil {
			return err
		}
		for ; len(elements) > 0; elements = elements[width:] {
			dst[at] = decode(elements[:width])
			for i, axis := range walk {
				at += axis.stride
				if index[i]++; index[i] < axis.size {
					break
				}
				at, index[i] = at-axis.size*axis.stride, 0
			}
		}
	}
	return nil
}
