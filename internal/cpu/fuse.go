package cpu

import (
	"slices"

	"github.com/gomlx/gomlx/backends"

	"github.com/starling-fl/starling/internal/cpu/kernel"
)

// optimize rewrites the graph, gradients included, into fewer and larger nodes.
// No rule looks at the batch size, so a sample's result cannot depend on it.
func (f *function) optimize() {
	rules := []func(*node){
		f.findReLU, f.findReLUGrad, f.poolBeforeReLU, f.sumBeforeUnpooling,
		f.fuseBias, f.fusePool, f.fuseBias, f.fuseResidual, f.fuseReLU,
	}
	f.prune()
	for _, rule := range rules {
		for _, n := range f.nodes {
			rule(n)
		}
		f.prune()
	}
}

// prune drops the nodes that no output needs, puts each of the rest after its
// inputs but otherwise in recorded order, and finds their users.
func (f *function) prune() {
	live := map[*node]bool{}
	for _, n := range f.outputs {
		walk(n, live, func(n *node) { n.users, n.output = nil, false })
	}
	var order []*node
	placed := map[*node]bool{}
	for _, n := range f.nodes {
		if live[n] {
			walk(n, placed, func(n *node) { order = append(order, n) })
		}
	}
	for _, n := range order {
		for _, in := range n.in {
			if in != nil {
				in.users = append(in.users, n)
			}
		}
	}
	for _, n := range f.outputs {
		n.output = true
	}
	f.nodes = order
}

// walk visits n after its inputs, skipping what has been seen.
func walk(n *node, seen map[*node]bool, visit func(*node)) {
	if n == nil || seen[n] {
		return
	}
	seen[n] = true
	for _, in := range n.in {
		walk(in, seen, visit)
	}
	visit(n)
}

// absorb makes n stand for its user, whose work n now includes.
func (f *function) absorb(n, user *node) {
	for _, reader := range user.users {
		replace(reader.in, user, n)
	}
	replace(f.outputs, user, n)
	n.shape, n.users, n.output = user.shape, user.users, user.output
	user.op = backends.OpTypeInvalid // so that its other operand does not absorb it too
}

func replace(nodes []*node, old, with *node) {
	for i, n := range nodes {
		if n == old {
			nodes[i] = with
		}
	}
}

func sameDims(a, b *node) bool { return slices.Equal(a.dims(), b.dims()) }

// positivePart matches Where(x > 0, kept, 0) and Where(x <= 0, 0, kept). Otherwise x is nil.
func positivePart(n *node) (x, kept *node) {
	if !n.is(backends.OpTypeWhere) {
		return nil, nil
	}
	switch test := n.in[0]; {
	case test.is(backends.OpTypeGreaterThan) && test.in[1].isZero() && n.in[2].isZero():
		x, kept = test.in[0], n.in[1]
	case test.is(backends.OpTypeGreaterOrEqual) && test.in[0].isZero() && n.in[1].isZero(): // as <= is recorded
		x, kept = test.in[1], n.in[2]
	}
	if x == nil || !sameDims(x, n) {
		return nil, nil
	}
	return x, kept
}

func (f *function) findReLU(n *node) {
	if x, kept := positivePart(n); x != nil && x == kept {
		n.op, n.in = opReLU, []*node{x}
	}
	if n.is(backends.OpTypeMax) && n.in[1].isZero() && sameDims(n.in[0], n) {
		n.op, n.in = opReLU, n.in[:1]
	}
}

// findReLUGrad tests ReLU's result instead of its input, which then need not be kept.
func (f *function) findReLUGrad(n *node) {
	x, kept := positivePart(n)
	if x == nil || !sameDims(kept, n) {
		return
	}
	if i := slices.IndexFunc(x.users, func(user *node) bool { return user.is(opReLU) }); i >= 0 {
		n.op, n.in = opReLUGrad, []*node{kept, x.users[i]}
	}
}

// poolBeforeReLU swaps a ReLU with the max pool that follows it, and their
// gradients likewise. The values are the same, and ReLU sees fewer of them.
func (f *function) poolBeforeReLU(pool *node) {
	if pool.kind != kindMaxPool || !pool.in[0].is(opReLU) || pool.in[0].output {
		return
	}
	relu := pool.in[0]
	var unpool, reluGrad *node
	for _, user := range relu.users {
		if user.kind == kindMaxPoolGrad && user.pool == pool.pool && user.in[1] == relu {
			unpool, reluGrad = user, user.onlyUser()
		}
	}
	trained := reluGrad != nil && reluGrad.is(opReLUGrad) && reluGrad.in[1] == relu && len(relu.users) == 3
	if !trained && len(relu.users) != 1 {
		return
	}
	x := relu.in[0]
	pooled := f.add(&node{kind: kindMaxPool, shape: pool.shape, in: []*node{x}, pool: pool.pool})
	pool.kind, pool.op, pool.in = kindMap, opReLU, []*node{pooled}
	if trained {
		dy := f.apply(opReLUGrad, unpool.in[0], pool)
		reluGrad.kind, reluGrad.in, reluGrad.pool = kindMaxPoolGrad, []*node{dy, x}, unpool.pool
	}
}

// sumBeforeUnpooling takes a bias's gradient from the pooled gradient: unpooling
// only moves values within a channel.
func (f *function) sumBeforeUnpooling(n *node) {
	if n.kind != kindReduce || n.op != backends.OpTypeAdd || n.in[0].kind != kindMaxPoolGrad {
		return
	}
	unpool := n.in[0]
	last := unpool.shape.Rank() - 1
	if channels := unpool.shape.Dim(-1); last > 0 && unpool.pool.Channels == channels && n.shape.Size() == channels &&
		unpool.in[0].shape.Dim(-1) == channels && !slices.Contains(n.axes, last) && channels > 1 {
		n.in = []*node{unpool.in[0]}
	}
}

func (f *function) fuseBias(n *node) {
	if n.kind != kindConv && n.kind != kindMatMul || n.in[2] != nil {
		return
	}
	add := n.onlyUser()
	if add == nil || !add.is(backends.OpTypeAdd) {
		return
	}
	if bias := add.other(n); isRowVector(bias) && bias.shape.Size() == n.shape.Dim(-1) {
		n.in[2] = bias
		f.absorb(n, add)
	}
}

// isRowVector reports whether n is a vector shaped as [1, ..., 1, length]. Its
// shape alone would not tell a bias from a batch of one sample, and a fused bias
// is rounded differently.
func isRowVector(n *node) bool {
	if n.kind != kindReshape && n.kind != kindView || n.shape.Rank() < 2 || n.shape.Dim(-1) != n.shape.Size() {
		return false
	}
	return n.in[0].shape.Rank() == 1 || isRowVector(n.in[0])
}

// halving is the pool that convolution kernels can apply themselves.
var halving = kernel.Window{KernelH: 2, KernelW: 2, StrideH: 2, StrideW: 2}

// fusePool joins a convolution with the pool that follows it. The convolution
// then notes each window's winner, and its gradients start from the pooled one,
// so the full-sized result and its gradient never exist.
func (f *function) fusePool(pool *node) {
	if pool.kind != kindMaxPool || pool.in[0].kind != kindConv || pool.in[0].output || pool.in[0].conv.Pool {
		return
	}
	conv := pool.in[0]
	d := conv.dims()
	if pool.pool != (kernel.PoolShape{Batch: d[0], Height: d[1], Width: d[2], Channels: d[3], Window: halving}) {
		return
	}
	var grads []*node
	for _, user := range conv.users {
		if user == pool {
			continue
		}
		if user.kind != kindMaxPoolGrad || user.pool != pool.pool || user.in[0] == conv || user.output {
			return
		}
		for _, grad := range user.users {
			if !isGradientOf(grad, conv) || grad.in[1] == user {
				return
			}
			grads = append(grads, grad)
		}
	}
	conv.conv.Pool = true
	f.absorb(conv, pool)
	choice := f.extra(conv, 1, conv.shape)
	for _, grad := range grads {
		grad.conv, grad.in[0], grad.in[2] = conv.conv, grad.in[0].in[0], choice
	}
}

// isGradientOf reports whether grad differentiates a convolution of conv's shape.
// A gradient does not know of padding that no window reaches.
func isGradientOf(grad, conv *node) bool {
	shape := grad.conv
	shape.PadBottom, shape.PadRight = conv.conv.PadBottom, conv.conv.PadRight
	return (grad.kind == kindConvInputGrad || grad.kind == kindConvWeightGrad) && shape == conv.conv
}

func (f *function) fuseResidual(n *node) {
	if n.kind != kindNormTrain && n.kind != kindNormInfer {
		return
	}
	add := n.onlyUser()
	if add == nil || !add.is(backends.OpTypeAdd) {
		return
	}
	residual := add.other(n)
	needs := map[*node]bool{} // it could be computed from n's statistics
	walk(residual, needs, func(*node) {})
	if sameDims(residual, n) && !needs[n] {
		n.in[3] = residual
		f.absorb(n, add)
	}
}

func (f *function) fuseReLU(n *node) {
	if !slices.Contains([]kind{kindConv, kindMatMul, kindNormTrain, kindNormInfer}, n.kind) {
		return
	}
	if relu := n.onlyUser(); relu != nil && relu.is(opReLU) {
		n.relu = true
		f.absorb(n, relu)
	}
}
