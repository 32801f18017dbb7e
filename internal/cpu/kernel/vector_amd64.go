//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorPaths() (paths []path) {
	if cpu.X86.HasAVX512F {
		paths = append(paths, avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		paths = append(paths, avx2)
	}
	return paths
}
