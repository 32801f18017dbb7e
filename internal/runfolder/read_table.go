package runfolder

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headerWindow is how far into a table its header may lie, and how long a torn row may be.
const headerWindow = 64 << 10

// readTable visits the rows of a table as we wrote it or as a spreadsheet saved
// it again. Unless the run has ended, a last line without its newline is still
// being written, or was torn by a kill, and is left out.
func readTable[Row any](path string, ended bool, columns []column[Row], blank Row, visit func(Row)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var source io.Reader = file
	if !ended {
		if source, err = wholeLines(file); err != nil {
			return err
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), headerWindow)
	start, err := text.Peek(headerWindow)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(start) == 0 && !ended {
		return nil
	}
	if err := parseTable(text, start, columns, blank, visit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func wholeLines(file *os.File) (io.Reader, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	from := max(0, size-headerWindow)
	tail, err := io.ReadAll(io.NewSectionReader(file, from, size-from))
	return io.NewSectionReader(file, 0, from+int64(bytes.LastIndexByte(tail, '\n')+1)), err
}

func parseTable[Row any](text *bufio.Reader, start []byte, columns []column[Row], blank Row, visit func(Row)) error {
	h, err := findHeader(start)
	if err != nil {
		return err
	}
	places := make([]int, len(columns))
	for i, c := range columns {
		if places[i] = slices.Index(h.names, c.name); places[i] < 0 && !c.optional {
			return fmt.Errorf("line %d: the header has no column %q", h.line, c.name)
		}
	}
	if _, err := text.Discard(h.end); err != nil {
		return err
	}
	reader := newCSVReader(text, h.separator)
	row := new(Row)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		used := usedCells(cells)
		if used == 0 {
			continue
		}
		*row = blank
		if used > len(h.names) || len(cells) < len(h.names) {
			err = fmt.Errorf("%d cells under a header of %d", len(cells), len(h.names))
		} else {
			err = parseRow(row, cells, columns, places, h.separator != ',')
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("line %d: %w", h.line+line, err)
		}
		visit(*row)
	}
}

func parseRow[Row any](row *Row, cells []string, columns []column[Row], places []int, decimalComma bool) error {
	for i, c := range columns {
		if places[i] < 0 {
			continue
		}
		cell := strings.TrimSpace(cells[places[i]])
		if decimalComma && !c.text {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		if err := c.parse(row, cell); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

type header struct {
	names     []string
	separator rune
	line, end int // its number, and the offset of the next line
}

// findHeader looks for the line that names the round column, which every table has.
func findHeader(start []byte) (header, error) {
	var h header
	if bytes.Contains(start, []byte("\r")) && !bytes.Contains(start, []byte("\n")) {
		return h, errors.New(`its lines end as in "CSV (Macintosh)": save it as "CSV UTF-8"`)
	}
	for line := range bytes.Lines(start) {
		h.line++
		h.end += len(line)
		for _, h.separator = range ",;\t|" {
			names, _ := newCSVReader(bytes.NewReader(line), h.separator).Read()
			for i, name := range names {
				names[i] = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "_")
			}
			if h.names = names[:usedCells(names)]; len(h.names) >= len(weightColumns) && slices.Contains(h.names, "round") {
				return h, nil
			}
		}
	}
	return h, errors.New(`found no header with a "round" column: save it as CSV, with its first row`)
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = separator, -1, true, true
	return reader
}

// usedCells counts the cells up to the last that is not empty.
func usedCells(cells []string) int {
	n := len(cells)
	for n > 0 && strings.TrimSpace(cells[n-1]) == "" {
		n--
	}
	return n
}
