package chart

import (
	"image"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Matrix is a table of values that are not negative, with a name for each row and column.
type Matrix struct {
	Title         string
	Rows, Columns []string
	At            func(row, column int) float64
}

// Matrices is a figure of matrices in shades of one colour.
type Matrices struct {
	Panels                 []Matrix
	XLabel, YLabel, Legend string
	Ceiling                float64 // the darkest value; 0 takes each matrix's largest
	Aspect                 float64 // a panel's height over its width
	Bare                   bool    // leaves out the numbers and the scale
}

// vectorCells is the most cells drawn as shapes. A larger matrix is a picture, which is far smaller.
const vectorCells = 700

// Figure lays the matrices out. There must be one, and none may be empty.
func (m Matrices) Figure() Figure {
	f := grid(len(m.Panels), 0, vg.Length(m.Aspect))
	f.xLabel, f.yLabel = m.XLabel, m.YLabel
	for _, matrix := range m.Panels {
		f.panels = append(f.panels, panel{matrix.Title, func(c draw.Canvas) { m.draw(c, matrix) }})
	}
	return f
}

func (m Matrices) draw(c draw.Canvas, matrix Matrix) {
	top := m.Ceiling
	if top == 0 {
		top = 1
		matrix.each(func(_, _ int, value float64) { top = max(top, value) })
	}
	rowNames, left := fitAll(matrix.Rows, c.Size().X/4)
	columnNames, below := fitAll(matrix.Columns, c.Size().Y/4)
	upright := below <= 16
	area := draw.Crop(c, left+3, 0, below+3, -2).Rectangle
	if upright {
		area.Min.Y = c.Min.Y + tickSize + 2
	}
	cell := func() vg.Point {
		return vg.Point{X: area.Size().X / vg.Length(len(columnNames)), Y: area.Size().Y / vg.Length(len(rowNames))}
	}
	numbered := !m.Bare && cell().X >= width(rounded(top), cellSize)+1 && cell().Y >= cellSize+1
	if !numbered && !m.Bare {
		area.Max.X -= colourBarWidth
		drawColourBar(c, area, blues, 0, top, m.Legend)
	}
	size := cell()
	centre := func(row, column int) vg.Point {
		return vg.Point{X: area.Min.X + (vg.Length(column)+0.5)*size.X, Y: area.Max.Y - (vg.Length(row)+0.5)*size.Y}
	}
	if len(rowNames)*len(columnNames) > vectorCells {
		c.DrawImage(area, matrix.picture(top))
	} else {
		matrix.each(func(row, column int, value float64) {
			at, colour := centre(row, column), blues.at(value/top)
			fill(c, colour, vg.Rectangle{Min: at.Sub(size.Scale(0.5)), Max: at.Add(size.Scale(0.5))})
			if numbered && value >= 0.5 {
				write(c, rounded(value), at, draw.XCenter, cellSize, inkOn(colour))
			}
		})
	}
	outline(c, area)
	for row := 0; row < len(rowNames); row += labelStride(tickSize+0.5, size.Y) {
		write(c, rowNames[row], vg.Point{X: area.Min.X - 3, Y: centre(row, 0).Y}, draw.XRight, tickSize, color.Black)
	}
	if upright {
		for column := 0; column < len(columnNames); column += labelStride(1.3*below, size.X) {
			write(c, columnNames[column], vg.Point{X: centre(0, column).X, Y: area.Min.Y - 6}, draw.XCenter, tickSize, color.Black)
		}
		return
	}
	for column := 0; column < len(columnNames); column += labelStride(tickSize+0.5, size.X) {
		writeUpward(c, columnNames[column], vg.Point{X: centre(0, column).X, Y: area.Min.Y - 3}, draw.XRight, tickSize)
	}
}

func rounded(v float64) string { return strconv.FormatFloat(v, 'f', 0, 64) }

// each visits the cells that are above zero.
func (m Matrix) each(visit func(row, column int, value float64)) {
	for row := range m.Rows {
		for column := range m.Columns {
			if value := m.At(row, column); value > 0 && drawable(value) {
				visit(row, column, value)
			}
		}
	}
}

// picture gives each cell several pixels, since some viewers blur what they enlarge.
func (m Matrix) picture(top float64) image.Image {
	const shades, pixels = 32, 400
	palette := make(color.Palette, shades)
	for i := range palette {
		palette[i] = blues.at(float64(i) / (shades - 1))
	}
	w, h := max(1, pixels/len(m.Columns)), max(1, pixels/len(m.Rows))
	picture := image.NewPaletted(image.Rect(0, 0, w*len(m.Columns), h*len(m.Rows)), palette)
	m.each(func(row, column int, value float64) {
		shade := uint8(math.Ceil(min(1, value/top) * (shades - 1)))
		for i := range w * h {
			picture.SetColorIndex(column*w+i%w, row*h+i/w, shade)
		}
	})
	return picture
}

func fitAll(names []string, most vg.Length) (fitted []string, widest vg.Length) {
	fitted = make([]string, len(names))
	for i, name := range names {
		fitted[i] = fit(name, tickSize, most)
		widest = max(widest, width(fitted[i], tickSize))
	}
	return fitted, widest
}

// labelStride is the round step between labelled cells that leaves each label the room it needs.
func labelStride(need, cell vg.Length) int {
	for power := 1; ; power *= 10 {
		for _, stride := range []int{power, 2 * power, 5 * power} {
			if vg.Length(stride)*cell >= need || stride > 1e6 {
				return stride
			}
		}
	}
}
