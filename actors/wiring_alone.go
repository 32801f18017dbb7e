package actors

import "github.com/starling-fl/starling/internal/stage"

// Pooled has nothing to wire: one server holds all the data, and runs the Server role alone.
func Pooled() Wiring { return pooled{} }

type pooled struct{ unplaced }

func (pooled) Shape() stage.Shape             { return stage.Shape{Pooled: true, Fraction: 1} }
func (pooled) check(a Algorithm) error        { return a.checkRoles("Pooled", false, false) }
func (pooled) players(*Experiment, int) []int { return []int{0} }
func (pooled) holders(*Experiment, int) []int { return []int{0} }

func (pooled) play(n *Node) {
	n.core.initialise(global)
	n.run(n.core.exp.algorithm.Server)
}
