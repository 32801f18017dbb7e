// Package vec is arithmetic on models and other vectors, for algorithms.
//
// Every function leaves its arguments alone and returns a new vector, with the
// same bits on every CPU. A nil vector is zero, of whatever length is needed,
// so state that starts at zero needs no first value. Any other difference in
// length is a panic, which a run reports with the line that caused it.
package vec

import (
	"fmt"
	"math"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/exact"
)

// Add returns a + k·b.
func Add(a []float32, k float64, b []float32) []float32 {
	a, b, sum := align(a, b)
	kernel.WeightedSum(sum, [][]float32{a, b}, []float32{1, float32(k)})
	return sum
}

// Sub returns a − b.
func Sub(a, b []float32) []float32 { return binary(kernel.Sub, a, b) }

// Scale returns k·v.
func Scale(k float64, v []float32) []float32 {
	scaled := like(v)
	kernel.WeightedSum(scaled, [][]float32{v}, []float32{float32(k)})
	return scaled
}

// Mul returns the product of a and b, value by value.
func Mul(a, b []float32) []float32 { return binary(kernel.Mul, a, b) }

// Div returns a over b, value by value.
func Div(a, b []float32) []float32 { return binary(kernel.Div, a, b) }

// Sqrt returns the square root of each value.
func Sqrt(v []float32) []float32 { return unary(kernel.Sqrt, v) }

// Sign returns −1, 0 or 1 for each value.
func Sign(v []float32) []float32 { return unary(kernel.Sign, v) }

// Full returns a vector that holds one value so many times.
func Full(length int, value float64) []float32 {
	v := make([]float32, length)
	for i := range v {
		v[i] = float32(value)
	}
	return v
}

// Dot returns the sum of the products of a's and b's values, worked out in float64.
func Dot(a, b []float32) (sum float64) {
	if a == nil || b == nil {
		return 0
	}
	checkLengths(a, b)
	for i, v := range a {
		sum += float64(float64(v) * float64(b[i]))
	}
	return sum
}

// Norm returns the Euclidean length of v.
func Norm(v []float32) float64 { return math.Sqrt(Dot(v, v)) }

// Pow returns x to the power y, for an x above 0. Unlike [math.Pow], it has the same bits on every CPU.
func Pow(x, y float64) float64 { return exact.Pow(x, y) }

func unary(op kernel.UnaryOp, v []float32) []float32 {
	result := like(v)
	kernel.Unary(op, result, v)
	return result
}

func binary(op kernel.BinaryOp, a, b []float32) []float32 {
	a, b, result := align(a, b)
	if len(result) > 0 {
		kernel.Binary(op, result, a, b)
	}
	return result
}

// align spells out a nil operand, and makes room for the result.
func align(a, b []float32) (first, second, result []float32) {
	if a == nil {
		a = like(b)
	} else if b == nil {
		b = like(a)
	}
	checkLengths(a, b)
	return a, b, like(a)
}

func like(v []float32) []float32 {
	if v == nil {
		return nil
	}
	return make([]float32, len(v))
}

func checkLengths(a, b []float32) {
	if len(a) != len(b) {
		panic(fmt.Sprintf("vec: one vector has %d values and the other %d", len(a), len(b)))
	}
}
