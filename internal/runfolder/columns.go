package runfolder

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/task"
)

// tableFiles is the order of writing. rounds.csv is last, so a round that it
// names is whole in the other tables.
var tableFiles = []string{ServersFile, WeightsFile, ExclusionsFile, RoundsFile}

// column ties a column's name to a field of a row, for writing and for reading.
type column[Row any] struct {
	name     string
	format   func(*Row) string
	parse    func(*Row, string) error
	optional bool // a reader goes on without it
	text     bool
}

// readable returns every column that a reader of these tables looks for.
func (c Columns) readable() Columns {
	c.Virtual, c.Validation = true, true
	return c
}

func roundColumns(c Columns) []column[Round] {
	columns := []column[Round]{
		count("round", func(r *Round) *int { return &r.Round }),
		figure("train_loss", func(r *Round) *Figure { return &r.TrainLoss }),
	}
	columns = append(columns, scoreColumns(c.task, Train, (*Round).slot)...)
	columns = append(columns, figure("test_loss", func(r *Round) *Figure { return &r.TestLoss }))
	columns = append(columns, scoreColumns(c.task, Test, (*Round).slot)...)
	columns = append(columns,
		figure("consensus_error", func(r *Round) *Figure { return &r.ConsensusError }),
		count("samples_trained", func(r *Round) *int64 { return &r.SamplesTrained }),
		count("messages_sent", func(r *Round) *int64 { return &r.MessagesSent }),
		count("bytes_sent", func(r *Round) *int64 { return &r.BytesSent }),
		figure("seconds", func(r *Round) *Figure { return &r.Seconds }),
	)
	if c.Virtual {
		columns = append(columns, optional(figure("virtual_seconds", func(r *Round) *Figure { return &r.VirtualSeconds })))
	}
	columns = append(columns, optional(figure("compute_seconds", func(r *Round) *Figure { return &r.ComputeSeconds })))
	if c.Validation {
		columns = append(columns, optional(figure("validation_loss", func(r *Round) *Figure { return &r.ValidationLoss })))
		columns = append(columns, scoreColumns(c.task, Validation, (*Round).slot)...)
	}
	return append(columns, measureColumns(c.Measures, func(r *Round) *map[string]Figure { return &r.Measures })...)
}

// inRound is a row of a table that has several rows for each round.
type inRound[Row any] struct {
	round int
	row   Row
}

func roundOf[Row any]() column[inRound[Row]] {
	return count("round", func(r *inRound[Row]) *int { return &r.round })
}

func serverColumns(c Columns) []column[inRound[ServerRow]] {
	type row = inRound[ServerRow]
	in := func(r *row, on Split, score task.Score) slot { return r.row.slot(on, score) }
	columns := []column[row]{
		roundOf[ServerRow](),
		count("server", func(r *row) *int { return &r.row.Server }),
		figure("train_loss", func(r *row) *Figure { return &r.row.TrainLoss }),
	}
	columns = append(columns, scoreColumns(c.task, Train, in)...)
	columns = append(columns, figure("test_loss", func(r *row) *Figure { return &r.row.TestLoss }))
	columns = append(columns, scoreColumns(c.task, Test, in)...)
	columns = append(columns,
		figure("consensus_error", func(r *row) *Figure { return &r.row.ConsensusError }),
		figure("centrality", func(r *row) *Figure { return &r.row.Centrality }),
		count("samples_trained", func(r *row) *int64 { return &r.row.SamplesTrained }),
		count("messages_sent", func(r *row) *int64 { return &r.row.MessagesSent }),
		count("bytes_sent", func(r *row) *int64 { return &r.row.BytesSent }),
		figure("seconds", func(r *row) *Figure { return &r.row.Seconds }),
	)
	if c.Virtual {
		columns = append(columns, optional(figure("virtual_seconds", func(r *row) *Figure { return &r.row.VirtualSeconds })))
	}
	return append(columns, measureColumns(c.ServerMeasures, func(r *row) *map[string]Figure { return &r.row.Measures })...)
}

var weightColumns = []column[inRound[Weight]]{
	roundOf[Weight](),
	count("server", func(r *inRound[Weight]) *int { return &r.row.Server }),
	count("neighbor", func(r *inRound[Weight]) *int { return &r.row.Neighbor }),
	figure("weight", func(r *inRound[Weight]) *Figure { return (*Figure)(&r.row.Weight) }),
}

var exclusionColumns = []column[inRound[Exclusion]]{
	roundOf[Exclusion](),
	text("actor", func(r *inRound[Exclusion]) *string { return &r.row.Actor }),
	text("excluded", func(r *inRound[Exclusion]) *string { return &r.row.Excluded }),
	text("reason", func(r *inRound[Exclusion]) *string { return &r.row.Reason }),
}

// tableRows returns the header of one table, and r's rows in it.
func tableRows(file string, r Round, c Columns) ([]string, iter.Seq[[]string]) {
	switch file {
	case ServersFile:
		return formatRows(serverColumns(c), within(r.Round, r.Servers))
	case WeightsFile:
		return formatRows(weightColumns, within(r.Round, r.Weights))
	case ExclusionsFile:
		return formatRows(exclusionColumns, within(r.Round, r.Exclusions))
	default:
		return formatRows(roundColumns(c), slices.Values([]Round{r}))
	}
}

func tableHeader(file string, c Columns) []string {
	header, _ := tableRows(file, Round{}, c)
	return header
}

func within[Row any](round int, rows []Row) iter.Seq[inRound[Row]] {
	return func(yield func(inRound[Row]) bool) {
		for _, row := range rows {
			if !yield(inRound[Row]{round, row}) {
				return
			}
		}
	}
}

func formatRows[Row any](columns []column[Row], rows iter.Seq[Row]) ([]string, iter.Seq[[]string]) {
	header := make([]string, len(columns))
	for i, c := range columns {
		header[i] = c.name
	}
	return header, func(yield func([]string) bool) {
		cells, row := make([]string, len(columns)), new(Row)
		for *row = range rows {
			for i, c := range columns {
				cells[i] = c.format(row)
			}
			if !yield(cells) {
				return
			}
		}
	}
}

func optional[Row any](c column[Row]) column[Row] {
	c.optional = true
	return c
}

// String gives f as a table's cell: the fewest digits that read back exactly,
// or nothing if it was not measured.
func (f Figure) String() string {
	size := math.Abs(float64(f))
	switch {
	case math.IsNaN(size):
		return ""
	case size >= 1e6 && size < 1e15: // counts stay free of exponents
		return strconv.FormatFloat(float64(f), 'f', -1, 64)
	default:
		return strconv.FormatFloat(float64(f), 'g', -1, 64)
	}
}

func figure[Row any](name string, field func(*Row) *Figure) column[Row] {
	return column[Row]{
		name:   name,
		format: func(r *Row) string { return field(r).String() },
		parse: func(r *Row, cell string) (err error) {
			*field(r), err = parseFigure(cell)
			return err
		},
	}
}

func parseFigure(cell string) (Figure, error) {
	if cell == "" {
		return Unmeasured(), nil
	}
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return Unmeasured(), fmt.Errorf("%.40q is not a number", cell)
	}
	return Figure(value), nil
}

// resavedCount matches how other programs write whole numbers: 12.0, 12.00 or
// 1.2E+11. It leaves out 12.000, which may mean twelve thousand.
var resavedCount = regexp.MustCompile(`^\d+(\.00?|(\.\d+)?[eE]\+?\d+)$`)

func count[Row any, N int | int64](name string, field func(*Row) *N) column[Row] {
	return column[Row]{
		name:   name,
		format: func(r *Row) string { return strconv.FormatInt(int64(*field(r)), 10) },
		parse: func(r *Row, cell string) error {
			if value, err := strconv.ParseInt(cell, 10, 64); err == nil && value >= 0 {
				*field(r) = N(value)
				return nil
			}
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil || !resavedCount.MatchString(cell) || value != math.Trunc(value) || value >= math.MaxInt64 {
				return fmt.Errorf("%.40q is not a whole number in plain digits", cell)
			}
			*field(r) = N(value)
			return nil
		},
	}
}

func text[Row any](name string, field func(*Row) *string) column[Row] {
	return column[Row]{
		name: name, text: true,
		format: func(r *Row) string { return TextCell(*field(r)) },
		parse: func(r *Row, cell string) error {
			if rest, quoted := strings.CutPrefix(cell, "'"); quoted && looksLikeFormula(rest) {
				cell = rest
			}
			*field(r) = cell
			return nil
		},
	}
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")

// TextCell makes text a CSV cell of one line that a spreadsheet will not run as a formula.
func TextCell(text string) string {
	text = lineBreaks.Replace(text)
	if looksLikeFormula(text) {
		return "'" + text
	}
	return text
}

func looksLikeFormula(text string) bool {
	text = strings.TrimSpace(text)
	if text == "" || !strings.Contains("=+-@", text[:1]) {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}
