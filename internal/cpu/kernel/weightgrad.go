package kernel

// ConvWeightGrad is the planned gradient of a convolution by its weights.
type ConvWeightGrad struct {
	layout
	geometry
	direct                product
	tiles                 winograd
	samples               int // whose tiles are multiplied at a time, since each product loads and stores the sums
	stagedLine            int // the length of a line of the staged gradient
	sparse                *sparse
	input, gradient, sums region
	panels                region // of a wide layer's gradient
}

// NewConvWeightGrad plans the gradient of the convolution s by its weights.
func NewConvWeightGrad(s ConvShape) *ConvWeightGrad {
	g := &ConvWeightGrad{geometry: newGeometry(s)}
	g.input, g.stagedLine = g.reserve(g.group()*g.frameLen()), g.workW*g.paddedOut
	if suitsSparse(s) {
		g.sparse, g.sums = newSparse(&g.geometry), g.reserve(9*s.In*s.Out)
		return g
	}
	if g.pairPixels(); g.paired {
		g.direct, g.stagedLine = g.pairedProduct(), (g.outW+1)*halfLanes
		g.gradient, g.sums = g.reserve(len(g.direct.depth)*halfLanes+lanes), g.reserve(len(g.direct.rows)*lanes)
		return g
	}
	if s.Pool || g.paddedOut != s.Out || g.workH != g.outH || g.workW != g.outW {
		g.gradient = g.reserve(g.workH * g.workW * g.paddedOut)
	}
	if g.wide {
		g.panels = g.reserve(g.group() * g.workH * g.workW * g.Out)
	}
	switch {
	case g.winograd:
		if g.samples = g.group(); !g.wide {
			g.samples = min(s.Batch, max(1, 4*bandTiles/(g.workH*g.workW)))
		}
		g.tiles = newWinograd(&g.geometry, &g.layout, g.samples)
		g.sums = g.reserve(g.tiles.packedLen())
	case g.wide:
		g.direct = product{rows: g.taps(), depth: g.groupPatches(), width: g.Out}
	default:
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
	if g.wide {
		g.runWide(dw, x, dy, scratch)
		return
	}
	clear(sums.data)
	switch {
	case g.sparse != nil:
		for n := range g.Batch {
			g.sparse.run(false, g.frame(input, x, n), sums.data, &g.geometry, choice, n)
		}
		Transpose(dw, sums.data, g.Out, 9*g.In)
	case g.paired:
		g.runPaired(dw, x, dy, choice, scratch)
	case g.winograd:
		g.addTiles(sums.data, x, dy, choice, scratch)
		g.tiles.unpack(dw, sums.data)
	default:
		p := g.direct
		p.c, p.start = sums, sums
		for n := range g.Batch {
			if p.a = g.frame(input, x, n); g.Pool {
				g.addPooled(&p, staged, dy[n*g.outLen:], choice[n*g.outLen:])
				continue
			}
			p.b = matrix{g.stage(staged, dy, choice, n), g.paddedOut}
			p.run()
		}
		copyRows(matrix{dw, g.Out}, sums, len(g.direct.rows), g.Out)
	}
}

// addPooled unpools one sample's gradient a band at a time, which then stays in the first-level cache.
func (g *ConvWeightGrad) addPooled(p *product, staged, dy, choice []float32) {
	band := max(2, min(depthBlock, bandLen/g.paddedOut)/g.outW&^1)
	for top := 0; top < g.outH; top += band {
		rows, at := min(band, g.outH-top), top*g.outW/4*g.Out
		g.unpool(matrix{staged, g.stagedLine}, g.paddedOut, dy[at:], choice[at:], rows)
		p.depth, p.b = g.direct.depth[top*g.outW:][:rows*g.outW], matrix{staged, g.paddedOut}
		p.run()
	}
}

// addTiles transforms band after band, and multiplies whenever the planes can take no more.
func (g *ConvWeightGrad) addTiles(sums, x, dy, choice, scratch []float32) {
	w, tiles := &g.tiles, 0
	for n := range g.Batch {
		frame, gradient := g.frame(g.input.of(scratch), x, n), g.stage(g.gradient.of(scratch), dy, choice, n)
		for top := 0; top < w.down; top += w.band {
			rows := min(w.band, w.down-top)
			w.transformInput(w.inputs.of(scratch)[tiles*w.paddedIn:], frame[2*top*w.frameRow:], rows)
			w.transformGradient(w.outputs.of(scratch)[tiles*w.paddedOut:], gradient[2*top*g.stagedLine:], rows)
			if tiles += rows * w.across; n%g.samples == g.samples-1 || n == g.Batch-1 {
				w.addGradient(sums, tiles, scratch, g.nextImage(x[n*g.inLen:], 2*top), gradient[2*(top+rows)*g.stagedLine:])
				tiles = 0
			}
		}
	}
}

// stage returns the gradient of sample n, with its pixels paddedOut apart.
func (g *ConvWeightGrad) stage(staged, dy, choice []float32, n int) []float32 {
	switch {
	case len(staged) == 0:
		return dy[n*g.outLen:]
	case g.Pool:
		g.unpool(matrix{staged, g.stagedLine}, g.paddedOut, dy[n*g.outLen:], choice[n*g.outLen:], g.outH)
	default:
		s := sweep{rows: g.outW, width: g.Out, repeats: g.outH - 1}
		s.operands[0] = operand{data: staged, stride: g.paddedOut, step: g.stagedLine}
		s.operands[1] = operand{data: dy[n*g.outLen:], stride: g.Out, step: g.outW * g.Out}
		s.spill(opCopy)
	}
	return staged
}
