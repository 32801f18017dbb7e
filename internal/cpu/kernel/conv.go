package kernel

// Conv is a planned convolution, with its bias, pool and ReLU.
type Conv struct {
	layout
	geometry
	relu              bool
	band              int // rows of output that are computed at a time
	direct            product
	pooled            product // where it has rows, it does all the work
	tiles             winograd
	input, work, bias region
}

// bandLen is the number of outputs that should stay in the first-level cache
// between a direct convolution and its pool.
const bandLen = 6144

// NewConv plans a convolution. With relu, a ReLU comes last.
func NewConv(s ConvShape, relu bool) *Conv {
	c := &Conv{geometry: newGeometry(s), relu: relu}
	c.pairPixels()
	c.input, c.bias = c.reserve(c.group()*c.frameLen()), c.reserve(roundUp(c.Out, lanes))
	switch {
	case c.winograd:
		c.tiles = newWinograd(&c.geometry, &c.layout, c.group())
		c.band = 2 * c.tiles.band
		c.tiles.overlay()
	case c.wide:
		c.direct = product{rows: c.groupPatches(), depth: c.taps(), width: c.Out}
	case c.paired:
		c.band = c.directBand()
		c.direct = c.pairedProduct()
	default:
		c.band = c.directBand()
		c.direct = product{rows: c.patches(c.band), depth: c.taps(), width: c.paddedOut}
	}
	if s.Pool && !c.winograd && !c.paired && c.paddedOut == s.Out && len(c.direct.depth) <= depthBlock {
		c.pooled = product{depth: c.direct.depth, width: s.Out, pool: true, floor: floorOf(relu)}
		windows, places := c.windows()
		for i := range 4 * len(windows) {
			c.pooled.rows = append(c.pooled.rows, windows[i/4]+places[i%4])
		}
	}
	if s.Pool || c.paddedOut != s.Out || c.workH != c.outH || c.workW != c.outW {
		c.work = c.reserve(c.band*c.workW*c.paddedOut + c.paddedOut%lanes) // whole vectors are read
	}
	return c
}

func (c *Conv) directBand() int { return min(c.workH, max(2, bandLen/(c.workW*c.paddedOut)&^1)) }

// PackedLen is the length of the packed weights.
func (c *Conv) PackedLen() int {
	if c.winograd {
		return c.tiles.packedLen()
	}
	return len(c.direct.depth) * c.direct.width
}

// Pack puts weights in the form that Run reads, which does not depend on Batch.
func (c *Conv) Pack(packed, weights []float32) {
	if c.paddedOut != c.Out || c.paired {
		clear(packed[:c.PackedLen()])
	}
	switch {
	case c.winograd && c.wide:
		c.tiles.packWide(packed, weights)
	case c.winograd:
		c.tiles.pack(packed, weights)
	case c.wide:
		packPanels(packed, weights, len(c.direct.depth), c.Out, false)
	case c.paired:
		c.packPaired(packed, weights)
	default:
		copyRows(matrix{packed, c.paddedOut}, matrix{weights, c.Out}, len(c.direct.depth), c.Out)
	}
}

// Run sets y = relu(pool(conv(x) + bias)). bias may be nil. With a pool, choice
// is either nil or as long as y, and records what the gradients need to know.
func (c *Conv) Run(y, choice, x, packed, bias, scratch []float32) {
	c.RunSamples(c.Batch, y, choice, x, packed, bias, scratch)
}

// Groups is how many runs of samples the batch makes at no extra cost.
func (c *Conv) Groups() int { return ceilDiv(c.Batch, c.group()) }

// RunSamples is Run for a batch that may be smaller.
func (c *Conv) RunSamples(batch int, y, choice, x, packed, bias, scratch []float32) {
	c.prepare(bias, scratch)
	if c.wide {
		group := ceilDiv(batch, ceilDiv(batch, c.group()))
		for n := 0; n < batch; n += group {
			c.runWide(y[n*c.outLen:], x, n, min(group, batch-n), packed, scratch)
		}
		return
	}
	end := batch * c.outLen
	for n := range batch {
		var chosen []float32
		if c.Pool && choice != nil {
			chosen = choice[n*c.outLen : end]
		}
		c.sample(y[n*c.outLen:end], chosen, x[n*c.inLen:], packed, scratch)
	}
}

func (c *Conv) prepare(bias, scratch []float32) {
	clear(c.input.of(scratch))
	if bias != nil {
		bias = bias[:c.Out]
	}
	if wide := widen(c.bias.of(scratch), bias); c.paired {
		copy(wide[halfLanes:], bias)
	}
}

// sample convolves the first image of x. y and choice may go on into later samples, but not
// past the last, since values that those will replace may spill into them.
func (c *Conv) sample(y, choice, x, packed, scratch []float32) {
	bias, staged := c.bias.of(scratch), c.work.of(scratch)
	if c.pooled.rows != nil {
		p := c.pooled
		p.c, p.choice, p.start.data, p.a, p.b = matrix{y, c.Out}, choice, bias, c.frame(c.input.of(scratch), x, 0), matrix{packed, c.Out}
		p.run()
		return
	}
	frame := c.frame(c.input.of(scratch), x, 0)
	for top := 0; top < c.workH; top += c.band {
		rows, at := min(c.band, c.workH-top), top*c.outW*c.Out
		patches, next := frame[top*c.StrideH*c.frameW*c.In:], c.nextImage(x, top*c.StrideH)
		var chosen []float32
		if c.Pool {
			at /= 4
		}
		if choice != nil {
			chosen = choice[at:]
		}
		work := staged
		if len(staged) == 0 {
			work = y[at:]
		}
		if c.winograd {
			c.tiles.multiply(patches, packed, rows/2, scratch, next, y[at:])
			if c.Pool {
				c.tiles.pooledOutput(y[at:], chosen, bias, floorOf(c.relu), rows/2, scratch)
				continue
			}
			c.tiles.output(work, c.tiles.outputs.of(scratch), bias, rows/2)
		} else {
			p := c.direct
			p.c, p.start.data = matrix{work, p.width}, bias
			p.a, p.rows, p.b = patches, p.rows[:rows*len(p.rows)/c.band], matrix{packed, p.width}
			p.run()
		}
		switch {
		case c.Pool:
			c.pool(y[at:], chosen, work, rows)
		case len(staged) > 0:
			c.unstage(y[at:], work, min(rows, c.outH-top))
		case c.relu:
			Unary(ReLU, work[:rows*c.outW*c.Out], work)
		}
	}
}

// pool finishes a band of rows with a pool.
func (c *Conv) pool(y, choice, work []float32, rows int) {
	padded, op := c.paddedOut, opPool
	s := sweep{rows: c.outW / 2, width: c.Out, repeats: rows/2 - 1}
	s.scalars[0] = floorOf(c.relu)
	s.operands[0] = operand{data: y, stride: c.Out, step: s.rows * c.Out}
	s.operands[1] = operand{data: work, stride: 2 * padded, step: 2 * c.workW * padded, down: c.workW * padded, across: padded}
	if choice != nil {
		op, s.operands[2] = opPoolChoice, operand{data: choice, stride: c.Out, step: s.rows * c.Out}
	}
	s.spill(op)
}

// unstage finishes a band of rows that was computed with extra lanes or pixels.
func (c *Conv) unstage(y, work []float32, rows int) {
	s, op := sweep{rows: c.outW, width: c.Out, repeats: rows - 1}, opCopy
	if c.relu {
		op = opReLU
	}
	s.operands[0] = operand{data: y, stride: c.Out, step: c.outW * c.Out}
	s.operands[1] = operand{data: work, stride: c.paddedOut, step: c.workW * c.paddedOut}
	s.spill(op)
}
