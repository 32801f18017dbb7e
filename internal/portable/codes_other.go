//go:build !windows

package portable

import "syscall"

var (
	diskFull = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT}
	inUse    []syscall.Errno // an open file can be renamed and removed
)
