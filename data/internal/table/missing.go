package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/phrase"
)

// A gapCode is an entry of data.missing: a value that stands for "not measured".
type gapCode struct {
	entry  string
	text   string  // folded
	number float64 // NaN if the code is text
	used   bool
}

// dealGapCodes gives each column its codes. "glucose=0" is for that column
// alone. No code applies to classes, which are often 0 or -1.
func (r *reader) dealGapCodes() {
	columns := r.features
	if r.Numeric {
		columns = append(slices.Clone(columns), r.label)
	}
	for _, entry := range r.Missing {
		takers, text := columns, entry
		if at := strings.LastIndex(entry, "="); at > 0 {
			if i := slices.IndexFunc(columns, func(c *column) bool { return phrase.Fold(c.name) == phrase.Fold(entry[:at]) }); i >= 0 {
				takers, text = columns[i:i+1], entry[at+1:]
			}
		}
		code := &gapCode{entry: entry, text: phrase.Fold(text), number: math.NaN()}
		if number, _, ok := parseNumber(strings.TrimSpace(text)); ok {
			code.number = number
		}
		for _, c := range takers {
			c.gapCodes = append(c.gapCodes, code)
		}
		r.gapCodes = append(r.gapCodes, code)
	}
}

// isCoded reports whether a cell holds one of the column's gap codes.
func (c *column) isCoded(text string, number float64, isNumber bool) bool {
	if !isNumber {
		text = phrase.Fold(text)
	}
	for _, code := range c.gapCodes {
		if isNumber && number == code.number || !isNumber && text == code.text {
			code.used = true
			return true
		}
	}
	return false
}

// noteGapCodes tells of codes that were given and never met, and of those that
// seem to be there and were not given.
func (r *reader) noteGapCodes() {
	var unused, classes, suspects []string
	for _, code := range r.gapCodes {
		if _, isClass := r.label.codes[labelKey(code.text)]; isClass {
			classes = append(classes, code.entry)
		} else if !code.used {
			unused = append(unused, code.entry)
		}
	}
	r.noteNames("data.missing does not apply to the label, where these stay classes: %s", classes)
	r.noteNames("entries of data.missing that match no cell: %s", unused)

	lows, highs := slices.Repeat([]extreme{noExtreme}, len(r.features)+1), slices.Repeat([]extreme{noExtreme}, len(r.features)+1)
	for row := range slices.Chunk(r.Values, len(r.features)) {
		for i, v := range row {
			lows[i].add(v)
			highs[i].add(-v)
		}
	}
	for _, v := range r.Targets {
		lows[len(r.features)].add(v)
		highs[len(r.features)].add(-v)
	}
	for i, c := range append(slices.Clone(r.features), r.label) {
		if code, ok := suspect(lows[i], highs[i]); ok && c.kind == numbers {
			suspects = append(suspects, fmt.Sprintf("%s=%v", c.name, code))
		}
	}
	r.noteNames(`read as numbers, but look like codes for "not measured": %s; list them in data.missing if so`, suspects)
}

// An extreme is a column's two lowest values, and how often the lowest occurs.
type extreme struct {
	first, second float32
	count         int
}

var noExtreme = extreme{first: math.MaxFloat32, second: math.MaxFloat32}

func (e *extreme) add(v float32) {
	switch {
	case !(v < e.second): // gaps too
	case v == e.first:
		e.count++
	case v < e.first:
		*e = extreme{v, e.first, 1}
	default:
		e.second = v
	}
}

// codeLike matches the numbers that surveys and instruments use: -1, -9, 99, 998, -999.9, 7777.
var codeLike = regexp.MustCompile(`^(-[1789]|9|-?(9+[789]|77+|88+)(\.9+)?)$`)

// suspect finds a value that is spelled like a code, and stands apart from the rest of its column.
func suspect(low, negatedHigh extreme) (code float32, ok bool) {
	high := extreme{-negatedHigh.first, -negatedHigh.second, negatedHigh.count}
	spelled := func(v float32) bool { return codeLike.MatchString(strconv.FormatFloat(float64(v), 'f', -1, 32)) }
	if low.second >= high.first {
		return 0, false // two values or fewer
	}
	gap, spread := low.second-low.first, high.first-low.second
	if spelled(low.first) && low.first < 0 && (gap > spread || low.second >= 0 && gap > 2) {
		return low.first, true
	}
	gap, spread = high.first-high.second, high.second-low.first
	return high.first, spelled(high.first) && high.first > 0 && gap > spread && (high.count > 1 || high.first > 255)
}
