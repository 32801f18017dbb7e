package onnx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzParse takes a file as far as a run would: it is parsed, built, compiled and, if it is small, evaluated.
func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("../../models/testdata/onnx/*.train-any.onnx")
	if len(paths) == 0 {
		f.Fatal("no seeds")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { exercise(t, file) })
}

// FuzzOperator gives each operator odd inputs and attributes, which changed bytes of a file seldom do.
func FuzzOperator(f *testing.F) {
	ops := Operators()
	operands := []string{"x", "image", "series", "w", "filter", "i", "one", "zero", "none", "scalar", ""}
	attributes := strings.Fields("axis axes perm to keepdims pads strides dilations kernel_shape group ceil_mode transA transB blocksize start end num_groups upper")
	for op := range ops {
		f.Add(uint8(op), []byte{0, 5}, int16(1), int16(-1), []byte{0, 1})
		f.Add(uint8(op), []byte{1, 4}, int16(2), int16(2), []byte{8, 2})
	}
	f.Fuzz(func(t *testing.T, op uint8, inputs []byte, first, second int16, settings []byte) {
		var fields []byte
		for _, i := range inputs[:min(len(inputs), 8)] {
			fields = append(fields, text(1, operands[int(i)%len(operands)])...)
		}
		for ; len(settings) > 1; settings = settings[2:] {
			values := []int{int(int8(settings[1])), int(settings[1] % 4), int(first), int(second)}
			fields = append(fields, intsAttribute(attributes[int(settings[0])%len(attributes)], values[:1+settings[0]/64]...)...)
		}
		exercise(t, fileOf(
			longs("i", int(first), int(second)), longs("one", 1), longs("zero", 0), longs("none"), initializer("scalar", 7, nil, numbers(7, int(first))),
			weight("w", 1, -2), initializer("filter", 1, []int{1, 1, 2, 1}, message(9, floatBytes(1, 2))),
			step("series = Unsqueeze x one"), longs("last", 3), step("image = Unsqueeze series last"), step("y = "+ops[int(op)%len(ops)], fields)))
	})
}

func exercise(t *testing.T, file []byte) {
	m, err := Parse(file, nil)
	if err != nil {
		return
	}
	p, err := m.compile(3, m.InputDims())
	if err != nil {
		if strings.Contains(err.Error(), "runtime error") {
			t.Errorf("the error is not one for users: %v", err)
		}
		return
	}
	if p.Bytes() < 1<<24 && p.Flops() < 1e8 && max(p.InputLen(0), p.OutputLen(0)) < 1<<20 {
		x := make([]float32, p.InputLen(0))
		for i := range x {
			x[i] = float32(i%7 - 2)
		}
		p.run(x)
	}
}
