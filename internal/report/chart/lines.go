package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Point is a point of a line. Half is half the height of the band around it, or NaN.
type Point struct{ X, Y, Half float64 }

// Series is a line. One that is Broken is thin, ends in a cross, and does not stretch the y axis.
type Series struct {
	Label  string
	Style  Style
	Points []Point
	Broken bool
	Gaps   []float64 // values of x, ascending, across which no line is drawn
}

// pieces cuts the series at its gaps.
func (s Series) pieces() []Series {
	var pieces []Series
	rest := s.Points
	for _, gap := range append(slices.Clip(s.Gaps), math.Inf(1)) {
		end := 0
		for end < len(rest) && rest[end].X < gap {
			end++
		}
		if end > 0 {
			s.Points, rest = rest[:end], rest[end:]
			pieces = append(pieces, s)
		}
	}
	return pieces
}

// LinePanel is one of a figure's small multiples.
type LinePanel struct {
	Title  string
	Series []Series
}

// Lines is a figure of lines with bands. Its panels share the y axis's range.
type Lines struct {
	Panels  []LinePanel
	Columns int // 0 lets the figure choose
	X, Y    Axis
	Level   float64 // if not 0, a dashed rule at this y
	// OwnLegends gives each panel a legend, where their series differ.
	OwnLegends bool
}

// pointBudget keeps a figure near 200 kB whatever the count of series and rounds.
const pointBudget = 4000

// Figure lays the lines out. There must be a panel.
func (l Lines) Figure() Figure {
	l.Panels = l.prepared()
	f := grid(len(l.Panels), l.Columns, 0.7)
	y := l.ySpan()
	if len(l.Panels) > 1 {
		f.xLabel, f.yLabel, l.X.Label, l.Y.Label = l.X.Label, l.Y.Label, "", ""
		f.panelHeight = min(f.panelHeight, 135)
	}
	var tallestLegend vg.Length
	for _, p := range l.Panels {
		var own []entry
		if l.OwnLegends {
			own = addEntries(nil, p.Series)
			tallestLegend = max(tallestLegend, legendHeight(own, f.panelWidth()-lineHeight))
		} else {
			f.legend = addEntries(f.legend, p.Series)
		}
		f.panels = append(f.panels, panel{p.Title, func(c draw.Canvas) {
			drawLegend(c, own)
			c.Max.Y -= tallestLegend
			l.drawPanel(c, p.Series, y)
		}})
	}
	f.panelHeight += tallestLegend
	return f
}

func addEntries(entries []entry, series []Series) []entry {
	for _, s := range series {
		if e := (entry{label: s.Label, style: s.Style}); s.Label != "" && len(s.Points) > 0 && !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	return entries
}

// prepared copies the panels with only the points that will be drawn.
func (l Lines) prepared() []LinePanel {
	count := 1
	for _, p := range l.Panels {
		count += len(p.Series)
	}
	panels := slices.Clone(l.Panels)
	for i := range panels {
		panels[i].Series = slices.Clone(panels[i].Series)
		for j := range panels[i].Series {
			s := &panels[i].Series[j]
			s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool {
				return !drawable(p.X) || !drawable(p.Y) || l.X.Log && p.X < 1e-100 || l.Y.Log && p.Y < 1e-100
			})
			s.Points = thin(s.Points, min(400, max(8, pointBudget/count)))
		}
	}
	return panels
}

// thin keeps the ends, and the lowest and highest point of each stretch between, so no spike is lost.
func thin(points []Point, most int) []Point {
	if len(points) <= most {
		return points
	}
	inner, stretches := points[1:len(points)-1], (most-2)/2
	kept := []Point{points[0]}
	for stretch := range slices.Chunk(inner, (len(inner)+stretches-1)/stretches) {
		var lowest, highest int
		for i, p := range stretch {
			if p.Y < stretch[lowest].Y {
				lowest = i
			} else if p.Y > stretch[highest].Y {
				highest = i
			}
		}
		kept = append(kept, stretch[min(lowest, highest)], stretch[max(lowest, highest)])
	}
	return append(kept, points[len(points)-1])
}

// ySpan covers the lines, and their bands as far as leaves the lines most of the height.
func (l Lines) ySpan() span {
	var lines, bands, broken span
	for _, p := range l.Panels {
		for _, s := range p.Series {
			for _, point := range s.Points {
				if s.Broken {
					broken.include(point.Y)
				} else {
					lines.include(point.Y)
					bands.include(point.Y-point.Half, point.Y+point.Half)
				}
			}
		}
	}
	if !lines.used || l.Y.Ceiling > 0 && broken.used {
		lines.include(broken.low, broken.high)
	}
	if l.Level != 0 {
		lines.include(l.Level)
	}
	if reach := max(0.25*(lines.high-lines.low), 0.05*l.Y.Ceiling); bands.used && !l.Y.Log {
		low, high := max(bands.low, lines.low-reach), min(bands.high, lines.high+reach)
		if lines.low >= 0 { // a band alone does not take the axis below zero
			low = max(low, 0)
		}
		if l.Y.Ceiling > 0 {
			high = min(high, l.Y.Ceiling)
		}
		lines.include(low, high)
	}
	if l.Y.Log && lines.low <= 0 {
		lines = span{}
	}
	return l.Y.frame(lines)
}

func (l Lines) drawPanel(c draw.Canvas, series []Series, y span) {
	var x span
	for _, s := range series {
		for _, p := range s.Points {
			x.include(p.X)
		}
	}
	p := newPlot()
	l.X.apply(&p.X, l.X.frame(x))
	l.Y.apply(&p.Y, y)
	p.Add(plotter(func(c draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&c)
		for _, tick := range p.Y.Tick.Marker.Ticks(y.low, y.high) {
			if tick.Value > y.low {
				c.StrokeLine2(gridLine, c.Min.X, toY(tick.Value), c.Max.X, toY(tick.Value))
			}
		}
		if l.Level != 0 {
			c.StrokeLine2(ruleLine, c.Min.X, toY(l.Level), c.Max.X, toY(l.Level))
		}
		at := func(px, py float64) vg.Point { return vg.Point{X: toX(px), Y: toY(min(max(py, y.low), y.high))} }
		for _, s := range series {
			for _, piece := range s.pieces() {
				piece.drawBand(c, at, uint8(max(18, 44-4*len(series))))
			}
		}
		for i, s := range series {
			for _, piece := range s.pieces() {
				piece.drawLine(c, at, float64(i)/float64(len(series)))
			}
		}
	}))
	p.Draw(c)
}

func (s Series) drawBand(c draw.Canvas, at func(x, y float64) vg.Point, opacity uint8) {
	var upper, lower []vg.Point
	for _, p := range s.Points {
		if p.Half > 0 {
			upper, lower = append(upper, at(p.X, p.Y+p.Half)), append(lower, at(p.X, p.Y-p.Half))
		}
	}
	if len(upper) == 1 {
		c.StrokeLines(draw.LineStyle{Color: s.Style.Colour, Width: 0.6}, append(upper, lower...))
		return
	}
	slices.Reverse(lower)
	tint := s.Style.Colour
	tint.A = opacity
	c.FillPolygon(tint, append(upper, lower...))
}

// drawLine shifts the markers of a dense line by phase, so that those of several lines do not pile up.
func (s Series) drawLine(c draw.Canvas, at func(x, y float64) vg.Point, phase float64) {
	if len(s.Points) == 0 {
		return
	}
	points := make([]vg.Point, len(s.Points))
	for i, p := range s.Points {
		points[i] = at(p.X, p.Y)
	}
	if s.Broken {
		line, end := draw.LineStyle{Color: s.Style.Colour, Width: 0.5}, points[len(points)-1]
		c.StrokeLines(line, points)
		line.Width = 1.1
		c.StrokeLine2(line, end.X-2.5, end.Y-2.5, end.X+2.5, end.Y+2.5)
		c.StrokeLine2(line, end.X-2.5, end.Y+2.5, end.X+2.5, end.Y-2.5)
		return
	}
	c.StrokeLines(s.Style.line(), points)
	stride := 1
	if len(points) > 8 {
		stride = int(math.Ceil(float64(len(points)) / 5))
	}
	for i := int(phase * float64(stride)); i < len(points); i += stride {
		s.Style.mark(c, points[i])
	}
}
