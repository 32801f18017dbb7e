//go:build !unix

package cli

import "time"

var processStart = time.Now()

// cpuTime falls back on the clock.
func cpuTime() time.Duration { return time.Since(processStart) }
