package runfolder

import (
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// mark identifies the first Length bytes of a table.
type mark struct {
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc32c"`
}

// table is a CSV file that grows at its end.
type table struct {
	path     string
	file     *os.File // opened by the first write
	mark     mark
	unsynced bool
}

// append writes rows. An empty table gets its header with its first row, or at
// once if rows is nil.
func (t *table) append(header []string, rows iter.Seq[[]string]) error {
	w := csv.NewWriter(t)
	if rows == nil {
		return w.WriteAll([][]string{header})
	}
	needsHeader := t.mark.Length == 0
	for row := range rows {
		if needsHeader {
			_ = w.Write(header) // errors stick, and show below
			needsHeader = false
		}
		_ = w.Write(row)
	}
	w.Flush()
	return w.Error()
}

func (t *table) Write(p []byte) (int, error) {
	if t.file == nil {
		file, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return 0, err
		}
		t.file = file
	}
	n, err := t.file.Write(p)
	t.mark = mark{t.mark.Length + int64(n), crc32.Update(t.mark.CRC, castagnoli, p[:n])}
	t.unsynced = true
	return n, err
}

func (t *table) sync() error {
	if t.file == nil || !t.unsynced {
		return nil
	}
	t.unsynced = false
	return t.file.Sync()
}

func (t *table) close() error {
	if t.file == nil {
		return nil
	}
	err := errors.Join(t.sync(), t.file.Close())
	t.file = nil
	return err
}

// cut shortens the table to m, and removes it if nothing is left.
func (t *table) cut(m mark) error {
	// Windows cannot truncate through a handle that appends. An error in
	// closing concerns rows that are about to go.
	_ = t.close()
	t.mark = m
	if m.Length == 0 {
		return removeIfThere(t.path)
	}
	return os.Truncate(t.path, m.Length)
}

// verify checks that the file at path still starts with the bytes that m marks.
func (m mark) verify(path string) error {
	if m.Length == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.New(castagnoli)
	n, err := io.Copy(sum, io.LimitReader(file, m.Length))
	if err != nil {
		return err
	}
	if n != m.Length || sum.Sum32() != m.CRC {
		return fmt.Errorf("%s was cut short or saved by another program after this checkpoint was made", filepath.Base(path))
	}
	return nil
}
