package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// sparse reads LIBSVM's lines of "label index:value index:value". A file does
// not say how many columns it has, so all the files of a data set settle that.
type sparse struct {
	fromZero bool
	highest  int
	sheets   []*sheet
}

func (f *sparse) survey(ctx context.Context, path string) (*sheet, error) {
	s := &sheet{unit: "line"}
	err := eachSparseRow(ctx, path, func(_ string, entries []entry, _ int) error {
		for _, e := range entries {
			f.fromZero, f.highest = f.fromZero || e.index == 0, max(f.highest, e.index)
		}
		s.mostRows++
		return nil
	})
	if err == nil && s.mostRows == 0 {
		err = errors.New("has no rows")
	}
	s.scan = func(ctx context.Context, visit func([]string, int) error) error { return f.scan(ctx, path, visit) }
	f.sheets = append(f.sheets, s)
	return s, err
}

// nameColumns gives the sheets their header, once all have been surveyed.
func (f *sparse) nameColumns(label string) {
	header := append([]string{label}, namesFrom(f.lowest(), f.highest)...)
	for _, s := range f.sheets {
		s.header, s.numbered = header, true
	}
}

func (f *sparse) lowest() int {
	if f.fromZero {
		return 0
	}
	return 1
}

func (f *sparse) scan(ctx context.Context, path string, visit func([]string, int) error) error {
	record := slices.Repeat([]string{"0"}, 2+f.highest-f.lowest())
	return eachSparseRow(ctx, path, func(label string, entries []entry, line int) error {
		if len(entries) > 0 && (entries[0].index < f.lowest() || entries[len(entries)-1].index > f.highest) {
			return fmt.Errorf("line %d: changed while it was read", line)
		}
		record[0] = label
		for _, e := range entries {
			record[1+e.index-f.lowest()] = e.value
		}
		err := visit(record, line)
		for _, e := range entries {
			record[1+e.index-f.lowest()] = "0"
		}
		return err
	})
}

type entry struct {
	index int
	value string
}

// eachSparseRow visits each row's entries, in the order of their indices.
func eachSparseRow(ctx context.Context, path string, visit func(label string, entries []entry, line int) error) error {
	var entries []entry
	return eachLine(ctx, path, func(raw []byte, line int) (err error) {
		text, _, _ := strings.Cut(string(raw), "#")
		fields := strings.Fields(text)
		if len(fields) == 0 {
			return nil
		}
		if entries, err = parseEntries(entries[:0], fields); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return visit(fields[0], entries, line)
	})
}

func parseEntries(entries []entry, fields []string) ([]entry, error) {
	const form = `a LIBSVM row is one label, then index:value for each feature, as in "+1 1:0.5 3:2"`
	if strings.ContainsAny(fields[0], ",;:") {
		return nil, fmt.Errorf("%.60q is not one label; %s", fields[0], form)
	}
	for _, field := range fields[1:] {
		name, value, _ := strings.Cut(field, ":")
		if strings.EqualFold(name, "qid") { // a ranking's query, and no feature
			continue
		}
		index, err := strconv.ParseUint(name, 10, 63)
		if _, _, ok := parseNumber(value); !ok || err != nil {
			return nil, fmt.Errorf("%.60q is not an index and a number; %s", field, form)
		}
		if index >= maxColumns {
			return nil, fmt.Errorf("the index %d is past the limit of %d columns", index, maxColumns)
		}
		entries = append(entries, entry{int(index), value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.index - b.index })
	for i := 1; i < len(entries); i++ {
		if entries[i].index == entries[i-1].index {
			return nil, fmt.Errorf("has the index %d twice", entries[i].index)
		}
	}
	return entries, nil
}
