package kernel

// ConvShape describes a convolution by its input. The plans for its gradients
// take the same shape.
type ConvShape struct {
	Batch, Height, Width, In, Out int
	Window

	// Pool adds a 2x2 max-pool of stride 2 to the convolution. Its output, and
	// the gradient of that, are then the pooled ones, and a last odd row or
	// column is never computed.
	Pool bool
}

// geometry is what the plans of a convolution share. They work on one sample at
// a time, which keeps their intermediate values in cache.
type geometry struct {
	ConvShape
	winograd      bool
	outH, outW    int // of the convolution, less what the pool drops
	workH, workW  int // as computed: whole tiles, under Winograd's method
	paddedOut     int
	frameH        int // the frame is the input, with a border of zeros
	frameW        int
	framed        bool // false if the input can serve as its own frame
	inLen, outLen int  // of one sample
}

func newGeometry(s ConvShape) geometry {
	g := geometry{ConvShape: s, winograd: suitsWinograd(s), paddedOut: roundUp(s.Out, lanes)}
	g.outH, g.outW = s.positions(s.Height, s.Width)
	g.inLen, g.outLen = s.Height*s.Width*s.In, g.outH*g.outW*s.Out
	if s.Pool {
		g.outH, g.outW = g.outH&^1, g.outW&^1
		g.outLen = g.outH * g.outW * s.Out / 4
	}
	g.workH, g.workW = g.outH, g.outW
	if g.winograd {
		g.workH, g.workW = roundUp(g.outH, 2), roundUp(g.outW, 2)
	}
	g.frameH, g.frameW = (g.workH-1)*s.StrideH+s.KernelH, (g.workW-1)*s.StrideW+s.KernelW
	g.framed = s.PadTop != 0 || s.PadLeft != 0 || g.frameH > s.Height || g.frameW > s.Width ||
		(g.winograd && s.In%lanes != 0)
	if !g.framed {
		g.frameH, g.frameW = s.Height, s.Width
	}
	return g
}

// frameLen leaves room for a vector that starts in the last pixel.
func (g *geometry) frameLen() int {
	if !g.framed {
		return 0
	}
	return g.frameH*g.frameW*g.In + lanes
}

// frame returns sample n of x within its border. buffer must have been cleared.
// Negative padding crops.
func (g *geometry) frame(buffer, x []float32, n int) []float32 {
	x = x[n*g.inLen:][:g.inLen]
	if !g.framed {
		return x
	}
	top, left := max(g.PadTop, 0), max(g.PadLeft, 0)
	rows, cols := min(g.Height+g.PadTop, g.frameH)-top, min(g.Width+g.PadLeft, g.frameW)-left
	if rows > 0 && cols > 0 {
		dst := matrix{buffer, g.frameW * g.In}.from((top*g.frameW + left) * g.In)
		src := matrix{x, g.Width * g.In}.from(((top-g.PadTop)*g.Width + left - g.PadLeft) * g.In)
		copyRows(dst, src, rows, cols*g.In)
	}
	return buffer
}

// taps returns the offset in the frame of each weight of a patch.
func (g *geometry) taps() []int32 { return grid(g.KernelH, g.frameW*g.In, g.KernelW*g.In, 1) }

// patches returns the offset in the frame of each patch of some rows of output.
func (g *geometry) patches(rows int) []int32 {
	return grid(rows, g.StrideH*g.frameW*g.In, g.workW, g.StrideW*g.In)
}

// Conv is a planned convolution, with its bias, pool and ReLU.
type Conv struct {
	layout
	geometry
	relu              bool
	band              int // rows of output that are computed at a time
	direct            product
	tiles             winograd
	input, work, bias region
	pooled, chosen    region // staging for a number of channels that does not fill the lanes
}

// bandLen is the number of outputs that should stay in the first-level cache
// between a direct convolution and its pool.
const bandLen = 4096

// NewConv plans a convolution. With relu, a ReLU comes last.
func NewConv(s ConvShape, relu bool) *Conv {
	c := &Conv{geometry: newGeometry(s), relu: relu}
	c.input, c.bias = c.reserve(c.frameLen()), c.reserve(c.paddedOut)
	if c.winograd {
		c.tiles = newWinograd(&c.geometry, &c.layout, forwardTiles)
		c.band = 2 * c.tiles.band
	} else {
		c.band = min(c.workH, max(2, bandLen/(c.workW*c.paddedOut)&^1))
		c.direct = product{rows: c.patches(c.band), depth: c.taps(), width: c.paddedOut}
	}
	if s.Pool || c.paddedOut != s.Out || c.workH != c.outH || c.workW != c.outW {
		c.work = c.reserve(c.band * c.workW * c.paddedOut)
	}
	if s.Pool && c.paddedOut != s.Out {
		c.pooled, c.chosen = c.reserve(c.workW/2*c.paddedOut), c.reserve(c.workW/2*c.paddedOut)
	}
	return c
}

// PackedLen is the length of the packed weights.
func (c *Conv) PackedLen() int {
	if c.winograd {
		return c.tiles.packedLen()
	}
	return len(c.direct.depth) * c.paddedOut
}

// Pack puts weights in the form that Run reads, which does not depend on Batch.
func (c *Conv) Pack(packed, weights []float32) {
	if c.paddedOut != c.Out {
		clear(packed[:c.PackedLen()])
	}
	if c.winograd {
		c.tiles.pack(packed, weights)
		return
	}
	copyRows(matrix{packed, c.paddedOut}, matrix{weights, c.Out}, len(c.direct.depth), c.Out)
}

// Run sets y = relu(pool(conv(x) + bias)). bias may be nil. With a pool, choice
// is either nil or as long as y, and records what the gradients need to know.
func (c *Conv) Run(y, choice, x, packed, bias, scratch []float32) {
	c.prepare(bias, scratch)
	for n := range c.Batch {
		var chosen []float32
		if c.Pool && choice != nil {
			chosen = choice[n*c.outLen:]
		}
		c.sample(y[n*c.outLen:], chosen, c.frame(c.input.of(scratch), x, n), packed, scratch)
	}
}

func (c *Conv) prepare(bias, scratch []float32) {
	clear(c.input.of(scratch))
	if bias != nil {
		bias = bias[:c.Out]
	}
	widen(c.bias.of(scratch), bias)
}

func (c *Conv) sample(y, choice, frame, packed, scratch []float32) {
	bias, staged := c.bias.of(scratch), c.work.of(scratch)
	for top := 0; top < c.workH; top += c.band {
		rows := min(c.band, c.workH-top)
		work, x := staged, frame[top*c.StrideH*c.frameW*c.In:]
		if len(staged) == 0 {
			work = y[top*c.outW*c.Out:]
		}
		if c.winograd {
			c.tiles.forward(work, x, packed, bias, rows/2, scratch)
		} else {
			p := c.direct
			p.c, p.start.data = matrix{work, c.paddedOut}, bias
			p.a, p.rows, p.b = x, p.rows[:rows*c.workW], matrix{packed, c.paddedOut}
			p.run()
		}
		if c.Pool {
			for i := 0; i < rows; i += 2 {
				c.poolRow(y, choice, (top+i)/2, work[i*c.workW*c.paddedOut:], scratch)
			}
			continue
		}
		rows = min(rows, c.outH-top)
		out := y[top*c.outW*c.Out:][:rows*c.outW*c.Out]
		for i := 0; i < rows && len(staged) > 0; i++ {
			copyRows(matrix{out[i*c.outW*c.Out:], c.Out}, matrix{work[i*c.workW*c.paddedOut:], c.paddedOut}, c.outW, c.Out)
		}
		if c.relu {
			Unary(ReLU, out, out)
		}
	}
}

// poolRow pools the first two rows of work into one row of y and of choice.
func (c *Conv) poolRow(y, choice []float32, row int, work, scratch []float32) {
	at, padded := row*c.outW/2*c.Out, c.paddedOut
	s := sweep{rows: c.outW / 2, width: padded}
	s.scalars[0] = floorOf(c.relu)
	s.operands[0] = operand{data: y[at:], stride: padded}
	s.operands[1] = operand{data: work, stride: 2 * padded, down: c.workW * padded, across: padded}
	op := opPool
	if choice != nil {
		op, s.operands[2] = opPoolChoice, operand{data: choice[at:], stride: padded}
	}
	if padded == c.Out {
		s.run(op)
		return
	}
	pooled, chosen := c.pooled.of(scratch), c.chosen.of(scratch)
	s.operands[0].data, s.operands[2].data = pooled, chosen
	s.run(op)
	copyRows(matrix{y[at:], c.Out}, matrix{pooled, padded}, s.rows, c.Out)
	if choice != nil {
		copyRows(matrix{choice[at:], c.Out}, matrix{chosen, padded}, s.rows, c.Out)
	}
}
