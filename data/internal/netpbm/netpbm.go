// Package netpbm lets package image decode PGM and PPM, plain or raw.
//
// It stands in for the kovidgoyal/imaging library, which takes a first pixel of
// 9, 10, 13 or 32 for white space, and so fails on sound files.
package netpbm

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
)

func init() {
	for _, magic := range []string{"P2", "P3", "P5", "P6"} {
		image.RegisterFormat("netpbm", magic, decode, decodeConfig)
	}
}

const (
	whiteSpace = " \t\r\n\v\f"
	maxNumber  = 1 << 24
	maxPixels  = 1 << 28
)

type file struct {
	*bufio.Reader
	plain, gray          bool
	width, height, white int
}

func open(r io.Reader) (*file, error) {
	f := &file{Reader: bufio.NewReader(r)}
	var magic [2]byte
	_, err := io.ReadFull(f, magic[:])
	f.plain, f.gray = magic[1] == '2' || magic[1] == '3', magic[1] == '2' || magic[1] == '5'
	start, _ := f.Peek(2)
	crlf := string(start) == "\r\n"
	for _, field := range []*int{&f.width, &f.height, &f.white} {
		if err == nil {
			*field, err = f.number()
		}
	}
	// One character ends the header, unless its lines end in two.
	if err == nil && crlf && f.UnreadByte() == nil {
		if c, _ := f.ReadByte(); c == '\r' {
			_, err = f.ReadByte()
		}
	}
	if err == nil && (f.white < 1 || f.white > 0xffff || float64(f.width)*float64(f.height) > maxPixels) {
		err = fmt.Errorf("its header claims %d by %d pixels with values up to %d", f.width, f.height, f.white)
	}
	return f, err
}

// number reads past white space and comments to a number, and one character after it.
func (f *file) number() (int, error) {
	for value, digits, comment := 0, 0, false; ; {
		c, err := f.ReadByte()
		switch comment = c == '#' || comment && c != '\n' && c != '\r'; {
		case digits > 0 && errors.Is(err, io.EOF):
			return value, nil
		case err != nil:
			return 0, err
		case comment:
		case '0' <= c && c <= '9' && value < maxNumber:
			value, digits = 10*value+int(c-'0'), digits+1
		case !strings.ContainsRune(whiteSpace, rune(c)):
			return 0, fmt.Errorf("has %q where a number should be", c)
		case digits > 0:
			return value, nil
		}
	}
}

// sample reads one channel of a pixel, and rounds it to 8 bits.
func (f *file) sample() (byte, error) {
	value, err := 0, error(nil)
	if f.plain {
		value, err = f.number()
	}
	for room := f.white; !f.plain && room > 0 && err == nil; room >>= 8 {
		var c byte
		c, err = f.ReadByte()
		value = value<<8 | int(c)
	}
	if err == nil && value > f.white {
		err = fmt.Errorf("has the value %d, above the %d that its header allows", value, f.white)
	}
	return byte((510*value + f.white) / (2 * f.white)), err
}

func decodeConfig(r io.Reader) (image.Config, error) {
	f, err := open(r)
	config := image.Config{ColorModel: color.RGBAModel, Width: f.width, Height: f.height}
	if f.gray {
		config.ColorModel = color.GrayModel
	}
	return config, err
}

func decode(r io.Reader) (image.Image, error) {
	f, err := open(r)
	if err != nil {
		return nil, err
	}
	bounds, size := image.Rect(0, 0, f.width, f.height), 4
	if f.gray {
		size = 1
	}
	pixels := make([]byte, f.width*f.height*size)
	for i := range pixels {
		if i%size == 3 {
			pixels[i] = 0xff
		} else if pixels[i], err = f.sample(); err != nil {
			return nil, err
		}
	}
	if f.gray {
		return &image.Gray{Pix: pixels, Stride: f.width, Rect: bounds}, nil
	}
	return &image.RGBA{Pix: pixels, Stride: 4 * f.width, Rect: bounds}, nil
}
