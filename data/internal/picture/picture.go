// Package picture reads an image file as bytes, channels last, and resizes those.
package picture

import (
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/gif"  // decoder
	_ "image/jpeg" // decoder
	_ "image/png"  // decoder
	"slices"

	_ "golang.org/x/image/bmp"  // decoder
	_ "golang.org/x/image/tiff" // decoder
	_ "golang.org/x/image/webp" // decoder

	_ "github.com/starling-fl/starling/data/internal/netpbm" // decoder
	"github.com/starling-fl/starling/internal/input"
)

// Extensions end the names of the files that can be read.
var Extensions = []string{".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm"}

// MaxPixels bounds an image before it is resized.
const MaxPixels = 1 << 27

// Size is that of an image. It has one channel, or three.
type Size struct{ Height, Width, Channels int }

// Measure reads an image's header.
func Measure(ctx context.Context, path string) (Size, error) {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return Size{}, err
	}
	defer file.Close()
	config, _, err := image.DecodeConfig(file)
	if err != nil {
		return Size{}, fmt.Errorf("cannot be read as an image: %w", input.Cause(err))
	}
	if pixels := float64(config.Height) * float64(config.Width); pixels < 1 || pixels > MaxPixels {
		return Size{}, fmt.Errorf("is %d by %d pixels, which is empty or over the limit of %d", config.Width, config.Height, MaxPixels)
	}
	if isGray(config.ColorModel) {
		return Size{config.Height, config.Width, 1}, nil
	}
	return Size{config.Height, config.Width, 3}, nil
}

func isGray(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return !slices.ContainsFunc(palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		})
	}
	return model == color.GrayModel || model == color.Gray16Model
}

// Decode reads an image that measured from into dst, at the size and with the channels of to.
func Decode(ctx context.Context, path string, from, to Size, dst []byte) (opaque bool, err error) {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	decoded, _, err := image.Decode(file)
	if err != nil {
		return false, fmt.Errorf("cannot be read as an image: %w", input.Cause(err))
	}
	if from.Channels = to.Channels; from == to {
		return flatten(decoded, from, dst), nil
	}
	whole := make([]byte, from.Height*from.Width*from.Channels)
	opaque = flatten(decoded, from, whole)
	copy(dst, resize(whole, from, to))
	return opaque, nil
}

func flatten(decoded image.Image, size Size, dst []byte) (opaque bool) {
	opaque = true
	direct, _ := decoded.(image.RGBA64Image)
	for y := range size.Height {
		for x := range size.Width {
			var wide color.RGBA64
			if direct != nil {
				wide = direct.RGBA64At(x, y) // unlike At, it allocates nothing
			}
			rgb := [...]byte{byte(wide.R >> 8), byte(wide.G >> 8), byte(wide.B >> 8)}
			if wide.A != 0xffff {
				c := color.NRGBAModel.Convert(decoded.At(x, y)).(color.NRGBA)
				rgb, opaque = [...]byte{c.R, c.G, c.B}, opaque && c.A == 0xff
			}
			dst = dst[copy(dst, rgb[:size.Channels]):]
		}
	}
	return opaque
}
