package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/starling-fl/starling/internal/exact"
	"github.com/starling-fl/starling/internal/layer"
)

// unary takes a function of a node and, where a shape may depend on it, the same function of a number.
func unary(build func(*graph.Node) *graph.Node, fold func(float64) float64) operator {
	return func(c *call) value { return c.in(0).apply(build, fold) }
}

func (v value) apply(build func(*graph.Node) *graph.Node, fold func(float64) float64) value {
	if !v.isKnown() || fold == nil {
		return v.mapped(build)
	}
	numbers := make([]float64, len(v.known))
	for i, x := range v.known {
		numbers[i] = v.kind.round(fold(x))
	}
	return v.constant(v.kind, v.dims, numbers...)
}

// combine applies a function of several operands, element by element, with broadcasting.
func combine(k kind, build func(x []*graph.Node) *graph.Node, fold func(x []float64) float64, operands ...value) value {
	var dims []int
	groups, leader := 0, operands[0]
	for _, v := range operands {
		dims, groups = broadcastDims(dims, v.dims), max(groups, v.groups)
	}
	if size := checkDims(dims); size <= maxKnown && !slices.ContainsFunc(operands, func(v value) bool { return !v.isKnown() }) {
		numbers, x := make([]float64, size), make([]float64, len(operands))
		for i, v := range operands {
			operands[i] = v.expand(0, dims)
		}
		for at := range numbers {
			for i, v := range operands {
				x[i] = v.known[at]
			}
			numbers[at] = k.round(fold(x))
		}
		return leader.constant(k, dims, numbers...)
	}
	// The largest operand keeps its layout, and the others follow it.
	weight := func(v value) []int { return []int{min(v.groups, 1), v.size(), -v.node.Rank()} }
	for i, v := range operands {
		if operands[i] = v.lift().padded(len(dims)); i == 0 || slices.Compare(weight(operands[i]), weight(leader)) > 0 {
			leader = operands[i]
		}
	}
	nodes := make([]*graph.Node, len(operands))
	for i, v := range operands {
		nodes[i] = v.beside(leader)
	}
	result := leader
	result.kind, result.groups = k, groups
	if !slices.Contains(nodes, nil) {
		result.node = build(nodes)
		return result
	}
	order := leader.order()
	for i, v := range operands {
		nodes[i] = v.arrange(order)
	}
	return result.rebuilt(build(nodes), order)
}

// beside gives a node that can meet the leader's as that stands, or nil. A bias or a residual sum
// then follows its layer directly, and the backend fuses them.
func (v value) beside(leader value) *graph.Node {
	shape := leader.node.Shape()
	if slices.Equal(v.full(), leader.full()) && slices.Equal(v.runs, leader.runs) {
		return reshape(v.node, shape.Dimensions...)
	}
	if v.groups > 0 {
		return nil
	}
	if v.size() == 1 {
		return reshape(v.node)
	}
	_, axes := leader.split()
	if axis := slices.Index(v.dims, v.size()); axis >= 0 && shape.Rank() > 0 && shape.Dim(-1) == v.size() &&
		slices.Equal(axes[axis+1], []run{{v.size(), 1}}) && leader.isWhole() {
		return graph.ExpandLeftToRank(v.flat(v.size()), shape.Rank())
	}
	return nil
}

// isWhole reports whether split leaves the node as it is.
func (v value) isWhole() bool {
	after, _ := v.split()
	return after.node == v.node
}

// A binary is an operation on two nodes, and the same on two numbers.
type binary struct {
	build func(a, b *graph.Node) *graph.Node
	fold  func(a, b float64) float64
	kind  kind // of the result, unless it is the operands'
}

var (
	add      = binary{build: graph.Add, fold: func(a, b float64) float64 { return a + b }}
	subtract = binary{build: graph.Sub, fold: func(a, b float64) float64 { return a - b }}
	multiply = binary{build: graph.Mul, fold: func(a, b float64) float64 { return a * b }}
	divide   = binary{build: graph.Div, fold: func(a, b float64) float64 { return a / b }}
	larger   = binary{build: func(a, b *graph.Node) *graph.Node { return choose(graph.GreaterThan(b, a), b, a) }, fold: math.Max}
	smaller  = binary{build: func(a, b *graph.Node) *graph.Node { return choose(graph.GreaterThan(a, b), b, a) }, fold: math.Min}
	less     = comparison(graph.LessThan, func(a, b float64) bool { return a < b })
	unequal  = comparison(graph.NotEqual, func(a, b float64) bool { return a != b })
)

func comparison(build func(a, b *graph.Node) *graph.Node, fold func(a, b float64) bool) binary {
	return binary{
		func(a, b *graph.Node) *graph.Node {
			return graph.StopGradient(graph.ConvertDType(build(a, b), a.DType()))
		},
		func(a, b float64) float64 { return truth(fold(a, b)) }, boolean,
	}
}

func (op binary) of(a, b value) value {
	return combine(cmp.Or(op.kind, a.kind),
		func(x []*graph.Node) *graph.Node { return op.build(x[0], x[1]) }, func(x []float64) float64 { return op.fold(x[0], x[1]) }, a, b)
}

func (op binary) ofInputs(c *call) value {
	result := c.in(0)
	for _, v := range c.all()[1:] {
		c.reserve(0)
		result = op.of(result, v)
	}
	return result
}

// choose is Where with broadcasting.
func choose(condition, yes, no *graph.Node) *graph.Node {
	dims := broadcastDims(condition.Shape().Dimensions, broadcastDims(yes.Shape().Dimensions, no.Shape().Dimensions))
	widen := func(x *graph.Node) *graph.Node {
		if x.IsScalar() || slices.Equal(x.Shape().Dimensions, dims) {
			return x
		}
		return graph.BroadcastToDims(x, dims...)
	}
	return graph.Where(widen(condition), widen(yes), widen(no))
}

func isPositive(x *graph.Node) *graph.Node {
	return graph.GreaterThan(x, graph.ScalarZero(x.Graph(), x.DType()))
}

func where(c *call) value { return selected(c.in(0), c.in(1), c.in(2)) }

func selected(condition, yes, no value) value {
	return combine(yes.kind, func(x []*graph.Node) *graph.Node { return choose(isPositive(x[0]), x[1], x[2]) },
		func(x []float64) float64 { return x[2-int(truth(x[0] != 0))] }, condition, yes, no)
}

func (v value) cast(to kind) value {
	switch {
	case to == unreadable:
		fail("only floats, integers and booleans are supported")
	case to == boolean && v.kind != boolean:
		return unequal.of(v, v.number(0))
	case to == integer && v.kind == floating:
		v = v.apply(truncate, math.Trunc)
	}
	v.kind = to
	return v
}

// GoMLX has no gradient for these, and PyTorch's is zero.
func sign(x *graph.Node) *graph.Node     { return graph.StopGradient(graph.Sign(x)) }
func floor(x *graph.Node) *graph.Node    { return graph.StopGradient(graph.Floor(x)) }
func ceil(x *graph.Node) *graph.Node     { return graph.Neg(floor(graph.Neg(x))) }
func truncate(x *graph.Node) *graph.Node { return graph.Mul(sign(x), floor(graph.Abs(x))) }

// absolute has PyTorch's gradient of 0 at 0.
func absolute(x *graph.Node) *graph.Node { return graph.Mul(x, sign(x)) }

func quotient(c *call) value {
	q := divide.of(c.in(0), c.in(1))
	if q.kind == integer {
		return q.apply(truncate, math.Trunc)
	}
	return q
}

func remainder(c *call) value {
	a, b := c.in(0), c.in(1)
	q := divide.of(a.cast(floating), b)
	if c.int("fmod", 0) == 0 {
		q = q.apply(floor, math.Floor)
	} else {
		q = q.apply(truncate, math.Trunc)
	}
	return subtract.of(a, multiply.of(b, q))
}

func power(c *call) value {
	x, exponent := c.in(0), c.in(1)
	if len(exponent.known) == 1 && exponent.rank() <= x.rank() { // the common ones, without a logarithm
		switch exponent.known[0] {
		case 0.5:
			return x.apply(graph.Sqrt, math.Sqrt)
		case 2:
			return multiply.of(x, x)
		case 3:
			return multiply.of(multiply.of(x, x), x)
		}
	}
	return binary{build: graph.Pow, fold: exact.Pow}.of(x, exponent)
}

// clip passes no gradient at a bound, like PyTorch's hardtanh and ReLU6.
func clip(c *call) value {
	x := c.in(0)
	bound := func(i int, attribute string, op binary, reached func(x, bound *graph.Node) *graph.Node) {
		op.build = func(x, bound *graph.Node) *graph.Node { return choose(reached(x, bound), bound, x) }
		if c.has(i) {
			x = op.of(x, c.in(i))
		} else if c.list(attribute) != nil {
			x = op.of(x, x.number(c.float(attribute, 0)))
		}
	}
	bound(1, "min", larger, graph.LessOrEqual)
	bound(2, "max", smaller, graph.GreaterOrEqual)
	return x
}

func softsign(x *graph.Node) *graph.Node { return graph.Div(x, graph.OnePlus(absolute(x))) }
func mish(x *graph.Node) *graph.Node     { return graph.Mul(x, graph.Tanh(layer.Softplus(x))) }

func gelu(c *call) value {
	if c.choice("approximate", "none", "tanh") == "none" {
		return c.in(0).mapped(layer.GELU)
	}
	return c.in(0).mapped(func(x *graph.Node) *graph.Node {
		cubic := graph.Mul(x, graph.OnePlus(graph.MulScalar(graph.Square(x), 0.044715)))
		return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Tanh(graph.MulScalar(cubic, math.Sqrt2/math.SqrtPi))))
	})
}

var leak = binary{
	build: func(x, slope *graph.Node) *graph.Node { return choose(isPositive(x), x, graph.Mul(x, slope)) },
	fold:  func(x, slope float64) float64 { return max(x, 0) + float64(min(x, 0)*slope) },
}

func leakyReLU(c *call) value      { return leak.of(c.in(0), c.x.number(c.float("alpha", 0.01))) }
func parametricReLU(c *call) value { return leak.of(c.in(0), c.in(1)) }

// elu is also Celu and Selu: gain * (x above 0, else alpha * (e^(x*rate) - 1)).
func elu(c *call) value {
	alpha, gain, rate := c.float("alpha", 1), 1.0, 1.0
	switch c.op {
	case "Celu":
		rate = 1 / alpha
	case "Selu":
		alpha, gain = c.float("alpha", 1.6732632423543772), c.float("gamma", 1.0507009873554805)
	}
	return c.in(0).mapped(func(x *graph.Node) *graph.Node {
		below := graph.Where(isPositive(x), graph.ScalarZero(x.Graph(), x.DType()), x) // or the power could overflow
		curve := graph.MulScalar(graph.MinusOne(graph.Exp(graph.MulScalar(below, rate))), alpha)
		return graph.MulScalar(graph.Where(isPositive(x), x, curve), gain)
	})
}

func ramp(x *graph.Node, slope, middle float64) *graph.Node {
	y, one := layer.ReLU(graph.AddScalar(graph.MulScalar(x, slope), middle)), graph.ScalarOne(x.Graph(), x.DType())
	return graph.Where(graph.GreaterOrEqual(y, one), one, y)
}

func hardSigmoid(c *call) value {
	return c.in(0).mapped(func(x *graph.Node) *graph.Node { return ramp(x, c.float("alpha", 0.2), c.float("beta", 0.5)) })
}

func hardSwish(x *graph.Node) *graph.Node { return graph.Mul(x, ramp(x, 1.0/6, 0.5)) }

// softmax takes a function that works along the last axis.
func softmax(f func(*graph.Node) *graph.Node) operator {
	return func(c *call) value {
		x := c.in(0).lift()
		dims, axis := x.dims, x.axis(c.int("axis", -1))
		if c.opset < 13 { // then it took all the axes from this one on
			axis = x.axis(c.int("axis", 1))
			x = x.as(append(slices.Clone(dims[:axis-1]), product(dims[axis-1:]))...)
		}
		order, length := x.order(axis), x.dims[axis-1]
		c.checkNotAlongBatch(length, x.size())
		return x.laid(f(x.arrange(order, product(x.full())/length, length)), x.full(), order).as(dims...)
	}
}
