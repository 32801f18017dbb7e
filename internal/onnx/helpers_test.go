package onnx

import (
	endian "encoding/binary"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// These write the fields of onnx.proto, so that a test can hold what no exporter would.

func message(id protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, id, protowire.BytesType), slices.Concat(parts...))
}

func text(id protowire.Number, s string) []byte { return message(id, []byte(s)) }

func numbers(id protowire.Number, values ...int) (b []byte) {
	for _, v := range values {
		b = protowire.AppendVarint(protowire.AppendTag(b, id, protowire.VarintType), uint64(v))
	}
	return b
}

func floatBytes(values ...float32) []byte {
	b, _ := endian.Append(nil, endian.LittleEndian, values)
	return b
}

// step is a node, from a line such as "y = Add x w". It is named after its output.
func step(line string, attributes ...[]byte) []byte {
	words := strings.Fields(line)
	fields := slices.Concat(text(2, words[0]), text(4, words[2]))
	for _, input := range words[3:] {
		fields = append(fields, text(1, input)...)
	}
	return message(1, fields, slices.Concat(attributes...))
}

func intsAttribute(name string, values ...int) []byte {
	return message(5, text(1, name), numbers(8, values...))
}

func initializer(name string, elementType int, dims []int, content ...[]byte) []byte {
	return message(5, text(8, name), numbers(2, elementType), numbers(1, dims...), slices.Concat(content...))
}

func weight(name string, values ...float32) []byte {
	return initializer(name, 1, []int{len(values)}, message(9, floatBytes(values...)))
}

func longs(name string, values ...int) []byte {
	return initializer(name, 7, []int{len(values)}, numbers(7, values...))
}

func entry(id protowire.Number, key, value string) []byte {
	return message(id, text(1, key), text(2, value))
}

// input takes any batch of pairs.
func input(name string) []byte {
	return message(11, text(1, name), message(2, message(1, numbers(1, 1), message(2, message(1, text(2, "batch")), message(1, numbers(1, 2))))))
}

// fileOf is a model from x to y.
func fileOf(parts ...[]byte) []byte {
	return slices.Concat(message(7, input("x"), message(12, text(1, "y")), slices.Concat(parts...)), message(8, numbers(2, 18)))
}

// predict gives the output for the one sample [1, 2].
func predict(file []byte) ([]float32, error) {
	m, err := Parse(file, nil)
	if err != nil {
		return nil, err
	}
	y, _, err := m.Predict([]float32{1, 2}, []int{1, 2})
	if err == nil {
		err = m.CheckSamplesApart([]int{2})
	}
	return y, err
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
