//go:build xla

package models

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The search path is read when a process starts, so the test needs one of its own.
func TestAPluginThatCannotBeLoadedIsAnError(t *testing.T) {
	if os.Getenv("STARLING_TEST_BROKEN_PLUGIN") != "" {
		_, err := cudaBackend()
		wantError(t, err, "could not be loaded", "docs/gpu.md")
		return
	}
	folder := t.TempDir()
	// Every plugin on the path is tried, and one for CUDA only if there is a GPU.
	if err := os.WriteFile(filepath.Join(folder, "pjrt_c_api_cpu_plugin.so"), []byte("cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "STARLING_TEST_BROKEN_PLUGIN=1", "PJRT_PLUGIN_LIBRARY_PATH="+folder)
	if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), folder) {
		t.Errorf("%v: %s", err, output)
	}
}
