package table

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// blanks are the cells of a worksheet that read as empty, and are no gaps.
// Columns count from 0, and rows from 1.
type blanks struct {
	merged     map[int][]merge // by their first rows
	uncomputed map[int]int     // for each column, the last row whose formula has no stored result

	cell    xml.StartElement // the one being read
	waiting bool             // for its formula's result
	inValue bool
}

// A merge is cells, one above another, that show the value of the first.
type merge struct {
	column, last int
	text         string
}

func newBlanks() *blanks { return &blanks{merged: map[int][]merge{}, uncomputed: map[int]int{}} }

// see takes a worksheet's tokens in order.
func (b *blanks) see(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		switch b.inValue = t.Name.Local == "v" || t.Name.Local == "t"; t.Name.Local {
		case "c":
			b.cell, b.waiting = t, false
		case "f":
			b.waiting = attribute(b.cell, "t") != "str" // a text may well be empty
		case "mergeCell":
			from, to, _ := strings.Cut(attribute(t, "ref"), ":")
			column, first, err := excelize.CellNameToCoordinates(from)
			if _, last, _ := excelize.CellNameToCoordinates(to); err == nil && last > first {
				b.merged[first] = append(b.merged[first], merge{column: column - 1, last: last})
			}
		}
	case xml.CharData:
		b.waiting = b.waiting && (!b.inValue || len(bytes.TrimSpace(t)) == 0)
	case xml.EndElement:
		if b.inValue = false; t.Name.Local == "c" && b.waiting {
			if column, row, err := excelize.CellNameToCoordinates(attribute(b.cell, "r")); err == nil {
				b.uncomputed[column-1] = row
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// blanksByTab takes those of the workbook's parts, which are keyed by partKey.
func blanksByTab(book *excelize.File, byPart map[string]*blanks) map[string]blanks {
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	stored, _ := book.Pkg.Load("xl/_rels/workbook.xml.rels")
	text, _ := stored.([]byte)
	_ = xml.Unmarshal(text, &links) // without them the cells stay empty, and are refused or counted as gaps
	targets, byTab := map[string]string{}, map[string]blanks{}
	for _, link := range links.Relationship {
		targets[link.ID] = partKey(link.Target)
	}
	for _, tab := range book.WorkBook.Sheets.Sheet {
		if found := byPart[targets[tab.ID]]; found != nil {
			byTab[tab.Name] = *found
		}
	}
	return byTab
}

func partKey(name string) string { return strings.ToLower(path.Base(name)) }

// checkFormulas refuses a column that is read, if its formulas were never worked out.
func (b *blanks) checkFormulas(s *sheet, above int, drop []string) error {
	for _, column := range slices.Sorted(maps.Keys(b.uncomputed)) {
		if row := b.uncomputed[column]; row > above && column < len(s.header) && s.header[column] != "" && !hasName(drop, s.header[column]) {
			return fmt.Errorf("row %d: column %q has a formula with no stored result, as openpyxl leaves them; open the workbook in a spreadsheet and save it, or add the column to data.drop", row, s.header[column])
		}
	}
	return nil
}

// unmerge gives each row the values that merged cells show in it.
func (b *blanks) unmerge(visit func([]string, int) error) func([]string, int) error {
	var open []merge
	return func(record []string, line int) error {
		if len(withoutBlankEnd(record)) == 0 {
			return nil
		}
		open = slices.DeleteFunc(open, func(m merge) bool { return m.last < line })
		for _, m := range open {
			record = append(record, make([]string, max(0, m.column+1-len(record)))...)
			record[m.column] = m.text
		}
		for _, m := range b.merged[line] {
			if m.column < len(record) && len(open) < excelize.MaxColumns { // only overlapping ones could be more
				m.text = record[m.column]
				open = append(open, m)
			}
		}
		return visit(record, line)
	}
}
