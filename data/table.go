package data

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/starling-fl/starling/data/internal/table"
	"github.com/starling-fl/starling/internal/input"
)

// readTable reads all of a source's files as one table. Until they are encoded,
// its sets hold a value for each column: a number, a category's code, or NaN.
func readTable(ctx context.Context, src Source) (*parts, error) {
	var paths [len(roleNames)]table.Path
	for role, path := range []string{src.Path, src.Test.Path, src.Validation.Path} {
		paths[role] = table.Path{Key: roleKeys[role], Name: path}
	}
	t, err := table.Read(ctx, paths, src.tableOptions())
	if err != nil {
		return nil, err
	}
	all := &Set{shape: Shape{1, 1, len(t.Columns)}, siteNames: t.Sites, values: t.Values, sites: t.Owners}
	if err := all.setTargets(src.task(), labelColumn{names: t.Classes, codes: t.Labels, numbers: t.Targets}); err != nil {
		return nil, fmt.Errorf("data.label: %w", err)
	}
	all.rows = sequence(all.Len())
	p := &parts{notes: t.Notes}
	start := 0
	for role, end := range t.Ends {
		if end > start {
			p.sets[role], start = all.Subset(all.rows[start:end]), end
		}
		if s := p.sets[role]; s != nil && t.Unowned[role] {
			s.sites, s.siteNames = nil, nil
			p.note("the %s rows have no sites, since no file name or column called site gives them", roleNames[role])
		}
	}
	e := &encoder{parts: p, columns: t.Columns}
	p.encode = func() error { return e.encode(src) }
	return p, nil
}

func (src Source) tableOptions() table.Options {
	if src.Name == table.LIBSVM { // its columns have no names, text or gaps
		return table.Options{Format: src.Name, Label: "label", Numeric: !src.task().HasClasses()}
	}
	return table.Options{
		Format: src.Name, Sheet: src.Sheet, NoHeader: src.NoHeader,
		Label: cmp.Or(src.Label, "label"), TrimLabels: src.TrimLabels, Numeric: !src.task().HasClasses(),
		Site: src.Site, Drop: src.Drop, Categorical: src.Categorical,
		Missing: src.Missing, AllowGaps: src.Impute == "median",
	}
}

// encoder turns a table's columns into features, learning only from the
// training rows.
type encoder struct {
	*parts
	columns []table.Column
	fills   []float32 // for each column's gaps; nil unless they are imputed
}

func (e *encoder) encode(src Source) error {
	if src.Impute == "median" {
		if err := e.impute(); err != nil {
			return err
		}
	}
	text := slices.IndexFunc(e.columns, func(c table.Column) bool { return c.Categories != nil })
	if src.Shape != (Shape{}) {
		if text >= 0 {
			return fmt.Errorf("data.shape: column %q holds text, not pixels; add it to data.drop", e.columns[text].Name)
		}
		return nil
	}
	if src.Name == table.LIBSVM && !src.Normalize { // like arrays, its files come scaled as their makers meant
		return nil
	}
	fitted := fitScale(e.sets[training])
	var constant []string
	for i, factor := range fitted.factor {
		if factor == 0 {
			constant = append(constant, e.columns[i].Name)
		}
	}
	if len(constant) == len(e.columns) {
		return fmt.Errorf("data.path: %s: no column varies over the training rows", src.Path)
	}
	e.noteNames("columns that are constant over the training rows, and so have no effect: %s", constant)
	if text >= 0 {
		return e.spreadCategories(fitted)
	}
	if side := int(math.Sqrt(float64(len(e.columns)))); side >= 8 && side*side == len(e.columns) && e.sets[training].holdsPixels() {
		e.note("each row may be an image; data.shape: [%d, %d] reads it as one, for any model", side, side)
	}
	for c := range e.columns {
		e.addFeature(c, 0)
	}
	e.setScale(fitted)
	return nil
}

// addFeature describes the next feature: a column of numbers, or one category of a column.
func (e *encoder) addFeature(c, category int) {
	in := Input{Column: e.columns[c].Name}
	if e.fills != nil {
		in.Fill = new(e.fills[c])
	}
	if names := e.columns[c].Categories; names != nil {
		if in.Category = names[category]; in.Fill != nil {
			if *in.Fill = 0; int(e.fills[c]) == category {
				*in.Fill = 1
			}
		}
	}
	e.features = append(e.features, in)
}

// cells visits one column of a set.
func cells(s *Set, column int) func(func(*float32) bool) {
	return func(yield func(*float32) bool) {
		for _, at := range s.rows {
			if !yield(&row(s.values, at, s.shape.Channels)[column]) {
				return
			}
		}
	}
}

// impute fills gaps with the training rows' median, or commonest category. It
// finds one for every column, since new samples may have gaps where these have none.
func (e *encoder) impute() error {
	gaps := make([][]*float32, len(e.columns))
	for _, s := range e.each {
		for _, at := range s.rows {
			values := row(s.values, at, len(e.columns))
			for i, v := range values {
				if notFinite(v) {
					gaps[i] = append(gaps[i], &values[i])
				}
			}
		}
	}
	var names []string
	var known []float32
	total := 0
	for i, column := range e.columns {
		known = known[:0]
		for v := range cells(e.sets[training], i) {
			if !notFinite(*v) {
				known = append(known, *v)
			}
		}
		if len(known) == 0 {
			return fmt.Errorf("data.impute: column %q has only gaps in the training rows; add it to data.drop", column.Name)
		}
		fill := typical(known, len(column.Categories))
		for _, gap := range gaps[i] {
			*gap = fill
		}
		if e.fills = append(e.fills, fill); len(gaps[i]) > 0 {
			names, total = append(names, column.Name), total+len(gaps[i])
		}
	}
	e.noteNames(fmt.Sprintf("gaps filled from the training rows: %d, in %%s", total), names)
	return nil
}

// typical is the median of numbers, or the first of the commonest categories.
func typical(values []float32, categories int) float32 {
	if categories == 0 {
		slices.Sort(values)
		return float32((float64(values[(len(values)-1)/2]) + float64(values[len(values)/2])) / 2)
	}
	counts := make([]int, categories)
	for _, code := range values {
		counts[int(code)]++
	}
	return float32(slices.Index(counts, slices.Max(counts)))
}

// unseen is the place of a category that no training row has.
const unseen = -1

// spreadCategories gives each category of the training rows a feature of its
// own, 0 or 1, and scales the numbers beside them as fitted.
func (e *encoder) spreadCategories(fitted scale) error {
	places, wide := e.placeFeatures(fitted)
	width := len(wide.mean)
	for _, s := range e.each {
		if err := input.CheckSize(float64(s.Len()), 4*float64(s.Len())*float64(width)); err != nil {
			return fmt.Errorf("data.drop: the categories make %d features, and %w; drop the columns that have the most", width, err)
		}
		values := make([]float32, s.Len()*width)
		for i, at := range s.rows {
			features := row(values, int32(i), width)
			for c, v := range row(s.values, at, len(e.columns)) {
				if e.columns[c].Categories == nil {
					features[places[c][0]] = v
				} else if place := places[c][int(v)]; place != unseen {
					features[place] = 1
				}
			}
		}
		s.shape, s.values, s.rows, s.scale = Shape{1, 1, width}, values, sequence(s.Len()), wide
	}
	return nil
}

// placeFeatures gives the feature of each number column, and of each category.
func (e *encoder) placeFeatures(fitted scale) (places [][]int, wide scale) {
	add := func(column, category int, mean, factor float32) int {
		e.addFeature(column, category)
		wide.mean, wide.factor = append(wide.mean, mean), append(wide.factor, factor)
		return len(wide.mean) - 1
	}
	places = make([][]int, len(e.columns))
	var summary, strangers, rare []string
	for c, column := range e.columns {
		if column.Categories == nil {
			places[c] = []int{add(c, 0, fitted.mean[c], fitted.factor[c])}
			continue
		}
		counts := make([]int, len(column.Categories))
		for code := range cells(e.sets[training], c) {
			counts[int(*code)]++
		}
		first := len(wide.mean)
		for code, name := range column.Categories {
			if counts[code] == 0 {
				places[c], strangers = append(places[c], unseen), append(strangers, column.Name+": "+name)
				continue
			}
			if places[c] = append(places[c], add(c, code, 0, 1)); counts[code] == 1 {
				rare = append(rare, column.Name+": "+name)
			}
		}
		summary = append(summary, fmt.Sprintf("%s (%d)", column.Name, len(wide.mean)-first))
	}
	e.noteNames("columns read as categories, with their counts: %s", summary)
	e.noteNames("categories with one training row, which may be misspelled: %s", rare)
	e.noteNames("categories that no training row has, read as none of the others: %s", strangers)
	return places, wide
}
