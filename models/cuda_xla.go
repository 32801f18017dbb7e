//go:build xla

package models

import (
	"fmt"
	"sync"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/xla"
)

// cudaBackend is shared by all engines and lasts as long as the process, because each XLA
// client reserves most of the GPU's memory.
var cudaBackend = sync.OnceValues(func() (backends.Backend, error) {
	xla.EnableAutoInstall(false) // a run downloads no code
	backend, err := xla.New("cuda")
	if err != nil {
		return nil, fmt.Errorf("cuda needs an NVIDIA GPU and XLA's CUDA plugin (see docs/gpu.md): %w", err)
	}
	return backend, nil
})
