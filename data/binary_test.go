package data_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
)

func TestMiniIsTheStartOfMNIST(t *testing.T) {
	d := load(t, data.Source{Name: "mnist-mini"})
	wantEqual(t, classCounts(d.Train), slices.Repeat([]int{1200}, 10))
	wantEqual(t, labels(d.Train)[:10], []int{5, 0, 4, 1, 9, 2, 1, 3, 1, 4})
	wantEqual(t, labels(d.Test)[:10], []int{7, 2, 1, 0, 4, 1, 4, 9, 5, 9})
	wantEqual(t, pixels(d.Train.Subset([]int32{0}))[152:158], []byte{3, 18, 18, 18, 126, 136})
	if d.Test.Len() != 2000 || d.Seeded || len(d.Notes) > 0 {
		t.Errorf("%d test images, seeded %v, notes %q", d.Test.Len(), d.Seeded, d.Notes)
	}
	if load(t, data.Source{Name: "mnist", Path: "mnist-mini"}).Digest != d.Digest {
		t.Error("the embedded set differs from its folder")
	}
}

func BenchmarkLoadMini(b *testing.B) {
	for b.Loop() {
		load(b, data.Source{})
	}
}

func TestLoadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := data.Load(ctx, data.Source{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSourceProblemsAreListedTogether(t *testing.T) {
	wantRefusal(t, data.Source{Name: "mnst"}, "data.name", "mnist-mini")
	wantRefusal(t, data.Source{Path: "mine.csv"}, "data.path", "built in")
	wantRefusal(t, data.Source{Name: "csv", Impute: "mean", Test: data.Split{Share: 1}, TestSites: []string{"a"}},
		"data.path", "data.impute", "data.test:", "data.test_sites")
}

const trainImages = "train-images-idx3-ubyte"

func idxFiles() map[string][]byte {
	return map[string][]byte{
		trainImages:               append([]byte{0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 3}, count[byte](100, 112)...),
		"train-labels-idx1-ubyte": {0, 0, 8, 1, 0, 0, 0, 2, 2, 0},
		"t10k-images-idx3-ubyte":  append([]byte{0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3}, count[byte](50, 56)...),
		"t10k-labels-idx1-ubyte":  {0, 0, 8, 1, 0, 0, 0, 1, 0},
	}
}

func TestIDXInEveryLayout(t *testing.T) {
	for layout, save := range map[string]func(string, []byte) (string, []byte){
		"plain":       func(name string, b []byte) (string, []byte) { return name, b },
		"gzipped":     func(name string, b []byte) (string, []byte) { return name + ".gz", gzipped(b) },
		"misnamed":    func(name string, b []byte) (string, []byte) { return name + ".gz", b },
		"torchvision": func(name string, b []byte) (string, []byte) { return "MNIST/raw/" + name, b },
		"dotted":      func(name string, b []byte) (string, []byte) { return strings.Replace(name, "-idx", ".idx", 1), b },
		"upper case":  func(name string, b []byte) (string, []byte) { return strings.ToUpper(name + ".gz"), gzipped(b) },
	} {
		t.Run(layout, func(t *testing.T) {
			dir := t.TempDir()
			for name, contents := range idxFiles() {
				name, contents = save(name, contents)
				write(t, dir, name, contents)
			}
			d := load(t, data.Source{Name: "idx", Path: dir})
			wantEqual(t, pixels(d.Train), count[byte](100, 112))
			wantEqual(t, pixels(d.Test), count[byte](50, 56))
			wantEqual(t, labels(d.Train), []int{2, 0})
			wantEqual(t, d.Test.Classes(), []string{"0", "1", "2"})
			wantNote(t, d, `classes with no training sample: "1"`)
			wantRefusal(t, data.Source{Name: "mnist", Path: dir}, "2x3x1", "data.name: idx")
		})
	}
}

func TestBadIDX(t *testing.T) {
	good := idxFiles()[trainImages]
	flipped := gzipped(good)
	flipped[len(flipped)-5] ^= 1
	for _, c := range []struct {
		contents []byte
		want     string
	}{
		{nil, "truncated"},
		{good[:10], "truncated"},
		{good[:len(good)-1], "truncated"},
		{gzipped(good)[:30], "truncated"},
		{flipped, "checksum"},
		{append(slices.Clone(good), 0), "holds more"},
		{[]byte("<html>"), "not an IDX file"},
		{[]byte{0, 0, 0x0d, 1, 0, 0, 0, 1, 0, 0, 0, 0}, "type 0x0d"},
		{append([]byte{0, 0, 8, 3}, slices.Repeat([]byte{255}, 12)...), "over the limit"},
		{gzipped([]byte{0, 0, 8, 3, 0, 200, 0, 0, 0, 0, 0, 28, 0, 0, 0, 28}), "more than it can hold"},
		{idxFiles()["t10k-images-idx3-ubyte"], "has 1 images"},
	} {
		dir := t.TempDir()
		for name, contents := range idxFiles() {
			write(t, dir, name, contents)
		}
		wantRefusal(t, data.Source{Name: "idx", Path: filepath.Dir(write(t, dir, trainImages, c.contents))}, "data.path", trainImages, c.want)
	}
	wantRefusal(t, data.Source{Name: "idx", Path: t.TempDir()}, "no file "+trainImages, "no file train-labels")
}

// cifarRecord is an image whose planes are 10, 20 and 30, but for the second pixel's red.
func cifarRecord(labels ...byte) []byte {
	record := slices.Concat(labels, slices.Repeat([]byte{10}, 1024), slices.Repeat([]byte{20}, 1024), slices.Repeat([]byte{30}, 1024))
	record[len(labels)+1] = 99
	return record
}

func TestCIFAR10(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5", "test_batch"} {
		write(t, dir, "cifar-10-batches-bin/"+name+".bin", cifarRecord(byte(i)))
	}
	src := data.Source{Name: "cifar10", Path: dir}
	d := load(t, src)
	wantEqual(t, labels(d.Train), []int{0, 1, 2, 3, 4})
	wantEqual(t, pixels(d.Test)[:6], []byte{10, 20, 30, 99, 20, 30})

	write(t, dir, "cifar-10-batches-bin/data_batch_2.bin", append(cifarRecord(1), 1))
	wantRefusal(t, src, "data_batch_2.bin", "record 2", "truncated")
	write(t, dir, "cifar-10-batches-bin/data_batch_2.bin", cifarRecord(10))
	wantRefusal(t, src, "data_batch_2.bin", "label 10")

	src.Path = t.TempDir()
	write(t, src.Path, "cifar-10-batches-py/test_batch", nil)
	wantRefusal(t, src, "Python version")
}

func TestCIFAR100TakesTheFineLabel(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "train.bin", append(cifarRecord(11, 19), cifarRecord(13, 99)...))
	write(t, dir, "test.bin", cifarRecord(4, 0))
	d := load(t, data.Source{Name: "cifar100", Path: dir})
	classes := d.Train.Classes()
	wantEqual(t, []string{classes[d.Train.Label(0)], classes[d.Train.Label(1)], classes[d.Test.Label(0)]}, []string{"cattle", "worm", "apple"})
	wantEqual(t, pixels(d.Train)[3072:][:6], []byte{10, 20, 30, 99, 20, 30})
	if len(classes) != 100 || !slices.IsSorted(classes) {
		t.Errorf("classes %q", classes)
	}
}

func npz(name string) data.Source {
	return data.Source{Name: "npz", Path: "testdata/npz/" + name + ".npz"}
}

func TestNPZInEveryForm(t *testing.T) {
	for _, name := range []string{"keras", "compressed", "fortran", "channels-first", "big-endian", "half-one-hot", "unit-floats", "medmnist"} {
		t.Run(name, func(t *testing.T) {
			d := load(t, npz(name))
			wantEqual(t, pixels(d.Train), count[byte](0, 120))
			wantEqual(t, pixels(d.Test), count[byte](120, 180))
			wantEqual(t, labels(d.Train), []int{0, 1, 2, 1})
			wantEqual(t, labels(d.Test), []int{2, 1}) // though it lacks class 0
			if got := d.Train.Shape().String(); got != "2x5x3" {
				t.Errorf("shape %s", got)
			}
		})
	}
}

func TestNPZBytesThatAreFlagsAreNotScaled(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, array := range map[string]string{"x": "(2, 2)}\n\x00\x01\x01\x00", "y": "(2,)}\n\x00\x01"} {
		array = "{'descr': '|u1', 'fortran_order': False, 'shape': " + array
		header := []byte{1, 0, byte(strings.Index(array, "\n") + 1), 0}
		must(must(archive.Create(name + ".npy")).Write([]byte("\x93NUMPY" + string(header) + array)))
	}
	must(0, archive.Close())
	path := write(t, t.TempDir(), "flags.npz", file.Bytes())
	wantEqual(t, features(load(t, data.Source{Name: "npz", Path: path, Test: data.Split{Path: path}}).Train), []float32{0, 1, 1, 0})
}

func TestNPZValidationIsOptIn(t *testing.T) {
	src := npz("medmnist")
	d := load(t, src)
	if wantNote(t, d, "validation split"); d.Validation != nil {
		t.Error("a validation set that was not asked for")
	}
	src.Validation.Path = src.Path
	wantEqual(t, pixels(load(t, src).Validation), count[byte](0, 30))
	src.Validation.Path = npz("keras").Path
	wantRefusal(t, src, "data.validation", "none is for validation")
	src.Validation.Path, src.Test.Path = "", npz("unit-floats").Path
	wantRefusal(t, src, "data.test", "save both alike")
}

func TestBadNPZ(t *testing.T) {
	for name, want := range map[string][]string{
		"pickled":         {"entry x_train.npy", "pickled"},
		"text-labels":     {"entry y_train.npy", "type <U"},
		"multi-label":     {"entry y_train.npy", "not one-hot"},
		"fraction-labels": {"label 1 is 0.5"},
		"short-labels":    {"has 4 samples", "3 labels"},
		"nan":             {"entry x_train.npy", "sample 1 holds NaN"},
		"unnamed":         {"x_train and y_train", "arr_0.npy"},
		"absent":          {"data.path"},
	} {
		wantRefusal(t, npz(name), append(want, name+".npz")...)
	}
}
