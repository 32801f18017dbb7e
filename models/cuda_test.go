package models

import "testing"

// With a GPU and -tags xla this checks every fixture there. Elsewhere it checks the refusal.
func TestCUDAMatchesPyTorchOrIsRefused(t *testing.T) {
	for _, f := range fixtures(t) {
		m := need(New(testNetworks[f.Network], f.Shape, f.Classes))(t)
		e, err := NewEngine(m, "cuda")
		if err != nil {
			t.Log("no GPU:", err)
			wantError(t, err, "GPU", "docs/gpu.md")
			return
		}
		if _, onDevice := e.runner.(*deviceRunner); !onDevice {
			t.Fatalf("cuda fell back to %T", e.runner)
		}
		t.Run(f.Name, func(t *testing.T) { f.check(t, m, e) })
		e.Close()
	}
}
