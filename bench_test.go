package starling_test

import (
	"runtime/debug"
	"testing"

	"github.com/starling-fl/starling"
)

// BenchmarkRing is the main job, whole, for use with -cpuprofile.
func BenchmarkRing(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(20)) // as sim does
	for b.Loop() {
		if _, err := starling.Run(b.Context(), "configs/ring.yaml", starling.Options{Out: b.TempDir()}); err != nil {
			b.Fatal(err)
		}
	}
}
