package data_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/starling-fl/starling/data"
)

const growthColumns = 20 // the first is the label

// BenchmarkGrowth reads each format at a usual size and at ten times it:
// 20,000 rows, in one file or in 100; 2,000 images of 64x64; 1,000 servers.
func BenchmarkGrowth(b *testing.B) {
	for _, format := range []struct {
		name  string
		write func(b *testing.B, times int) data.Source
	}{{"csv", growCSV}, {"folder", growFolder}, {"parquet", growParquet}, {"xlsx", growXLSX}, {"libsvm", growLIBSVM}, {"images", growImages}} {
		for _, times := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", format.name, times), func(b *testing.B) {
				for src := format.write(b, times); b.Loop(); {
					load(b, src)
				}
			})
		}
	}
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("partition/%dx", times), func(b *testing.B) {
			shards := map[string][]int32{}
			for server := range 1000 * times {
				shards[fmt.Sprint("client_", server)] = count[int32](60*server, 60*server+60)
			}
			partition, train := data.FromFile(write(b, b.TempDir(), "shards.json", must(json.Marshal(shards)))), balanced(10, 6000*times)
			for b.Loop() {
				must(partition(train, 0, nil))
			}
		})
	}
}

func growthName(column int) string {
	if column == 0 {
		return "label"
	}
	return fmt.Sprintf("x%02d", column)
}

func growthCell(column int, rng *rand.Rand) float64 {
	if column == 0 {
		return float64(rng.IntN(2))
	}
	return float64(rng.IntN(100_000)) / 100
}

func growthText(rows int, rng *rand.Rand) (text []byte) {
	for c := range growthColumns {
		text = fmt.Append(text, growthName(c), ",")
	}
	for range rows {
		text = append(text, '\n')
		for c := range growthColumns {
			text = fmt.Append(text, growthCell(c, rng), ",")
		}
	}
	return text
}

func growCSV(b *testing.B, times int) data.Source {
	return data.Source{Name: "csv", Path: write(b, b.TempDir(), "t.csv", growthText(20_000*times, stream(1)))}
}

func growFolder(b *testing.B, times int) data.Source {
	dir, rng := b.TempDir(), stream(1)
	for site := range 100 * times {
		write(b, dir, fmt.Sprint("site", site, ".csv"), growthText(200, rng))
	}
	return data.Source{Name: "csv", Path: dir}
}

func growParquet(b *testing.B, times int) data.Source {
	columns, rng := parquet.Group{}, stream(1)
	for c := range growthColumns {
		columns[growthName(c)] = parquet.Leaf(parquet.DoubleType)
	}
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("t", columns), parquet.Compression(&parquet.Snappy))
	row := make(parquet.Row, growthColumns)
	for range 20_000 * times {
		for c := range row {
			row[c] = parquet.DoubleValue(growthCell(c, rng)).Level(0, 0, c)
		}
		must(w.WriteRows([]parquet.Row{row}))
	}
	must(0, w.Close())
	return data.Source{Name: "parquet", Path: write(b, b.TempDir(), "t.parquet", out.Bytes())}
}

func growXLSX(b *testing.B, times int) data.Source {
	book, rng, path := excelize.NewFile(), stream(1), filepath.Join(b.TempDir(), "t.xlsx")
	defer book.Close()
	w, row := must(book.NewStreamWriter("Sheet1")), make([]any, growthColumns)
	for line := range 1 + 20_000*times {
		for c := range row {
			if row[c] = growthCell(c, rng); line == 0 {
				row[c] = growthName(c)
			}
		}
		must(0, w.SetRow(fmt.Sprint("A", line+1), row))
	}
	must(0, w.Flush())
	must(0, book.SaveAs(path))
	return data.Source{Name: "xlsx", Path: path}
}

func growLIBSVM(b *testing.B, times int) data.Source {
	var text []byte
	rng := stream(1)
	for range 20_000 * times {
		text = fmt.Append(text, "\n", growthCell(0, rng))
		for c := 1; c < growthColumns; c++ {
			text = fmt.Appendf(text, " %d:%v", c, growthCell(c, rng))
		}
	}
	return data.Source{Name: "libsvm", Path: write(b, b.TempDir(), "t.txt", text)}
}

func growImages(b *testing.B, times int) data.Source {
	dir, image := b.TempDir(), append([]byte("P6 64 64 255\n"), bytes.Repeat(count[byte](0, 192), 64)...)
	for i := range 2000 * times {
		write(b, dir, fmt.Sprintf("site%d/class%d/%d.ppm", i%7, i%10, i), image)
	}
	return data.Source{Name: "images", Path: dir, Site: "folder", Resize: data.Shape{Height: 32, Width: 32}}
}
