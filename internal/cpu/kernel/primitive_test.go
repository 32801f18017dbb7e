package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// awkward returns random values, among them ties and every kind of special value.
func awkward(rng *rand.Rand, n int) []float32 {
	special := []float32{0, float32(math.Copysign(0, -1)), 1, 2, 3, 1, 2, 3, -1, 1e-20, 1e-40, 3e38, inf, -inf, nan}
	v := random(rng, n)
	for i := range v {
		if pick := rng.IntN(5 * len(special)); pick < len(special) {
			v[i] = special[pick]
		}
	}
	return v
}

func guardedCopy(t *testing.T, v []float32) []float32 {
	c := guarded(t, len(v))
	copy(c, v)
	return c
}

func TestSweepsMatchTheirTwins(t *testing.T) {
	for op := range sweepOps {
		for _, width := range []int{1, 15, 16, 17, 48, 70} {
			t.Run(fmt.Sprint(op, width), func(t *testing.T) {
				onEveryPath(t, func() (buffers [][]float32) {
					rng := rand.New(rand.NewPCG(uint64(op), uint64(width)))
					s := sweep{rows: 1 + rng.IntN(5), width: width}
					copy(s.scalars[:], random(rng, len(s.scalars)))
					for i, side := range sides[op] {
						o := operand{across: width + rng.IntN(3)}
						o.down = side*o.across + rng.IntN(3)
						o.stride = min(rng.IntN(4), 1) * (side*o.down + rng.IntN(3))
						o.data = guardedCopy(t, awkward(rng, (s.rows-1)*o.stride+(side-1)*(o.down+o.across)+width))
						s.operands[i], buffers = o, append(buffers, o.data)
					}
					s.run(op)
					return buffers
				})
			})
		}
	}
}

func TestProductsMatchTheirTwin(t *testing.T) {
	for rows := 1; rows <= 27; rows++ {
		for _, width := range []int{16, 32, 48, 64, 112} {
			onEveryPath(t, func() [][]float32 {
				rng := rand.New(rand.NewPCG(uint64(rows), uint64(width)))
				depth := []int{1, 2, 9, 16, 33, depthBlock + 1}[rng.IntN(6)]
				p := product{rows: line(rows, 1+rng.IntN(9)), depth: line(depth, 1+rng.IntN(3)), width: width, repeats: rng.IntN(3)}
				p.c.stride, p.b.stride = width+rng.IntN(3), width+rng.IntN(3)
				p.aStep, p.bStep, p.cStep = rng.IntN(9), rng.IntN(9), rows*p.c.stride+rng.IntN(9)
				p.a = guardedCopy(t, random(rng, p.repeats*p.aStep+int(p.rows[rows-1]+p.depth[depth-1])+1))
				p.b.data = guardedCopy(t, random(rng, p.repeats*p.bStep+(depth-1)*p.b.stride+width))
				p.c.data = guardedCopy(t, random(rng, p.repeats*p.cStep+(rows-1)*p.c.stride+width))
				p.start = []matrix{{}, p.c, {random(rng, p.repeats*p.cStep+width), 0}}[rng.IntN(3)]
				if p.pool = rows%4 == 0 && depth <= depthBlock && rng.IntN(3) > 0; p.pool {
					p.start, p.floor = matrix{awkward(rng, p.repeats*p.cStep+width), 0}, floorOf(rows%8 == 0)
				}
				p.run()
				return [][]float32{p.c.data}
			})
		}
	}
}

func TestShortSlicesPanicBeforeTheAssemblyRuns(t *testing.T) {
	full := func() []float32 { return make([]float32, 32*32) }
	short := make([]float32, 32*32-1)
	m := NewMatMul(MatMulShape{M: 32, K: 32, N: 32}, false)
	for name, call := range map[string]func(){
		"a":      func() { m.Run(full(), short, full(), nil, full()) },
		"b":      func() { m.Run(full(), full(), short, nil, full()) },
		"c":      func() { m.Run(short, full(), full(), nil, full()) },
		"moment": func() { Adam(full(), full(), full(), short, AdamStep{Step: 1}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
