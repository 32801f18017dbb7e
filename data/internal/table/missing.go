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

	lows, highs := make([]extremes, len(r.features)+1), make([]extremes, len(r.features)+1)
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
		if c.kind != numbers {
			continue
		}
		for _, code := range slices.Concat(lowCodes(lows[i], highs[i]), highCodes(lows[i], highs[i])) {
			suspects = append(suspects, fmt.Sprintf("%s=%v", c.name, code))
		}
	}
	r.noteNames(`read as numbers, but look like codes for "not measured": %s; list them in data.missing if so`, suspects)
	if len(r.Classes) > 2 && len(classes) == 0 && r.Classes[0] != "-1" && r.Classes[0][0] == '-' && r.Classes[1][0] != '-' && codeLike.MatchString(r.Classes[0]) {
		r.note(`the label %s is read as a class, but looks like a code for "not measured"; remove its rows if so`, r.Classes[0])
	}
}

// extremes are a column's lowest values, in order, and how often each occurs.
type extremes struct {
	values [4]float32
	counts [4]int
	n      int
}

func (e *extremes) add(v float32) {
	if last := len(e.values) - 1; e.n > last && v > e.values[last] || math.IsNaN(float64(v)) {
		return
	}
	at := 0
	for at < e.n && e.values[at] < v {
		at++
	}
	if at == e.n || e.values[at] != v {
		copy(e.values[at+1:], e.values[at:])
		copy(e.counts[at+1:], e.counts[at:])
		e.values[at], e.counts[at], e.n = v, 0, min(e.n+1, len(e.values))
	}
	e.counts[at]++
}

// codeLike matches the numbers that surveys and instruments use: -1, -9, 99, 998, -999.9, 7777.
var codeLike = regexp.MustCompile(`^(-[1789]|9|-?(9+[789]|77+|88+)(\.9+)?)$`)

func isSpelledAsCode(v float32) bool {
	return codeLike.MatchString(strconv.FormatFloat(float64(v), 'f', -1, 32))
}

// lowCodes finds negative values that are spelled like codes, or recur, and stand apart from the rest of their column.
func lowCodes(low, negatedHigh extremes) (codes []float32) {
	highest := -negatedHigh.values[0]
	for i := 0; i+1 < low.n && low.values[i] < 0 && low.values[i+1] < highest; i++ {
		value, next := low.values[i], low.values[i+1]
		if !isSpelledAsCode(value) && (i > 0 || low.counts[i] < 3 || next < 0 || value > -100) {
			break
		}
		if next-value > highest-next || next >= 0 && next-value > 2 {
			codes = low.values[:i+1]
		}
	}
	return codes
}

// highCodes is like lowCodes. A high value may well be real, so it must recur or be far off.
func highCodes(low, negatedHigh extremes) (codes []float32) {
	var passed []float32
	for i := 0; i+1 < negatedHigh.n && negatedHigh.values[i] < 0 && -negatedHigh.values[i+1] > low.values[0]; i++ {
		value, next, count := -negatedHigh.values[i], -negatedHigh.values[i+1], negatedHigh.counts[i]
		if passed = append(passed, value); !isSpelledAsCode(value) {
			break
		}
		if gap, spread := value-next, next-low.values[0]; gap > spread && (count > 1 || value > 255) || gap > max(spread/4, 2) && count > 2 && i == 0 {
			codes = passed
		}
	}
	return codes
}
