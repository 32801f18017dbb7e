package measure

import (
	"reflect"
	"slices"
	"testing"
)

func TestConsensus(t *testing.T) {
	// Over the two trainable values, the distances from (3, 4) are 5, 5 and 10.
	got := ConsensusOf([][]float32{{0, 0, 10}, {0, 0, 20}, {9, 12, 60}}, 2)
	if want := (Consensus{[]float32{3, 4, 30}, []float64{5, 5, 10}, 20.0 / 3}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := ConsensusOf(slices.Repeat([][]float32{{0.1, 0.7}}, 1000), 2).Error; got != 0 {
		t.Errorf("equal models have an error of %v", got)
	}
}
