package data_test

import (
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
)

func TestNPZTensorsAreChannelsFirstAndUnscaled(t *testing.T) {
	samples, labels := npyOf("<f4", "2, 2, 1, 2", count[float32](0, 8)...), npyOf[int8]("|i1", "2,", 0, 1)
	read := func(word string) *data.Set {
		return load(t, arrays{word + "_train": samples, "y_train": labels, word + "_test": samples, "y_test": labels}.source(t, "")).Train
	}
	tensors := read("tensors")
	wantEqual(t, []data.Shape{tensors.Shape()}, []data.Shape{{Height: 1, Width: 2, Channels: 2}})
	wantEqual(t, features(tensors), []float32{0, 2, 1, 3, 4, 6, 5, 7})
	wantClose(t, features(read("x"))[:3], []float32{0, 1.0 / 255, 2.0 / 255})
}

func TestNPZNotesAnUnclearLayout(t *testing.T) {
	samples, labels := npyOf("<f4", "2, 2, 2, 2", count[float32](0, 16)...), npyOf[int8]("|i1", "2,", 0, 1)
	for word, want := range map[string]bool{"x": true, "tensors": false} {
		notes := load(t, arrays{word + "_train": samples, "y_train": labels, word + "_test": samples, "y_test": labels}.source(t, "")).Notes
		if strings.Contains(strings.Join(notes, ""), "could be either") != want {
			t.Errorf("%s gets the notes %q", word, notes)
		}
	}
}
