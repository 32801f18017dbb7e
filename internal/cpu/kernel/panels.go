package kernel

// A wide matrix is slow to read a strip of columns at a time, since its rows lie so far apart
// that they fall into the same cache sets. Stored as panels, each strip is one run of memory.

// widestTile is that of any path.
const widestTile = 4 * lanes

// panelWidth is that of this CPU's widest tile. It changes no bit, and tests move it.
var panelWidth = func() int {
	if available[0] == avx512 {
		return widestTile
	}
	return lanes
}()

func panelsLen(depth, width int) int { return depth * roundUp(width, panelWidth) }

// packPanels stores a matrix of depth by width as panels. With byColumns, src holds its transpose.
func packPanels(packed, src []float32, depth, width int, byColumns bool) {
	for j := 0; j < width; j += panelWidth {
		panel, columns := matrix{packed[j*depth:][:depth*panelWidth], panelWidth}, min(panelWidth, width-j)
		if columns%lanes != 0 {
			clear(panel.data)
		}
		if byColumns {
			transpose(panel, matrix{src[j*depth:], depth}, columns, depth)
		} else {
			copyRows(panel, matrix{src[j:], width}, depth, columns)
		}
	}
}

// runPanels is run with a right side that is stored as panels.
func (p product) runPanels(packed []float32) {
	for j := 0; j < p.width; j += panelWidth {
		strip := p
		strip.c, strip.b, strip.width = p.c.from(j), matrix{packed[j*len(p.depth):], panelWidth}, min(panelWidth, p.width-j)
		if len(p.start.data) > 0 {
			strip.start = p.start.from(j)
		}
		strip.run()
	}
}

// PackedMatMul is a [MatMul] whose right side is packed beforehand. That pays when many rows, or
// many products, read it. The two give the same bits.
type PackedMatMul struct {
	layout
	shape              MatMulShape
	relu               bool
	turns              bool    // a transposed a is turned back, and not just copied
	rows, depth        []int32 // of one band of a
	padded             int
	left, result, bias region
}

// bandRows rows of a stay in the second-level cache while the panels pass by.
const bandRows = 96

// NewPackedMatMul plans a product. With relu, a ReLU follows it.
func NewPackedMatMul(s MatMulShape, relu bool) *PackedMatMul {
	band := min(s.M, bandRows)
	m := &PackedMatMul{shape: s, relu: relu, rows: line(band, s.K), depth: line(s.K, 1), padded: roundUp(s.N, lanes)}
	// Narrow panels pass over a band four times as often, which repays turning it.
	if m.turns = s.TransposeA && panelWidth < widestTile; m.turns {
		m.left = m.reserve(band * s.K)
	} else if s.TransposeA {
		pitch := roundUp(band, lanes) | lanes // an odd number of cache lines, so that they use every set
		m.rows, m.depth, m.left = line(band, 1), line(s.K, pitch), m.reserve(s.K*pitch)
	}
	if m.padded != s.N {
		m.result = m.reserve(band * m.padded)
	}
	m.bias = m.reserve(m.padded)
	return m
}

// PackedLen is the length of the packed right side.
func (m *PackedMatMul) PackedLen() int { return panelsLen(m.shape.K, m.shape.N) }

// Pack puts b in the form that Run reads, which does not depend on M or TransposeA.
func (m *PackedMatMul) Pack(packed, b []float32) {
	packPanels(packed, b, m.shape.K, m.shape.N, m.shape.TransposeB)
}

// Run sets c = a*b + bias. bias has N values, or is nil.
func (m *PackedMatMul) Run(c, a, packed, bias, scratch []float32) {
	s, staged := m.shape, m.result.of(scratch)
	p := product{depth: m.depth, width: m.padded}
	if bias != nil {
		p.start.data = widen(m.bias.of(scratch), bias[:s.N])
	}
	for top := 0; top < s.M; top += bandRows {
		rows := min(bandRows, s.M-top)
		band := c[top*s.N:][:rows*s.N]
		p.c, p.a, p.rows = matrix{band, s.N}, a[top*s.K:], m.rows[:rows]
		if m.turns {
			p.a = m.left.of(scratch)
			transpose(matrix{p.a, s.K}, matrix{a[top:], s.M}, s.K, rows)
		} else if s.TransposeA {
			p.a = m.left.of(scratch)
			copyRows(matrix{p.a, len(p.a) / s.K}, matrix{a[top:], s.M}, s.K, rows)
		}
		if len(staged) > 0 {
			p.c = matrix{staged, m.padded}
		}
		p.runPanels(packed)
		if len(staged) > 0 {
			copyRows(matrix{band, s.N}, p.c, rows, s.N)
		}
		if m.relu {
			Unary(ReLU, band, band)
		}
	}
}
