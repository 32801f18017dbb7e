package table

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/starling-fl/starling/internal/input"
)

// byteOrderMark stands inside a file that was joined from others.
var byteOrderMark = []byte("\ufeff")

// eachLine visits the lines of a text file, and holds it to the limits.
func eachLine(ctx context.Context, path string, visit func(text []byte, line int) error) error {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(input.Text(file))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	line, size := 1, int64(0)
	for ; scanner.Scan(); line++ {
		if size += int64(len(scanner.Bytes())) + 1; size > input.MaxBytes {
			return fmt.Errorf("holds more than the limit of %d GiB of text", input.MaxBytes>>30)
		}
		if err := visit(bytes.TrimPrefix(scanner.Bytes(), byteOrderMark), line); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: is longer than the limit of %d MiB", line, maxLineBytes>>20)
	}
	return input.Cause(scanner.Err())
}

// surveyCSV finds the separator and the header together, in a first, quick pass.
func surveyCSV(ctx context.Context, path string, o Options) (*sheet, error) {
	var head []byte
	lines, size := 0, 0
	err := eachLine(ctx, path, func(text []byte, line int) error {
		if line <= headLines && len(head) < maxLineBytes {
			head = append(append(head, text...), '\n')
		}
		lines, size = line, size+len(text)+1
		return nil
	})
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, errors.New("is not a text table; save it as CSV in UTF-8, as Parquet or as .xlsx")
	}
	separators := ",;\t| "
	if o.NoHeader {
		separators = "\t;|, " // beside another separator, commas are decimal marks
	}
	s := &sheet{unit: "line"}
	above, err := s.findHeader(func(yield func([]headRow) bool) {
		for _, separator := range separators {
			if !yield(splitHead(head, separator)) {
				return
			}
		}
	}, o)
	if err != nil {
		return nil, err
	}
	s.mostRows = min(lines, size/len(s.header))
	s.scan = func(ctx context.Context, visit func([]string, int) error) error {
		return scanCSV(ctx, path, s.separator, above, visit)
	}
	return s, nil
}

func splitHead(head []byte, separator rune) (rows []headRow) {
	records := newCSV(bytes.NewReader(head), separator)
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return rows
		}
		if record = withoutBlankEnd(record); err != nil || len(record) == 0 {
			continue
		}
		line, _ := records.FieldPos(0)
		rows = append(rows, newHeadRow(record, line, bytes.Count(head[:records.InputOffset()], []byte("\n")), separator))
	}
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return records
}

func scanCSV(ctx context.Context, path string, separator rune, above int, visit func([]string, int) error) error {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReaderSize(input.Text(file), 1<<16)
	for range above {
		_, _ = text.ReadBytes('\n') // a failure recurs at the first row
	}
	for records := newCSV(&withoutMarks{lines: text}, separator); ; {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w; put the cell in quotes, and double the quotes inside it", above+syntax.StartLine, syntax.Err)
		}
		if err != nil {
			return err
		}
		line, _ := records.FieldPos(0)
		if err := visit(record, above+line); err != nil {
			return err
		}
	}
}

// withoutMarks reads lines without their byte-order marks.
type withoutMarks struct {
	lines *bufio.Reader
	rest  []byte
}

func (u *withoutMarks) Read(p []byte) (int, error) {
	if len(u.rest) == 0 {
		line, err := u.lines.ReadSlice('\n')
		if u.rest = bytes.TrimPrefix(line, byteOrderMark); len(u.rest) == 0 {
			return 0, err
		}
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}
