package idx

import (
	"bytes"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte{0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 2, 7, 9})
	f.Add([]byte{0, 0, 8, 1, 255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, file []byte) {
		if array, err := Read(bytes.NewReader(file), int64(len(file))); err == nil && !bytes.Equal(array.Encode(), file) {
			t.Errorf("%v does not encode to the file that it came from", array)
		}
	})
}
