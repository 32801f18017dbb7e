package models

import "testing"

// cudaEngine skips the test without a GPU and -tags xla.
func cudaEngine(t testing.TB, m *Model) *Engine {
	t.Helper()
	backend, err := cudaBackend()
	if err != nil {
		t.Skip("no GPU:", err)
	}
	return engineOn(t, m, backend)
}

func TestCUDAIsUsedOrRefused(t *testing.T) {
	e, err := NewEngine(need(New(MLP(8), tableRow, 2))(t), "cuda")
	if err != nil {
		wantError(t, err, "GPU", "docs/gpu.md")
		return
	}
	defer e.Close()
	if _, onDevice := e.runner.(*deviceRunner); !onDevice {
		t.Fatalf("cuda fell back to %T", e.runner)
	}
}

func TestCUDAMatchesPyTorch(t *testing.T) {
	for _, f := range fixtures(t) {
		t.Run(f.Name, func(t *testing.T) {
			m := need(New(testNetworks[f.Network], f.Shape, f.Classes))(t)
			f.check(t, m, cudaEngine(t, m))
		})
	}
}

func TestCUDAMatchesPyTorchOnONNXFiles(t *testing.T) {
	if _, err := cudaBackend(); err != nil {
		t.Skip("no GPU:", err)
	}
	matchZoo(t, "*", cudaEngine)
}

func TestCUDAMatchesCPUOverRounds(t *testing.T) { matchCPUOverRounds(t, cudaEngine) }

func TestCUDAShowsANaN(t *testing.T) { showNaN(t, cudaEngine) }
