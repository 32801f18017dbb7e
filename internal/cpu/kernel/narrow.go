package kernel

// A layer of few channels, such as LeNet-5's six, would leave most of a vector's lanes idle. The
// plans here fill them with neighbouring pixels. Each sum keeps the order of the direct method and
// only gains or loses terms that are zero, so the bits are the same.

// narrowChannels is the most channels that count as few. Tests change it.
var narrowChannels = halfLanes

const halfLanes = lanes / 2

// pairPixels, where it suits, gives each pixel of output half a vector.
func (g *geometry) pairPixels() {
	if g.paired = g.Out <= narrowChannels && !g.winograd && g.StrideW == 1 && g.KernelW > 1 && g.outW%2 == 0; g.paired {
		g.paddedOut = halfLanes
	}
}

// pairedProduct makes two pixels in each row, from a patch that is one pixel wider.
func (c *Conv) pairedProduct() product {
	frameRow := c.frameW * c.In
	return product{
		rows:  grid(c.band, c.StrideH*frameRow, c.workW/2, 2*c.In),
		depth: grid(c.KernelH, frameRow, (c.KernelW+1)*c.In, 1),
		width: lanes,
	}
}

func (c *Conv) packPaired(packed, weights []float32) {
	taps := c.KernelW * c.In
	for i := range c.KernelH {
		left, row := matrix{packed[i*(taps+c.In)*lanes:], lanes}, matrix{weights[i*taps*c.Out:], c.Out}
		copyRows(left, row, taps, c.Out)
		copyRows(left.from(c.In*lanes+halfLanes), row, taps, c.Out)
	}
}

// pairedProduct makes the gradients of two taps in each row. It reads the output's gradient two
// pixels at a time, moving on by one, with a pixel of zeros before and after each line.
func (g *ConvWeightGrad) pairedProduct() product {
	frameRow := g.frameW * g.In
	p := product{depth: grid(g.outH, g.StrideH*frameRow, g.outW+1, g.In), width: lanes}
	for i := range g.KernelH {
		for j := 0; j < g.KernelW; j += 2 {
			for in := range g.In {
				p.rows = append(p.rows, int32(i*frameRow+g.firstOfPair(j)*g.In+in))
			}
		}
	}
	return p
}

// firstOfPair lets the last pair of an odd kernel overlap the one before.
func (g *geometry) firstOfPair(tap int) int { return min(tap&^1, g.KernelW-2) }

func (g *ConvWeightGrad) runPaired(dw, x, dy, choice, scratch []float32) {
	p, staged := g.direct, g.gradient.of(scratch)
	p.c, p.b = matrix{g.sums.of(scratch), lanes}, matrix{staged, halfLanes}
	p.start = p.c
	for n := range g.Batch {
		g.stage(staged[halfLanes:], dy, choice, n)
		for line := range g.outH {
			clear(staged[(line+1)*g.stagedLine:][:halfLanes]) // the line spilled into it
		}
		p.a = g.frame(g.input.of(scratch), x, n)
		p.run()
	}
	for tap := range g.KernelH * g.KernelW {
		i, j := tap/g.KernelW, tap%g.KernelW
		pair, half := i*ceilDiv(g.KernelW, 2)+j/2, 1-(j-g.firstOfPair(j))
		copyRows(matrix{dw[tap*g.In*g.Out:], g.Out}, p.c.from(pair*g.In*lanes+half*halfLanes), g.In, g.Out)
	}
}

// suitsSpreading reports whether the input's gradient is best made by adding each pixel of the
// output's to its patch, whose lines are longer than a pixel.
func (g *geometry) suitsSpreading() bool {
	threeByThree := g.KernelH == 3 && g.KernelW == 3 // which may take Winograd's method
	fillsTiles := g.outH >= 4
	return g.In <= narrowChannels && g.Out <= depthBlock && g.StrideH == 1 && g.StrideW == 1 && !threeByThree && fillsTiles
}

// kernelLine is the length of one line of the kernel, in whole vectors.
func (g *geometry) kernelLine() int { return roundUp(g.KernelW*g.In, lanes) }

func (g *ConvInputGrad) planSpreading() {
	lineLen := g.kernelLine()
	g.framed, g.frameW = true, max(g.frameW, g.outW-1+ceilDiv(lineLen, g.In))
	g.input, g.lines = g.reserve(g.frameLen()), g.packed.reserve(g.KernelH*g.Out*lineLen)
	g.spreading = &product{
		rows: line(g.outH, g.outW*g.Out), depth: line(g.Out, 1), width: lanes,
		repeats: g.outW - 1, aStep: g.Out, cStep: g.In,
	}
}

// packLines lays each line of the kernel out as outputs by taps.
func (g *ConvInputGrad) packLines(packed, weights []float32) {
	lines, flipped, taps := g.lines.of(packed), g.flipped.of(packed), g.KernelW*g.In
	clear(lines)
	for i := range g.KernelH {
		Transpose(flipped[i*taps*g.Out:], weights[i*taps*g.Out:], taps, g.Out)
	}
	copyRows(matrix{lines, g.kernelLine()}, matrix{flipped, taps}, g.KernelH*g.Out, taps)
}

// spread writes one sample's dx. It takes the taps last to first, as the flipped kernel would.
func (g *ConvInputGrad) spread(dx, dy, packed, scratch []float32) {
	p, frame, lineLen := *g.spreading, g.input.of(scratch), g.kernelLine()
	clear(frame)
	for i := g.KernelH - 1; i >= 0; i-- {
		for column := lineLen - lanes; column >= 0; column -= lanes {
			p.c = matrix{frame, g.frameW * g.In}.from(i*g.frameW*g.In + column)
			p.start, p.a, p.b = p.c, dy, matrix{g.lines.of(packed), lineLen}.from(i*g.Out*lineLen+column)
			p.run()
		}
	}
	g.unframe(dx, frame)
}
