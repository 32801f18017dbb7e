package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Style is how a series looks. Pattern picks its dashes and marker, which keep
// series apart in greyscale and where they coincide.
type Style struct {
	Colour  color.NRGBA
	Pattern int
}

// RGB returns the colour 0xRRGGBB.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	dashes = [][]vg.Length{nil, {4, 1.5}, {1.2, 1.2}, {9, 1.5}, {5, 1.5, 1.2, 1.5}}
	// markers are regular polygons: their corners, the angle of the first, and their radius.
	markers = []struct {
		corners int
		turn    float64
		radius  vg.Length
	}{{12, 0, 1.8}, {4, math.Pi / 4, 2.2}, {3, math.Pi / 2, 2.5}, {4, 0, 2.3}, {3, -math.Pi / 2, 2.5}, {5, math.Pi / 2, 2.1}}

	gridLine = draw.LineStyle{Color: RGB(0xe4e4e4), Width: 0.4}
	ruleLine = draw.LineStyle{Color: RGB(0x555555), Width: 0.5, Dashes: []vg.Length{2, 2}}
	thinLine = draw.LineStyle{Color: RGB(0x222222), Width: 0.5}
)

// Patterns counts the pairs of dashes and marker. Higher patterns repeat them.
func Patterns() int { return len(dashes) * len(markers) }

func (s Style) line() draw.LineStyle {
	return draw.LineStyle{Color: s.Colour, Width: 1.1, Dashes: dashes[s.Pattern%len(dashes)]}
}

func (s Style) mark(c draw.Canvas, at vg.Point) {
	m := markers[s.Pattern%len(markers)]
	c.FillPolygon(s.Colour, polygon(at, m.radius, m.corners, m.turn))
}

func polygon(centre vg.Point, radius vg.Length, corners int, turn float64) []vg.Point {
	points := make([]vg.Point, corners)
	for i := range points {
		points[i] = onCircle(centre, radius, turn+2*math.Pi*float64(i)/float64(corners))
	}
	return points
}

func onCircle(centre vg.Point, radius vg.Length, angle float64) vg.Point {
	return centre.Add(vg.Point{X: radius * vg.Length(math.Cos(angle)), Y: radius * vg.Length(math.Sin(angle))})
}

// ramp is a scale of colours whose lightness only rises or only falls, so that
// it reads the same to every eye and in greyscale.
type ramp []uint32

var (
	blues   = ramp{0xffffff, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b} // after ColorBrewer
	viridis = ramp{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725}
)

func (r ramp) at(share float64) color.NRGBA {
	if !(share > 0) {
		share = 0
	}
	position := min(share, 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	from, to := RGB(r[i]), RGB(r[i+1])
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (float64(b)-float64(a))*(position-float64(i))))
	}
	return color.NRGBA{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: 255}
}

// Shade returns the i-th of n ordered colours, for more series than a palette can tell apart.
func Shade(i, n int) color.NRGBA {
	return viridis.at(0.9 * float64(i) / float64(max(1, n-1))) // the last tenth is too pale for a line
}

func inkOn(background color.NRGBA) color.Color {
	if 299*int(background.R)+587*int(background.G)+114*int(background.B) < 135_000 {
		return color.White
	}
	return color.Black
}

const colourBarWidth vg.Length = 42

// drawColourBar explains colours from low to high, at the right of beside.
func drawColourBar(c draw.Canvas, beside vg.Rectangle, colours ramp, low, high float64, label string) {
	const steps = 32
	bar := rectangle(beside.Max.X+6, beside.Min.Y, beside.Max.X+12, beside.Max.Y)
	y := func(share float64) vg.Length { return bar.Min.Y + vg.Length(share)*bar.Size().Y }
	for i := range steps { // each step runs under the next, so that no seam shows
		fill(c, colours.at((float64(i)+0.5)/steps), rectangle(bar.Min.X, y(float64(i)/steps), bar.Max.X, y(min(1, float64(i+2)/steps))))
	}
	outline(c, bar)
	var widest vg.Length
	for _, tick := range linearTicks(low, high, false) {
		at := y((tick.Value - low) / (high - low))
		c.StrokeLine2(thinLine, bar.Max.X, at, bar.Max.X+2, at)
		write(c, tick.Label, vg.Point{X: bar.Max.X + 3, Y: at}, draw.XLeft, cellSize, color.Black)
		widest = max(widest, width(tick.Label, cellSize))
	}
	writeUpward(c, label, vg.Point{X: bar.Max.X + widest + 9, Y: y(0.5)}, draw.XCenter, tickSize)
}

func outline(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(thinLine)
	c.Stroke(r.Path())
}
