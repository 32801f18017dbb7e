package models

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

func TestTensorsLocateEachLayer(t *testing.T) {
	m := need(New(func(b *Builder, x *graph.Node) *graph.Node {
		return b.Dense("fc", b.LayerNorm("ln", b.BatchNorm("bn", b.Flatten(x))), b.Classes())
	}, tableRow, 2))(t)
	six := []int{6}
	want := []TensorInfo{
		{"bn.weight", six, 0, 6, true}, {"bn.bias", six, 6, 6, true},
		{"bn.running_mean", six, 38, 6, true}, {"bn.running_var", six, 44, 6, true},
		{"ln.weight", six, 12, 6, false}, {"ln.bias", six, 18, 6, false},
		{"fc.weight", []int{2, 6}, 24, 12, false}, {"fc.bias", []int{2}, 36, 2, false},
	}
	if got := m.Tensors(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrderIsPyTorchs(t *testing.T) {
	m := need(New(func(b *Builder, x *graph.Node) *graph.Node {
		return b.BatchNorm("bn", b.Dense("fc", b.Flatten(x), b.Classes()))
	}, tableRow, 2))(t)
	// The weight is [6, 2] here and [2, 6] there.
	want := []int32{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11, 12, 13, 14, 15, 16, 17}
	if got := m.Order(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
