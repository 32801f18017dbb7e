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
var cudaBackend = sync.OnceValues(func() (backend backends.Backend, err error) {
	xla.EnableAutoInstall(false) // a run downloads no code
	// go-xla logs why a plugin did not load, and then uses its nil handle.
	if panicked := catch(func() { backend, err = xla.New("cuda") }); panicked != nil {
		return nil, fmt.Errorf("a PJRT plugin for the GPU was found and could not be loaded; any warning above names its file. Install it again or remove it (see docs/gpu.md): %w", panicked)
	}
	if err != nil {
		return nil, fmt.Errorf("cuda needs an NVIDIA GPU and XLA's CUDA plugin (see docs/gpu.md): %w", err)
	}
	return backend, nil
})
