package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/phrase"
)

// sheetReader adds one sheet's rows to the table.
type sheetReader struct {
	*reader
	sheet   *sheet
	header  []string // the latest, in a file that was joined from others
	line    int      // of that header
	words   map[string]bool
	width   int      // of the first row, which separators at the end may make more than the header's
	given   []string // the cells that the file's place adds to each row
	record  []string
	repeats int
	beyond  int // the first row with a cell past the header
}

func (r *reader) readSheet(ctx context.Context, s *sheet) error {
	rows := sheetReader{reader: r, sheet: s, given: s.values}
	if !s.numbered {
		rows.words = wordsOf(s.header)
	}
	if r.siteByPlace {
		owner := cmp.Or(s.site, s.stem)
		if phrase.Fold(r.Site) == siteIsSheet {
			owner = cmp.Or(s.tab, owner)
		}
		rows.given = append(slices.Clone(s.values), owner)
	}
	for _, c := range r.columns() {
		c.marks = marks{}
	}
	if err := rows.bind(s.header, s.line); err != nil {
		return err
	}
	start := r.rows
	if err := s.scan(ctx, rows.visit); err != nil {
		return err
	}
	if r.rows == start {
		return s.errorf(s.line, "has no rows under the header")
	}
	if _, isClass := r.label.codes[labelKey(r.Label)]; isClass && s.doubtful {
		return s.notAHeader(r.Label)
	}
	if rows.beyond > 0 {
		r.note("%s: cells in columns that have no name, first in row %d, are left out", s.name, rows.beyond)
	}
	if rows.repeats > 0 {
		r.note("rows that repeat the header, as in files that were joined, are skipped: %d", rows.repeats)
	}
	return checkDecimalMarks(r.columns(), s.separator)
}

// bind finds each column's place in a header.
func (r *sheetReader) bind(header []string, line int) error {
	r.header, r.line, r.width = header, line, 0
	names := slices.Concat(header, r.sheet.columns)
	wanted, dropped := map[string]*column{}, foldedSet(r.Drop)
	for _, c := range r.columns() {
		if c.field = -1; c == r.site && r.siteByPlace {
			c.field = len(names)
		} else {
			wanted[phrase.Fold(c.name)] = c
		}
	}
	var problems []error
	for i, name := range names {
		switch c := wanted[phrase.Fold(name)]; {
		case c != nil && c.field >= 0:
			return r.sheet.errorf(line, "columns %d and %d are both called %q; rename one", c.field+1, i+1, name)
		case c != nil:
			c.field = i
		case name == "" || dropped.has(name):
		case r.siteByPlace && phrase.Fold(name) == r.site.name: // one test file for a folder of sites
			r.site.field = i
		default:
			problems = append(problems, r.sheet.errorf(line, "column %q is not in the training file; rename it, or add it to data.drop", name))
		}
	}
	for _, c := range r.columns() {
		if c.field < 0 {
			problems = append(problems, r.sheet.errorf(line, "the training file's column %q is missing; if no file needs it, add it to data.drop", c.name))
		}
	}
	return errors.Join(problems...)
}

func (r *sheetReader) visit(record []string, line int) error {
	filled := withoutBlankEnd(record)
	if len(filled) == 0 {
		return nil
	}
	if r.isHeaderAgain(filled) {
		r.repeats++
		return r.bind(newHeadRow(filled, line, line, 0).cells, line)
	}
	// A workbook's cells cannot slip sideways, so those past the header are in a column of their own.
	if r.sheet.ragged && !r.sheet.numbered && len(filled) > len(r.header) {
		record, filled, r.beyond = record[:len(r.header)], filled[:len(r.header)], cmp.Or(r.beyond, line)
		if len(withoutBlankEnd(filled)) == 0 {
			return nil
		}
	}
	if err := r.checkWidth(len(record), len(filled)); err != nil {
		return r.sheet.errorf(line, "%w", err)
	}
	if len(record) < len(r.header) || len(r.given) > 0 {
		r.record = append(r.record[:0], filled...)
		r.record = append(r.record, make([]string, len(r.header)-len(filled))...)
		r.record = append(r.record, r.given...)
		record = r.record
	}
	if err := r.add(record, origin{r.sheet, line}); err != nil {
		return r.sheet.errorf(line, "%w", err)
	}
	return nil
}

// isHeaderAgain knows the header of a file that was joined on, be its columns
// the same or not. It looks at two cells before it looks at all.
func (r *sheetReader) isHeaderAgain(record []string) bool {
	// A header of numbers alone is known only by being too long for chance.
	const long = 8
	if len(r.words) == 0 {
		return !r.sheet.numbered && len(record) >= long && slices.Equal(record, r.header)
	}
	label := record[min(r.label.field, len(record)-1)]
	if r.line == 0 || !r.words[phrase.Fold(label)] && !r.words[phrase.Fold(record[0])] {
		return false
	}
	return sameNames(record, r.header) || !r.sheet.doubtful && hasMostOf(record, r.words)
}

func (r *sheetReader) checkWidth(cells, filled int) error {
	r.width = cmp.Or(r.width, cells)
	switch misfit := filled > len(r.header) || cells < len(r.header) && !r.sheet.ragged; {
	case misfit && r.sheet.numbered:
		return fmt.Errorf("has %d cells, but %s %d has %d", cells, r.sheet.unit, r.sheet.widest, len(r.header))
	case misfit:
		return fmt.Errorf("has %d cells, but the header on %s %d names %d", cells, r.sheet.unit, r.line, len(r.header))
	case cells != r.width && !r.sheet.ragged:
		return fmt.Errorf("has %d cells, but the first row has %d", cells, r.width)
	}
	return nil
}

func (r *reader) add(record []string, at origin) error {
	if r.rows++; len(r.Values) == cap(r.Values) {
		if err := r.checkSize(r.rows); err != nil {
			return err
		}
	}
	// The label comes first: a row without one, such as a total, is not cured by filling its gaps.
	if err := r.addLabel(record, at); err != nil {
		return err
	}
	for _, c := range r.features {
		value, err := c.read(record, at)
		if err != nil {
			return err
		}
		if math.IsNaN(value) && !r.AllowGaps {
			return fmt.Errorf("column %q has a gap (%q); fill it, add the column to data.drop, or set data.impute: median", c.name, record[c.field])
		}
		r.Values = append(r.Values, float32(value))
	}
	if r.site == nil {
		return nil
	}
	if r.ownerless {
		r.Owners = append(r.Owners, 0)
		return nil
	}
	site, err := r.site.readName(record, at)
	r.Owners = append(r.Owners, site)
	return err
}

func (r *reader) addLabel(record []string, at origin) error {
	if r.Numeric {
		target, err := r.label.readTarget(record, at)
		r.Targets = append(r.Targets, target)
		return err
	}
	label, err := r.label.readName(record, at)
	r.Labels = append(r.Labels, label)
	return err
}
