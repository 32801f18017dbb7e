// Package table reads CSV files of labelled rows, as people really save them.
//
// It finds the separator and the header, and decides whether each column holds
// numbers or categories. It fits nothing, since the rows are not yet split:
// gaps stay NaN and categories stay codes. What could be read in two ways is
// an error that names the line.
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

// Options name columns, in any letter case.
type Options struct {
	Label, Site       string
	Drop, Categorical []string
	AllowGaps         bool
}

// File is a CSV file, and the config key that named it.
type File struct{ Key, Path string }

// Table holds the rows of several files, one file after another.
type Table struct {
	Columns        []Column
	Values         []float32 // row by row: a number, an index into Categories, or NaN for a gap
	Labels, Owners []int32   // indices into Classes and Sites; Owners is nil without a site column
	Classes, Sites []string
	Ends           []int // the row after each file's last
	Notes          []string
}

// Column is one feature.
type Column struct {
	Name       string
	Categories []string // nil for numbers
}

type reader struct {
	Options
	Table
	features    []*column
	label, site *column
}

// Read reads the files. The first decides the columns and classes, and the
// others are matched to it by name.
func Read(ctx context.Context, files []File, o Options) (*Table, error) {
	r := reader{Options: o}
	layouts := make([]*layout, len(files))
	rows := 0
	for i, file := range files {
		var err error
		if layouts[i], err = survey(ctx, file.Path, o.Label); err != nil {
			return nil, file.wrap(err)
		}
		rows += layouts[i].mostRows
	}
	if err := r.chooseColumns(layouts[0]); err != nil {
		return nil, err
	}
	if err := input.CheckSize(float64(rows), 4*float64(rows)*float64(len(r.features))); err != nil {
		return nil, files[0].wrap(err)
	}
	r.Values = make([]float32, 0, rows*len(r.features))
	for i, file := range files {
		if err := r.readFile(ctx, layouts[i]); err != nil {
			return nil, file.wrap(err)
		}
	}
	r.finish()
	return &r.Table, nil
}

// wrap names the file in each of the problems that err holds.
func (f File) wrap(err error) error {
	const shown = 10
	problems := input.Problems(err)
	if more := len(problems) - shown; more > 0 {
		problems = append(problems[:shown], fmt.Errorf("and %d more problems", more))
	}
	for i, problem := range problems {
		problems[i] = fmt.Errorf("%s: %s: %w", f.Key, f.Path, problem)
	}
	return errors.Join(problems...)
}

// chooseColumns gives each column of the first file its role.
func (r *reader) chooseColumns(l *layout) error {
	var problems []error
	named := func(key string, names ...string) {
		for _, name := range names {
			if !l.has(name) {
				problems = append(problems, fmt.Errorf("%s: %s has no column %q; its columns are %s", key, l.path, name, input.List(l.header)))
			}
		}
	}
	named("data.drop", r.Drop...)
	named("data.categorical", r.Categorical...)
	dropped, declared := foldedSet(r.Drop), foldedSet(r.Categorical)
	r.label = newColumn(r.Label, labelRole, declared)
	if r.Site != "" {
		named("data.site", r.Site)
		r.site = newColumn(r.Site, siteRole, declared)
	}
	if dropped[phrase.Fold(r.Label)] || phrase.Fold(r.Site) == phrase.Fold(r.Label) {
		problems = append(problems, fmt.Errorf("data.label: column %q is the label, so it cannot also be in data.drop or data.site", r.Label))
	}
	for i, name := range l.header {
		switch key := phrase.Fold(name); {
		case key == "":
			r.note("column %d has no name, like a row index, and is left out", i+1)
		case !dropped[key] && key != phrase.Fold(r.Label) && key != phrase.Fold(r.Site):
			r.features = append(r.features, newColumn(name, featureRole, declared))
		}
	}
	if len(r.features) == 0 {
		problems = append(problems, fmt.Errorf("data.path: %s has no column left to learn from", l.path))
	}
	return errors.Join(problems...)
}

func (r *reader) columns() []*column {
	all := append(slices.Clone(r.features), r.label)
	if r.site != nil {
		all = append(all, r.site)
	}
	return all
}

// bind finds each column's place in a file's header.
func (r *reader) bind(l *layout) error {
	wanted, dropped := map[string]*column{}, foldedSet(r.Drop)
	for _, c := range r.columns() {
		c.field, c.tally = -1, tally{}
		wanted[phrase.Fold(c.name)] = c
	}
	var problems []error
	for i, name := range l.header {
		switch c := wanted[phrase.Fold(name)]; {
		case c != nil && c.field >= 0:
			return fmt.Errorf("line %d: columns %d and %d are both called %q; rename one", l.line, c.field+1, i+1, name)
		case c != nil:
			c.field = i
		case name != "" && !dropped[phrase.Fold(name)]:
			problems = append(problems, fmt.Errorf("line %d: column %q is not in the training file", l.line, name))
		}
	}
	for _, c := range r.columns() {
		if c.field < 0 {
			problems = append(problems, fmt.Errorf("line %d: the training file's column %q is missing", l.line, c.name))
		}
	}
	return errors.Join(problems...)
}

func (r *reader) readFile(ctx context.Context, l *layout) error {
	if err := r.bind(l); err != nil {
		return err
	}
	records, err := l.open(ctx)
	if err != nil {
		return err
	}
	defer records.Close()
	start := len(r.Labels)
	for {
		record, line, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if err := r.add(record, line); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	if len(r.Labels) == start {
		return fmt.Errorf("has no rows under the header on line %d", l.line)
	}
	r.Ends = append(r.Ends, len(r.Labels))
	problems := []error{checkDecimalMarks(r.features, l.separator)}
	for _, c := range r.columns() {
		problems = append(problems, c.settle())
	}
	return errors.Join(problems...)
}

func (r *reader) add(record []string, line int) error {
	// The label comes first: a row without one, such as a total, is not cured by filling its gaps.
	label, err := r.label.readName(record, line)
	if err != nil {
		return err
	}
	for _, c := range r.features {
		value, err := c.read(record, line)
		if err != nil {
			return err
		}
		if math.IsNaN(value) && !r.AllowGaps {
			return fmt.Errorf("column %q has a gap (%q); fill it, add the column to data.drop, or set data.impute: median", c.name, record[c.field])
		}
		r.Values = append(r.Values, float32(value))
	}
	r.Labels = append(r.Labels, label)
	if r.site != nil {
		site, err := r.site.readName(record, line)
		if err != nil {
			return err
		}
		r.Owners = append(r.Owners, site)
	}
	return nil
}

// finish renumbers every category in sorted order, so that the order of rows
// does not decide it.
func (r *reader) finish() {
	r.Classes = r.label.renumber(r.Labels)
	if r.site != nil {
		r.Sites = r.site.renumber(r.Owners)
	}
	r.Columns = make([]Column, len(r.features))
	for i, c := range r.features {
		r.Columns[i].Name = c.name
		if c.kind != categories {
			continue
		}
		var rank []int32
		r.Columns[i].Categories, rank = c.sorted()
		for at := i; at < len(r.Values); at += len(r.features) {
			if code := r.Values[at]; !math.IsNaN(float64(code)) {
				r.Values[at] = float32(rank[int(code)])
			}
		}
	}
	for _, c := range r.columns() {
		if c.respelled[0] != "" {
			r.note("column %q: %q and %q are read as one value; list the column in data.categorical to tell them apart", c.name, c.respelled[0], c.respelled[1])
		}
	}
	r.noteIdentifiers()
}

// noteIdentifiers warns of numbers that name rows. In a file sorted by class
// they give the label away.
func (r *reader) noteIdentifiers() {
	const enoughRows = 20
	var suspects []string
	width, rows := len(r.features), r.Ends[0]
	for i, c := range r.features {
		counts := rows >= enoughRows
		for row := 1; counts && row < rows; row++ {
			step := float64(r.Values[row*width+i] - r.Values[(row-1)*width+i])
			counts = step >= 1 && step == math.Trunc(step)
		}
		name := phrase.Fold(c.name)
		if c.kind == numbers && (counts || name == "id" || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, " id")) {
			suspects = append(suspects, c.name)
		}
	}
	if len(suspects) > 0 {
		r.note("used as features, but look like identifiers, which can give the label away: %s; add them to data.drop if so", input.List(suspects))
	}
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func foldedSet(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[phrase.Fold(name)] = true
	}
	return set
}
