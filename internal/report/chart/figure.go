// Package chart draws figures for papers with gonum/plot, as SVG and PDF. It
// knows nothing of runs: callers give it numbers and labels.
//
// Figures are sized in points for one or two columns of a page, so that their
// type is 7 to 8 points when they are placed unscaled. Any text is safe to
// pass: it is cut to fit, and stays text in both formats.
package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	columnWidth vg.Length = 245 // 3.4 inches
	pageWidth   vg.Length = 504 // 7 inches
	margin      vg.Length = 4
	gap         vg.Length = 9  // between panels
	lineHeight  vg.Length = 12 // of a title, a shared label or a row of a legend
)

// Figure is a grid of panels, with a legend and axis labels that they share.
type Figure struct {
	panels         []panel
	columns        int
	width          vg.Length
	panelHeight    vg.Length
	legend         []entry
	xLabel, yLabel string
	note           string
}

// Noted returns the figure with a line of small print at its foot, so that it can be read without a caption.
func (f Figure) Noted(note string) Figure {
	f.note = note
	return f
}

// Note returns the line at the figure's foot.
func (f Figure) Note() string { return f.note }

type panel struct {
	title string
	draw  func(draw.Canvas)
}

// grid arranges n panels, in the columns given if those fit. A panel's height is aspect times its width.
func grid(n, columns int, aspect vg.Length) Figure {
	if columns < 2 || columns > 4 {
		columns = min(n, 3)
		if n == 4 {
			columns = 2
		}
	}
	f := Figure{columns: columns, width: pageWidth}
	if n == 1 {
		f.columns, f.width = 1, columnWidth
	}
	f.panelHeight = aspect * f.panelWidth()
	return f
}

func (f Figure) panelWidth() vg.Length {
	return (f.width-2*margin+gap)/vg.Length(f.columns) - gap
}

func (f Figure) rows() int { return (len(f.panels) + f.columns - 1) / f.columns }

// Wide reports whether the figure spans both columns of a page.
func (f Figure) Wide() bool { return f.width > columnWidth }

func (f Figure) height() vg.Length {
	h := 2*margin + vg.Length(f.rows())*(f.panelHeight+room(f.panels[0].title)+gap) - gap
	return h + room(f.xLabel) + room(f.note) + legendHeight(f.legend, f.width-2*margin)
}

func room(text string) vg.Length {
	if text == "" {
		return 0
	}
	return lineHeight
}

func (f Figure) draw(canvas vg.Canvas) {
	c := draw.Canvas{Canvas: canvas, Rectangle: vg.Rectangle{Max: vg.Point{X: f.width, Y: f.height()}}}
	fill(c, color.White, c.Rectangle)
	c = drawLegend(draw.Crop(c, margin, -margin, margin, -margin), f.legend)
	write(c, fit(f.note, cellSize, c.Size().X), vg.Point{X: c.Center().X, Y: c.Min.Y + lineHeight/4}, draw.XCenter, cellSize, RGB(0x444444))
	c = draw.Crop(c, room(f.yLabel), 0, room(f.xLabel)+room(f.note), 0)
	write(c, f.xLabel, vg.Point{X: c.Center().X, Y: c.Min.Y - lineHeight*2/3}, draw.XCenter, labelSize, color.Black)
	writeUpward(c, f.yLabel, vg.Point{X: c.Min.X - lineHeight*2/3, Y: c.Center().Y}, draw.XCenter, labelSize)
	tiles := draw.Tiles{Cols: f.columns, Rows: f.rows(), PadX: gap, PadY: gap}
	for i, p := range f.panels {
		tile := tiles.At(c, i%f.columns, i/f.columns)
		tile.Max.Y -= room(f.panels[0].title)
		write(tile, fit(p.title, labelSize, tile.Size().X), vg.Point{X: tile.Center().X, Y: tile.Max.Y + lineHeight*0.6}, draw.XCenter, labelSize, color.Black)
		p.draw(tile)
	}
}

func fill(c vg.Canvas, colour color.Color, r vg.Rectangle) {
	c.SetColor(colour)
	c.Fill(r.Path())
}

func rectangle(x0, y0, x1, y1 vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}
}

// drawable keeps out what is not finite, and what would overflow an axis's arithmetic.
func drawable(v float64) bool { return math.Abs(v) < 1e100 }
