package models

import "fmt"

// Privacy makes training DP-SGD (Abadi et al. 2016), on the CPU only.
//
// Each step draws every one of the shard's n samples with chance q = min(1, BatchSize/n), from
// Training.Rand. Its gradient is the sum of theirs, each clipped to the length Clip, plus Gaussian
// noise of deviation Noise·Clip, all over q·n. A step that draws no sample is noise alone. An epoch
// is ⌈n/BatchSize⌉ steps, and InOrder, FirstBatch and Order play no part.
type Privacy struct {
	Clip, Noise float64
}

// CheckPrivacy says why the model cannot be trained with [Privacy], or gives nil.
func (m *Model) CheckPrivacy() error {
	for _, t := range m.tensors {
		if t.running {
			return fmt.Errorf("privacy does not cover batch norm: it mixes a batch's samples, and %q holds their statistics without noise; use group norm or layer norm", t.name)
		}
	}
	return nil
}
