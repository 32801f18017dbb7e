package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/starling-fl/starling/internal/input"
)

// midnight is left off a date.
const midnight = " 00:00:00"

// withParquet opens a file for as long as use runs.
func withParquet(path string, use func(*parquet.File) error) (err error) {
	defer unlessDamaged(&err)
	file, err := os.Open(path)
	if err != nil {
		return input.Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return input.Cause(err)
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("is truncated, or is not a Parquet file (%w)", err)
	}
	return use(opened)
}

func surveyParquet(path string, o Options) (*sheet, error) {
	s, dropped := &sheet{unit: "row"}, foldedSet(o.Drop)
	var wanted []int // places in the header; the other columns are never decoded
	err := withParquet(path, func(file *parquet.File) error {
		rows := 0.0
		for _, group := range file.RowGroups() {
			rows += math.Abs(float64(group.NumRows()))
		}
		if rows != float64(file.NumRows()) {
			return errors.New("is damaged: its counts of rows disagree")
		}
		for i, column := range file.Root().Columns() {
			name := strings.TrimSpace(column.Name())
			if strings.HasPrefix(name, "__index_level_") { // pandas's index, which has no name in its CSV either
				name = ""
			}
			if s.header = append(s.header, name); name == "" || dropped.has(name) {
				continue
			}
			if !column.Leaf() || column.Repeated() {
				return fmt.Errorf("column %q holds lists or records; spread it over columns of single values, or add it to data.drop", name)
			}
			wanted = append(wanted, i)
		}
		s.mostRows = int(file.NumRows())
		return input.CheckSize(rows, 0)
	})
	s.scan = func(ctx context.Context, visit func([]string, int) error) error {
		return withParquet(path, func(file *parquet.File) error { return scanParquet(ctx, file, wanted, visit) })
	}
	return s, err
}

// parquetBatch is how many rows are turned from columns into records at once.
const parquetBatch = 64

func scanParquet(ctx context.Context, file *parquet.File, wanted []int, visit func([]string, int) error) error {
	columns, line := file.Root().Columns(), 0
	cells, values := make([]string, parquetBatch*len(columns)), make([]parquet.Value, parquetBatch)
	readers, texts := make([]parquet.ColumnChunkValueReader, len(columns)), textsOf(file)
	for _, group := range file.RowGroups() {
		for _, c := range wanted {
			readers[c] = parquet.NewColumnChunkValueReader(group.ColumnChunks()[columns[c].Index()])
		}
		for left := group.NumRows(); left > 0 && ctx.Err() == nil; left -= parquetBatch {
			rows := int(min(left, parquetBatch))
			for _, c := range wanted {
				if err := readTexts(readers[c], texts[c], values[:rows], cells[c:], len(columns)); err != nil {
					return fmt.Errorf("is damaged in column %q: %w", columns[c].Name(), input.Cause(err))
				}
			}
			for row := range rows {
				line++
				if err := visit(cells[row*len(columns):][:len(columns)], line); err != nil {
					return err
				}
			}
		}
		for _, c := range wanted {
			_ = readers[c].Close() // it only returns buffers to a pool
		}
	}
	return ctx.Err()
}

// readTexts puts a column's next len(buffer) values in cells, stride apart.
func readTexts(column parquet.ValueReader, text func(parquet.Value) string, buffer []parquet.Value, cells []string, stride int) error {
	for row := 0; row < len(buffer); {
		n, err := column.ReadValues(buffer[row:])
		// Values last only until the next read.
		for _, value := range buffer[row:][:n] {
			if cells[row*stride] = ""; !value.IsNull() {
				cells[row*stride] = text(value)
			}
			row++
		}
		if err != nil && (row < len(buffer) || !errors.Is(err, io.EOF)) {
			return err
		}
	}
	return nil
}

// textsOf gives what writes each column's values as a CSV would hold them, with no digit lost.
func textsOf(file *parquet.File) (texts []func(parquet.Value) string) {
	// The library's types leave out that two bytes are a float.
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for _, column := range file.Root().Columns() {
		text := plainText
		if column.Leaf() {
			text = textOf(column.Type())
			if _, half := leaves[column.Index()].LogicalType.Value.(*format.Float16Type); half {
				text = halfText
			}
		}
		texts = append(texts, text)
	}
	return texts
}

func halfText(v parquet.Value) string {
	return floatText(float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()), 32)
}

func textOf(t parquet.Type) func(parquet.Value) string {
	if t.LogicalType() == nil {
		return plainText
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DecimalType:
		return func(v parquet.Value) string { return wholeNumber(v).String() + "e" + strconv.Itoa(-int(logical.Scale)) }
	case *format.DateType:
		return func(v parquet.Value) string { return dateText(time.Unix(86400*int64(v.Int32()), 0)) }
	case *format.TimestampType:
		step := int64(logical.Unit.Value.Duration())
		return func(v parquet.Value) string {
			return dateText(time.Unix(v.Int64()/(1e9/step), v.Int64()%(1e9/step)*step))
		}
	case *format.UUIDType:
		return func(v parquet.Value) string { return fmt.Sprintf("uuid %x", v.ByteArray()) }
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
		if !logical.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		}
	}
	return plainText
}

func plainText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		return strconv.Itoa(int(v.Int32()))
	case parquet.Int64:
		return strconv.FormatInt(v.Int64(), 10)
	case parquet.Int96: // Spark's timestamps: nanoseconds, then a Julian day
		const unixEpoch = 2440588
		words := v.Int96()
		return dateText(time.Unix(86400*(int64(words[2])-unixEpoch), int64(words[1])<<32|int64(words[0])))
	case parquet.Float:
		return floatText(float64(v.Float()), 32)
	case parquet.Double:
		return floatText(v.Double(), 64)
	}
	return string(v.ByteArray())
}

func dateText(at time.Time) string {
	return strings.TrimSuffix(at.UTC().Format(time.DateTime+".999999999"), midnight)
}

func floatText(v float64, bits int) string {
	if size := math.Abs(v); size > 1e15 || size < 1e-5 {
		return strconv.FormatFloat(v, 'g', -1, bits)
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

// wholeNumber gives a decimal's digits, which bytes hold in two's complement.
func wholeNumber(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
