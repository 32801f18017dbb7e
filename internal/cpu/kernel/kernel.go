// Package kernel holds the float32 arithmetic of the CPU backend: convolutions,
// matrix products, pooling, batch norm, element-wise operations and optimizers.
//
// Every result has the same bits on every path (AVX-512, AVX2, NEON, portable),
// for any alignment, and wherever a sample stands in its batch. docs/numerics.md
// gives the rules that make it so.
//
// Images are channels-last, convolution weights are [KernelH, KernelW, In, Out]
// and matrices are row-major. A plan (Conv, MatMul and so on) is made once for
// a shape and serves one goroutine. Running it allocates nothing: the caller
// supplies scratch, which may hold anything, and gains speed by aligning buffers
// to 64 bytes. A slice that is too short causes a panic.
//
// All of this is built from three primitives: product, sweep and sparse. Each is
// defined by a plain Go twin, and ./gen writes its assembly for each instruction set.
package kernel

//go:generate go run ./gen

import (
	"fmt"
	"slices"
	"strings"
)

// NumericsVersion rises whenever a release changes any bit of any result.
const NumericsVersion = 1

// lanes is the number of columns that the assembly works in multiples of.
const lanes = 16

// A path is one implementation of the primitives.
type path int

const (
	portable path = iota
	avx512
	avx2
	neon
)

var pathNames = [...]string{portable: "portable", avx512: "avx512", avx2: "avx2", neon: "neon"}

var (
	available = append(vectorPaths(), portable)
	active    = available[0]
)

// Path names the instruction set in use: "avx512", "avx2", "neon" or "portable".
func Path() string { return pathNames[active] }

// Paths lists the paths that this CPU can run, fastest first.
func Paths() []string {
	names := make([]string, len(available))
	for i, p := range available {
		names[i] = pathNames[p]
	}
	return names
}

// Use selects one of Paths. It must not be called while a kernel runs. Plans
// and packed weights stay valid.
func Use(name string) error {
	i := slices.Index(Paths(), name)
	if i < 0 {
		return fmt.Errorf("this CPU has no %q kernels; it can run %s", name, strings.Join(Paths(), ", "))
	}
	active = available[i]
	return nil
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }

// A region is a part of a plan's scratch.
type region struct{ from, to int }

func (r region) of(scratch []float32) []float32 { return scratch[r.from:r.to] }

// A layout hands out regions that keep the alignment of the scratch.
type layout struct{ size int }

func (l *layout) reserve(n int) region {
	r := region{l.size, l.size + n}
	l.size += roundUp(n, lanes)
	return r
}

// ScratchLen is the length of the scratch that Run needs.
func (l *layout) ScratchLen() int { return l.size }
