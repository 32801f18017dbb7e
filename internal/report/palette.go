package report

import (
	"hash/crc32"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/stats"
)

// A colour's place in these two lists together is the pattern of its lines. No two are alike.
var (
	// mainColours are Okabe and Ito's colour-blind-safe palette, with Paul Tol's olive and indigo
	// in place of its pale yellow and its second orange. Built-in algorithms register them as their own.
	mainColours = []uint32{0xd55e00, 0x0072b2, 0x009e73, 0x999933, 0x000000, 0xcc79a7, 0x56b4e9, 0x332288}
	// spareColours make enough for a full panel: Tol's wine, a grey and a violet.
	spareColours = []uint32{0x882255, 0x8c8c8c, 0x9955ff}

	methodPalette = slices.Concat(mainColours, spareColours)
)

// mostOnSheet is the count of lines in a panel, once the methods need several.
const mostOnSheet = 8

// sheets deals the methods into sets that are few enough to share a panel. The baseline is in each.
func sheets(s *stats.Study) [][]string {
	var methods, baseline []string
	for _, g := range s.Groups {
		if name := method(s, g); !slices.Contains(methods, name) {
			methods = append(methods, name)
		}
		if g.Compared() && baseline == nil {
			baseline = []string{method(s, g.Baseline)}
		}
	}
	if len(methods) <= mostSeries {
		return [][]string{methods}
	}
	methods = slices.DeleteFunc(methods, func(name string) bool { return slices.Contains(baseline, name) })
	room := mostOnSheet - len(baseline)
	all := make([][]string, (len(methods)+room-1)/room)
	for i := range all {
		all[i] = slices.Concat(baseline, methods[i*len(methods)/len(all):(i+1)*len(methods)/len(all)])
	}
	return all
}

// methodStyles gives each method its algorithm's colour, unless one on its sheet has
// a colour like it, and else a free one. Patterns differ across all the sheets.
func methodStyles(s *stats.Study) map[string]chart.Style {
	own, styles, patterns := ownStyles(s), map[string]chart.Style{}, map[int]bool{}
	for _, sheet := range sheets(s) {
		var taken []color.NRGBA
		isFree := func(style chart.Style) bool {
			return !slices.ContainsFunc(taken, func(other color.NRGBA) bool { return alike(other, style.Colour) })
		}
		give := func(name string, style chart.Style) {
			for patterns[style.Pattern] {
				style.Pattern++
			}
			styles[name], patterns[style.Pattern], taken = style, true, append(taken, style.Colour)
		}
		for _, name := range sheet {
			if style, styled := styles[name]; styled {
				taken = append(taken, style.Colour)
			} else if style, has := own[name]; has && isFree(style) {
				give(name, style)
			}
		}
		palette := paletteStyles(len(own) > 0)
		for i, name := range sheet {
			if _, styled := styles[name]; styled {
				continue
			}
			if at := slices.IndexFunc(palette, isFree); at >= 0 {
				give(name, palette[at])
			} else {
				give(name, chart.Style{Colour: chart.Shade(i, len(sheet))})
			}
		}
	}
	return styles
}

// alike reports whether thin lines in two colours could be taken for each other:
// they are about as light, and both grey or near in hue.
func alike(a, b color.NRGBA) bool {
	const grey = 0.12                 // in chroma
	first, _ := colorful.MakeColor(a) // fails only for a transparent colour
	second, _ := colorful.MakeColor(b)
	hueA, chromaA, lightA := first.Hcl()
	hueB, chromaB, lightB := second.Hcl()
	sameHue := chromaA < grey && chromaB < grey || chromaA >= grey && chromaB >= grey && math.Abs(math.Remainder(hueA-hueB, 360)) < 30
	return sameHue && math.Abs(lightA-lightB) < 0.2
}

var hexColour = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)

// ownStyles covers the methods that are named after an algorithm with a colour.
func ownStyles(s *stats.Study) map[string]chart.Style {
	styles := map[string]chart.Style{}
	for _, g := range s.Groups {
		name := method(s, g)
		at := slices.IndexFunc(g.Runs, func(r *stats.Run) bool { return r.Setup.Algorithm == name && hexColour.MatchString(r.Setup.Colour) })
		if _, styled := styles[name]; styled || at < 0 {
			continue
		}
		colour, _ := strconv.ParseUint(g.Runs[at].Setup.Colour[1:], 16, 32) // it matched
		style := chart.Style{Colour: chart.RGB(uint32(colour)), Pattern: slices.Index(methodPalette, uint32(colour))}
		if style.Pattern < 0 {
			style.Pattern = int(crc32.ChecksumIEEE([]byte(name)) % uint32(chart.Patterns()))
		}
		styles[name] = style
	}
	return styles
}

// paletteStyles lists the palette. Among algorithms, it starts with the colours that stand for none.
func paletteStyles(amongAlgorithms bool) []chart.Style {
	styles := make([]chart.Style, len(methodPalette))
	for i, colour := range methodPalette {
		styles[i] = chart.Style{Colour: chart.RGB(colour), Pattern: i}
	}
	if amongAlgorithms {
		return slices.Concat(styles[len(mainColours):], styles[:len(mainColours)])
	}
	return styles
}

// otherPalette is Paul Tol's muted palette, for what is not a method: servers and phases.
var otherPalette = []uint32{0x882255, 0x44aa99, 0xddcc77, 0x88ccee, 0x117733, 0xcc6677, 0xaa4499}

func otherStyle(i int) chart.Style {
	return chart.Style{Colour: chart.RGB(otherPalette[i%len(otherPalette)]), Pattern: i}
}
