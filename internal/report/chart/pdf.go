package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas is a vg.Canvas for what this package draws: straight paths, one
// font and pictures. gonum's own vgpdf garbles text outside ASCII, darkens
// translucent colours, and puts a whole font in every file.
type pdfCanvas struct {
	doc      *fpdf.Fpdf
	height   float64
	pictures int
}

func newPDFCanvas(w, h vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: w.Points(), Ht: h.Points()}})
	// The same results give the same file, so figures can be kept under version control.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF)) // fpdf writes into it
	doc.SetFont("sans", "", labelSize.Points())
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	return &pdfCanvas{doc: doc, height: h.Points()}
}

// xy converts to fpdf's coordinates, which run downwards.
func (c *pdfCanvas) xy(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) SetLineWidth(w vg.Length) { c.doc.SetLineWidth(w.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	points := make([]float64, len(pattern))
	for i, length := range pattern {
		points[i] = length.Points()
	}
	c.doc.SetDashPattern(points, offset.Points())
}

func (c *pdfCanvas) SetColor(colour color.Color) {
	n := color.NRGBAModel.Convert(colour).(color.NRGBA)
	c.doc.SetDrawColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetFillColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetTextColor(int(n.R), int(n.G), int(n.B))
	if current, _ := c.doc.GetAlpha(); current != float64(n.A)/255 {
		c.doc.SetAlpha(float64(n.A)/255, "Normal")
	}
}

func (c *pdfCanvas) Rotate(radians float64) { c.doc.TransformRotate(radians*180/math.Pi, 0, c.height) }
func (c *pdfCanvas) Translate(p vg.Point)   { c.doc.TransformTranslate(p.X.Points(), -p.Y.Points()) }
func (c *pdfCanvas) Scale(x, y float64)     { c.doc.TransformScale(100*x, 100*y, 0, c.height) }

// Push makes the state opaque first, so that Pop restores the alpha that fpdf believes in.
func (c *pdfCanvas) Push() {
	c.SetColor(color.Black)
	c.doc.TransformBegin()
}

func (c *pdfCanvas) Pop()           { c.doc.TransformEnd() }
func (c *pdfCanvas) Fill(p vg.Path) { c.path(p, "F") }

// Stroke skips a line of no width, which a PDF would show as a hairline.
func (c *pdfCanvas) Stroke(p vg.Path) {
	if c.doc.GetLineWidth() > 0 {
		c.path(p, "D")
	}
}

func (c *pdfCanvas) path(path vg.Path, style string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.xy(part.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.xy(part.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetErrorf("chart: a PDF path has a curve, which is not supported")
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(f font.Face, at vg.Point, text string) {
	text = strings.Map(func(r rune) rune {
		if glyph, err := f.Face.GlyphIndex(nil, r); err != nil || glyph == 0 || r > math.MaxUint16 {
			return '?'
		}
		return r
	}, text)
	c.doc.SetFontSize(f.Font.Size.Points())
	x, y := c.xy(at)
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) DrawImage(r vg.Rectangle, picture image.Image) {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		c.doc.SetError(err)
		return
	}
	c.pictures++
	name, options := fmt.Sprint(c.pictures), fpdf.ImageOptions{ImageType: "png"}
	c.doc.RegisterImageOptionsReader(name, options, &file)
	x, y := c.xy(vg.Point{X: r.Min.X, Y: r.Max.Y})
	c.doc.ImageOptions(name, x, y, r.Size().X.Points(), r.Size().Y.Points(), false, options, 0, "")
}
