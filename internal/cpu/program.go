package cpu

import "fmt"

// A step is one call, or a few, to package kernel.
type step struct {
	name    string
	buffers []*buffer // all that it reads or writes
	run     func()
}

// A Program is a compiled graph.
type Program struct {
	backend         *Backend
	inputs, outputs []*buffer
	steps           []step
	heldSteps       int // the first steps, which read only held inputs and constants
	ran             bool

	own       []*buffer
	shared    []*buffer
	arenaSize int
	flops     float64
}

// Run computes outputs from inputs: one slice for each parameter of the graph,
// in order of creation, and one for each output. An output must overlap no other
// slice. Run panics if a slice has the wrong length.
func (p *Program) Run(inputs, outputs [][]float32) { p.run(0, inputs, outputs) }

// RunHeld is Run for held inputs whose values are those of this program's last
// Run. It skips the work that depends on them alone, such as packing weights.
func (p *Program) RunHeld(inputs, outputs [][]float32) { p.run(p.heldSteps, inputs, outputs) }

// InputLen returns the length of the slice that Run takes for an input.
func (p *Program) InputLen(i int) int { return p.inputs[i].size }

// OutputLen returns the length of the slice that Run takes for an output.
func (p *Program) OutputLen(i int) int { return p.outputs[i].size }

// Flops returns the floating-point operations of one run, counting convolutions
// and matrix products as the textbook does, whatever the kernels save.
func (p *Program) Flops() float64 { return p.flops }

// Bytes returns the memory that the program needs, its share of the arena included.
func (p *Program) Bytes() int64 {
	floats := int64(p.arenaSize)
	for _, b := range p.own {
		floats += int64(b.size)
	}
	return 4 * floats
}

func (p *Program) run(first int, inputs, outputs [][]float32) {
	bind("input", p.inputs, inputs)
	bind("output", p.outputs, outputs)
	if !p.ran {
		first = 0
	}
	p.claimMemory()
	for i := first; i < len(p.steps); i++ {
		p.steps[i].run()
	}
	p.ran = true
	// An idle program keeps alive neither the caller's vectors nor an outgrown arena.
	unbind(p.shared)
	unbind(p.inputs)
	unbind(p.outputs)
}

// claimMemory allocates on first use, so that compiling alone costs little.
func (p *Program) claimMemory() {
	for _, b := range p.own {
		if b.data == nil {
			b.data = alignedFloats(b.size)
		}
	}
	if len(p.backend.arena) < p.arenaSize {
		p.backend.arena = alignedFloats(p.arenaSize)
	}
	for _, b := range p.shared {
		b.data = p.backend.arena[b.offset : b.offset+b.size : b.offset+b.size]
	}
}

func bind(role string, buffers []*buffer, slices [][]float32) {
	if len(slices) != len(buffers) {
		panic(fmt.Sprintf("cpu: got %d %ss, want %d", len(slices), role, len(buffers)))
	}
	for i, b := range buffers {
		if len(slices[i]) != b.size {
			panic(fmt.Sprintf("cpu: %s %d has %d floats, want %d", role, i, len(slices[i]), b.size))
		}
		b.data = slices[i]
	}
}

func unbind(buffers []*buffer) {
	for _, b := range buffers {
		b.data = nil
	}
}
