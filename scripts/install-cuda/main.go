//go:build xla && linux && amd64

// Command install-cuda downloads XLA's CUDA plugin and NVIDIA's libraries, as
// docs/gpu.md describes. go.mod pins the installer that it calls.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/gomlx/go-xla/pkg/installer"
)

func main() {
	cuda := flag.String("cuda", "13", "CUDA's major version: 12 or 13")
	jax := flag.String("jax", "0.8.3", "the release of JAX whose plugin is taken")
	folder := flag.String("folder", "~/.local/lib/go-xla", "where to install; its nvidia folder is replaced")
	flag.Parse()
	err := installer.CudaValidateVersion("cuda"+*cuda, *jax) // before anything is replaced
	if err == nil {
		err = installer.CudaInstall("cuda"+*cuda, *jax, *folder, true, installer.Normal)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "install-cuda:", err)
		os.Exit(1)
	}
}
