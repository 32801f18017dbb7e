package report

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/stats"
)

// A colour's place in these two lists together is the pattern of its lines.
var (
	// mainColours are Okabe and Ito's colour-blind-safe palette without its pale
	// yellow, and Paul Tol's indigo. Built-in algorithms register them as their own.
	mainColours = []uint32{0xd55e00, 0x0072b2, 0x009e73, 0xe69f00, 0x000000, 0xcc79a7, 0x56b4e9, 0x332288}
	// spareColours make enough for a full panel: Tol's olive and wine, a grey and a violet.
	spareColours = []uint32{0x999933, 0x882255, 0x8c8c8c, 0x9955ff}

	methodPalette = slices.Concat(mainColours, spareColours)
)

// methodStyles gives each method its algorithm's colour, or else a free one.
func methodStyles(s *stats.Study) map[string]chart.Style {
	styles := ownStyles(s)
	var others []string
	for _, g := range s.Groups {
		name := method(s, g)
		if _, styled := styles[name]; !styled && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	free := freeStyles(styles)
	for i, name := range others {
		if len(others) <= len(free) {
			styles[name] = free[i]
		} else {
			styles[name] = chart.Style{Colour: chart.Shade(i, len(others)), Pattern: i}
		}
	}
	return styles
}

var hexColour = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)

// ownStyles covers the methods that are named after an algorithm with a colour.
func ownStyles(s *stats.Study) map[string]chart.Style {
	styles, taken := map[string]chart.Style{}, map[chart.Style]bool{}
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
		for taken[style] { // two algorithms chose one colour
			style.Pattern++
		}
		styles[name], taken[style] = style, true
	}
	return styles
}

// freeStyles lists the palette's styles whose colour no method has yet.
func freeStyles(used map[string]chart.Style) []chart.Style {
	free := make([]chart.Style, len(methodPalette))
	for i, colour := range methodPalette {
		free[i] = chart.Style{Colour: chart.RGB(colour), Pattern: i}
	}
	if len(used) > 0 { // among algorithms, start with the colours that stand for none
		slices.Reverse(free[:len(mainColours)])
		free = slices.Concat(free[len(mainColours):], free[:len(mainColours)])
	}
	for _, style := range used {
		free = slices.DeleteFunc(free, func(f chart.Style) bool { return f.Colour == style.Colour })
	}
	return free
}

// otherPalette is Paul Tol's muted palette, for what is not a method: servers and phases.
var otherPalette = []uint32{0x882255, 0x44aa99, 0xddcc77, 0x88ccee, 0x117733, 0xcc6677, 0xaa4499}

func otherStyle(i int) chart.Style {
	return chart.Style{Colour: chart.RGB(otherPalette[i%len(otherPalette)]), Pattern: i}
}
