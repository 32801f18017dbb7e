package table

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

const (
	maxLineBytes = 16 << 20
	maxColumns   = 1 << 20
	headLines    = 100 // the header is sought among these
)

// layout is what a first, quick pass learns of a file.
type layout struct {
	path      string
	separator rune
	header    []string
	line      int // of the header
	skipped   int // lines up to the end of the header
	mostRows  int // so that the values are allocated once
}

func (l *layout) has(name string) bool {
	return slices.ContainsFunc(l.header, func(field string) bool { return phrase.Fold(field) == phrase.Fold(name) })
}

func survey(ctx context.Context, path, label string) (*layout, error) {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	scanner := bufio.NewScanner(input.Text(file))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	var head []byte
	lines, size := 0, 0
	for ; scanner.Scan(); lines++ {
		if lines < headLines && len(head) < maxLineBytes {
			head = append(append(head, scanner.Bytes()...), '\n')
		}
		if size += len(scanner.Bytes()) + 1; size > input.MaxBytes {
			return nil, fmt.Errorf("holds more than the limit of %d GiB of text", input.MaxBytes>>30)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: is longer than the limit of %d MiB", lines+1, maxLineBytes>>20)
	}
	if err := scanner.Err(); err != nil {
		return nil, input.Cause(err)
	}
	l, err := findHeader(head, label)
	if err != nil {
		return nil, err
	}
	l.path, l.mostRows = path, min(lines, size/len(l.header))
	return l, nil
}

// findHeader finds the separator and the header together: the header is the
// row that names the label column. Whatever stands above it is a title.
func findHeader(head []byte, label string) (*layout, error) {
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, errors.New("is not a text table; save it as CSV in UTF-8")
	}
	var fallback, widest *layout
	for _, separator := range ",;\t| " {
		rows := headRows(head, separator)
		for i, row := range rows {
			if separator != ' ' && (widest == nil || row.names() > widest.names()+1) {
				widest = row
			}
			if row.names() < 2 || !row.has(label) {
				continue
			}
			// A title may mention the label too, but it does not span the table.
			if i+1 < len(rows) && 2*row.names() > len(rows[i+1].header) && len(row.header) <= 2*len(rows[i+1].header) {
				return row, row.checkWidth()
			}
			if fallback == nil && separator != ' ' {
				fallback = row
			}
		}
	}
	switch {
	case fallback != nil:
		return fallback, fallback.checkWidth()
	case widest == nil:
		return nil, errors.New("has no header row")
	case widest.has(label):
		return nil, fmt.Errorf("line %d: has no column besides the label", widest.line)
	}
	return nil, fmt.Errorf("line %d: no column is called %q; the file needs a header row, and data.label must name one of its columns: %s",
		widest.line, label, input.List(widest.header))
}

// headRows reads each row that is not blank as if it were the header.
func headRows(head []byte, separator rune) []*layout {
	var rows []*layout
	records := newCSV(bytes.NewReader(head), separator)
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return rows
		}
		if record = withoutBlankEnd(record); err != nil || len(record) == 0 {
			continue
		}
		row := &layout{separator: separator}
		row.line, _ = records.FieldPos(0)
		row.skipped = bytes.Count(head[:records.InputOffset()], []byte("\n"))
		for _, name := range record[:min(len(record), maxColumns+1)] {
			row.header = append(row.header, strings.TrimSpace(name))
		}
		rows = append(rows, row)
	}
}

func (l *layout) names() (n int) {
	for _, name := range l.header {
		if name != "" {
			n++
		}
	}
	return n
}

func (l *layout) checkWidth() error {
	if len(l.header) > maxColumns {
		return fmt.Errorf("line %d: has more than the limit of %d columns", l.line, maxColumns)
	}
	return nil
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return records
}

func withoutBlankEnd(record []string) []string {
	for len(record) > 0 && strings.TrimSpace(record[len(record)-1]) == "" {
		record = record[:len(record)-1]
	}
	return record
}

// records gives the rows under a header.
type records struct {
	io.Closer
	*layout
	csv   *csv.Reader
	width int // of the first row, which separators at the end may make more than the header's
}

func (l *layout) open(ctx context.Context) (*records, error) {
	file, err := input.OpenPath(ctx, l.path)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(input.Text(file), 1<<16)
	for range l.skipped {
		_, _ = text.ReadBytes('\n') // a failure recurs at the first row
	}
	return &records{Closer: file, layout: l, csv: newCSV(text, l.separator)}, nil
}

// next gives the next row that is not blank, and its line, or io.EOF.
func (r *records) next() (record []string, line int, err error) {
	filled := 0
	for filled == 0 {
		if record, err = r.csv.Read(); err != nil {
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				err = fmt.Errorf("line %d: %w; put the cell in quotes, and double the quotes inside it", r.skipped+syntax.StartLine, syntax.Err)
			}
			return nil, 0, err
		}
		filled = len(withoutBlankEnd(record))
	}
	line, _ = r.csv.FieldPos(0)
	line += r.skipped
	if r.width == 0 {
		r.width = len(record)
	}
	switch {
	case len(record) < len(r.header) || filled > len(r.header):
		return nil, 0, fmt.Errorf("line %d: has %d cells, but the header on line %d names %d", line, len(record), r.line, len(r.header))
	case len(record) != r.width:
		return nil, 0, fmt.Errorf("line %d: has %d cells, but the first row has %d", line, len(record), r.width)
	}
	return record, line, nil
}
