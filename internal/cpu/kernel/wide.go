package kernel

// The deep layers of a network have small images and large weights. One sample at a time, they
// would wait for memory. So they take several, and keep their weights as panels. Each sum keeps
// its order, and so its bits.

// groupPixels is how many output pixels to aim for in a group of samples.
const groupPixels = 384

// wideChannels is the least product of a wide layer's inputs and outputs. Tests move it.
var wideChannels = 2 * widestTile * widestTile

func (g *geometry) suitsWide() bool {
	return !g.Pool && g.In%lanes == 0 && g.Out%widestTile == 0 && g.In*g.Out >= wideChannels && g.workH*g.workW <= 256
}

// group is the number of samples that are taken at a time.
func (g *geometry) group() int {
	if !g.wide {
		return 1
	}
	return ceilDiv(g.Batch, ceilDiv(g.Batch*g.workH*g.workW, groupPixels))
}

// frames returns count samples of x, from first on, each within its border. buffer must have been cleared.
func (g *geometry) frames(buffer, x []float32, first, count int) []float32 {
	if !g.framed {
		return x[first*g.inLen:]
	}
	for i := range count {
		g.frame(buffer[i*g.frameLen():], x, first+i)
	}
	return buffer
}

// groupPatches returns the offset in those frames of each patch of a group.
func (g *geometry) groupPatches() (offsets []int32) {
	pitch := g.frameLen()
	if !g.framed {
		pitch = g.inLen
	}
	for _, frame := range line(g.group(), pitch) {
		for _, patch := range g.patches(g.workH) {
			offsets = append(offsets, frame+patch)
		}
	}
	return offsets
}

// runWide convolves count samples, from first on, into the start of y.
func (c *Conv) runWide(y, x []float32, first, count int, packed, scratch []float32) {
	y = y[:count*c.outLen]
	if c.winograd {
		c.runWideTiles(y, x, first, count, packed, scratch)
	} else {
		p := c.direct
		p.c, p.start.data = matrix{y, c.Out}, c.bias.of(scratch)
		p.a, p.rows = c.frames(c.input.of(scratch), x, first, count), p.rows[:count*c.outH*c.outW]
		p.runPanels(packed)
	}
	if c.relu {
		Unary(ReLU, y, y)
	}
}

func (c *Conv) runWideTiles(y, x []float32, first, count int, packed, scratch []float32) {
	w, tiles := &c.tiles, c.tiles.down*c.tiles.across
	inputs, outputs, staged := w.inputs.of(scratch), w.outputs.of(scratch), c.work.of(scratch)
	for i := range count {
		w.transformInput(inputs[i*tiles*c.In:], c.frame(c.input.of(scratch), x, first+i), w.down)
	}
	for point := range points {
		product{
			c: matrix{outputs[point*w.outPlane:], c.Out}, a: inputs[point*w.inPlane:],
			rows: w.tileOffsets[:count*tiles], depth: w.channelOffsets, width: c.Out,
		}.runPanels(packed[point*w.weightPlane:])
	}
	for i := range count {
		if len(staged) == 0 {
			w.output(y[i*c.outLen:], outputs[i*tiles*c.Out:], c.bias.of(scratch), w.down)
			continue
		}
		w.output(staged, outputs[i*tiles*c.Out:], c.bias.of(scratch), w.down)
		copyRows(matrix{y[i*c.outLen:], c.outW * c.Out}, matrix{staged, c.workW * c.Out}, c.outH, c.outW*c.Out)
	}
}

// packWide is pack, but leaves each point's weights as panels.
func (w *winograd) packWide(packed, weights []float32) {
	const block = 16 // rows of the weights, which stay in cache while their panels are taken
	for i := 0; i < w.in; i += block {
		for j := 0; j < w.out; j += panelWidth {
			s := sweep{rows: block, width: panelWidth}
			s.operands[0] = planes(packed[j*w.in+i*panelWidth:], panelWidth, w.weightPlane)
			s.operands[1] = operand{data: weights[i*w.out+j:], stride: w.out, down: 3 * w.in * w.out, across: w.in * w.out}
			s.run(opWinogradWeights)
		}
	}
}

func (g *ConvWeightGrad) runWide(dw, x, dy, scratch []float32) {
	sums := g.sums.of(scratch)
	for first := 0; first < g.Batch; first += g.group() {
		count := min(g.group(), g.Batch-first)
		if g.winograd {
			g.addWideTiles(sums, x, dy, first, count, scratch)
			continue
		}
		p, pixels := g.direct, count*g.outH*g.outW
		p.a, p.depth = g.frames(g.input.of(scratch), x, first, count), p.depth[:pixels]
		packPanels(g.panels.of(scratch), dy[first*g.outLen:], pixels, g.Out, false)
		p.addPanels(dw, g.panels.of(scratch), first > 0)
	}
	if g.winograd {
		g.tiles.unpack(dw, sums)
	}
}

func (g *ConvWeightGrad) addWideTiles(sums, x, dy []float32, first, count int, scratch []float32) {
	w, tiles := &g.tiles, g.tiles.down*g.tiles.across
	inputs, outputs, panels := w.inputs.of(scratch), w.outputs.of(scratch), g.panels.of(scratch)
	for i := range count {
		w.transformInput(inputs[i*tiles*g.In:], g.frame(g.input.of(scratch), x, first+i), w.down)
		w.transformGradient(outputs[i*tiles*g.Out:], g.stage(g.gradient.of(scratch), dy, nil, first+i), w.down)
	}
	for point := range points {
		packPanels(panels, outputs[point*w.outPlane:], count*tiles, g.Out, false)
		p := product{a: inputs[point*w.inPlane:], rows: w.channelOffsets, depth: w.tileOffsets[:count*tiles], width: g.Out}
		p.addPanels(sums[point*w.weightPlane:], panels, first > 0)
	}
}

// addPanels sets c to the product or, with resume, adds the product to c. It takes a few rows of c
// at a time, so that it goes through them in the order of memory.
func (p product) addPanels(c, packed []float32, resume bool) {
	const band = 48
	rows := p.rows
	for top := 0; top < len(rows); top += band {
		p.c, p.rows = matrix{c[top*p.width:], p.width}, rows[top:min(top+band, len(rows))]
		if resume {
			p.start = p.c
		}
		p.runPanels(packed)
	}
}
