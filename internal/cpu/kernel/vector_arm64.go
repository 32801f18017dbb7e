//go:build !purego

package kernel

// Every arm64 CPU has NEON.
func vectorPaths() []path { return []path{neon} }
