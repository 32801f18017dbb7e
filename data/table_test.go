package data_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
)

// saved names a file in testdata/tables. pandas 3, pyarrow and openpyxl wrote
// them all from one made-up table, which has gaps, booleans and dates.
func saved(format, name string) data.Source {
	return data.Source{Name: format, Path: filepath.Join("testdata", "tables", name), Site: "site", Impute: "median"}
}

func TestEveryFormatGivesTheSamplesOfTheCSV(t *testing.T) {
	for _, task := range []struct{ name, label string }{{"classification", "label"}, {"regression", "age"}} {
		digest := func(src data.Source) string {
			src.Task, src.Label = task.name, task.label
			return load(t, src).Digest
		}
		lists, sheets, mixed := saved("parquet", "lists.parquet"), saved("xlsx", "sheets.xlsx"), saved("csv", "mixed")
		lists.Drop, sheets.Site, mixed.Site = []string{"tags"}, "sheet", ""
		want := digest(saved("csv", "clean.csv"))
		for about, src := range map[string]data.Source{
			"as pandas saves it":                         saved("parquet", "pandas.parquet"),
			"an index, narrow types, several row groups": saved("parquet", "indexed.parquet"),
			"decimals as bytes, INT96 times":             saved("parquet", "spark.parquet"),
			"decimals as integers, dates, a list":        lists,
			"a workbook with an index":                   saved("xlsx", "pandas.xlsx"),
			"a title, rounded cells, other sheets":       saved("xlsx", "dressed.xlsx"),
			"a sheet for each site":                      sheets,
			"a file for each site, in three formats":     mixed,
			"a workbook under the name csv":              saved("csv", "pandas.xlsx"),
		} {
			if digest(src) != want {
				t.Errorf("%s: %s: differs from the CSV", task.name, about)
			}
		}
	}
}

func TestBadParquetAndWorkbooks(t *testing.T) {
	changed := func(format, name string, change func([]byte) []byte) data.Source {
		src := saved(format, name)
		src.Path = write(t, t.TempDir(), name, change(must(os.ReadFile(src.Path))))
		return src
	}
	half := func(b []byte) []byte { return b[:len(b)/2] }
	wantRefusal(t, changed("parquet", "pandas.parquet", half), "pandas.parquet", "truncated")
	wantRefusal(t, changed("parquet", "pandas.parquet", func(b []byte) []byte { clear(b[5:200]); return b }), "damaged")
	wantRefusal(t, changed("parquet", "pandas.parquet", gzipped), "unpack it")
	wantRefusal(t, changed("xlsx", "pandas.xlsx", half), "pandas.xlsx", "truncated")
	wantRefusal(t, changed("xlsx", "pandas.xlsx", func([]byte) []byte { return []byte("\xd0\xcf\x11\xe0\xa1") }), ".xls workbook")
	wantRefusal(t, changed("xlsx", "pandas.xlsx", func(b []byte) []byte { return rezip(b, `<row r="20"`, `<<row r="20"`) }), "damaged in xl/worksheets")
	wantRefusal(t, changed("xlsx", "dressed.xlsx", func(b []byte) []byte { return rezip(b, `<c r="I9"`, `<c r="K9"`) }), `sheet "Data": row 9`)
	wantRefusal(t, saved("parquet", "lists.parquet"), `"tags" holds lists`, "data.drop")
	src := saved("xlsx", "sheets.xlsx")
	wantRefusal(t, src, `"west", "east", "north"`, "data.sheet", "data.site: sheet")
	src.Site, src.Sheet = "", "East"
	if d := load(t, src); d.Train.Len()+d.Test.Len() != 8 {
		t.Errorf("the sheet gave %d and %d rows", d.Train.Len(), d.Test.Len())
	}
	src = saved("parquet", "pandas.parquet")
	src.Label = "outcome"
	wantRefusal(t, src, "data.label", `no column "outcome"`)
}

// rezip replaces text in an archive's entries.
func rezip(archive []byte, from, to string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
		must(must(w.Create(entry.Name)).Write(bytes.ReplaceAll(must(io.ReadAll(must(entry.Open()))), []byte(from), []byte(to))))
	}
	must(0, w.Close())
	return out.Bytes()
}

func folderOf(t testing.TB, files map[string]string) data.Source {
	dir := t.TempDir()
	for name, text := range files {
		write(t, dir, name, []byte(text))
	}
	return data.Source{Name: "csv", Path: dir}
}

func TestFoldersOfTables(t *testing.T) {
	const east, west, heldEast = "x,label\n1,a\n2,a\n", "x,label\n3,b\n4,a\n", "x,label\n5,b\n"
	clean := pair(t, "x,label,site\n1,a,east\n2,a,east\n3,b,west\n4,a,west\n", "x,label,site\n5,b,east\n")
	unowned := clean
	clean.Site, unowned.Drop = "site", []string{"site"}
	for about, c := range map[string]struct {
		files map[string]string
		site  string
		like  data.Source
	}{
		"splits, then sites":  {map[string]string{"train/east.csv": east, "train/west.CSV.gz": string(gzipped([]byte(west))), "test/east.csv": heldEast}, "", clean},
		"sites, then splits":  {map[string]string{"east/train.csv": east, "west/train.csv": west, "east/test.csv": heldEast}, "", clean},
		"splits in names":     {map[string]string{"east_train.csv": east, "train-west.tsv": west, "east_test.csv": heldEast}, "file", clean},
		"one test file":       {map[string]string{"east.csv": east, "west.csv": west, "test.csv": "x,label,site\n5,b,east\n"}, "", clean},
		"what lies beside":    {map[string]string{"east.csv": east, "west.csv": west, "test/east.csv": heldEast, "README.txt": "hello", "~$east.xlsx": "", "._west.csv": "", "plot.png": ""}, "", clean},
		"column=value":        {map[string]string{"train/site=east/a.csv": east, "train/site=west/b.csv": west, "test/site=east/c.csv": heldEast}, "site", clean},
		"pieces of one table": {map[string]string{"train/part-9.csv": east, "train/part-10.csv": west, "test-00000-of-00001.csv": heldEast}, "", unowned},
		"splits, no sites":    {map[string]string{"train.csv": east + "3,b\n4,a\n", "test.csv": heldEast}, "", unowned},
	} {
		src := folderOf(t, c.files)
		if src.Site = c.site; load(t, src).Digest != load(t, c.like).Digest {
			t.Errorf("%s: differs from the clean files", about)
		}
	}
	if d := load(t, folderOf(t, map[string]string{"east.csv": east, "west.csv": west, "test.csv": heldEast})); d.Test.Site(0) != -1 || len(d.Train.Sites()) != 2 {
		t.Errorf("a shared test file made a site: %q", d.Train.Sites())
	}
	src := folderOf(t, map[string]string{"test_lab.csv": east + west[8:], "west.csv": west})
	wantEqual(t, load(t, src).Train.Sites(), []string{"test_lab", "west"})
	src.TestSites = []string{"west"}
	wantEqual(t, labels(load(t, src).Test), []int{1, 0})
	src.Site = "hospital"
	wantRefusal(t, src, "leave data.site out")
	wantRefusal(t, folderOf(t, map[string]string{"east.csv": east, "west.csv": "x,label\n3,b\nlow,a\n"}), `west.csv: line 3: "low" is not a number`)
	wantRefusal(t, folderOf(t, map[string]string{"east.csv": east, "west.csv": "y,label\n3,b\n"}), `west.csv: line 1: column "y"`)
	src = folderOf(t, map[string]string{"east.csv": east, "west.csv": "x,label,remarks\n3,b,\n4,a,late\n", "test/east.csv": heldEast})
	wantRefusal(t, src, `"remarks"`, "data.drop")
	if src.Drop = []string{"remarks"}; load(t, src).Digest != load(t, clean).Digest {
		t.Error("a column that only one site has cannot be dropped")
	}
	wantNote(t, load(t, folderOf(t, map[string]string{"data/east.csv": east + west[8:], "data/west.csv": west + east[8:]})), `the one site "data"`)
	wantNote(t, load(t, folderOf(t, map[string]string{"east.csv": east, "west.csv": west, "all.csv": east + west, "test.csv": heldEast})), `"all" has as many rows as all the others`)
	wantRefusal(t, folderOf(t, map[string]string{"east.csv": east, "east.tsv": east}), "saved twice")
	wantRefusal(t, folderOf(t, map[string]string{"a/b/c/d/e/f/g/h/i/east.csv": east}), "limit of 8")
	wantRefusal(t, folderOf(t, map[string]string{"east.png": ""}), "no file that ends in")
}

func TestJoinedFiles(t *testing.T) {
	want := load(t, pair(t, "x,y,label\n1,2,a\n3,4,b\n", "x,y,label\n1,2,a\n")).Digest
	for _, second := range []string{"x,y,label\n3,4,b\n", "\ufeff\"x\",\"y\",\"label\"\r\n3,4,b\r\n", "\nLABEL,Y,X,\nb,4,3,\n"} {
		d := load(t, pair(t, "x,y,label\n1,2,a\n"+second, "x,y,label\n1,2,a\n"))
		if wantNote(t, d, "repeat the header"); d.Digest != want {
			t.Errorf("%q: differs from the clean file", second)
		}
	}
	wantRefusal(t, pair(t, "x,y,label\n1,v,a\nx,z,label\n2,v,b\n", "x,y,label\n1,v,a\n"), "line 3", `column "z"`)
}

func TestAFileWithoutAHeader(t *testing.T) {
	const text = "64,1.5,0\n55,2.25,1\n50,3,0\n40,4,1\n"
	want := load(t, pair(t, "a,b,label\n"+text, "a,b,label\n"+text)).Digest
	for _, text := range []string{text, strings.NewReplacer(",", ";", ".", ",").Replace(text), strings.ReplaceAll(text, ",", "  "), "|1x3 Cross validator\n" + text, strings.ReplaceAll(text, "\n", ",\r\n")} {
		src := pair(t, text, text)
		if src.NoHeader, src.Label = true, "3"; load(t, src).Digest != want {
			t.Errorf("%q: differs from the file with a header", text)
		}
		src.Label = "0"
		wantRefusal(t, src, "counting from 1")
	}
	for _, c := range [][2]string{
		{text, "0"}, {text, "1"}, {text, "3"}, {text, "64"}, {text, "label"},
		{"a,b,label\n" + text, "1"},
		{"5.1,3.5,setosa\n4.9,3.0,setosa\n7,3.2,iris\n", "setosa"},
		{"low,7,unique\nlow,8,a\nhigh,9,b\n", "unique"},
		{"1.5,2.5,7.25\n" + text, "7.25"},
		{"low,big,rare\n" + strings.Repeat("low,small,common\n", 200) + "high,big,rare\n", "rare"},
	} {
		wantRefusal(t, data.Source{Name: "csv", Path: csvFile(t, c[0]), Label: c[1]}, "data.header: false")
	}
	wantRefusal(t, data.Source{Name: "csv", Path: csvFile(t, "a,b,label\n"+text), NoHeader: true, Label: "3"}, "leave data.header out")
	wantNote(t, load(t, data.Source{Name: "csv", Path: csvFile(t, "0,1,2\n"+text), Label: "2"}), "data.header: false")
	// Headers of numbers are still headers.
	for _, c := range [][2]string{{"0,1,2\n", "2"}, {"2010,2015,2020\n", "2020"}, {"410,400,label\n", "label"}, {"a,7,1\n", "1"}} {
		src := pair(t, c[0]+text, c[0]+text)
		if src.Label = c[1]; load(t, src).Digest != want {
			t.Errorf("the header %q was misread", c[0])
		}
	}
}

func TestGapCodes(t *testing.T) {
	const text = "age,kids,ward,label\n30,0,A,0\n%s,1,A,1\n50,2,%s,0\n%s,0,B,1\n70,3,A,1\n"
	read := func(first, ward, second string, missing ...string) *data.Dataset {
		src := pair(t, fmt.Sprintf(text, first, ward, second), fmt.Sprintf(text, first, ward, second))
		src.Missing, src.Impute = missing, "median"
		return load(t, src)
	}
	clean := read("", "", "")
	for _, d := range []*data.Dataset{read("-9", "-9", "-9.0", "-9"), read(".", "Unknown", "999", "999", "unknown", "."), read("0", "", "0", "Age=0")} {
		if d.Digest != clean.Digest {
			t.Errorf("differs from empty cells: %q", d.Notes)
		}
	}
	for _, code := range []string{"-9", "-1", "999", "-999.9"} {
		wantNote(t, read(code, "A", code), `"age=`+code+`"; list them in data.missing`)
	}
	if notes := fmt.Sprint(read("99", "A", "-4").Notes); strings.Contains(notes, "data.missing") {
		t.Errorf("sound values are suspected: %s", notes)
	}
	wantNote(t, read("", "", "", "agee=0"), `match no cell: "agee=0"`)
	wantNote(t, read("", "", "", "1"), `stay classes: "1"`)
	var fills []string
	for _, in := range clean.Inputs {
		fills = append(fills, fmt.Sprint(in.Column, in.Category, "=", *in.Fill))
	}
	wantEqual(t, fills, []string{"age=50", "kids=1", "wardA=1", "wardB=0"})
	if text := string(must(json.Marshal(load(t, clinic(t, clinicText)).Inputs))); strings.Contains(text, "fill") {
		t.Errorf("a fill without data.impute: %s", text)
	}
}

func TestColumnsThatSeemToHoldGapCodes(t *testing.T) {
	for values, want := range map[string]string{
		"-9 -8 20 35 50 80":       `"x=-9", "x=-8";`,
		"-99 -9 20 35 50 80":      `"x=-99", "x=-9";`,
		"-200 -200 -200 5 900 70": `"x=-200";`,
		"20 35 50 80 99 99 99":    `"x=99";`,
		"1 2 3 4 5 9 9 9":         `"x=9";`,
		"1 2 3 998 999 999":       `"x=999", "x=998";`,
		"-9 -8 -7 -3 0 4 8":       "",
		"-1 0 1 2 3":              "",
		"20 50 95 96 99 99 99":    "",
		"0 0 0 9 9 9":             "",
	} {
		text := "x,label\n"
		for i, value := range strings.Fields(values) {
			text += fmt.Sprintf("%s,%d\n", value, i%2)
		}
		_, got, _ := strings.Cut(fmt.Sprint(load(t, pair(t, text, text)).Notes), `"not measured": `)
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: suspected %s", values, got)
		}
	}
	const text = "x,label\n1,0\n2,1\n3,-9\n"
	wantNote(t, load(t, pair(t, text, text)), "the label -9 is read as a class")
}

func TestLabelsWithADotAtTheEnd(t *testing.T) {
	const train = "x,label\n1, <=50K\n2, >50K\n"
	src := pair(t, train, "x,label\n1, >50K.\n2, <=50K.\n")
	wantRefusal(t, src, "line 2", `">50K" and ">50K."`, `data.trim_labels: "."`)
	wantRefusal(t, pair(t, train+"3, >50K.\n", train), "data.trim_labels")
	src.TrimLabels = "."
	wantEqual(t, labels(load(t, src).Test), []int{1, 0})
}

func TestATablesTargetsAreNumbers(t *testing.T) {
	src := pair(t, "x;label\n1;2,5\n2;-4\n", "x,label\n1,1e2\n")
	src.Task = "regression"
	d := load(t, src)
	wantEqual(t, []float32{d.Train.Targets(0)[0], d.Train.Targets(1)[0], d.Test.Targets(0)[0]}, []float32{2.5, -4, 100})
	src.Missing, src.Impute = []string{"-4"}, "median"
	wantRefusal(t, src, "line 3", "never imputed")
	src = clinic(t, clinicText)
	src.Task = "regression"
	wantRefusal(t, src, "line 2", `holds "well"`, "data.task")
}

func TestLIBSVM(t *testing.T) {
	libsvm := func(train, test string) data.Source {
		src := pair(t, train, test)
		src.Name = "libsvm"
		return src
	}
	for _, src := range []data.Source{
		libsvm("+1 1:0.5 3:2 \n-1\n", "1 4:-7\n"),
		libsvm("# from 0\r\n1.0\tqid:3\t2:2e0\t0:.5 # first\r\n\r\n-1 1:0\r\n", "+1 3:-7"),
	} {
		d := load(t, src)
		wantEqual(t, features(d.Train), []float32{0.5, 0, 2, 0, 0, 0, 0, 0})
		wantEqual(t, features(d.Test), []float32{0, 0, 0, -7})
		wantEqual(t, append(labels(d.Train), labels(d.Test)...), []int{1, 0, 1})
		src.Task = "regression"
		wantEqual(t, load(t, src).Train.Targets(1), []float32{-1})
	}
	for line, want := range map[string]string{
		"1,2 1:1": "not one label", "1:1 2:1": "not one label", "1 1:1 1:2": "index 1 twice", "1 2 3": "not an index and a number",
		"1 1:nan": "not an index and a number", "1 -1:1": "not an index and a number", "1 2000000:1": "limit",
	} {
		wantRefusal(t, libsvm("0 1:1\n"+line, "0 1:1"), "line 2", want)
	}
	wantRefusal(t, libsvm("BZh91AY&SY", "0 1:1"), "bzip2")
	wantRefusal(t, pair(t, "0 1:1\n1 2:1\n", "0 1:1"), "data.name: libsvm")
	wantRefusal(t, libsvm(strings.Repeat("0 1000000:1\n", 5000), "0 1:1"), "over the limit of 16 GiB")
}
