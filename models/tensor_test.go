package models

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

func TestTensorsLocateEachLayer(t *testing.T) {
	m := need(New(func(b *Builder, x *graph.Node) *graph.Node {
		return b.Dense("fc", b.LayerNorm("ln", b.BatchNorm("bn", b.Flatten(x))), b.Classes())
	}, tableRow, 2))(t)
	want := []TensorInfo{
		{"bn.weight", 0, 6, true}, {"bn.bias", 6, 6, true}, {"bn.running_mean", 38, 6, true}, {"bn.running_var", 44, 6, true},
		{"ln.weight", 12, 6, false}, {"ln.bias", 18, 6, false}, {"fc.weight", 24, 12, false}, {"fc.bias", 36, 2, false},
	}
	if got := m.Tensors(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
