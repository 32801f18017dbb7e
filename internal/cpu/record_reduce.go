package cpu

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// This file records reductions, matrix products and batch norm.

// otherAxes returns, in order, the axes of x that are in none of the lists.
func otherAxes(x *node, lists ...[]int) []int {
	taken := slices.Concat(lists...)
	return slices.DeleteFunc(sequence(0, x.shape.Rank()), func(axis int) bool { return slices.Contains(taken, axis) })
}

// reduce folds x along the axes, or along all if none is given, with a binary operation.
func (f *function) reduce(op backends.OpType, x *node, axes ...int) *node {
	if len(axes) == 0 {
		axes = otherAxes(x)
	}
	shape := shapes.Make(x.shape.DType, pick(x.dims(), otherAxes(x, axes))...)
	return f.add(&node{kind: kindReduce, op: op, shape: shape, in: []*node{x}, axes: slices.Sorted(slices.Values(axes))})
}

func (f *function) ReduceMax(x value, axes ...int) (value, error) {
	return f.reduce(backends.OpTypeMax, x.(*node), axes...), nil
}

func (f *function) ReduceMin(x value, axes ...int) (value, error) {
	return f.reduce(backends.OpTypeMin, x.(*node), axes...), nil
}

func (f *function) ReduceLogicalOr(x value, axes ...int) (value, error) {
	return f.ReduceMax(x, axes...)
}

func (f *function) ReduceLogicalAnd(x value, axes ...int) (value, error) {
	return f.ReduceMin(x, axes...)
}

func (f *function) ReduceSum(v value, axes ...int) (value, error) {
	x := v.(*node)
	if err := checkFloat(backends.OpTypeReduceSum, x); err != nil {
		return nil, err
	}
	if n := f.sumAsProduct(x, axes); n != nil {
		return n, nil
	}
	return f.reduce(backends.OpTypeAdd, x, axes...), nil
}

// sumAsProduct recognises how GoMLX writes the gradient of a matrix product: the
// sum of a[..., 1] * b[..., n]. It returns nil for any other sum.
func (f *function) sumAsProduct(x *node, summed []int) *node {
	last := x.shape.Rank() - 1
	if !x.is(backends.OpTypeMul) || len(summed) == 0 || slices.Contains(summed, last) {
		return nil
	}
	a, b := x.in[0], x.in[1]
	if a.shape.Rank() != b.shape.Rank() || a.dims()[last] != 1 || b.dims()[last] == 1 ||
		!slices.Equal(pick(a.dims(), summed), pick(b.dims(), summed)) {
		return nil
	}
	var batch, rows, columns, batchAt, rowsAt, columnsAt []int
	for at, axis := range otherAxes(x, summed) {
		switch {
		case b.dims()[axis] == 1:
			rows, rowsAt = append(rows, axis), append(rowsAt, at)
		case a.dims()[axis] == 1:
			columns, columnsAt = append(columns, axis), append(columnsAt, at)
		default:
			batch, batchAt = append(batch, axis), append(batchAt, at)
		}
	}
	y := f.matMul(f.matrices(a, batch, rows, summed), f.matrices(b, batch, summed, columns))
	y = f.reshape(y, pick(x.dims(), slices.Concat(batch, rows, columns))...)
	return f.untranspose(y, slices.Concat(batchAt, rowsAt, columnsAt))
}

func (f *function) DotGeneral(lhs value, aSummed, aBatch []int, rhs value, bSummed, bBatch []int, config backends.DotGeneralConfig) (value, error) {
	a, b := lhs.(*node), rhs.(*node)
	for _, dtype := range []dtypes.DType{a.shape.DType, b.shape.DType, config.AccumulatorDType, config.OutputDType} {
		if dtype != dtypes.InvalidDType && dtype != dtypes.Float32 {
			return nil, lacks("the operation DotGeneral on " + dtype.String())
		}
	}
	if !slices.Equal(pick(a.dims(), aSummed), pick(b.dims(), bSummed)) || !slices.Equal(pick(a.dims(), aBatch), pick(b.dims(), bBatch)) {
		return nil, fmt.Errorf("cannot multiply %s along axes %v by %s along axes %v, with batch axes %v and %v",
			a.shape, aSummed, b.shape, bSummed, aBatch, bBatch)
	}
	rows, columns := otherAxes(a, aBatch, aSummed), otherAxes(b, bBatch, bSummed)
	y := f.matMul(f.matrices(a, aBatch, rows, aSummed), f.matrices(b, bBatch, bSummed, columns))
	return f.reshape(y, slices.Concat(pick(a.dims(), aBatch), pick(a.dims(), rows), pick(b.dims(), columns))...), nil
}

// matrices views x as a matrix, or as a stack of them if there are batch axes.
// Axes that are not listed have length 1.
func (f *function) matrices(x *node, batch, rows, columns []int) *node {
	dims := []int{product(pick(x.dims(), batch)), product(pick(x.dims(), rows)), product(pick(x.dims(), columns))}
	if len(batch) == 0 {
		dims = dims[1:]
	}
	return f.reshape(f.transpose(x, slices.Concat(batch, rows, columns, otherAxes(x, batch, rows, columns))...), dims...)
}

func (f *function) matMul(a, b *node) *node {
	shape := a.shape.Clone()
	shape.Dimensions[shape.Rank()-1] = b.shape.Dim(-1)
	return f.add(&node{kind: kindMatMul, shape: shape, in: []*node{a, b, nil}})
}

// ArgMinMax takes the least index at which the extreme value stands.
func (f *function) ArgMinMax(v value, axis int, dtype dtypes.DType, isMin bool) (value, error) {
	x, op := v.(*node), backends.OpTypeMax
	if isMin {
		op = backends.OpTypeMin
	}
	indices, err := f.Iota(shapes.Make(dtype, x.dims()...), axis)
	if err != nil {
		return nil, err
	}
	kept := slices.Clone(x.dims())
	kept[axis] = 1
	extreme := f.apply(backends.OpTypeEqual, x, f.reshape(f.reduce(op, x, axis), kept...))
	candidates := f.apply(backends.OpTypeWhere, extreme, indices.(*node), f.number(float32(x.dims()[axis]-1)))
	candidates.shape.DType = dtype
	return f.reduce(backends.OpTypeMin, candidates, axis), nil
}

// norm records a batch norm node, whose kernels want the features last. Operands
// shaped like x are brought to that order, and so is the first result back.
func (f *function) norm(k kind, epsilon float32, axis int, operands ...value) (y, first, second value, err error) {
	x := operands[0].(*node)
	if axis < 0 {
		axis += x.shape.Rank()
	}
	order := append(otherAxes(x, []int{axis}), axis)
	features := shapes.Make(dtypes.Float32, x.dims()[axis])
	in := make([]*node, len(operands))
	for i, operand := range operands {
		switch n, _ := operand.(*node); {
		case n == nil:
		case i == 0 || i == 1 && k == kindNormGrad:
			in[i], err = f.transpose(n, order...), checkFloat(backends.OpTypeBatchNormForTraining, n)
		case n.shape.Equal(features):
			in[i] = n
		default:
			err = fmt.Errorf("batch norm of %s wants vectors of shape %s, not %s", x.shape, features, n.shape)
		}
		if err != nil {
			return nil, nil, nil, err
		}
	}
	n := f.add(&node{kind: k, shape: in[0].shape, in: in, epsilon: epsilon})
	return f.untranspose(n, order), f.extra(n, 1, features), f.extra(n, 2, features), nil
}

func (f *function) extra(n *node, index int, shape shapes.Shape) *node {
	return f.add(&node{kind: kindExtra, shape: shape, in: []*node{n}, index: index})
}

func (f *function) BatchNormForTraining(x, scale, offset value, epsilon float32, axis int) (y, mean, variance value, err error) {
	return f.norm(kindNormTrain, epsilon, axis, x, scale, offset, nil)
}

func (f *function) BatchNormForInference(x, scale, offset, mean, variance value, epsilon float32, axis int) (value, error) {
	y, _, _, err := f.norm(kindNormInfer, epsilon, axis, x, scale, offset, nil, mean, variance)
	return y, err
}

func (f *function) BatchNormGradient(x, scale, mean, variance, dy value, epsilon float32, axis int) (dx, dScale, dOffset value, err error) {
	return f.norm(kindNormGrad, epsilon, axis, x, dy, scale, mean, variance)
}
