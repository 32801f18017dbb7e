package topology

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxFileBytes = 128 << 20
	maxFields    = 15_000_000 // five million weighted edges
)

// row is a line of an edge list that holds something.
type row struct {
	line   int
	fields []string
}

func (r row) field(column int) string {
	if column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	var text strings.Builder
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	if _, err := io.Copy(&text, io.LimitReader(decoded, maxFileBytes+1)); err != nil {
		return "", err
	}
	if text.Len() > maxFileBytes {
		return "", fmt.Errorf("larger than the limit of %d MiB for an edge list", maxFileBytes>>20)
	}
	return text.String(), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// splitRows cuts text into rows of trimmed fields, less comments, NetworkX's
// data dicts, and the empty rows and columns of a spreadsheet. It also reports
// whether mere spaces separate the fields.
func splitRows(text string) (rows []row, spaced bool, err error) {
	text = norm.NFC.String(lineEnds.Replace(text))
	separator := findSeparator(text)
	fieldCount, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, "#") && errorCell.MatchString(line) { // or it could pass for a comment
			return nil, false, fmt.Errorf("line %d holds a spreadsheet's error in place of a value", number)
		}
		if line = content(line); line == "" {
			continue
		}
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, false, fmt.Errorf("line %d is not UTF-8 text; save the file as plain text or CSV in UTF-8", number)
		}
		if fieldCount += 1 + strings.Count(line, string(separator)); fieldCount > maxFields {
			return nil, false, fmt.Errorf("line %d: past the limit of %d fields for an edge list", number, maxFields)
		}
		fields, err := splitFields(line, separator)
		if err != nil {
			return nil, false, fmt.Errorf("line %d: %w", number, err)
		}
		if len(fields) > 0 {
			rows = append(rows, row{number, fields})
		}
	}
	dropEmptyColumns(rows)
	return rows, separator == ' ', nil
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

// content returns a line less its comment and data dict.
func content(line string) string {
	if strings.HasPrefix(strings.TrimLeft(line, " \t\""), "#") {
		return ""
	}
	line = strings.TrimRight(line, " \n")
	if strings.HasSuffix(line, "}") {
		if brace := dataDict.FindStringIndex(line); brace != nil {
			line = line[:brace[0]]
		}
	}
	if strings.Contains(line, "#") {
		line = trailingComment.ReplaceAllString(line, "")
	}
	return line
}

var (
	dataDict        = regexp.MustCompile(`\{['"}]`)
	errorCell       = regexp.MustCompile(`#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)`)
	trailingComment = regexp.MustCompile(`\s#\s[^"]*$`)
	// NetworkX writes a grid's labels as "(0, 1)".
	spacedField = regexp.MustCompile(`"[^"]*"|\([^)]*\)\S*|\S+`)
	tupleField  = regexp.MustCompile(`(\([^)]*\)|[^,])+`)
	enclosed    = regexp.MustCompile(`"[^"]*"|\([^)]*\)`)
	// Cells between tabs that are empty or hold a space.
	oddCell = regexp.MustCompile(`(^|\t)\t|\S +\S`)
	// "0 1 0,5" has a decimal comma, not a comma between two labels.
	spacedNumbers = regexp.MustCompile(`^\s*\d+\s+\d+\s+-?\d+,\d`)
)

// findSeparator returns the first separator that most of the first lines have,
// or a space, which stands for any white space.
func findSeparator(text string) rune {
	var lines []string
	tabsMatter := false
	for line := range strings.Lines(text) {
		line = content(line)
		if strings.Trim(line, " \t,;|") == "" {
			continue
		}
		line = enclosed.ReplaceAllString(line[:min(len(line), 1000)], "x")
		tabsMatter = tabsMatter || strings.Contains(line, "\t") && oddCell.MatchString(line)
		if lines = append(lines, strings.TrimSpace(line)); len(lines) == 200 {
			break
		}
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
