package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/nlpodyssey/safetensors"
)

// tinyModel has bn.weight, bn.bias, bn.running_mean and bn.running_var, each of two values.
func tinyModel(t testing.TB) (*Model, []byte) {
	shape := tableRow
	shape.Channels = 2
	m := need(New(func(b *Builder, x *graph.Node) *graph.Node { return b.BatchNorm("bn", b.Flatten(x)) }, shape, 2))(t)
	var file bytes.Buffer
	must(t, m.Save(&file, []float32{1, 2, 3, 4, 5, 6, 7, 8}))
	return m, file.Bytes()
}

// loadWith loads the tiny model's file with one tensor put in, or taken out by an empty view.
func loadWith(t *testing.T, name string, replacement safetensors.TensorView) ([]float32, error) {
	m, content := tinyModel(t)
	views := map[string]safetensors.TensorView{}
	for _, named := range need(safetensors.Deserialize(content))(t).Tensors() {
		views[named.Name] = named.TensorView
	}
	if views[name] = replacement; replacement.DataLen() == 0 {
		delete(views, name)
	}
	return m.Load(writeTensors(t, views))
}

func TestSavedWeightsLoadUnchanged(t *testing.T) {
	for name, m := range smallModels(t) {
		var file bytes.Buffer
		params := m.Init(seeded(1))
		must(t, m.Save(&file, params))
		if !slices.Equal(need(m.Load(writeFile(t, file.Bytes())))(t), params) {
			t.Errorf("%s changed on the way", name)
		}
	}
}

func TestLoadTakesEveryFloatType(t *testing.T) {
	for _, bias := range []safetensors.TensorView{
		view(t, safetensors.F64, []float64{1.5, -2}, 2),
		view(t, safetensors.F16, []uint16{0x3e00, 0xc000}, 2),
		view(t, safetensors.BF16, []uint16{0x3fc0, 0xc000}, 2),
	} {
		if got := need(loadWith(t, "bn.bias", bias))(t); !slices.Equal(got, []float32{1, 2, 1.5, -2, 5, 6, 7, 8}) {
			t.Errorf("%s gave %v", bias.DType(), got)
		}
	}
	need(loadWith(t, "bn.num_batches_tracked", view(t, safetensors.I64, []int64{9}, 1)))(t)
}

func TestLoadNamesTheFileAndTensor(t *testing.T) {
	pair := view(t, safetensors.F32, []float32{1, -1}, 2)
	for _, c := range []struct {
		tensor string
		view   safetensors.TensorView
		want   string
	}{
		{"bn.bias", safetensors.TensorView{}, "the file lacks"},
		{"module.bn.bias", pair, "the model has no"},
		{"other.num_batches_tracked", pair, "the model has no"},
		{"bn.bias", view(t, safetensors.F32, []float32{1, 2}, 2, 1), "shape [2 1], and the model needs [2]"},
		{"bn.bias", view(t, safetensors.I32, []int32{1, 2}, 2), "type I32"},
		{"bn.bias", view(t, safetensors.F64, []float64{1, math.NaN()}, 2), "NaN at index 1"},
		{"bn.bias", view(t, safetensors.F64, []float64{1e300, 1}, 2), "finite float32"},
		{"bn.running_var", pair, "cannot be negative"},
	} {
		_, err := loadWith(t, c.tensor, c.view)
		wantError(t, err, "first.safetensors", `"`+c.tensor+`"`, c.want)
	}
}

func withHeader(header string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
}

func TestLoadRefusesDamagedFiles(t *testing.T) {
	m, whole := tinyModel(t)
	for _, content := range [][]byte{
		nil, whole[:5], whole[:40], whole[:len(whole)-1], append(slices.Clone(whole), 0),
		[]byte("PK\x03\x04 the start of a zip, as torch.save writes"),
		withHeader(`{"bn.bias":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,4000000000000]}}`),
		withHeader(`{"bn.bias":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}}`),
	} {
		_, err := m.Load(writeFile(t, content))
		wantError(t, err, "first.safetensors", "damaged")
	}

	huge := writeFile(t, whole)
	must(t, os.Truncate(huge, 2*fileSlack))
	_, err := m.Load(huge)
	wantError(t, err, "first.safetensors", "too large")
	_, err = m.Load(filepath.Join(t.TempDir(), "absent.safetensors"))
	wantError(t, err, "absent.safetensors")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestWritingReportsErrors(t *testing.T) {
	m, _ := tinyModel(t)
	params := m.Init(seeded(1))
	wantError(t, m.Save(fullDisk{}, params), "disk full")
	wantError(t, m.WriteValues(fullDisk{}, params), "disk full")
	wantError(t, m.Save(fullDisk{}, params[1:]), "needs 8")
	wantError(t, m.WriteValues(fullDisk{}, params[1:]), "needs 8")
}

func FuzzDecode(f *testing.F) {
	m, whole := tinyModel(f)
	f.Add(whole)
	f.Add(withHeader("null"))
	f.Fuzz(func(t *testing.T, content []byte) {
		params, err := m.decode(content)
		if sum := dot(params, params); err == nil && (len(params) != m.Size() || math.IsNaN(sum) || math.IsInf(sum, 0)) {
			t.Errorf("took %v", params)
		}
	})
}
