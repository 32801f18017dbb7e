package report

import (
	"slices"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/stats"
)

// methodPalette is Okabe and Ito's colour-blind-safe palette without its pale
// yellow, then two of Paul Tol's. A built-in algorithm has its entry in every report.
var methodPalette = []struct {
	algorithm string
	colour    uint32
}{
	{"dynaweight", 0xd55e00}, {"simple", 0x0072b2}, {"metropolis", 0x009e73}, {"fedavg", 0xe69f00},
	{"centralized", 0x000000}, {"hfl", 0xcc79a7}, {"afl", 0x56b4e9}, {"cfl", 0x332288},
	{"", 0x999933},
}

func methodStyles(s *stats.Study) map[string]chart.Style {
	var methods []string
	for _, g := range s.Groups {
		if name := method(s, g); !slices.Contains(methods, name) {
			methods = append(methods, name)
		}
	}
	styles := map[string]chart.Style{}
	var free []chart.Style
	for i, entry := range methodPalette {
		style := chart.Style{Colour: chart.RGB(entry.colour), Pattern: i}
		if entry.algorithm != "" && slices.Contains(methods, entry.algorithm) {
			styles[entry.algorithm] = style
		} else {
			free = append(free, style)
		}
	}
	if len(styles) > 0 { // among algorithms, a user's own starts with the colour that no built-in has
		slices.Reverse(free)
	}
	others := slices.DeleteFunc(methods, func(name string) bool { _, known := styles[name]; return known })
	for i, name := range others {
		if len(others) <= len(free) {
			styles[name] = free[i]
		} else {
			styles[name] = chart.Style{Colour: chart.Shade(i, len(others)), Pattern: i}
		}
	}
	return styles
}

// otherPalette is Paul Tol's muted palette, for what is not a method: servers and phases.
var otherPalette = []uint32{0x882255, 0x44aa99, 0xddcc77, 0x88ccee, 0x117733, 0xcc6677, 0xaa4499}

func otherStyle(i int) chart.Style {
	return chart.Style{Colour: chart.RGB(otherPalette[i%len(otherPalette)]), Pattern: i}
}
