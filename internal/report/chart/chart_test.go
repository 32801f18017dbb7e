package chart

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTicksAreRoundAndInRange(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		whole     bool
		want      string
	}{
		{0, 1, false, "0.0 0.2 0.4 0.6 0.8 1.0"},
		{0, 2.06, true, "0 1 2"},
		{-7, 16, false, "−5 0 5 10 15"},
		{98.87, 99.13, false, "98.90 98.95 99.00 99.05 99.10"},
		{0, 3.1e9, false, "0 5e+08 1e+09 1.5e+09 2e+09 2.5e+09 3e+09"},
	} {
		var labels []string
		for _, tick := range linearTicks(c.low, c.high, c.whole) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%v to %v has the ticks %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestThinningKeepsEndsAndSpikes(t *testing.T) {
	points := make([]Point, 2000)
	for i := range points {
		points[i] = Point{X: float64(i), Y: float64(i) / 2000}
	}
	points[777].Y, points[1234].Y = 9, -9
	kept := thin(points, 40)
	for _, i := range []int{0, 777, 1234, 1999} {
		if !slices.Contains(kept, points[i]) {
			t.Errorf("lost point %d", i)
		}
	}
	if len(kept) > 40 || !slices.IsSortedFunc(kept, func(a, b Point) int { return int(a.X - b.X) }) {
		t.Errorf("kept %v", kept)
	}
}

// The heights are read back from the SVG against its grid lines, as a reader would.
func TestLineAndBandAreWhereTheAxisSays(t *testing.T) {
	svg, err := Lines{
		Y:      Axis{FromZero: true},
		Panels: []LinePanel{{Series: []Series{{Style: Style{Colour: RGB(0x123456)}, Points: []Point{{1, 20, 5}, {2, 48, 2}}}}}},
	}.Figure().SVG(nil)
	if err != nil {
		t.Fatal(err)
	}
	heights := func(style string) (ys []float64) {
		for _, path := range regexp.MustCompile(`d="([^"]*)" style="[^"]*`+style).FindAllStringSubmatch(svg, -1) {
			for _, match := range regexp.MustCompile(`,([\d.]+)`).FindAllStringSubmatch(path[1], -1) {
				y, _ := strconv.ParseFloat(match[1], 64)
				ys = append(ys, y)
			}
		}
		return ys
	}
	grid := slices.Compact(heights("stroke:#E4E4E4"))
	if len(grid) != 5 || !strings.Contains(svg, ">10<") || !strings.Contains(svg, ">50<") {
		t.Fatalf("want grid lines at 10 to 50 in %s", svg)
	}
	for style, want := range map[string][]float64{"stroke:#123456": {20, 48}, "fill-opacity": {25, 50, 46, 15}} {
		if got := heights(style); !slices.EqualFunc(got, want, func(y, value float64) bool {
			return math.Abs(10+40*(y-grid[0])/(grid[4]-grid[0])-value) < 0.01
		}) {
			t.Errorf("%s is at %v against the grid %v, want the values %v", style, got, grid, want)
		}
	}
}
