package chart

import (
	"image/color"
	"math"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	labelSize vg.Length = 8
	tickSize  vg.Length = 7
	cellSize  vg.Length = 6 // numbers inside a matrix or a node
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

func face(size vg.Length) font.Face { return font.DefaultCache.Lookup(sans, size) }

func width(text string, size vg.Length) vg.Length {
	f := face(size)
	return f.Width(text)
}

// fit makes text one printable line no wider than most. It cuts from the
// middle, since long names tend to differ at their ends.
func fit(text string, size, most vg.Length) string {
	runes := []rune(text)
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	text = string(runes)
	for keep := min(len(runes), 200); keep > 0; keep-- {
		if keep < len(runes) {
			text = string(runes[:(keep+1)/2]) + "…" + string(runes[len(runes)-keep/2:])
		}
		if width(text, size) <= most {
			break
		}
	}
	return text
}

// write sets one line of text, centred vertically on at.
func write(c vg.Canvas, text string, at vg.Point, align draw.XAlignment, size vg.Length, colour color.Color) {
	if text == "" {
		return
	}
	const halfCapHeight = 0.35
	c.SetColor(colour)
	c.FillString(face(size), vg.Point{X: at.X + vg.Length(align)*width(text, size), Y: at.Y - halfCapHeight*size}, text)
}

func writeUpward(c vg.Canvas, text string, at vg.Point, align draw.XAlignment, size vg.Length) {
	if text == "" {
		return
	}
	c.Push()
	c.Translate(at)
	c.Rotate(math.Pi / 2)
	write(c, text, vg.Point{}, align, size, color.Black)
	c.Pop()
}

// entry is an item of a legend: a line, or a block of colour.
type entry struct {
	label string
	style Style
	block bool
}

const swatchWidth vg.Length = 16

func (e entry) text() string     { return fit(e.label, tickSize, 125) }
func (e entry) width() vg.Length { return swatchWidth + 3 + width(e.text(), tickSize) + gap }

// flow breaks a legend into rows, and returns the width of each.
func flow(entries []entry, most vg.Length) (rows [][]entry, widths []vg.Length) {
	for _, e := range entries {
		if len(rows) == 0 || widths[len(rows)-1]+e.width() > most {
			rows, widths = append(rows, nil), append(widths, -gap)
		}
		last := len(rows) - 1
		rows[last], widths[last] = append(rows[last], e), widths[last]+e.width()
	}
	return rows, widths
}

func legendHeight(entries []entry, most vg.Length) vg.Length {
	rows, _ := flow(entries, most)
	if len(rows) == 0 {
		return 0
	}
	return vg.Length(len(rows))*(lineHeight-2) + 5
}

// drawLegend puts the legend at the top of c, where it hides no data, and returns the rest of c.
func drawLegend(c draw.Canvas, entries []entry) draw.Canvas {
	rows, widths := flow(entries, c.Size().X)
	for i, row := range rows {
		x, y := c.Center().X-widths[i]/2, c.Max.Y-(vg.Length(i)+0.5)*(lineHeight-2)
		for _, e := range row {
			if e.block {
				fill(c, e.style.Colour, rectangle(x+6, y-3, x+swatchWidth, y+3))
			} else {
				c.StrokeLine2(e.style.line(), x, y, x+swatchWidth, y)
				e.style.mark(c, vg.Point{X: x + swatchWidth/2, Y: y})
			}
			write(c, e.text(), vg.Point{X: x + swatchWidth + 3, Y: y}, draw.XLeft, tickSize, color.Black)
			x += e.width()
		}
	}
	c.Max.Y -= legendHeight(entries, c.Size().X)
	return c
}
