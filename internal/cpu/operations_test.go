package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	. "github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors/images"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/nn"
)

func of1(name string, dims []int, fn func(x *Node) *Node) example {
	return example{name: name, dims: [][]int{dims}, fn: func(x []*Node) *Node { return fn(x[0]) }}
}

func of2(name string, a, b []int, fn func(a, b *Node) *Node) example {
	return example{name: name, dims: [][]int{a, b}, fn: func(x []*Node) *Node { return fn(x[0], x[1]) }}
}

func (e example) forwardOnly() example {
	e.noGradient = true
	return e
}

func (e example) against(reference formula) example {
	e.reference = reference
	return e
}

func dims(d ...int) []int { return d }

func relu(x *Node) *Node {
	zero := ScalarZero(x.Graph(), x.DType())
	return Where(GreaterThan(x, zero), x, zero)
}

func addBias(x, bias *Node) *Node { return Add(x, ExpandLeftToRank(bias, x.Rank())) }

func TestActivations(t *testing.T) {
	positive := func(fn func(*Node) *Node) func(*Node) *Node {
		return func(x *Node) *Node { return fn(AddScalar(x, 1.5)) }
	}
	wide := func(fn func(*Node) *Node) func(*Node) *Node {
		return func(x *Node) *Node { return fn(MulScalar(x, 5)) }
	}
	d := dims(3, 37, 19) // several blocks of a chain, and a short last one
	checkAll(t, []example{
		of1("relu", d, relu),
		of1("GoMLX relu", d, activations.Relu),
		of1("leaky relu", d, activations.LeakyRelu),
		of1("selu", d, activations.Selu),
		of1("sigmoid", d, wide(Sigmoid)),
		of1("tanh", d, wide(Tanh)),
		of1("gelu", d, wide(activations.Gelu)),
		of1("approximate gelu", d, wide(activations.GeluApproximate)),
		of1("swish", d, wide(activations.Swish)),
		of1("hard swish", d, wide(activations.HardSwish)),
		of1("softplus", d, wide(Softplus)),
		of1("softmax", d, func(x *Node) *Node { return Softmax(x) }),
		of1("softmax within", d, func(x *Node) *Node { return Softmax(x, 1) }),
		of1("log softmax", d, func(x *Node) *Node { return LogSoftmax(x) }),
		of1("sin", d, wide(Sin)),
		of1("cos", d, wide(Cos)),
		of1("abs", d, Abs),
		of1("log", d, positive(Log)),
		of1("log1p", d, positive(Log1p)),
		of1("sqrt", d, positive(Sqrt)),
		of1("rsqrt", d, positive(Rsqrt)).forwardOnly(),
		of1("floor", d, wide(Floor)).forwardOnly(),
		of1("clip", d, func(x *Node) *Node { return ClipScalar(x, -0.3, 0.4) }),
	})
}

func TestBroadcasting(t *testing.T) {
	full := dims(5, 30, 12)
	for _, other := range [][]int{full, nil, dims(1, 1, 12), dims(1, 30, 12), dims(5, 1, 12), dims(5, 30, 1), dims(1, 30, 1)} {
		checkAll(t, []example{
			of2(fmt.Sprint("arithmetic ", other), full, other, func(a, b *Node) *Node {
				return Div(Mul(Sub(b, a), Add(a, b)), AddScalar(b, 2))
			}),
			of2(fmt.Sprint("extremes ", other), full, other, func(a, b *Node) *Node { return Sub(Max(a, b), Square(Min(b, a))) }),
			of2(fmt.Sprint("power ", other), full, other, func(a, b *Node) *Node { return Pow(AddScalar(a, 2), b) }),
		})
	}
	checkAll(t, []example{of2("both", dims(4, 1), dims(1, 5), func(a, b *Node) *Node { return Exp(Mul(a, b)) })})
}

func TestLookups(t *testing.T) {
	rows := func(x *Node) *Node { return Gather(x, Const(x.Graph(), [][][]int32{{{4}, {0}}, {{4}, {2}}})) }
	checkAll(t, []example{of1("narrow", dims(5, 3), rows), of1("wide", dims(5, 2, 40), rows), of1("single values", dims(5), rows)})

	outside := of1("outside", dims(4, 1), rows).forwardOnly().compile(t, New(), 0)
	if got := run(outside, [][]float32{{1, 2, 3, 4}})[0]; got[1] != 1 || got[3] != 3 || !math.IsNaN(float64(got[0])) {
		t.Errorf("got %v, want NaN just for the index outside the table", got)
	}
}

func TestLongRowsOfViews(t *testing.T) {
	checkAll(t, []example{
		of2("a column", dims(70, 33), dims(70, 1), func(a, b *Node) *Node { return Mul(Tanh(b), Sub(Exp(a), b)) }),
		of1("halves", dims(70, 40), func(x *Node) *Node {
			x = Tanh(x)
			return Mul(Sigmoid(SliceAxis(x, 1, AxisRange(0, 20))), SliceAxis(x, 1, AxisRange(20, 40)))
		}),
		of1("its own rows swapped", dims(9, 9, 17), func(x *Node) *Node { x = Tanh(x); return Sub(Square(x), Transpose(x, 0, 1)) }),
		of2("packed once", dims(30, 100), dims(100, 100), func(x, w *Node) *Node { return MatMul(Tanh(MatMul(x, w)), w) }),
	})
}

func TestBooleansAndIntegers(t *testing.T) {
	d := dims(6, 7)
	test := func(name string, fn func(a, b *Node) *Node) example {
		return of2(name, d, d, func(a, b *Node) *Node {
			return ConvertDType(fn(Floor(MulScalar(a, 2)), Floor(MulScalar(b, 2))), a.DType())
		}).forwardOnly()
	}
	checkAll(t, []example{
		test("equal", Equal), test("not equal", NotEqual), test("less", LessThan), test("less or equal", LessOrEqual),
		test("greater", GreaterThan), test("greater or equal", GreaterOrEqual),
		test("and not", func(a, b *Node) *Node { return LogicalAnd(IsPositive(a), LogicalNot(IsPositive(b))) }),
		test("or", func(a, b *Node) *Node { return LogicalOr(IsPositive(a), IsPositive(b)) }),
		test("xor", func(a, b *Node) *Node { return LogicalXor(IsPositive(a), IsPositive(b)) }),
		test("any", func(a, _ *Node) *Node { return ReduceLogicalOr(IsPositive(a), 1) }),
		test("all", func(a, b *Node) *Node { return ReduceLogicalAnd(NotEqual(a, b), 0) }),
		test("finite", func(a, b *Node) *Node { return IsFinite(Div(a, b)) }),
		test("truncation", func(a, b *Node) *Node { return ConvertDType(Add(a, MulScalar(b, 0.25)), dtypes.Int32) }),
		test("first maximum", func(a, _ *Node) *Node { return ArgMax(a, 1) }),
		test("first minimum", func(a, _ *Node) *Node { return ArgMin(a, 0) }),
		test("one-hot", func(a, _ *Node) *Node { return OneHot(ArgMax(a, 1), 7, a.DType()) }),
		test("iota", func(a, _ *Node) *Node { return Iota(a.Graph(), shapes.Make(dtypes.Int32, 3, 4, 5), 1) }),
	})
}

func TestMovingValues(t *testing.T) {
	d, all := dims(4, 5, 6), AxisRange()
	checkAll(t, []example{
		of1("identity", d, func(x *Node) *Node { return x }),
		of1("matrix transpose", dims(19, 35), func(x *Node) *Node { return Transpose(x, 0, 1) }),
		of1("transpose", d, func(x *Node) *Node { return TransposeAllAxes(x, 2, 0, 1) }),
		of1("flatten a transpose", d, func(x *Node) *Node { return Tanh(Reshape(Transpose(x, 1, 2), 4, 30)) }),
		of1("split an axis of a transpose", d, func(x *Node) *Node { return Reshape(Transpose(x, 0, 2), 2, 3, 5, 2, 2) }),
		of1("slice", d, func(x *Node) *Node { return Slice(x, AxisRange(1, 3), all.Stride(2), AxisRange(1, 6).Stride(3)) }),
		of1("two slices of one result", d, func(x *Node) *Node {
			x = Exp(x)
			return Exp(Mul(Slice(x, AxisRange(0, 3)), Slice(x, AxisRange(1, 4))))
		}),
		of1("a result less its first row", dims(300, 7), func(x *Node) *Node {
			x = Exp(x)
			return ReduceSum(Square(Sub(x, Slice(x, AxisRange(0, 1)))), 1)
		}).forwardOnly(), // so that x dies here, and could be written over
		of1("broadcast", dims(4, 1, 6), func(x *Node) *Node { return BroadcastPrefix(BroadcastToDims(x, 4, 5, 6), 2) }),
		of2("concatenate", d, dims(4, 2, 6), func(a, b *Node) *Node { return Concatenate([]*Node{a, ZerosLike(b), b, a}, 1) }),
		of1("reverse", dims(4, 2), func(x *Node) *Node { return Reverse(x, 1) }).forwardOnly().against(func(x []*Node) *Node {
			return Concatenate([]*Node{Slice(x[0], all, AxisElem(1)), Slice(x[0], all, AxisElem(0))}, 1)
		}),
		of1("pad", d, func(x *Node) *Node {
			return Pad(x, Scalar(x.Graph(), x.DType(), 7), PadAxis{Start: 1, End: 2}, PadAxis{Start: 1, Interior: 2})
		}).forwardOnly(),
		of1("crop", d, func(x *Node) *Node {
			return Pad(x, ScalarOne(x.Graph(), x.DType()), PadAxis{Start: -1, End: -4, Interior: 2})
		}).forwardOnly().against(func(x []*Node) *Node {
			return Slice(Pad(x[0], ScalarOne(x[0].Graph(), x[0].DType()), PadAxis{Interior: 2}), AxisRange(1, 6))
		}),
	})
}

func TestReductions(t *testing.T) {
	for _, axes := range [][]int{nil, {0}, {3}, {1, 2}, {1, 3}, {0, 2}, {2, 0, 1}} {
		checkAll(t, []example{
			of1(fmt.Sprint("mean ", axes), dims(3, 4, 5, 18), func(x *Node) *Node { return ReduceMean(x, axes...) }),
			of1(fmt.Sprint("max ", axes), dims(3, 4, 5, 18), func(x *Node) *Node { return ReduceMax(x, axes...) }),
			of1(fmt.Sprint("min ", axes), dims(3, 1, 5, 1), func(x *Node) *Node { return ReduceMin(x, axes...) }),
		})
	}
}

func TestMatrixProducts(t *testing.T) {
	einsum := func(equation string, a, b []int) example {
		return of2(fmt.Sprint(equation, a, b), a, b, func(a, b *Node) *Node { return Einsum(equation, a, b) })
	}
	checkAll(t, []example{
		einsum("ij,jk->ik", dims(7, 33), dims(33, 18)),
		einsum("ij,jk->ik", dims(1, 5), dims(5, 3)),
		einsum("ij,jk->ik", dims(4, 1), dims(1, 3)),
		einsum("ij,jk->ik", dims(4, 5), dims(5, 1)),
		einsum("ji,kj->ki", dims(5, 4), dims(3, 5)),
		einsum("i,i->", dims(9), dims(9)),
		einsum("bij,bjk->bik", dims(3, 4, 5), dims(3, 5, 6)),
		einsum("bqhd,bkhd->bhqk", dims(2, 3, 4, 5), dims(2, 6, 4, 5)),
		einsum("abcd,dce->abe", dims(2, 3, 4, 5), dims(5, 4, 6)),
		of2("weighted sum", dims(3, 4, 1), dims(3, 4, 5), func(a, b *Node) *Node { return ReduceSum(Mul(a, b), 1) }),
		of2("columns before rows", dims(1, 4, 3, 1), dims(2, 4, 1, 5), func(a, b *Node) *Node { return ReduceSum(Mul(a, b), 1) }),
		{name: "dense", dims: [][]int{{5, 20}, {20, 17}, {17}}, fn: func(x []*Node) *Node {
			return relu(addBias(MatMul(x[0], x[1]), x[2]))
		}},
		{name: "GoMLX dense", dims: [][]int{{2, 5, 20}, {20, 17}, {17}}, fn: func(x []*Node) *Node {
			return nn.Dense(x[0], x[1], x[2], activations.TypeTanh)
		}},
	})
}

func TestConvolutions(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		size, strides, dilations := dims(1+2*rng.IntN(3), 1+2*rng.IntN(2)), dims(1+rng.IntN(3), 1+rng.IntN(3)), dims(1, 1)
		if rng.IntN(3) == 0 {
			strides, dilations = dilations, dims(1+rng.IntN(2), 2)
		}
		paddings := [][2]int{{rng.IntN(size[0]), rng.IntN(size[0])}, {rng.IntN(size[1]), rng.IntN(size[1])}}
		x := dims(1+rng.IntN(2), 9+rng.IntN(3), 7+rng.IntN(3), 1+rng.IntN(5))
		w := dims(size[0], size[1], x[3], 1+rng.IntN(18))
		checkAll(t, []example{of2(fmt.Sprint(x, w, strides, dilations, paddings), x, w, func(x, w *Node) *Node {
			return Convolve(x, w).StridePerAxis(strides...).DilationPerAxis(dilations...).PaddingPerDim(paddings).Done()
		})})
	}
	checkAll(t, []example{
		of1("even kernel on the input", dims(4, 2, 3, 5), func(w *Node) *Node {
			x := Tanh(MulScalar(IotaFull(w.Graph(), shapes.Make(w.DType(), 2, 9, 8, 3)), 0.01))
			return Convolve(x, w).Strides(2).PadSame().Done()
		}),
		of2("one axis", dims(2, 11, 3), dims(3, 3, 4), func(x, w *Node) *Node { return Convolve(x, w).Strides(2).PadSame().Done() }),
		of2("channels first", dims(2, 3, 6, 7), dims(4, 3, 3, 3), func(x, w *Node) *Node {
			return Convolve(x, w).Strides(1).ChannelsAxis(images.ChannelsFirst).PadSame().Done()
		}),
		of2("groups", dims(2, 6, 6, 6), dims(3, 3, 2, 9), func(x, w *Node) *Node { return Convolve(x, w).Strides(1).Dilations(1).ChannelGroupCount(3).Done() }),
		of2("transposed", dims(2, 4, 4, 3), dims(3, 3, 3, 2), func(x, w *Node) *Node {
			return Convolve(x, w).Strides(1).Dilations(1).InputDilationPerAxis(2, 2).PaddingPerDim([][2]int{{2, 2}, {1, 0}}).Done()
		}).forwardOnly(),
	})
}

func TestPooling(t *testing.T) {
	for name, pool := range map[string]func(*Node) *PoolBuilder{"max": MaxPool, "mean": MeanPool} {
		d := dims(2, 7, 8, 3)
		checkAll(t, []example{
			of1(name+" 2", d, func(x *Node) *Node { return pool(x).Window(2).Done() }),
			of1(name+" overlapping", d, func(x *Node) *Node { return pool(x).Window(3).Strides(2).PadSame().Done() }),
			of1(name+" across only", d, func(x *Node) *Node { return pool(x).WindowPerAxis(1, 3).Done() }),
			of1(name+" one axis", dims(2, 9, 3), func(x *Node) *Node { return pool(x).Window(2).Done() }),
			of1(name+" channels first", d, func(x *Node) *Node { return pool(x).ChannelsAxis(images.ChannelsFirst).Window(2).Done() }),
		})
	}
}

func TestRandomPools(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 40 {
		size, strides := dims(1+rng.IntN(4), 1+rng.IntN(4)), dims(1+rng.IntN(3), 1+rng.IntN(3))
		paddings := [][2]int{{rng.IntN(size[0]), rng.IntN(size[0])}, {rng.IntN(size[1]), rng.IntN(size[1])}}
		d := dims(1+rng.IntN(2), 4+rng.IntN(4), 4+rng.IntN(4), 1+rng.IntN(20))
		pool := []func(*Node) *PoolBuilder{MaxPool, SumPool}[i%2]
		checkAll(t, []example{of1(fmt.Sprint(i, d, size, strides, paddings), d, func(x *Node) *Node {
			return pool(x).WindowPerAxis(size...).StridePerAxis(strides...).PaddingPerDim(paddings).Done()
		})})
	}
}

func standardize(x *Node, axes ...int) *Node {
	centred := Sub(x, ReduceAndKeep(x, ReduceMean, axes...))
	return Div(centred, Sqrt(AddScalar(ReduceAndKeep(Square(centred), ReduceMean, axes...), 1e-3)))
}

// batchNorm spells itself out for the reference backend, which lacks the operation.
func batchNorm(x, scale, offset *Node, axis int) *Node {
	if x.DType() == dtypes.Float32 {
		y, _, _ := InternalBatchNormForTraining(x, scale, offset, 1e-3, axis)
		return y
	}
	x = Transpose(x, axis, -1)
	y := Mul(standardize(x, sequence(0, x.Rank()-1)...), ExpandLeftToRank(scale, x.Rank()))
	return Transpose(addBias(y, offset), axis, -1)
}

func TestNorms(t *testing.T) {
	withVectors := [][]int{{3, 4, 5, 6}, {6}, {6}}
	checkAll(t, []example{
		{name: "batch", dims: withVectors, fn: func(x []*Node) *Node { return batchNorm(x[0], x[1], x[2], 3) }},
		{name: "batch, channels first", dims: [][]int{{3, 6, 4, 5}, {6}, {6}}, fn: func(x []*Node) *Node { return batchNorm(x[0], x[1], x[2], 1) }},
		example{name: "batch statistics", dims: withVectors, noGradient: true, fn: func(x []*Node) *Node {
			_, mean, variance := InternalBatchNormForTraining(x[0], x[1], x[2], 1e-3, 3)
			return Stack([]*Node{mean, variance}, 0)
		}}.against(func(x []*Node) *Node {
			return Stack([]*Node{ReduceMean(x[0], 0, 1, 2), ReduceVariance(x[0], 0, 1, 2)}, 0)
		}),
		example{name: "batch inference", dims: [][]int{{5, 6}, {6}, {6}, {6}, {6}}, noGradient: true, fn: func(x []*Node) *Node {
			return relu(Add(x[0], InternalBatchNormForInference(x[0], x[1], x[2], x[3], Abs(x[4]), 1e-3, 1)))
		}}.against(func(x []*Node) *Node {
			factor := Div(x[1], Sqrt(AddScalar(Abs(x[4]), 1e-3)))
			return relu(Add(x[0], addBias(Mul(addBias(x[0], Neg(x[3])), InsertAxes(factor, 0)), x[2])))
		}),
		{name: "layer", dims: withVectors, fn: func(x []*Node) *Node {
			return nn.LayerNorm(x[0], []int{3}, 1e-3, ExpandLeftToRank(x[1], 4), ExpandLeftToRank(x[2], 4), nil)
		}},
		of1("group", dims(2, 4, 5, 6), func(x *Node) *Node { return standardize(Reshape(x, 2, 20, 2, 3), 1, 3) }),
	})
}
