package cpu

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// This file records the element-wise operations.

type value = backends.Value

// apply records op over operands whose shapes are known to broadcast together.
func (f *function) apply(op backends.OpType, in ...*node) *node {
	shape := shapes.Make(dtypes.Float32)
	for _, x := range in {
		if shape.IsScalar() {
			shape.Dimensions = append(shape.Dimensions, x.dims()...)
		}
		for axis, dim := range x.dims() {
			shape.Dimensions[axis] = max(shape.Dimensions[axis], dim)
		}
	}
	return f.add(&node{kind: kindMap, op: op, shape: shape, in: in})
}

func (f *function) unary(op backends.OpType, x value) (value, error) {
	if err := checkFloat(op, x.(*node)); err != nil {
		return nil, err
	}
	return f.apply(op, x.(*node)), nil
}

func (f *function) binary(op backends.OpType, x, y value) (value, error) {
	a, b := x.(*node), y.(*node)
	if _, err := shapeinference.BinaryOp(op, a.shape, b.shape); err != nil {
		return nil, err
	}
	if err := checkFloat(op, a); err != nil {
		return nil, err
	}
	return f.apply(op, a, b), nil
}

// test records an operation whose result is boolean.
func (f *function) test(op backends.OpType, x, y value) (value, error) {
	a, b := x.(*node), y.(*node)
	if _, err := shapeinference.ComparisonOp(backends.OpTypeEqual, a.shape, b.shape); err != nil {
		return nil, err
	}
	n := f.apply(op, a, b)
	n.shape.DType = dtypes.Bool
	return n, nil
}

func (f *function) Abs(x value) (value, error)      { return f.unary(backends.OpTypeAbs, x) }
func (f *function) Cos(x value) (value, error)      { return f.unary(backends.OpTypeCos, x) }
func (f *function) Erf(x value) (value, error)      { return f.unary(backends.OpTypeErf, x) }
func (f *function) Exp(x value) (value, error)      { return f.unary(backends.OpTypeExp, x) }
func (f *function) Floor(x value) (value, error)    { return f.unary(backends.OpTypeFloor, x) }
func (f *function) Log(x value) (value, error)      { return f.unary(backends.OpTypeLog, x) }
func (f *function) Log1p(x value) (value, error)    { return f.unary(backends.OpTypeLog1p, x) }
func (f *function) Logistic(x value) (value, error) { return f.unary(backends.OpTypeLogistic, x) }
func (f *function) Neg(x value) (value, error)      { return f.unary(backends.OpTypeNeg, x) }
func (f *function) Rsqrt(x value) (value, error)    { return f.unary(backends.OpTypeRsqrt, x) }
func (f *function) Sign(x value) (value, error)     { return f.unary(backends.OpTypeSign, x) }
func (f *function) Sin(x value) (value, error)      { return f.unary(backends.OpTypeSin, x) }
func (f *function) Sqrt(x value) (value, error)     { return f.unary(backends.OpTypeSqrt, x) }
func (f *function) Tanh(x value) (value, error)     { return f.unary(backends.OpTypeTanh, x) }

func (f *function) Add(x, y value) (value, error) { return f.binary(backends.OpTypeAdd, x, y) }
func (f *function) Div(x, y value) (value, error) { return f.binary(backends.OpTypeDiv, x, y) }
func (f *function) Max(x, y value) (value, error) { return f.binary(backends.OpTypeMax, x, y) }
func (f *function) Min(x, y value) (value, error) { return f.binary(backends.OpTypeMin, x, y) }
func (f *function) Mul(x, y value) (value, error) { return f.binary(backends.OpTypeMul, x, y) }
func (f *function) Pow(x, y value) (value, error) { return f.binary(backends.OpTypePow, x, y) }
func (f *function) Sub(x, y value) (value, error) { return f.binary(backends.OpTypeSub, x, y) }

func (f *function) Equal(x, y value) (value, error)    { return f.test(backends.OpTypeEqual, x, y) }
func (f *function) NotEqual(x, y value) (value, error) { return f.test(backends.OpTypeNotEqual, x, y) }
func (f *function) LessThan(x, y value) (value, error) { return f.GreaterThan(y, x) }

func (f *function) LessOrEqual(x, y value) (value, error) { return f.GreaterOrEqual(y, x) }

func (f *function) GreaterThan(x, y value) (value, error) {
	return f.test(backends.OpTypeGreaterThan, x, y)
}

func (f *function) GreaterOrEqual(x, y value) (value, error) {
	return f.test(backends.OpTypeGreaterOrEqual, x, y)
}

func (f *function) LogicalAnd(x, y value) (value, error) { return f.test(backends.OpTypeMin, x, y) }
func (f *function) LogicalOr(x, y value) (value, error)  { return f.test(backends.OpTypeMax, x, y) }
func (f *function) LogicalXor(x, y value) (value, error) { return f.NotEqual(x, y) }
func (f *function) IsNaN(x value) (value, error)         { return f.NotEqual(x, x) }

func (f *function) LogicalNot(x value) (value, error) {
	return f.Equal(x, f.constant(dtypes.Bool, []float32{0}))
}

// IsFinite relies on x-x being 0, but NaN for an infinity or NaN.
func (f *function) IsFinite(x value) (value, error) {
	return f.Equal(f.apply(backends.OpTypeSub, x.(*node), x.(*node)), f.number(0))
}

func (f *function) Clamp(low, x, high value) (value, error) {
	raised, err := f.Max(x, low)
	if err != nil {
		return nil, err
	}
	return f.Min(raised, high)
}

func (f *function) Where(condition, onTrue, onFalse value) (value, error) {
	in := nodesOf([]value{condition, onTrue, onFalse})
	shape, err := shapeinference.WhereOp(in[0].shape, in[1].shape, in[2].shape)
	if err != nil {
		return nil, err
	}
	if always, known := in[0].scalar(); known && always != 0 && in[1].shape.Equal(shape) {
		return in[1], nil // so the other side, which may only carry a gradient, is never computed
	}
	return f.add(&node{kind: kindMap, op: backends.OpTypeWhere, shape: shape, in: in}), nil
}

func (f *function) ConvertDType(v value, dtype dtypes.DType) (value, error) {
	if err := checkType(dtype); err != nil {
		return nil, err
	}
	x := v.(*node)
	switch {
	case dtype == dtypes.Bool:
		return f.NotEqual(x, f.constant(x.shape.DType, []float32{0}))
	case dtype.IsInt() && x.shape.DType.IsFloat():
		x = f.apply(backends.OpTypeMul, f.apply(backends.OpTypeSign, x),
			f.apply(backends.OpTypeFloor, f.apply(backends.OpTypeAbs, x)))
	}
	return f.add(&node{kind: kindReshape, shape: shapes.Make(dtype, x.dims()...), in: []*node{x}}), nil
}

func truth(b bool) float32 {
	if b {
		return 1
	}
	return 0
}
