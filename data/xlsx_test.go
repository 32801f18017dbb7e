package data_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/starling-fl/starling/data"
)

// workbook has its table in the second sheet.
func workbook(t *testing.T, rows [][]string, change func(*excelize.File)) data.Source {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "t.xlsx")
	must(book.NewSheet("Data"))
	for i, row := range rows {
		must(0, book.SetSheetRow("Data", fmt.Sprint("A", i+1), &row))
	}
	change(book)
	must(0, book.SaveAs(path))
	return data.Source{Name: "xlsx", Path: path, Impute: "median"}
}

func TestMergedCellsAreNoGaps(t *testing.T) {
	src := workbook(t, [][]string{{"sex", "x", "label"}, {"f", "1", "a"}, {"", "2"}, {"m", "3", "b"}, {"", "4", "a"}, {"", "5", "b"}, {"f", "6", "b"}}, func(book *excelize.File) {
		for _, cells := range [][3]string{{"Data", "A2", "A3"}, {"Data", "A4", "A6"}, {"Data", "C2", "C3"}, {"Sheet1", "B2", "B7"}} {
			must(0, book.MergeCell(cells[0], cells[1], cells[2]))
		}
	})
	clean := data.Source{Name: "csv", Path: write(t, t.TempDir(), "t.csv", []byte("sex,x,label\nf,1,a\nf,2,a\nm,3,b\nm,4,a\nm,5,b\nf,6,b\n"))}
	if load(t, src).Digest != load(t, clean).Digest {
		t.Error("the samples differ from those of the CSV")
	}
}

func TestAFormulaWithNoResultIsNoGap(t *testing.T) {
	src := workbook(t, [][]string{{"x", "y", "label"}, {"1", "2", "a"}, {"2", "4", "a"}, {"3", "6", "b"}, {"4", "8", "b"}, {"5", "10", "b"}}, func(book *excelize.File) {
		must(0, book.SetCellDefault("Data", "B3", "4"))
	})
	content := must(os.ReadFile(src.Path))
	write(t, filepath.Dir(src.Path), "t.xlsx", rezip(content, "<v>4</v></c><c r=\"C3\"", "<f>2*A3</f><v>4</v></c><c r=\"C3\""))
	load(t, src)
	write(t, filepath.Dir(src.Path), "t.xlsx", rezip(content, "<v>4</v></c><c r=\"C3\"", "<f>2*A3</f><v/></c><c r=\"C3\""))
	wantRefusal(t, src, "row 3", `"y" has a formula with no stored result`)
	src.Drop = []string{"y"}
	load(t, src)
}

func TestOtherTableFormatsAreNamed(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	must(must(archive.Create("t.csv")).Write([]byte("x,label\n1,a\n")))
	must(0, archive.Close())
	for name, c := range map[string]struct{ content, want string }{
		"t.csv.zip": {zipped.String(), "unpack it"},
		"t.feather": {"ARROW1\x00\x00", "Feather"},
		"t.jsonl":   {`{"x":1,"label":"a"}`, "is JSON"},
	} {
		wantRefusal(t, data.Source{Name: "csv", Path: write(t, t.TempDir(), name, []byte(c.content))}, c.want)
	}
}
