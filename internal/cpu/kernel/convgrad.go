package kernel

// unpool spreads sample n of a pooled gradient over dst, an image of outH by
// outW pixels that lie pitch apart.
func (g *geometry) unpool(dst []float32, pitch int, dy, choice []float32, n int) {
	s := sweep{rows: g.outW / 2, width: g.Out}
	for i := range g.outH / 2 {
		at := n*g.outLen + i*s.rows*g.Out
		s.operands[0] = operand{data: dst[2*i*g.outW*pitch:], stride: 2 * pitch, down: g.outW * pitch, across: pitch}
		s.operands[1] = operand{data: dy[at:], stride: g.Out}
		s.operands[2] = operand{data: choice[at:], stride: g.Out}
		s.run(opUnpool)
	}
}

// ConvInputGrad is the planned gradient of a convolution by its input.
//
// That is itself a convolution, of the output's gradient with the flipped
// weights. With a stride, each class of input pixels modulo the stride meets
// only some of the weights, and gets a convolution of its own.
type ConvInputGrad struct {
	layout
	geometry
	phases             []phase
	packed             layout
	flipped            region // of the packed weights, where Pack works
	unpooled, gathered region
}

type phase struct {
	*Conv
	down, across    axisPhase
	packed, scratch region
}

// An axisPhase is a class of input positions along one axis.
type axisPhase struct {
	first, count   int // of the positions, a stride apart
	lastTap, taps  int // of the weights that they meet, a stride apart
	before, behind int // padding of the gradient
}

func newAxisPhase(first, size, outSize, kernel, stride, pad int) axisPhase {
	firstTap := (first + pad) % stride
	a := axisPhase{first: first, count: ceilDiv(size-first, stride), taps: ceilDiv(kernel-firstTap, stride)}
	a.lastTap = firstTap + (a.taps-1)*stride
	a.before = a.taps - 1 - (first+pad)/stride
	a.behind = a.count + a.taps - 1 - outSize - a.before
	return a
}

// NewConvInputGrad plans the gradient of the convolution s by its input.
func NewConvInputGrad(s ConvShape) *ConvInputGrad {
	g := &ConvInputGrad{geometry: newGeometry(s)}
	g.flipped = g.packed.reserve(s.KernelH * s.KernelW * s.In * s.Out)
	if s.Pool {
		g.unpooled = g.reserve(g.outH * g.outW * s.Out)
	}
	if s.StrideH*s.StrideW > 1 {
		g.gathered = g.reserve(ceilDiv(s.Height, s.StrideH) * ceilDiv(s.Width, s.StrideW) * s.In)
	}
	for i := range min(s.StrideH, s.Height) {
		for j := range min(s.StrideW, s.Width) {
			down := newAxisPhase(i, s.Height, g.outH, s.KernelH, s.StrideH, s.PadTop)
			across := newAxisPhase(j, s.Width, g.outW, s.KernelW, s.StrideW, s.PadLeft)
			if down.taps == 0 || across.taps == 0 {
				continue
			}
			window := Window{down.taps, across.taps, 1, 1, down.before, down.behind, across.before, across.behind}
			conv := NewConv(ConvShape{Batch: 1, Height: g.outH, Width: g.outW, In: s.Out, Out: s.In, Window: window}, false)
			g.phases = append(g.phases, phase{conv, down, across, g.packed.reserve(conv.PackedLen()), g.reserve(conv.ScratchLen())})
		}
	}
	return g
}

// PackedLen is the length of the packed weights.
func (g *ConvInputGrad) PackedLen() int { return g.packed.size }

// Pack puts the convolution's weights in the form that Run reads.
func (g *ConvInputGrad) Pack(packed, weights []float32) {
	flipped, size := g.flipped.of(packed), g.In*g.Out
	for _, p := range g.phases {
		for i := range p.down.taps {
			for j := range p.across.taps {
				tap := (p.down.lastTap-i*g.StrideH)*g.KernelW + p.across.lastTap - j*g.StrideW
				Transpose(flipped[(i*p.across.taps+j)*size:], weights[tap*size:], g.In, g.Out)
			}
		}
		p.Pack(p.packed.of(packed), flipped)
	}
}

// Run writes dx. dy is the gradient before any ReLU, and choice is what Conv.Run
// recorded, if there is a pool.
func (g *ConvInputGrad) Run(dx, dy, choice, packed, scratch []float32) {
	for _, p := range g.phases {
		p.prepare(nil, p.scratch.of(scratch))
	}
	if g.KernelH < g.StrideH || g.KernelW < g.StrideW {
		clear(dx[:g.Batch*g.inLen]) // some pixels meet no weight
	}
	gathered := g.gathered.of(scratch)
	for n := range g.Batch {
		gradient, out := dy[n*g.outLen:], dx[n*g.inLen:]
		if g.Pool {
			gradient = g.unpooled.of(scratch)
			g.unpool(gradient, g.Out, dy, choice, n)
		}
		for i := range g.phases {
			p := &g.phases[i]
			own := p.scratch.of(scratch)
			frame := p.frame(p.input.of(own), gradient, 0)
			if len(gathered) == 0 {
				p.sample(out, nil, frame, p.packed.of(packed), own)
				continue
			}
			p.sample(gathered, nil, frame, p.packed.of(packed), own)
			for row := range p.down.count {
				at := ((p.down.first+row*g.StrideH)*g.Width + p.across.first) * g.In
				copyRows(matrix{out[at:], g.StrideW * g.In}, matrix{gathered[row*p.across.count*g.In:], g.In}, p.across.count, g.In)
			}
		}
	}
}

// ConvWeightGrad is the planned gradient of a convolution by its weights.
type ConvWeightGrad struct {
	layout
	geometry
	direct                product
	tiles                 winograd
	input, gradient, sums region
}

// NewConvWeightGrad plans the gradient of the convolution s by its weights.
func NewConvWeightGrad(s ConvShape) *ConvWeightGrad {
	g := &ConvWeightGrad{geometry: newGeometry(s)}
	g.input = g.reserve(g.frameLen())
	if s.Pool || g.paddedOut != s.Out || g.workH != g.outH || g.workW != g.outW {
		g.gradient = g.reserve(g.workH * g.workW * g.paddedOut)
	}
	if g.winograd {
		g.tiles = newWinograd(&g.geometry, &g.layout, gradientTiles)
		g.sums = g.reserve(g.tiles.packedLen())
	} else {
		g.direct = product{rows: g.taps(), depth: g.patches(g.workH), width: g.paddedOut}
		g.sums = g.reserve(len(g.direct.rows) * g.paddedOut)
	}
	return g
}

// Run writes dw, summed over the batch in order. dy and choice are as for
// ConvInputGrad.
func (g *ConvWeightGrad) Run(dw, x, dy, choice, scratch []float32) {
	input, staged, sums := g.input.of(scratch), g.gradient.of(scratch), matrix{g.sums.of(scratch), g.paddedOut}
	clear(input)
	clear(staged)
	clear(sums.data)
	for n := range g.Batch {
		frame, gradient := g.frame(input, x, n), g.stage(staged, dy, choice, n)
		if g.winograd {
			g.tiles.addGradient(sums.data, frame, gradient, scratch)
			continue
		}
		p := g.direct
		p.c, p.start, p.a, p.b = sums, sums, frame, matrix{gradient, g.paddedOut}
		p.run()
	}
	if g.winograd {
		g.tiles.unpack(dw, sums.data)
		return
	}
	copyRows(matrix{dw, g.Out}, sums, len(g.direct.rows), g.Out)
}

// stage returns the gradient of sample n as workH by workW by paddedOut.
func (g *ConvWeightGrad) stage(staged, dy, choice []float32, n int) []float32 {
	switch {
	case len(staged) == 0:
		return dy[n*g.outLen:]
	case g.Pool:
		g.unpool(staged, g.paddedOut, dy, choice, n)
	default:
		for i := range g.outH {
			src := matrix{dy[n*g.outLen+i*g.outW*g.Out:], g.Out}
			copyRows(matrix{staged[i*g.workW*g.paddedOut:], g.paddedOut}, src, g.outW, g.Out)
		}
	}
	return staged
}
