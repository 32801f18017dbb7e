//go:build unix

package cli

import (
	"syscall"
	"time"
)

// cpuTime is what this process has used, which other work on the machine does not add to.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
