package stats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Unit says how a column's values are shown. Files for programs always have the plain number.
type Unit int

// The units. A Percent is stored as a fraction.
const (
	Text Unit = iota
	Number
	Percent
	Count
	Bytes
	Seconds
	Real        // a number of which nothing is known: it may be negative, zero or tiny
	Probability // a p-value, which has no spread
)

// Direction says which way a measure is better, as the sign of a gain.
type Direction int

// The directions.
const (
	Lower   Direction = -1
	Neither Direction = 0
	Higher  Direction = 1
)

// Column is a column's key for programs, its title for people, and its unit.
type Column struct {
	Key, Title string
	Unit       Unit
	Better     Direction
	Over       string // a heading that it shares with its neighbours
}

// Heading is the title with its unit, where the cells do not carry it, after any shared heading.
func (c Column) Heading() string {
	if c.Over == "" {
		return c.ownHeading()
	}
	return c.Over + ": " + c.Subheading()
}

// Subheading is what stands under the shared heading.
func (c Column) Subheading() string {
	if unit := strings.TrimPrefix(c.ownHeading(), c.Title); strings.HasSuffix(c.Over, unit) {
		return c.Title
	}
	return c.ownHeading()
}

func (c Column) ownHeading() string {
	switch {
	case c.Unit == Percent && strings.HasSuffix(c.Key, differenceSuffix):
		return c.Title + " (points)"
	case c.Unit == Percent:
		return c.Title + " (%)"
	case c.Unit == Seconds:
		return c.Title + " (s)"
	default:
		return c.Title
	}
}

const differenceSuffix = "_difference"

// Difference returns the column for a difference of two of this column's values.
func (c Column) Difference(title string) Column {
	return Column{Key: c.Key + differenceSuffix, Title: title, Unit: c.Unit}
}

// Cell is text, or else an estimate. Where an estimate has no values, people see the text.
type Cell struct {
	Text string
	Estimate
	Of   int // the runs that could have had a value; the cell says so if fewer do
	Bold bool
}

// Table is a table with no format yet. Name is fit to be a file's.
type Table struct {
	Name, Title, Note string
	Columns           []Column
	Rows              [][]Cell
	Labels            int    // how many of the first columns say what a row is
	Starts            []int  // the rows that start another setting
	Deviations        bool   // whether the cells' Half is a standard deviation
	Bold              string // what a bold cell means
	Hint              string // advice for whoever runs the study, which has no place in a paper
}

// Caption is the note, for a format that shows bold cells.
func (t Table) Caption() string {
	if !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return slices.ContainsFunc(row, func(c Cell) bool { return c.Bold }) }) {
		return t.Note
	}
	return strings.TrimSpace(t.Note + " " + t.Bold)
}

// Format words a cell of this column for people.
func (c Column) Format(cell Cell) string {
	if c.Unit == Text || cell.N == 0 {
		return Printable(cell.Text)
	}
	mean, half, suffix, write := cell.Mean, cell.Half, "", number
	switch c.Unit {
	case Probability:
		if mean < 0.001 {
			return "< 0.001"
		}
		return strconv.FormatFloat(mean, 'f', 3, 64)
	case Percent:
		mean, half = 100*mean, 100*half
	case Real:
		if size := math.Abs(mean); size > 0 && size < 1e-4 && !(half >= 1e-4) {
			write = func(value float64, _ int) string { return strconv.FormatFloat(value, 'e', 2, 64) }
		}
	case Bytes:
		if scaled, prefix := humanize.ComputeSI(mean); math.Abs(mean) >= 1000 {
			mean, half, suffix = scaled, half*scaled/mean, prefix
		}
		suffix = " " + suffix + "B"
	}
	exact := cell.N == 1 || math.Abs(half) <= 1e-12*math.Abs(mean)
	decimals := c.decimals(mean, exact)
	if half > math.Abs(mean) {
		decimals = c.decimals(half, false)
	} else if c.Unit == Real && !exact { // far enough to show the spread's first digit
		decimals = max(decimals, min(decimals+3, -int(math.Floor(math.Log10(half)))))
	}
	text := write(mean, decimals)
	if strings.HasSuffix(c.Key, differenceSuffix) && mean > 0 {
		text = "+" + text
	}
	// Traffic and counts are often the same for every seed, and "± 0" is only noise.
	if cell.N > 1 && (!exact || c.Unit != Count && c.Unit != Bytes) {
		text += " ± " + write(half, decimals)
	}
	text += suffix
	if cell.N < cell.Of {
		text += fmt.Sprintf(" (n=%d)", cell.N)
	}
	return text
}

// decimals gives about three significant digits.
func (c Column) decimals(value float64, exact bool) int {
	size := math.Abs(value)
	switch {
	case c.Unit == Percent:
		return 2
	case size == 0, size >= 100, c.Unit == Count && exact && value == math.Trunc(value):
		return 0
	case c.Unit == Count:
		return 1
	default:
		return min(6, 2-int(math.Floor(math.Log10(size))))
	}
}

func number(value float64, decimals int) string {
	switch size := math.Abs(value); {
	case size >= 1e12:
		return strconv.FormatFloat(value, 'e', 2, 64)
	case size >= 1e3 && decimals == 0:
		return humanize.Comma(int64(math.Round(value)))
	default:
		return strconv.FormatFloat(value, 'f', decimals, 64)
	}
}

// Printable replaces what would steer a terminal or break a document: control
// characters, line breaks and invalid UTF-8.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// Trimmed drops the columns in which no row has anything.
func (t Table) Trimmed() Table {
	return t.Select(func(i int) bool {
		return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "" || row[i].N > 0 })
	})
}

// Select returns the table with only the columns that keep accepts.
func (t Table) Select(keep func(column int) bool) Table {
	selected := t
	selected.Columns, selected.Rows, selected.Labels = nil, make([][]Cell, len(t.Rows)), 0
	for i, column := range t.Columns {
		if keep(i) {
			if selected.Columns = append(selected.Columns, column); i < t.Labels {
				selected.Labels++
			}
			for r, row := range t.Rows {
				selected.Rows[r] = append(selected.Rows[r], row[i])
			}
		}
	}
	return selected
}
