package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

// The formats, by their names in a config.
const (
	CSV     = "csv"
	Parquet = "parquet"
	XLSX    = "xlsx"
	LIBSVM  = "libsvm"
)

const (
	maxLineBytes = 16 << 20
	maxColumns   = 1 << 20
)

// A sheet is rows of text under a header. It is all that a format provides.
type sheet struct {
	header   []string
	line     int    // of the header, or 0 if it stands on none
	unit     string // what lines are called: "line" or "row"
	mostRows int    // so that the values are allocated once; 0 if unknown
	// scan visits the rows under the header. It may reuse the record.
	scan func(ctx context.Context, visit func(record []string, line int) error) error

	separator rune // of a CSV
	ragged    bool // rows leave out the empty cells at their ends
	numbered  bool // the header is made up
	widest    int  // the line that a made-up header takes its width from
	doubtful  bool // nothing shows that the header is not a row of data
	tab       string
	notes     []string

	name  string // for messages, where a path holds several sheets
	stem  string // the file's name, for a site that has no better one
	place        // what the file's path says
}

func (s *sheet) has(name string) bool {
	return hasName(s.header, name) || hasName(s.columns, name)
}

func hasName(names []string, name string) bool {
	key := phrase.Fold(name)
	return slices.ContainsFunc(names, func(other string) bool { return phrase.Fold(other) == key })
}

// errorf words a problem on one of the sheet's lines, or on none if that is 0.
func (s *sheet) errorf(line int, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if line > 0 {
		err = fmt.Errorf("%s %d: %w", s.unit, line, err)
	}
	return err
}

// in puts a place before each of the problems that err holds.
func in(where string, err error) error {
	if err == nil || where == "" {
		return err
	}
	problems := input.Problems(err)
	for i, problem := range problems {
		problems[i] = fmt.Errorf("%s: %w", where, problem)
	}
	return errors.Join(problems...)
}

// survey finds the sheets of a file, without reading their rows.
func (r *reader) survey(ctx context.Context, path string) ([]*sheet, error) {
	format, err := formatOf(ctx, path, r.Format)
	if err != nil {
		return nil, err
	}
	var s *sheet
	switch format {
	case XLSX:
		return surveyXLSX(ctx, path, r.Options)
	case Parquet:
		s, err = surveyParquet(path, r.Options)
	case LIBSVM:
		s, err = r.sparse.survey(ctx, path)
	default:
		s, err = surveyCSV(ctx, path, r.Options)
	}
	return []*sheet{s}, err
}

// otherPacking matches the first five bytes, in hexadecimal, of files that are compressed, and not by gzip.
var otherPacking = regexp.MustCompile(`^(425a683.31|fd377a585a|28b52ffd)`)

// formatOf goes by a file's first bytes, so that the files of one data set may
// differ in format.
func formatOf(ctx context.Context, path, named string) (string, error) {
	file, err := input.OpenPath(ctx, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 5)) // a failure recurs when the file is read
	format := named
	switch extension := strings.ToLower(filepath.Ext(trimGzip(path))); {
	case otherPacking.MatchString(fmt.Sprintf("%x", start)):
		return "", errors.New("is compressed with bzip2, xz or Zstandard; unpack it, or compress it with gzip")
	case bytes.Equal(start, []byte("ARROW")) && !slices.Contains(textExtensions, extension):
		return "", errors.New("is a Feather or Arrow file; save it as Parquet, as in pd.read_feather(f).to_parquet(...)")
	case strings.HasPrefix(extension, ".json") && bytes.IndexAny(start, "[{") == 0:
		return "", errors.New("is JSON; save it as CSV, as in pd.read_json(f).to_csv(...), or set data.name: leaf if it is LEAF's")
	case named == LIBSVM:
	case bytes.Equal(start, []byte("PAR1\x15")):
		format = Parquet
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		format = XLSX
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("is an old .xls workbook, or has a password; save it as .xlsx, without one")
	case slices.Contains(textExtensions, extension):
		format = CSV
	}
	if file.Gzipped && (format == Parquet || format == XLSX) {
		return "", errors.New("is gzipped, which only a text table may be; unpack it")
	}
	return format, nil
}

// unlessDamaged turns a library's panic over a malformed file into an error.
func unlessDamaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("is damaged: %v", cause)
	}
}

func withoutBlankEnd(record []string) []string {
	for len(record) > 0 && strings.TrimSpace(record[len(record)-1]) == "" {
		record = record[:len(record)-1]
	}
	return record
}
