//go:build !xla

package models

import (
	"errors"

	"github.com/gomlx/gomlx/backends"
)

func cudaBackend() (backends.Backend, error) {
	return nil, errors.New("this build has no GPU support: build it with cgo and -tags xla (see docs/gpu.md), or use the device cpu")
}
