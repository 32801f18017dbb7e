package onnx

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/layer"
)

// An operator gives a node's output or, in the items of a value, its outputs.
type operator func(c *call) value

var operators = map[string]operator{
	"Add": add.ofInputs, "Sub": subtract.ofInputs, "Mul": multiply.ofInputs, "Div": quotient, "Mod": remainder, "Pow": power,
	"Sum": add.ofInputs, "Max": larger.ofInputs, "Min": smaller.ofInputs, "Clip": clip, "Where": where,
	"Equal":          comparison(graph.Equal, func(a, b float64) bool { return a == b }).ofInputs,
	"Less":           less.ofInputs,
	"LessOrEqual":    comparison(graph.LessOrEqual, func(a, b float64) bool { return a <= b }).ofInputs,
	"Greater":        comparison(graph.GreaterThan, func(a, b float64) bool { return a > b }).ofInputs,
	"GreaterOrEqual": comparison(graph.GreaterOrEqual, func(a, b float64) bool { return a >= b }).ofInputs,
	"And":            multiply.ofInputs, "Or": larger.ofInputs, "Xor": unequal.ofInputs,
	"Not":      unary(graph.OneMinus, func(x float64) float64 { return 1 - x }),
	"IsNaN":    func(c *call) value { return unequal.of(c.in(0), c.in(0)) },
	"Cast":     func(c *call) value { return c.in(0).cast(elementTypes[uint64(c.int("to", 0))].kind) },
	"CastLike": func(c *call) value { return c.in(0).cast(c.in(1).kind) },

	"Neg": unary(graph.Neg, func(x float64) float64 { return -x }), "Abs": unary(absolute, math.Abs), "Sign": unary(sign, nil),
	"Floor": unary(floor, math.Floor), "Ceil": unary(ceil, math.Ceil), "Sqrt": unary(graph.Sqrt, math.Sqrt),
	"Reciprocal": unary(graph.Reciprocal, func(x float64) float64 { return 1 / x }),
	"Exp":        unary(graph.Exp, nil), "Log": unary(graph.Log, nil), "Erf": unary(graph.Erf, nil),
	"Sin": unary(graph.Sin, nil), "Cos": unary(graph.Cos, nil),

	"Relu": unary(layer.ReLU, nil), "Sigmoid": unary(graph.Sigmoid, nil), "Tanh": unary(graph.Tanh, nil),
	"Softplus": unary(layer.Softplus, nil), "Softsign": unary(softsign, nil), "Mish": unary(mish, nil),
	"Gelu": gelu, "LeakyRelu": leakyReLU, "PRelu": parametricReLU, "Elu": elu, "Celu": elu, "Selu": elu,
	"HardSigmoid": hardSigmoid, "HardSwish": unary(hardSwish, nil),
	"Softmax":    softmax(layer.Softmax),
	"LogSoftmax": softmax(func(x *graph.Node) *graph.Node { return graph.LogSoftmax(x) }),

	"ReduceSum": reduction(value.sum), "ReduceMean": reduction(value.mean), "ReduceMax": reduction(value.max),
	"ReduceMin": reduction(value.min), "ReduceProd": reduction(value.product), "ReduceL1": reduction(value.norm1),
	"ReduceL2": reduction(value.norm2), "ReduceLogSumExp": reduction(value.logSumExp),
	"ArgMax": extremeIndex(graph.ArgMax), "ArgMin": extremeIndex(graph.ArgMin), "CumSum": runningSum,

	"Constant": literal, "ConstantOfShape": filled, "Range": numberRange, "Shape": shapeOf, "Size": sizeOf,
	"Identity": func(c *call) value { return c.in(0) },
	"Reshape":  reshaped, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze, "Transpose": transposed,
	"Expand": expanded, "Tile": tile, "Concat": func(c *call) value { return concatenate(c.int("axis", 0), c.all()...) },
	"Slice": slice, "Split": split, "SplitToSequence": splitToSequence, "SequenceAt": sequenceAt, "Pad": pad,
	"Gather": gather, "GatherElements": gatherElements, "GatherND": gatherND, "ScatterND": scatterND, "OneHot": oneHot, "Trilu": triangle,
	"DepthToSpace": depthToSpace, "Resize": resize,

	"MatMul": func(c *call) value { return matMul(c.in(0), c.in(1)) }, "Gemm": gemm, "Einsum": einsum,
	"Conv": conv, "ConvTranspose": convTranspose, "MaxPool": maxPool, "AveragePool": averagePool,
	"GlobalAveragePool": globalPool(value.mean), "GlobalMaxPool": globalPool(value.max),
	"BatchNormalization": batchNorm, "InstanceNormalization": instanceNorm, "GroupNormalization": groupNorm,
	"LayerNormalization": layerNorm, "Dropout": dropout,
	"LSTM": recurrent, "GRU": recurrent, "RNN": recurrent,
}
