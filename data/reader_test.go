package data_test

import (
	"context"
	"errors"
	"testing"

	"github.com/starling-fl/starling/data"
)

// rowsOf has rows of that width, whose values count up, and whose labels alternate.
func rowsOf(rows, width int, classes ...string) *data.Set {
	labels := make([]int32, rows)
	for i := range labels {
		labels[i] = int32(i % len(classes))
	}
	return must(data.NewTable(data.Shape{Height: 1, Width: 1, Channels: width}, classes, count[float32](0, rows*width), labels))
}

func returning(splits data.Splits) data.Reader {
	return func(context.Context, string) (data.Splits, error) { return splits, nil }
}

func TestAReadersSetsArePreparedAndLeftAlone(t *testing.T) {
	train, test := rowsOf(20, 4, "a", "b"), rowsOf(4, 4, "b", "a")
	before := train.Digest() + test.Digest()
	for _, name := range []string{"", "mine", "csv", "mnist-mini"} {
		src := data.Source{
			Name: name, Read: returning(data.Splits{Train: train, Test: test}),
			Shape: data.Shape{Height: 2, Width: 2}, Normalize: true, Validation: data.Split{Share: 0.2},
		}
		d := load(t, src)
		wantEqual(t, []int{d.Train.Len(), d.Test.Len(), d.Validation.Len(), len(d.Inputs)}, []int{16, 4, 4, 1})
		wantEqual(t, labels(d.Test), []int{1, 0, 1, 0})
		wantEqual(t, []string{d.Test.Shape().String(), d.Digest}, []string{"2x2x1", load(t, src).Digest})
		src.Validation = data.Split{} // a share would have copied the training set
		load(t, src)
		wantEqual(t, []string{train.Digest() + test.Digest()}, []string{before})
		wantClose(t, features(train), count[float32](0, 80))
	}
}

func TestAReaderGivesEachSplit(t *testing.T) {
	sized := func(rows int) *data.Set { return rowsOf(rows, 1, "a", "b") }
	files := map[string]data.Splits{
		"":     {Train: sized(10), Validation: sized(3)},
		"all":  {Train: sized(10), Test: sized(4), Validation: sized(5)},
		"more": {Train: sized(6)},
	}
	read := func(_ context.Context, path string) (data.Splits, error) { return files[path], nil }

	d := load(t, data.Source{Read: read})
	wantEqual(t, []int{d.Train.Len(), d.Test.Len(), d.Validation.Len()}, []int{8, 2, 3})
	wantNote(t, d, "no test split")
	d = load(t, data.Source{Read: read, Path: "all", Test: data.Split{Path: "more"}, Validation: data.Split{Path: "all"}})
	wantEqual(t, []int{d.Train.Len(), d.Test.Len(), d.Validation.Len()}, []int{10, 6, 5})
	d = load(t, data.Source{Read: read, Path: "all"})
	wantNote(t, d, "validation split in all is unused")
	wantEqual(t, []*data.Set{d.Validation}, []*data.Set{nil})
	wantRefusal(t, data.Source{Read: read, Test: data.Split{Path: "none"}}, "data.test", "no set")
}

func TestAReadersMistakesAreNamed(t *testing.T) {
	good := rowsOf(10, 4, "a", "b")
	scaled := load(t, data.Source{Read: returning(data.Splits{Train: good}), Normalize: true}).Train
	for want, read := range map[string]data.Reader{
		"data.name: the reader returned no set":       returning(data.Splits{}),
		"data.name: mine has no training split":       returning(data.Splits{Test: good}),
		"empty training set":                          returning(data.Splits{Train: &data.Set{}}),
		"empty test set":                              returning(data.Splits{Train: good, Test: good.Subset(nil)}),
		"data.name: mine: the test samples are 1x1x3": returning(data.Splits{Train: good, Test: rowsOf(4, 3, "a", "b")}),
		`validation class "c" is not among`:           returning(data.Splits{Train: good, Validation: rowsOf(4, 4, "a", "c")}),
		"normalised differently":                      returning(data.Splits{Train: scaled, Test: good}),
		"data.name: no disk":                          func(context.Context, string) (data.Splits, error) { return data.Splits{}, errors.New("no disk") },
		"oops (at reader_test.go:":                    func(context.Context, string) (data.Splits, error) { panic("oops") },
	} {
		wantRefusal(t, data.Source{Name: "mine", Read: read}, want)
	}
	wantRefusal(t, data.Source{Read: returning(data.Splits{Train: scaled}), Shape: data.Shape{Height: 2, Width: 2}}, "data.shape", "normalised already")
}
