package data_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/starling-fl/starling/data"
)

const clinicText = `age,dose,smoker,hospital,label
30,0.5,yes,north,well
41,1.25,no,north,sick
52,2.75,no,south,well
63,0.125,yes,south,sick
34,1.5,no,east,well
45,3.5,yes,east,sick
56,2.5,no,north,well
67,4,no,south,sick
38,1,yes,east,well
49,0.75,no,north,sick
`

func csvFile(t testing.TB, text string) string {
	return write(t, t.TempDir(), "table.csv", []byte(text))
}

func clinic(t testing.TB, text string) data.Source {
	return data.Source{Name: "csv", Path: csvFile(t, text), Site: "hospital"}
}

func pair(t *testing.T, train, test string) data.Source {
	return data.Source{Name: "csv", Path: csvFile(t, train), Test: data.Split{Path: csvFile(t, test)}}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clinicText) }
	want := load(t, clinic(t, clinicText)).Digest
	for name, text := range map[string]string{
		"semicolons":     replace(",", ";"),
		"decimal commas": replace(",", ";", ".", ","),
		"quoted commas":  `"` + strings.TrimSuffix(replace(",", `","`, ".", ",", "\n", "\"\n\""), `"`),
		"tabs":           replace(",", "\t"),
		"bars":           replace(",", " | "),
		"spaces":         replace(",", "   "),
		"BOM and CRLF":   "\ufeff" + replace("\n", "\r\n"),
		"CR":             replace("\n", "\r"),
		"UTF-16":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clinicText)),
		"gzipped":        string(gzipped([]byte(clinicText))),
		"blank rows":     "\n" + replace("sick\n", "sick\n\n,,,,\n  \n"),
		"no last LF":     strings.TrimSpace(clinicText),
		"title":          "Patients, by \"ward\"\nLabel,diagnosis,,,\n\n" + clinicText,
		"Excel's hint":   "sep=;\n" + replace(",", ";"),
		"upper case":     strings.ToUpper(clinicText),
		"mixed case":     replace("yes,east,sick", "Yes,EAST,Sick"),
		"end separators": replace("\n", ",\n"),
		"row index":      "," + strings.TrimSuffix(replace("\n", "\n7,"), "7,"),
		"other numerals": replace("30,0.5", "3e1,+.50"),
	} {
		t.Run(name, func(t *testing.T) {
			if load(t, clinic(t, text)).Digest != want {
				t.Error("differs from the clean file")
			}
		})
	}
}

func TestBadCSV(t *testing.T) {
	for _, c := range [][]string{ // old text, new text, then what the error holds
		{"52,2.75,", "52,", "line 4", "has 4 cells"},
		{"52,2.75,", "52,2,75,", "line 4", "has 6 cells"},
		{"52,2.75,", "52,,", "line 4", `"dose"`, "data.impute"},
		{"52,2.75,", "52,NaN,", "line 4", "gap"},
		{"52,2.75,", "5Z,2.75,", "line 4", `"5Z" is not a number`, `"age"`},
		{"30,", "3O,", "line 2", `"3O" is not a number`},
		{"52,2.75,", "52,inf,", "line 4", "not a number"},
		{"52,2.75,", "52,1e39,", "line 4", "too large"},
		{"52,2.75,", `52,"2,75",`, "line 4", "one decimal mark"},
		{"2.75,no", "2.75,0", "line 4", `"0" is a number`, "data.categorical"},
		{"2.75,no", "2.75,\"no", "line 4", "quote"},
		{"2.75,no", "2.75,n\xf6", "line 4", "UTF-8"},
		{"no,south,well", "no,south,", "line 4", "never imputed"},
		{"label\n", "outcome\n", "line 1", "data.label", `"outcome"`},
		{"age,dose", "age,AGE", "columns 1 and 2"},
		{"hospital", "clinic", "data.site", `"clinic"`},
		{clinicText, "age,hospital,label\n", "no rows"},
		{clinicText, "", "no header"},
		{clinicText, "pay;hospital;label\n1,200;a;x\n950;a;y\n", "line 2", `"1,200"`, "thousands"},
		{clinicText, "pay;hospital;label\n1.200;a;x\n950;a;y\n", "line 2", `"1.200"`, "thousands"},
		{clinicText, "rate,hospital,label\n12%,a,x\n15%,a,y\n", "line 2", `"12%"`, "plain number"},
		{clinicText, "x,hospital,label\n" + strings.Repeat("1", 17<<20), "line 2", "limit"},
	} {
		wantRefusal(t, clinic(t, strings.Replace(clinicText, c[0], c[1], 1)), append(c[2:], "table.csv")...)
	}
}

func TestCSVIsFittedOnTrainingRowsAndMatchedByName(t *testing.T) {
	src := pair(t,
		"x,colour,same,label\n1,red,5,cat\n3,blue,5,dog\n,red,5,dog\n11,,5,cat\n",
		"LABEL;Same;colour;X\nDog;9;blue;1000\ndog;5;green;NA\n")
	src.Impute = "median"
	d := load(t, src)
	// The median is 3, so x is 1, 3, 3, 11: its mean is 4.5, and its variance 14.75.
	z := func(x float32) float32 { return (x - 4.5) / 3.8405729 }
	wantClose(t, features(d.Train), []float32{z(1), 0, 1, 0, z(3), 1, 0, 0, z(3), 0, 1, 0, z(11), 0, 1, 0})
	wantClose(t, features(d.Test)[1:], []float32{1, 0, 0, z(3), 0, 0, 0})
	wantEqual(t, labels(d.Test), []int{1, 1})
	for _, note := range []string{`filled from the training rows: 3, in "x", "colour"`, `"colour: green"`, `no effect: "same"`, `"colour (2)"`, `misspelled: "colour: blue"`} {
		wantNote(t, d, note)
	}
}

func TestADrawnTestRowNeverReachesTheScale(t *testing.T) {
	d := load(t, clinic(t, clinicText))
	width, sum, squares := d.Train.Shape().Size(), float32(0), float32(0)
	for row := range slices.Chunk(features(d.Train), width) {
		sum, squares = sum+row[0], squares+row[0]*row[0]
	}
	wantClose(t, []float32{sum, squares / 8}, []float32{0, 1})
}

func TestCSVTestFileMustMatch(t *testing.T) {
	const train = "x,y,label\n1,2,cat\n3,4,dog\n"
	wantRefusal(t, pair(t, train, "x,z,label\n1,2,cat\n"), "data.test", `"z" is not in the training file`, `"y" is missing`)
	wantRefusal(t, pair(t, train, "x,y,label\n1,2,cat\n1,2,dgo\n"), "data.test", "line 3", `"dgo"`)
	wantRefusal(t, pair(t, train, "x,y,label\nlow,2,cat\n"), "data.test", "line 2", `"low" is not a number`)
	wantRefusal(t, pair(t, train, "x,y,label\n\"1,200\",2,cat\n"), "data.test", "thousands")
}

func TestNumericLabelsGoByValue(t *testing.T) {
	d := load(t, pair(t, "x,label\n1,10\n2,2.0\n3,-1\n4,2\n", "x,label\n1,1e1\n"))
	wantEqual(t, d.Train.Classes(), []string{"-1", "2", "10"})
	wantEqual(t, labels(d.Train), []int{2, 1, 0, 1})
	wantEqual(t, labels(d.Test), []int{2})
}

func rows(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n")
}

func TestIdentifiersAreNotCategories(t *testing.T) {
	src := data.Source{Name: "csv", Path: csvFile(t, rows("patient,row,x,label", 50, func(i int) string {
		return fmt.Sprintf("P%d,%d,%d.5,%d", i, i, i%40, i/25)
	}))}
	wantRefusal(t, src, `"patient" has 50 different values`, "data.drop")
	src.Drop = []string{"Patient"}
	wantNote(t, load(t, src), `can give the label away: "row";`)
	src.Label = "x"
	wantRefusal(t, src, `"x" has 40 different values`, "data.label")
	src.Drop = []string{"patiant", "x"}
	wantRefusal(t, src, `no column "patiant"`, "cannot also be")
}

func TestDeclaredCategoriesAreTakenAsSpelled(t *testing.T) {
	const text = "kids,gene,label\n1,Aa,x\n3+,AA,y\n2,NA,y\n"
	src := pair(t, text, text)
	src.Categorical = []string{"kids", "gene"}
	wantClose(t, features(load(t, src).Train), []float32{1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1})
}

func TestShapeReadsRowsAsImages(t *testing.T) {
	src := pair(t, "label,a,b,c,d\n0,0,51,102,255\n1,1,2,3,4\n", "label,a,b,c,d\n1,0,1,0,1\n")
	src.Shape = data.Shape{Height: 2, Width: 2}
	d := load(t, src)
	wantClose(t, features(d.Train)[:4], []float32{0, 0.2, 0.4, 1})
	wantEqual(t, pixels(d.Test), []byte{0, 1, 0, 1})
	if d.Test.Shape() != square {
		t.Errorf("shape %v", d.Test.Shape())
	}
	src.Test.Path = csvFile(t, "label,a,b,c,d\n1,0,0.5,0,1\n")
	wantRefusal(t, src, "data.shape", "some test values")
	src.Shape.Width = 3
	wantRefusal(t, src, "data.shape", "6 values", "1x1x4")
}

func TestSharesAreSeededStratifiedAndDisjoint(t *testing.T) {
	// A row's one pixel is its number. Class 0 has 150 rows, and class 1 has 50.
	src := data.Source{Name: "csv", Site: "site", Shape: data.Shape{Height: 1, Width: 1}, Path: csvFile(t, rows("x,site,label", 200, func(i int) string {
		return fmt.Sprintf("%d,%d,%d", i, i%2, i/150)
	}))}
	plain := load(t, src)
	src.Validation.Share = 0.25
	d := load(t, src)
	wantEqual(t, classCounts(d.Test), []int{30, 10})
	wantEqual(t, classCounts(d.Validation), []int{30, 10})
	wantEqual(t, pixels(d.Test), pixels(plain.Test))
	wantEqual(t, slices.Sorted(slices.Values(slices.Concat(pixels(d.Train), pixels(d.Test), pixels(d.Validation)))), count[byte](0, 200))
	for _, shard := range must(data.BySite()(d.Test, 0, nil)) {
		wantEqual(t, classCounts(d.Test.Subset(shard)), []int{15, 5})
	}
	if other := must(data.Load(t.Context(), src, stream(2))); !d.Seeded || other.Digest == d.Digest {
		t.Error("the seed does not matter")
	}
	src.Validation.Share = 0.001
	wantRefusal(t, src, "data.validation", "empty")
}

func TestAShareSparesTheLastOfAClass(t *testing.T) {
	d := load(t, data.Source{Name: "csv", Test: data.Split{Share: 0.9}, Path: csvFile(t, "x,label\n1,a\n2,b\n3,b\n4,b\n5,c\n")})
	wantEqual(t, classCounts(d.Train), []int{1, 1, 1})
}

func TestHeldOutSites(t *testing.T) {
	src := clinic(t, clinicText)
	src.TestSites = []string{"North"}
	d := load(t, src)
	wantEqual(t, d.Test.Sites(), []string{"east", "north", "south"})
	for i := range d.Test.Len() {
		wantEqual(t, []int{d.Test.Len(), d.Test.Site(i)}, []int{4, 1})
	}
	if got := fmt.Sprint(must(data.BySite()(d.Train, 0, nil))); got != "[[2 3 5] [0 1 4]]" {
		t.Errorf("shards %s", got)
	}
	src.TestSites = []string{"west"}
	wantRefusal(t, src, "data.test_sites", `"west"`, `"east"`)
	src.TestSites = []string{"north", "south", "east"}
	wantRefusal(t, src, "every site")
}

func FuzzCSV(f *testing.F) {
	f.Add(clinicText, true)
	f.Add("title\nlabel;x;y\r\n1;1,5;\"a\"\"b\"\n2;?;c\n1;2;c\n2;3;c\n", true)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, impute bool) {
		src := data.Source{Name: "csv", Path: write(t, dir, "fuzz.csv", []byte(text))}
		if impute {
			src.Impute = "median"
		}
		if d, err := data.Load(t.Context(), src, stream(1)); err == nil {
			classCounts(d.Test)
			// NewTable refuses what is not finite.
			must(data.NewTable(d.Train.Shape(), d.Train.Classes(), features(d.Train), make([]int32, d.Train.Len())))
		}
	})
}

// BenchmarkLoadCSV loads the images of mnist-mini as one CSV, with the
// rows repeated to a tenth of MNIST's count, to all of it and to ten times it.
// The largest writes 1.3 GB to the temporary folder.
func BenchmarkLoadCSV(b *testing.B) {
	images := load(b, data.Source{}).Train
	values := pixels(images)
	for _, n := range []int{7_000, 70_000, 700_000} {
		b.Run(fmt.Sprint(n, "rows"), func(b *testing.B) {
			path := writePixelCSV(b, images, values, n)
			for b.Loop() {
				load(b, data.Source{Name: "csv", Path: path})
			}
		})
	}
}

func writePixelCSV(b *testing.B, images *data.Set, values []byte, n int) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "mnist.csv")))
	defer file.Close()
	line := []byte("label")
	for i := range 784 {
		line = fmt.Append(line, ",pixel", i)
	}
	for row := range n + 1 {
		must(file.Write(append(line, '\n')))
		line = strconv.AppendInt(line[:0], int64(images.Label(row%images.Len())), 10)
		for _, v := range values[row%images.Len()*784:][:784] {
			line = strconv.AppendInt(append(line, ','), int64(v), 10)
		}
	}
	return file.Name()
}

func TestNumPysCommentedHeader(t *testing.T) {
	digest := func(text string) string {
		return load(t, data.Source{Name: "csv", Path: write(t, t.TempDir(), "t.csv", []byte(text))}).Digest
	}
	const rows = "0,1,2\n1,3,4\n0,5,7\n1,2,9\n0,4,4\n1,8,1\n"
	want := digest("label,x,y\n" + rows)
	for _, text := range []string{"# label,x,y\n" + rows, "# label x y\n" + strings.ReplaceAll(rows, ",", " "), "# label, and two more\nlabel,x,y\n" + rows} {
		if digest(text) != want {
			t.Errorf("%q gives other samples", text)
		}
	}
}
