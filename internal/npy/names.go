package npy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/input"
)

const longestName = 1024

// ErrPickled is the error for an array of Python objects. Unpickling can run any code.
var ErrPickled = errors.New("holds pickled Python objects, which are never loaded")

// ReadNames passes each element of a list of strings or whole numbers to visit,
// as text. Unlike floats, text keeps long identifiers apart.
func ReadNames(r io.Reader, count int, visit func(name string)) error {
	buffered := bufio.NewReader(r)
	h, err := readHeader(buffered)
	if err != nil {
		return err
	}
	if h.dims[0] != count || len(h.dims) > 2 || len(h.dims) == 2 && h.dims[1] != 1 {
		return fmt.Errorf("has the size %v; expected one name or number for each of %d samples", h.dims, count)
	}
	width, _ := strconv.Atoi(h.dtype[1:])
	if width < 1 || width > longestName {
		return fmt.Errorf("has the type %s; a name has 1 to %d characters", h.dtype, longestName)
	}
	if h.dtype[0] == 'U' {
		width *= 4
	}
	element := make([]byte, width)
	for i := range count {
		if _, err := io.ReadFull(buffered, element); err != nil {
			return input.Cause(err)
		}
		name := strings.TrimSpace(h.name(element))
		if name == "" {
			return fmt.Errorf("element %d is neither a name nor a whole number", i)
		}
		visit(name)
	}
	return input.End(buffered)
}

func (h header) isText() bool { return h.dtype[0] == 'U' || h.dtype[0] == 'S' }

// name gives "" for a number that is not whole.
func (h header) name(element []byte) string {
	switch h.dtype[0] {
	case 'S':
		return strings.ToValidUTF8(strings.TrimRight(string(element), "\x00"), "\uFFFD")
	case 'U':
		var name []rune
		for ; len(element) > 0; element = element[4:] {
			name = append(name, rune(h.order.Uint32(element)))
		}
		return strings.TrimRight(string(name), "\x00")
	case 'i':
		unused := 64 - 8*len(element)
		return strconv.FormatInt(int64(h.bits(element))<<unused>>unused, 10)
	case 'f':
		value := float64(decoders[h.dtype](h.bits(element)))
		if len(element) == 8 {
			value = math.Float64frombits(h.bits(element))
		}
		if math.Mod(value, 1) != 0 {
			return ""
		}
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatUint(h.bits(element), 10)
}
