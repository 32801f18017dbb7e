package cpu

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// A kind says how a node is lowered. GoMLX's many operations fall into few.
type kind int

const (
	kindParameter kind = iota
	kindConstant
	kindView    // transpose, broadcast, slice, reverse: other strides over the same memory
	kindReshape // a view whenever the strides allow
	kindMap     // element by element, with broadcasting
	kindReduce
	kindConcatenate
	kindPad
	kindGather         // table, indices
	kindScatter        // table, indices, rows
	kindMatMul         // a, b, bias
	kindConv           // x, weights, bias
	kindConvInputGrad  // dy, weights, choice
	kindConvWeightGrad // dy, x, choice
	kindSampleConvGrad // as kindConvWeightGrad, but not summed over the batch
	kindSquaredLengths // a matrix, of whose rows they are
	kindMaxPool        // x
	kindMaxPoolGrad    // dy, x
	kindNormTrain      // x, scale, offset, residual; extras: mean, variance
	kindNormInfer      // x, scale, offset, residual, mean, variance
	kindNormGrad       // x, dy, scale, mean, variance; extras: dScale, dOffset
	kindExtra          // a further result of its input
)

// Element-wise operations that only fusion makes.
const (
	opReLU     = backends.OpTypeLast + 1 + iota
	opReLUGrad // dy, y
)

// A node is one value of the recorded graph. Every value is held as float32,
// whatever its type: booleans are 0 and 1.
type node struct {
	kind  kind
	op    backends.OpType
	shape shapes.Shape
	in    []*node // nil for an optional one that is absent

	index    int                 // of a parameter, or of an extra result
	values   []float32           // of a constant
	restride func(tensor) tensor // of a view
	axes     []int               // reduced, concatenated or reversed
	pads     []backends.PadAxis
	conv     kernel.ConvShape
	pool     kernel.PoolShape
	epsilon  float32
	refusal  error // why no output may depend on this node
	relu     bool  // applied to the result

	// Set when the graph is compiled.
	users  []*node // live ones, once for each use
	output bool
}

func (n *node) dims() []int { return n.shape.Dimensions }

// is reports whether n is the given element-wise operation.
func (n *node) is(op backends.OpType) bool { return n.kind == kindMap && n.op == op }

// onlyUser returns the one node that reads n's value, or nil if there are others.
func (n *node) onlyUser() *node {
	var only *node
	for _, user := range n.users {
		if user.kind == kindExtra {
			continue
		}
		if n.output || only != nil && user != only {
			return nil
		}
		only = user
	}
	return only
}

// other returns the operand of a binary operation that is not x.
func (n *node) other(x *node) *node {
	if n.in[0] == x {
		return n.in[1]
	}
	return n.in[0]
}

// scalar returns the value of a node that is the same constant everywhere.
func (n *node) scalar() (float32, bool) {
	if n = source(n); n.kind == kindConstant && len(n.values) == 1 {
		return n.values[0], true
	}
	return 0, false
}

func (n *node) isZero() bool {
	v, ok := n.scalar()
	return ok && v == 0
}
