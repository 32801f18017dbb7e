package npy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func file(dtype, shape, body string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n", dtype, shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + body
}

func read(text string) (Array, error) { return Read(strings.NewReader(text), int64(len(text))) }

func TestSignedIntegers(t *testing.T) {
	for dtype, body := range map[string]string{"'|i1'": "\xfe\x03", "'<i2'": "\xfe\xff\x03\x00", "'>i2'": "\xff\xfe\x00\x03"} {
		if array, err := read(file(dtype, "2,", body)); err != nil || !slices.Equal(array.Floats, []float32{-2, 3}) {
			t.Errorf("%s: got %v, %v", dtype, array.Floats, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{file("'<f4'", "99999999999999999999999, 28", ""), "over the limit"},
		{file("'<f4'", "1000000, 784", ""), "more than it can hold"},
		{file("'|u1'", "3,", "ab"), "truncated"},
		{file("'|u1'", "1,", "ab"), "holds more"},
		{file("'|u1'", "0, 5", ""), "none of them empty"},
		{file("'|u1'", "-1,", ""), "not a plain array"},
		{file("[('a', '<i4')]", "1,", "abcd"), "not a plain array"},
		{"\x93NUMPY\x02\x00\xff\xff\xff\xff", "over the limit"},
		{"PK", "not a NumPy array"},
	} {
		if _, err := read(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(file("'|u1'", "1, 1, 1, 5", "abcde"))
	f.Add(strings.Replace(file("'>f2'", "2, 2", "abcdefgh"), "False", "True ", 1))
	f.Fuzz(func(t *testing.T, text string) {
		array, err := read(text)
		size := 1
		for _, dim := range array.Dims {
			size *= dim
		}
		if err == nil && size != len(array.Bytes)+len(array.Floats) {
			t.Errorf("the size %v does not match the values", array.Dims)
		}
	})
}
