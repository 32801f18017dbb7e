package data_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
)

func npyOf[T any](dtype, shape string, values ...T) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", dtype, shape)
	return must(binary.Append(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...), binary.LittleEndian, values))
}

type arrays map[string][]byte

func (a arrays) source(t *testing.T, task string) data.Source {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, array := range a {
		must(must(archive.Create(name + ".npy")).Write(array))
	}
	must(0, archive.Close())
	return data.Source{Name: "npz", Task: task, Path: write(t, t.TempDir(), "a.npz", file.Bytes())}
}

func targets(s *data.Set) (list []float32) {
	for i := range s.Len() {
		list = append(list, s.Targets(i)...)
	}
	return list
}

func sites(s *data.Set) (list []string) {
	for i := range s.Len() {
		list = append(list, s.Sites()[s.Site(i)])
	}
	return list
}

// spell turns ids back into text.
func spell(d *data.Dataset, ids []float32) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(d.Tokens[int(id)])
	}
	return text.String()
}

func wantRoundTrip(t *testing.T, s *data.Set) {
	t.Helper()
	var back data.Set
	must(0, back.UnmarshalBinary(must(s.MarshalBinary())))
	if back.Spec() != s.Spec() || !slices.Equal(features(&back), features(s)) || !slices.Equal(targets(&back), targets(s)) {
		t.Errorf("a set of %v came back as another, of %v", s.Spec(), back.Spec())
	}
}

func TestRegressionTargetsStayWithTheirSamples(t *testing.T) {
	x, y := count[float32](0, 10), []float32{}
	for _, v := range x {
		y = append(y, v+0.5, -v)
	}
	file := arrays{"x": npyOf("<f4", "10, 1", x...), "y": npyOf("<f4", "10, 2", y...)}
	d := load(t, file.source(t, "regression"))
	if d.Train.Len() != 8 || d.Train.Spec().Outputs != 2 {
		t.Fatalf("%d training samples of %v", d.Train.Len(), d.Train.Spec())
	}
	for _, s := range []*data.Set{d.Train, d.Test} {
		for i, v := range features(s) {
			wantEqual(t, s.Targets(i), []float32{v + 0.5, -v})
		}
		wantRoundTrip(t, s)
	}
	wantRefusal(t, file.source(t, ""), "data.task: regression")
	file["y"] = npyOf("<f4", "10,", y[:10]...)
	wantRefusal(t, file.source(t, "classification"), "data.task: regression")
	wantRefusal(t, file.source(t, "next-token"), "data.task", "whole number")
	wantRefusal(t, data.Source{Task: "regression"}, "data.task", "mnist-mini")
}

func TestIDsAreNeverScaled(t *testing.T) {
	file := arrays{
		"x_train": npyOf[uint8]("|u1", "2, 2", 0, 40, 3, 1), "y_train": npyOf[uint8]("|u1", "2, 2", 40, 3, 1, 0),
		"x_test": npyOf[int64]("<i8", "1, 2", 3, 1), "y_test": npyOf[int64]("<i8", "1, 2", 1, 44),
	}
	d := load(t, file.source(t, "next-token"))
	wantEqual(t, features(d.Train), []float32{0, 40, 3, 1})
	wantEqual(t, targets(d.Train), []float32{40, 3, 1, 0})
	if spec := d.Train.Spec(); spec != d.Test.Spec() || spec.Vocabulary != 45 || spec.Outputs != 45 || spec.Positions != 2 {
		t.Errorf("the spec is %+v", spec)
	}
	wantRoundTrip(t, d.Train)

	file["x_test"], file["y_train"], file["y_test"] = npyOf[uint8]("|u1", "1, 2", 3, 1), npyOf[uint8]("|u1", "2,", 0, 1), npyOf[uint8]("|u1", "1,", 1)
	src := file.source(t, "")
	wantNote(t, load(t, src), "if they are ids")
	src.IDs = true
	wantEqual(t, features(load(t, src).Train), []float32{0, 40, 3, 1})
}

func TestNPZSites(t *testing.T) {
	file := arrays{
		"x_train": npyOf[float32]("<f4", "3, 1", 1, 2, 3), "y_train": npyOf[int8]("|i1", "3,", 0, 1, 0),
		"x_test": npyOf[float32]("<f4", "2, 1", 4, 5), "y_test": npyOf[int8]("|i1", "2,", 0, 1),
		// As floats of 32 bits, the first two would be one.
		"site_train": npyOf[int64]("<i8", "3,", 1<<40+1, 1<<40, -9), "site_test": npyOf[int32]("<U2", "2, 1", 'é', 0, '-', '9'),
	}
	d := load(t, file.source(t, ""))
	wantEqual(t, d.Test.Sites(), []string{"-9", "1099511627776", "1099511627777", "é"})
	wantEqual(t, sites(d.Train), []string{"1099511627777", "1099511627776", "-9"})
	wantEqual(t, sites(d.Test), []string{"é", "-9"})
	for want, array := range map[string][]byte{
		"each of 2 samples": npyOf[int8]("|i1", "1,", 1), "element 1": npyOf("<f8", "2,", 1, 1.5),
		"astype(str)": npyOf[byte]("|O", "2,"), "truncated": npyOf[int8]("|i1", "2,", 1),
	} {
		file["site_test"] = array
		wantRefusal(t, file.source(t, ""), "site_test", want)
	}
}

func TestAPickledDictIsToldHowToBeSaved(t *testing.T) {
	dict := npyOf[byte]("|O", "", 0x80, 4)
	wantRefusal(t, arrays{"data": dict}.source(t, ""), "data.npy", "dict", "np.savez(")
	for _, file := range [][]byte{dict, {0x80, 4, '}', '.'}} {
		wantRefusal(t, data.Source{Name: "npz", Path: write(t, t.TempDir(), "a", file)}, "dict", "np.savez(")
	}
}

func TestTextWindowsNeverCrossASplit(t *testing.T) {
	// No character occurs twice, and there are too many for a byte.
	var text []rune
	for c := range rune(303) {
		text = append(text, 'Ā'+c)
	}
	d := load(t, data.Source{Name: "text", Path: write(t, t.TempDir(), "a", []byte(string(text))), Length: 3, Validation: data.Split{Share: 0.25}})
	for s, want := range map[*data.Set][]rune{d.Train: text[:181], d.Validation: text[181:242], d.Test: text[242:]} {
		if x, y := spell(d, features(s)), spell(d, targets(s)); x != string(want[:len(want)-1]) || y != string(want[1:]) || s.Spec().Positions != 3 {
			t.Errorf("the windows are %s and their targets %s, of %s", x, y, string(want))
		}
	}
}

func TestAFolderOfTextsHasASiteForEachFile(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string][]byte{
		"b.TXT": []byte("\ufeffab\r\ncdefgh"), "a.txt.gz": gzipped([]byte("xye\u0301")), "short.txt": []byte("x"), "README.md": []byte("!"), ".DS_Store": {0},
	} {
		write(t, dir, name, text)
	}
	src := data.Source{Name: "text", Path: dir, Length: 2}
	d := load(t, src)
	wantEqual(t, []string{spell(d, features(d.Train)), spell(d, targets(d.Train)), spell(d, features(d.Test))}, []string{"xyab\nc", "yéb\ncd", "ef"})
	wantEqual(t, slices.Concat(sites(d.Train), sites(d.Test)), []string{"a", "b", "b", "b"})
	wantNote(t, d, `"short"`)
	wantNote(t, d, "README.md")
	wantRoundTrip(t, d.Train)

	src.TestSites = []string{"A"}
	wantEqual(t, sites(load(t, src).Test), []string{"a"})
	src.TestSites, src.Test.Path = nil, filepath.Join(dir, "b.TXT")
	wantRefusal(t, src, "data.test", "is training text too")
	wantRefusal(t, data.Source{Name: "text", Path: dir}, "too little text", "data.length")
	wantRefusal(t, data.Source{Name: "text", Path: dir, Length: 2, Task: "regression"}, "data.task")
	wantRefusal(t, data.Source{Name: "text", Path: write(t, dir, "latin.txt", []byte("ab\ncaf\xe9"))}, "latin.txt", "line 2", "UTF-8")
}

func leafSource(t *testing.T, task string, train ...string) data.Source {
	dir := t.TempDir()
	for i, users := range train {
		write(t, dir, fmt.Sprintf("data/train/%d.json", i), []byte(`{"user_data": {`+users+`}}`))
	}
	write(t, dir, "data/test/0.json", []byte(`{"user_data": {`+train[0]+`}}`))
	return data.Source{Name: "leaf", Path: dir, Task: task}
}

func TestLEAFNumbers(t *testing.T) {
	const b, a = `"b": {"x": [[1, 2.5]], "y": [7]}`, `"a": {"y": [3, 7.0], "x": [[-3e0, 4], [5, 6]]}, "none": {"x": [], "y": []}`
	d := load(t, leafSource(t, "", b, a))
	wantEqual(t, features(d.Train), []float32{-3, 4, 5, 6, 1, 2.5})
	wantEqual(t, slices.Concat(d.Train.Classes(), sites(d.Train), sites(d.Test)), []string{"3", "7", "a", "a", "b", "b"})
	wantEqual(t, slices.Concat(labels(d.Train), labels(d.Test)), []int{0, 1, 1, 1})
	wantEqual(t, targets(load(t, leafSource(t, "regression", b, a)).Train), []float32{3, 7, 7})
}

func TestLEAFText(t *testing.T) {
	const plays = `"A": {"x": ["to b", "o be"], "y": ["e", "!"]}`
	d := load(t, leafSource(t, "next-token", plays))
	wantEqual(t, []string{spell(d, features(d.Train)), spell(d, targets(d.Train))}, []string{"to bo be", "e!"})
	wantNote(t, load(t, leafSource(t, "", plays)), "next-token")

	tweets := leafSource(t, "", `"u": {"x": [["1", "May", "NO_QUERY", "u", "a"], ["2", "May", "NO_QUERY", "u", "abcb"]], "y": [0, 1]}`)
	tweets.Length = 3
	d = load(t, tweets)
	wantEqual(t, d.Tokens, []string{"", "a", "b", "c"})
	wantEqual(t, features(d.Train), []float32{0, 0, 1, 2, 3, 2})
}

func TestBadLEAF(t *testing.T) {
	for users, want := range map[string]string{
		`"a": {"x": [[1], [2, 3]], "y": [0, 1]}`:                                    "different lengths",
		`"a": {"x": [[1], 2], "y": [0, 1]}`:                                         "different lengths",
		`"a": {"x": [1, [2]], "y": [0, 1]}`:                                         "different lengths",
		`"a": {"x": [[1], [null]], "y": [0, 1]}`:                                    "null",
		`"a": {"x": [[NaN]], "y": [0]}`:                                             "not JSON",
		`"a": {"x": [[[[[1]]]]], "y": [0]}`:                                         "limit of 4",
		`"a": {"x": [[1]], "y": [0, 1]}`:                                            "y has 2",
		`"a": {"x": [[1]]}`:                                                         "y must be a list",
		`"a": {"x": [[1], [2]], "y": [0.5, 1]}`:                                     "data.task",
		`"a": {"x": ["1.jpg", "2.jpg"], "y": [0, 1]}`:                               "image files",
		`"a": {"x": [["some", "words"]], "y": [0]}`:                                 "lists of words",
		`"a": {"x": [1], "y": [0]}, "b": {"x": ["t"], "y": [1]}`:                    "each x is text",
		`"a": {"x": [1], "y": [0]}, "a": {"x": [2], "y": [1]}`:                      "name of its own",
		`"a": {"x": [1], "y": [0]}}, "users": ["a", "b"], "more": {`:                `"b"`,
		`"a": {"x": [1], "y": [0]}}, "users": ["a"], "num_samples": [2], "more": {`: "num_samples",
	} {
		wantRefusal(t, leafSource(t, "", users), "data.path", want)
	}
}

func TestAContinuousLabelInATableNamesTheTask(t *testing.T) {
	table := func(rows, values int) data.Source {
		text := "x,label\n"
		for i := range rows {
			text += fmt.Sprintf("%d,%d.5\n", i%7, i%values)
		}
		return data.Source{Name: "csv", Path: write(t, t.TempDir(), "a.csv", []byte(text))}
	}
	wantRefusal(t, table(15, 15), "data.task: regression")
	wantNote(t, load(t, table(40, 4)), "data.task: regression")
	wantNote(t, load(t, table(300, 30)), "read as classes")
	wantRefusal(t, table(1010, 101), "data.task: regression")
	src := table(100, 30)
	wantRefusal(t, src, "data.task: regression")
	src.Categorical = []string{"Label"}
	if classes := load(t, src).Train.Classes(); len(classes) != 30 {
		t.Errorf("a declared label has the classes %v", classes)
	}
}
