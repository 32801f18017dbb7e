package chart

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// SVG draws the figure as an svg element, which can stand alone or inside HTML.
// If pdf is not nil, it gets the same figure as a PDF.
func (f Figure) SVG(pdf io.Writer) (string, error) {
	svg := vgsvg.New(f.width, f.height())
	if pdf == nil {
		f.draw(svg)
	} else {
		page := newPDFCanvas(f.width, f.height())
		f.draw(vg.MultiCanvas(svg, page))
		if err := page.doc.Output(pdf); err != nil {
			return "", err
		}
	}
	var text bytes.Buffer
	if _, err := svg.WriteTo(&text); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(text.String(), "<svg ")
	element = textElement.ReplaceAllStringFunc(element, withLength)
	return `<svg font-family="'Liberation Sans', Arial, Helvetica, sans-serif" stroke-linejoin="round" ` + svgFixes.Replace(element), nil
}

// svgFixes lets text inherit a font with fallbacks of the same widths, and
// gives images their true type. Quotes in labels are escaped, so none can match.
var svgFixes = strings.NewReplacer(
	`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `style="`,
	`xlink:href="data:image/jpg;`, `style="image-rendering:pixelated" preserveAspectRatio="none" xlink:href="data:image/png;`,
)

var textElement = regexp.MustCompile(`<text( [^>]*font-size:([\d.]+)px[^>]*>([^<]*)</text>)`)

// withLength holds a text element to the width that it was laid out for. A
// reader with only a wider font would otherwise lose a number's last digits.
func withLength(element string) string {
	parts := textElement.FindStringSubmatch(element)
	size, _ := strconv.ParseFloat(parts[2], 64) // vgsvg wrote it
	length := width(html.UnescapeString(parts[3]), vg.Length(size))
	return fmt.Sprintf(`<text textLength="%.4g" lengthAdjust="spacingAndGlyphs"%s`, length, parts[1])
}
