package layer

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// A State is what a cell passes from step to step, each part shaped [batch, width]. Only an LSTM has C.
type State struct{ H, C *graph.Node }

// A Cell takes one step. Its gates are x + s, the shares of the input and of the last H, side by side.
// back takes the gradient of the next state, and gives those of x, of s, and of the last state
// by any way but through s.
type Cell func(x, s *graph.Node, last State) (next State, back func(d State) (dx, ds *graph.Node, dLast State))

// gates splits x into count parts side by side.
func gates(x *graph.Node, count int) []*graph.Node { return graph.Split(x, 1, count) }

func sigmoidSlope(y *graph.Node) *graph.Node { return graph.Mul(y, graph.OneMinus(y)) }
func tanhSlope(y *graph.Node) *graph.Node    { return graph.OneMinus(graph.Square(y)) }

// LSTM takes the places of its input, forget, cell and output gates.
func LSTM(input, forget, cell, output int) Cell {
	return func(x, s *graph.Node, last State) (State, func(State) (_, _ *graph.Node, _ State)) {
		z := gates(graph.Add(x, s), 4)
		i, f, g, o := graph.Sigmoid(z[input]), graph.Sigmoid(z[forget]), graph.Tanh(z[cell]), graph.Sigmoid(z[output])
		c := graph.Add(graph.Mul(f, last.C), graph.Mul(i, g))
		squashed := graph.Tanh(c)
		return State{graph.Mul(o, squashed), c}, func(d State) (_, _ *graph.Node, _ State) {
			dc := graph.Add(d.C, graph.Mul(graph.Mul(d.H, o), tanhSlope(squashed)))
			dz := make([]*graph.Node, 4)
			dz[input] = graph.Mul(graph.Mul(dc, g), sigmoidSlope(i))
			dz[forget] = graph.Mul(graph.Mul(dc, last.C), sigmoidSlope(f))
			dz[cell] = graph.Mul(graph.Mul(dc, i), tanhSlope(g))
			dz[output] = graph.Mul(graph.Mul(d.H, squashed), sigmoidSlope(o))
			all := graph.Concatenate(dz, 1)
			return all, all, State{C: graph.Mul(dc, f)}
		}
	}
}

// GRU is PyTorch's, and takes the places of its reset and update gates. The new gate is last.
func GRU(reset, update int) Cell {
	return func(x, s *graph.Node, last State) (State, func(State) (_, _ *graph.Node, _ State)) {
		xs, ss := gates(x, 3), gates(s, 3)
		r, z := graph.Sigmoid(graph.Add(xs[reset], ss[reset])), graph.Sigmoid(graph.Add(xs[update], ss[update]))
		n := graph.Tanh(graph.Add(xs[2], graph.Mul(r, ss[2])))
		gap := graph.Sub(last.H, n)
		return State{H: graph.Add(n, graph.Mul(z, gap))}, func(d State) (_, _ *graph.Node, _ State) {
			dx := make([]*graph.Node, 3)
			dx[2] = graph.Mul(graph.Mul(d.H, graph.OneMinus(z)), tanhSlope(n))
			dx[reset] = graph.Mul(graph.Mul(dx[2], ss[2]), sigmoidSlope(r))
			dx[update] = graph.Mul(graph.Mul(d.H, gap), sigmoidSlope(z))
			ds := []*graph.Node{dx[0], dx[1], graph.Mul(dx[2], r)}
			return graph.Concatenate(dx, 1), graph.Concatenate(ds, 1), State{H: graph.Mul(d.H, z)}
		}
	}
}

// Elman is the plain cell of PyTorch's RNN, with tanh or with ReLU.
func Elman(relu bool) Cell {
	return func(x, s *graph.Node, _ State) (State, func(State) (_, _ *graph.Node, _ State)) {
		h := graph.Tanh(graph.Add(x, s))
		slope := tanhSlope(h)
		if relu {
			h = ReLU(graph.Add(x, s))
			slope = graph.ConvertDType(graph.GreaterThan(h, number(h, 0)), h.DType())
		}
		return State{H: h}, func(d State) (_, _ *graph.Node, _ State) {
			dz := graph.Mul(d.H, slope)
			return dz, dz, State{}
		}
	}
}

// A Recurrence is one direction of a recurrent layer.
type Recurrence struct {
	Cell          Cell
	Weights, Bias *graph.Node // that H meets: [width, gates] and [gates]
	First         State
	Backwards     bool
}

// Run takes the input's share of the gates, shaped [steps, batch, gates]. It gives H at each
// step, shaped [steps, batch, width], and the final state.
//
// GoMLX would add up the weights' gradient step by step. Here it is one product over all steps.
func (r Recurrence) Run(x *graph.Node) (hs *graph.Node, final State) {
	steps, batch := x.Shape().Dim(0), x.Shape().Dim(1)
	x = graph.Reshape(x, steps*batch, -1)
	at := func(all *graph.Node, t int) *graph.Node { return Slice(all, 0, t*batch, batch, 1) }
	order := make([]int, steps)
	for t := range order {
		order[t] = t
	}
	if r.Backwards {
		slices.Reverse(order)
	}
	before, after := make([]*graph.Node, steps), make([]*graph.Node, steps)
	backs := make([]func(State) (_, _ *graph.Node, _ State), steps)
	state := r.First
	for _, t := range order {
		before[t] = state.H
		state, backs[t] = r.Cell(at(x, t), AddBias(MatMul(state.H, r.Weights), r.Bias), state)
		after[t] = state.H
	}
	inputs := []*graph.Node{x, r.Weights, r.Bias, r.First.H}
	if state.C != nil { // it rides along as one more step
		inputs, after = append(inputs, r.First.C), slices.Concat(after, []*graph.Node{state.C})
	}
	all := WithGradient(graph.Concatenate(after, 0), func(dy *graph.Node) []*graph.Node {
		d := State{H: graph.ZerosLike(state.H)}
		if state.C != nil {
			d.C = at(dy, steps)
		}
		dxs, dss := make([]*graph.Node, steps), make([]*graph.Node, steps)
		for _, t := range slices.Backward(order) {
			d.H = graph.Add(d.H, at(dy, t))
			dxs[t], dss[t], d = backs[t](d)
			d = r.carryBack(d, dss[t])
		}
		dx := graph.Concatenate(dxs, 0)
		ds := dx
		if dss[0] != dxs[0] {
			ds = graph.Concatenate(dss, 0)
		}
		dWeights := graph.DotGeneral(graph.Concatenate(before, 0), []int{0}, nil, ds, []int{0}, nil)
		return []*graph.Node{dx, dWeights, graph.ReduceSum(ds, 0), d.H, d.C}
	}, inputs...)
	if final.H = at(all, order[steps-1]); state.C != nil {
		final.C = at(all, steps)
	}
	return graph.Reshape(Slice(all, 0, 0, steps*batch, 1), steps, batch, -1), final
}

// carryBack adds to a state's gradient what reaches it through the weights.
func (r Recurrence) carryBack(d State, ds *graph.Node) State {
	// A gradient that fades over many steps would become subnormal, which is slow on many CPUs.
	// This rounds it to a multiple of 2^-64.
	rounded := func(x *graph.Node) *graph.Node { return graph.AddScalar(graph.AddScalar(x, 0x1p-40), -0x1p-40) }
	dh := graph.DotGeneral(ds, []int{1}, nil, r.Weights, []int{1}, nil)
	if d.H != nil {
		dh = graph.Add(dh, d.H)
	}
	if d.H = rounded(dh); d.C != nil {
		d.C = rounded(d.C)
	}
	return d
}
