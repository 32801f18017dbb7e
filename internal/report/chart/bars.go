package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Row is a labelled value. Half is half its interval, or NaN.
type Row struct {
	Label, Text string // at the left and at the right
	Style       Style
	Value, Half float64
	Parts       []Part // if any, the bar is stacked from these
	Apart       bool   // leaves a gap above
}

// Part is a piece of a stacked bar.
type Part struct {
	Label  string
	Colour color.NRGBA
	Value  float64
}

// Rows is a figure with a horizontal bar, or a dot, for each row.
type Rows struct {
	Rows []Row
	Axis Axis
	Dots bool // for an axis that need not start at zero
}

// Figure lays the rows out.
func (r Rows) Figure() Figure {
	f := Figure{columns: 1, width: columnWidth}
	var labels, texts vg.Length
	var values span
	places := make([]float64, len(r.Rows)) // rows count downwards from 0
	place := 0.5
	for i, row := range r.Rows {
		labels = max(labels, width(fit(row.Label, tickSize, 220), tickSize))
		texts = max(texts, width(row.Text, tickSize)+6)
		values.include(row.Value, r.clamp(row.Value-row.Half), r.clamp(row.Value+row.Half))
		if place--; row.Apart && i > 0 {
			place -= 0.6
		}
		places[i] = place
		for _, part := range row.Parts {
			if e := (entry{part.Label, Style{Colour: part.Colour}, true}); !slices.Contains(f.legend, e) {
				f.legend = append(f.legend, e)
			}
		}
	}
	if labels+texts > 135 {
		f.width = pageWidth
	}
	f.panelHeight = vg.Length(0.9-place)*lineHeight + 24
	f.panels = []panel{{draw: func(c draw.Canvas) {
		p := newPlot()
		r.Axis.apply(&p.X, r.Axis.frame(values))
		p.Y.Min, p.Y.Max = place-0.7, 0.2
		p.HideY()
		p.Add(plotter(func(c draw.Canvas, p *plot.Plot) { r.draw(c, p, places, texts) }))
		p.Draw(draw.Crop(c, labels+4, -texts, 0, 0))
	}}}
	return f
}

// clamp keeps an interval within what the measure can be.
func (r Rows) clamp(v float64) float64 {
	if r.Axis.Ceiling > 0 {
		return min(max(v, 0), r.Axis.Ceiling)
	}
	if !r.Dots {
		return max(v, 0)
	}
	return v
}

func (r Rows) draw(c draw.Canvas, p *plot.Plot, places []float64, texts vg.Length) {
	toX, toY := p.Transforms(&c)
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		line := gridLine
		if tick.Value == 0 {
			line = thinLine
		}
		c.StrokeLine2(line, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Max.Y)
	}
	for i, row := range r.Rows {
		y := toY(places[i])
		write(c, fit(row.Label, tickSize, 220), vg.Point{X: c.Min.X - 4, Y: y}, draw.XRight, tickSize, color.Black)
		write(c, row.Text, vg.Point{X: c.Max.X + texts, Y: y}, draw.XRight, tickSize, RGB(0x444444))
		if !drawable(row.Value) {
			continue
		}
		whisker := thinLine
		if r.Dots {
			whisker = draw.LineStyle{Color: row.Style.Colour, Width: 1}
			row.Style.mark(c, vg.Point{X: toX(row.Value), Y: y})
		} else {
			parts, from := row.Parts, 0.0
			if parts == nil {
				parts = []Part{{Colour: row.Style.Colour, Value: row.Value}}
			}
			for _, part := range parts {
				fill(c, part.Colour, rectangle(toX(from), y-4, toX(from+part.Value), y+4))
				from += part.Value
			}
		}
		if row.Half > 0 && drawable(row.Half) {
			c.StrokeLine2(whisker, toX(r.clamp(row.Value-row.Half)), y, toX(r.clamp(row.Value+row.Half)), y)
		}
	}
}
