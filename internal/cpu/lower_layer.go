package cpu

import "github.com/starling-fl/starling/internal/cpu/kernel"

// layer lowers the nodes that have kernels of their own.
func (l *lowering) layer(n *node) []tensor {
	y := newTensor(n.dims()...)
	switch n.kind {
	case kindMatMul:
		l.matMul(n, y.buffer)
	case kindConv:
		return []tensor{y, denseTensor(l.conv(n, y.buffer), n.dims())}
	case kindConvInputGrad:
		l.convInputGrad(n, y.buffer)
	case kindConvWeightGrad:
		l.convWeightGrad(n, y.buffer)
	case kindSampleConvGrad:
		l.sampleConvGrad(n, y.buffer)
	case kindSquaredLengths:
		l.squaredLengths(n, y.buffer)
	case kindMaxPool:
		pool, x := n.pool, l.span(n.in[0])
		l.emit("max pool", buffersOf(x), []*buffer{y.buffer}, nil, func() { kernel.MaxPool(pool, y.buffer.data, x.floats()) })
	case kindMaxPoolGrad:
		pool, dy, x := n.pool, l.span(n.in[0]), l.span(n.in[1])
		l.emit("max pool gradient", buffersOf(dy, x), []*buffer{y.buffer}, nil, func() {
			kernel.MaxPoolGrad(pool, y.buffer.data, x.floats(), dy.floats())
		})
	default:
		first, second := newTensor(n.shape.Dim(-1)), newTensor(n.shape.Dim(-1))
		l.norm(n, y.buffer, first.buffer, second.buffer)
		return []tensor{y, first, second}
	}
	return []tensor{y}
}

func buffersOf(spans ...span) []*buffer {
	buffers := make([]*buffer, len(spans))
	for i, s := range spans {
		buffers[i] = s.buffer
	}
	return buffers
}

// matrixOperand returns a stack of matrices, read in place if it is stored
// either as it is or with each matrix transposed.
func (l *lowering) matrixOperand(n *node) (s span, transposed bool) {
	t := l.tensor(n)
	rank := len(t.dims)
	if swapped := t.transpose(append(sequence(0, rank-2), rank-1, rank-2)...); !t.isDense() && swapped.isDense() {
		return swapped.span(), true
	}
	return l.span(n), false
}

func (l *lowering) matMul(n *node, y *buffer) {
	a, transposeA := l.matrixOperand(n.in[0])
	b, transposeB := l.matrixOperand(n.in[1])
	bias := l.span(n.in[2])
	rows, depth, columns := n.shape.Dim(-2), n.in[0].shape.Dim(-1), n.shape.Dim(-1)
	shape := kernel.MatMulShape{M: rows, K: depth, N: columns, TransposeA: transposeA, TransposeB: transposeB}
	count := y.size / (rows * columns)
	l.program.flops += 2 * float64(y.size) * float64(depth)
	if count == 1 && rows*l.reads[source(n.in[1])] >= manyRows && depth*columns >= largeMatrix {
		l.packedMatMul(kernel.NewPackedMatMul(shape, n.relu), y, a, packedKey{b, columns, transposeB}, bias)
		return
	}
	k := kernel.NewMatMul(shape, n.relu)
	scratch := newBuffer(k.ScratchLen())
	l.emit("matrix product", buffersOf(a, b, bias), []*buffer{y}, []*buffer{scratch}, func() {
		for i := range count {
			k.Run(nth(y.data, i, rows*columns), nth(a.floats(), i, rows*depth), nth(b.floats(), i, depth*columns), bias.floats(), scratch.data)
		}
	})
}

// A right side is packed if it has largeMatrix values, and manyRows rows are multiplied by it in all.
const manyRows, largeMatrix = 48, 8192

type packedKey struct {
	span
	columns    int
	transposed bool
}

// source returns the node that n is a view of.
func source(n *node) *node {
	for n.kind == kindView || n.kind == kindReshape {
		n = n.in[0]
	}
	return n
}

func countReads(f *function) map[*node]int {
	reads := map[*node]int{}
	for _, n := range f.nodes {
		if n.kind == kindMatMul {
			reads[source(n.in[1])]++
		}
	}
	return reads
}

// packedMatMul packs b once for all the products that read it, such as a recurrent layer's steps.
func (l *lowering) packedMatMul(k *kernel.PackedMatMul, y *buffer, a span, b packedKey, bias span) {
	packed := l.panels[b]
	if packed == nil {
		packed = newBuffer(k.PackedLen())
		l.panels[b] = packed
		l.emit("pack", buffersOf(b.span), []*buffer{packed}, nil, func() { k.Pack(packed.data, b.floats()) })
	}
	scratch := newBuffer(k.ScratchLen())
	l.emit("matrix product", append(buffersOf(a, bias), packed), []*buffer{y}, []*buffer{scratch}, func() {
		k.Run(y.data, a.floats(), packed.data, bias.floats(), scratch.data)
	})
}

// nth returns the i-th block of the given size.
func nth(s []float32, i, size int) []float32 { return s[i*size:][:size] }

func (l *lowering) countConv(s kernel.ConvShape) {
	height, width := s.Positions(s.Height, s.Width)
	l.program.flops += 2 * float64(s.Batch*height*width) * float64(s.KernelH*s.KernelW*s.In*s.Out)
}

func (l *lowering) pack(weights *node, size int, pack func(packed, w []float32)) *buffer {
	w, packed := l.span(weights), newBuffer(size)
	l.emit("pack", buffersOf(w), []*buffer{packed}, nil, func() { pack(packed.data, w.floats()) })
	return packed
}

// conv returns the buffer of the pool's choices, if a gradient needs them.
func (l *lowering) conv(n *node, y *buffer) *buffer {
	k := kernel.NewConv(n.conv, n.relu)
	x, packed, bias := l.span(n.in[0]), l.pack(n.in[1], k.PackedLen(), k.Pack), l.span(n.in[2])
	var choice span
	for _, user := range n.users {
		if user.kind == kindExtra {
			choice = newTensor(y.size).span()
		}
	}
	scratch := newBuffer(k.ScratchLen())
	l.countConv(n.conv)
	l.emit("convolution", append(buffersOf(x, bias), packed), []*buffer{y, choice.buffer}, []*buffer{scratch}, func() {
		k.Run(y.data, choice.floats(), x.floats(), packed.data, bias.floats(), scratch.data)
	})
	return choice.buffer
}

func (l *lowering) convInputGrad(n *node, dx *buffer) {
	k := kernel.NewConvInputGrad(n.conv)
	dy, packed, choice := l.span(n.in[0]), l.pack(n.in[1], k.PackedLen(), k.Pack), l.span(n.in[2])
	scratch := newBuffer(k.ScratchLen())
	l.countConv(n.conv)
	l.emit("convolution input gradient", append(buffersOf(dy, choice), packed), []*buffer{dx}, []*buffer{scratch}, func() {
		k.Run(dx.data, dy.floats(), choice.floats(), packed.data, scratch.data)
	})
}

func (l *lowering) convWeightGrad(n *node, dw *buffer) {
	k := kernel.NewConvWeightGrad(n.conv)
	dy, x, choice := l.span(n.in[0]), l.span(n.in[1]), l.span(n.in[2])
	scratch := newBuffer(k.ScratchLen())
	l.countConv(n.conv)
	l.emit("convolution weight gradient", buffersOf(dy, x, choice), []*buffer{dw}, []*buffer{scratch}, func() {
		k.Run(dw.data, x.floats(), dy.floats(), choice.floats(), scratch.data)
	})
}

// norm lowers the three batch norm nodes; first and second take the extra results.
func (l *lowering) norm(n *node, y, first, second *buffer) {
	k := kernel.NewBatchNorm(first.size, n.epsilon, n.relu)
	in := make([]span, len(n.in))
	for i := range in {
		in[i] = l.span(n.in[i])
	}
	switch n.kind {
	case kindNormTrain:
		l.emit("batch norm", buffersOf(in...), []*buffer{y, first, second}, nil, func() {
			k.Train(y.data, first.data, second.data, in[0].floats(), in[1].floats(), in[2].floats(), in[3].floats())
		})
	case kindNormInfer:
		y.mayReplace(in[0], in)
		l.emit("batch norm", buffersOf(in...), []*buffer{y}, nil, func() {
			k.Infer(y.data, in[0].floats(), in[1].floats(), in[2].floats(), in[4].floats(), in[5].floats(), in[3].floats())
		})
	default:
		y.mayReplace(in[1], in)
		l.emit("batch norm gradient", buffersOf(in...), []*buffer{y, first, second}, nil, func() {
			k.Grad(y.data, first.data, second.data, in[0].floats(), in[1].floats(), in[2].floats(), in[3].floats(), in[4].floats())
		})
	}
}
