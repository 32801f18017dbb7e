package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Node is a node of a network. A Value of NaN leaves it white.
type Node struct {
	Label  string
	Value  float64
	Square bool
}

// Network is a graph drawn on a circle, in the order of its nodes. Edges must join those nodes.
type Network struct {
	Title, Legend string
	Nodes         []Node
	Edges         [][2]int
}

// Networks lays the networks out. There must be one.
func Networks(networks []Network) Figure {
	f := grid(len(networks), 0, 0.78)
	for _, n := range networks {
		f.panels = append(f.panels, panel{n.Title, n.draw})
	}
	return f
}

func (n Network) draw(c draw.Canvas) {
	var values span
	var widestLabel vg.Length
	for _, node := range n.Nodes {
		values.include(node.Value)
		widestLabel = max(widestLabel, width(fit(node.Label, cellSize, 36), cellSize))
	}
	area := c
	if values.high > values.low {
		area.Max.X -= colourBarWidth
		drawColourBar(c, draw.Crop(area, 0, 0, area.Size().Y/6, -area.Size().Y/6).Rectangle, viridis, values.low, values.high, n.Legend)
	}
	outer := min(area.Size().X, area.Size().Y)/2 - 1
	size := min(8, 2.3*outer/vg.Length(len(n.Nodes)+3))
	inside, outside := widestLabel <= 1.7*size && size >= 4, len(n.Nodes) <= 48
	if !inside && outside {
		outer -= widestLabel + 4
		size = min(size, 2.3*outer/vg.Length(len(n.Nodes)+3))
	}
	angle := func(i int) float64 { return math.Pi/2 - 2*math.Pi*float64(i)/float64(len(n.Nodes)) }
	place := func(i int) vg.Point { return onCircle(area.Center(), outer-size, angle(i)) }

	var edges vg.Path
	for _, edge := range n.Edges {
		edges.Move(place(edge[0]))
		edges.Line(place(edge[1]))
	}
	if len(edges) > 0 {
		c.SetLineStyle(draw.LineStyle{Color: RGB(0x888888), Width: min(0.8, vg.Length(5/math.Sqrt(float64(len(n.Edges)))))})
		c.Stroke(edges)
	}
	for i, node := range n.Nodes {
		colour := RGB(0xffffff)
		if drawable(node.Value) && values.high > values.low {
			colour = viridis.at((node.Value - values.low) / (values.high - values.low))
		}
		node.drawShape(c, place(i), max(size, 1.2), colour)
		if label := fit(node.Label, cellSize, 36); inside {
			write(c, label, place(i), draw.XCenter, cellSize, inkOn(colour))
		} else if outside {
			write(c, label, onCircle(area.Center(), outer+6, angle(i)), draw.XAlignment(math.Cos(angle(i))-1)/2, cellSize, color.Black)
		}
	}
}

func (n Node) drawShape(c draw.Canvas, at vg.Point, radius vg.Length, colour color.NRGBA) {
	shape := polygon(at, radius, max(8, int(4*radius)), 0)
	if n.Square {
		shape = polygon(at, 1.3*radius, 4, math.Pi/4)
	}
	c.FillPolygon(colour, shape)
	if radius > 2 || colour == RGB(0xffffff) {
		c.StrokeLines(draw.LineStyle{Color: thinLine.Color, Width: min(0.5, radius/5)}, append(shape, shape[0]))
	}
}
