package topology

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxFields = 15_000_000 // five million weighted edges

// row is a line of a table that holds something.
type row struct {
	line   int
	fields []string
	weight string // from NetworkX's data dict
	quoted bool   // whether the first field was
}

func (r row) field(column int) string {
	if column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

func column(rows []row, index int) []string {
	cells := make([]string, len(rows))
	for k, r := range rows {
		cells[k] = r.field(index)
	}
	return cells
}

func widths(rows []row) (least, most int) {
	least = math.MaxInt
	for _, r := range rows {
		least, most = min(least, len(r.fields)), max(most, len(r.fields))
	}
	return least, most
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// splitRows cuts text into rows of trimmed fields, less comments, NetworkX's
// data dicts, and the empty rows and columns of a spreadsheet. It also reports
// whether mere spaces separate the fields.
func splitRows(text string) (rows []row, spaced bool, err error) {
	separator := findSeparator(text)
	fieldCount, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, "#") && errorCell.MatchString(line) { // or it could pass for a comment
			return nil, false, fmt.Errorf("line %d holds a spreadsheet's error in place of a value", number)
		}
		line, weight := content(line)
		if line == "" {
			continue
		}
		if err := checkText(line, number); err != nil {
			return nil, false, err
		}
		if fieldCount += 1 + strings.Count(line, string(separator)); fieldCount > maxFields {
			return nil, false, fmt.Errorf("line %d: past the limit of %d fields", number, maxFields)
		}
		fields, err := splitFields(line, separator)
		if err != nil {
			return nil, false, fmt.Errorf("line %d: %w", number, err)
		}
		if len(fields) > 0 {
			rows = append(rows, row{number, fields, weight, line[0] == '"'})
		}
	}
	dropEmptyColumns(rows)
	return rows, separator == ' ', nil
}

func checkText(line string, number int) error {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return fmt.Errorf("line %d is not UTF-8 text; save the file as plain text or CSV in UTF-8", number)
	}
	return nil
}

func dropEmptyColumns(rows []row) {
	var used []bool
	for _, r := range rows {
		for column, field := range r.fields {
			if column == len(used) {
				used = append(used, false)
			}
			used[column] = used[column] || field != ""
		}
	}
	for k, r := range rows {
		rows[k].fields = r.fields[:0]
		for column, field := range r.fields {
			if used[column] {
				rows[k].fields = append(rows[k].fields, field)
			}
		}
	}
}

// content returns a line less its comment and data dict, and the dict's weight.
func content(line string) (rest, weight string) {
	if strings.HasPrefix(strings.TrimLeft(line, " \t\""), "#") || strings.HasPrefix(line, "% ") {
		return "", ""
	}
	line = strings.TrimRight(line, " \n")
	if strings.HasSuffix(line, "}") {
		if brace := dataDict.FindStringIndex(line); brace != nil {
			if found := dictWeight.FindStringSubmatch(line[brace[0]:]); found != nil {
				weight = found[1]
			}
			line = line[:brace[0]]
		}
	}
	if strings.Contains(line, "#") {
		line = trailingComment.ReplaceAllString(line, "")
	}
	return line, weight
}

var (
	dataDict        = regexp.MustCompile(`\{['"}]`)
	dictWeight      = regexp.MustCompile(`['"]weight['"]: *(?:np\.\w+\()?['"]?([^,})'"]+)`)
	errorCell       = regexp.MustCompile(`#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)`)
	trailingComment = regexp.MustCompile(`\s#\s[^"]*$`)
	// NetworkX writes a grid's labels as "(0, 1)".
	spacedField = regexp.MustCompile(`"[^"]*"|\([^)]*\)\S*|\S+`)
	tupleField  = regexp.MustCompile(`(\([^)]*\)|[^,])+`)
	enclosed    = regexp.MustCompile(`"[^"]*"|\([^)]*\)`)
	// Cells between tabs that are empty or hold a space.
	oddCell = regexp.MustCompile(`(^|\t)\t|\S +\S`)
	// "0 1 0,5" has a decimal comma, not a comma between two labels.
	spacedNumbers = regexp.MustCompile(`^\s*\d+\s+\d+\s+-?\d+,\d|^\s*\d+(,\d+)?(\s+\d+(,\d+)?){2,}\s*$`)
)

// findSeparator returns the first separator that most of the first lines have,
// or a space, which stands for any white space.
func findSeparator(text string) rune {
	var lines []string
	tabsMatter := false
	for line := range strings.Lines(text) {
		line, _ = content(line)
		if strings.Trim(line, " \t,;|") == "" {
			continue
		}
		line = enclosed.ReplaceAllString(line[:min(len(line), 1000)], "x")
		tabsMatter = tabsMatter || strings.Contains(line, "\t") && oddCell.MatchString(line)
		if lines = append(lines, strings.TrimSpace(line)); len(lines) == 200 {
			break
		}
	}
	if isByNetworkX(text) { // most of its neighbour lists may be one label
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.ContainsAny(line, " \t,;|") })
	}
	for _, separator := range "\t;|," {
		votes := 0
		for _, line := range lines {
			if strings.ContainsRune(line, separator) && (separator != ',' || !spacedNumbers.MatchString(line)) {
				votes++
			}
		}
		if 2*votes < len(lines) || votes == 0 {
			continue
		}
		if separator == '\t' && !tabsMatter { // people who type mix tabs with spaces
			break
		}
		return separator
	}
	return ' '
}

func splitFields(line string, separator rune) (fields []string, err error) {
	switch {
	case separator == ' ' && strings.ContainsAny(line, `"(`):
		fields = spacedField.FindAllString(line, -1)
	case separator == ' ':
		fields = strings.Fields(line)
	case strings.Contains(line, `"`):
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
		if fields, err = reader.Read(); err != nil {
			return nil, errors.New("a quotation mark is out of place or never closed")
		}
	case separator == ',' && strings.HasPrefix(line, "("):
		fields = tupleField.FindAllString(line, -1)
	default:
		fields = strings.Split(line, string(separator))
	}
	for k, field := range fields {
		fields[k] = strings.TrimSpace(strings.Trim(field, `"`))
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields, nil
}

// isNumber allows a decimal comma, and no names such as "Nan" or "inf".
func isNumber(field string) bool {
	_, err := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64)
	return err == nil && strings.ContainsAny(field, "0123456789")
}

// cellValue reads a weight: a number, a fraction such as 1/3, or a truth value.
func cellValue(cell string) (value float64, ok bool) {
	switch above, below, divided := strings.Cut(cell, "/"); {
	case cell == "0" || strings.EqualFold(cell, "false"):
		return 0, true
	case cell == "1" || strings.EqualFold(cell, "true"):
		return 1, true
	case divided:
		top, topOK := wholeNumber(above)
		bottom, bottomOK := wholeNumber(below)
		return float64(top) / float64(bottom), topOK && bottomOK && bottom != 0
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return value, err == nil && strings.ContainsAny(cell, "0123456789")
}

func isValue(cell string) bool {
	_, ok := cellValue(cell)
	return ok
}

// weightOf is NaN for a cell that holds no weight.
func weightOf(cell string) float64 {
	if cell != "" {
		if value, ok := cellValue(cell); ok {
			return value
		}
	}
	return math.NaN()
}
