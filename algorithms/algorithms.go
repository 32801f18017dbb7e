// Package algorithms holds every built-in algorithm, a file each, with its
// options, defaults and needs. It uses only what a program of your own can, so
// any of these files is a starting point for a new method.
//
// In the equations, x is the model that a server starts the round from, y_i what
// server i trains it into, Δ_i = y_i − x, K_i its number of steps, η the round's
// rate and g a batch's gradient. ⟨v⟩ is the mean over the servers that returned,
// and ⟨v⟩_all is the same sum over the weight of all servers. On a graph, W is the
// Metropolis matrix, and (Wv)_i = Σ_j w_ij v_j. Extra vectors
// start at zero. They and the corrections cover the trainable values; batch
// norm's running statistics are plainly averaged.
package algorithms

import (
	"slices"
	"strings"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/vec"
)

// An Entry is a built-in algorithm.
type Entry struct {
	Name   string
	Method actors.Method
	Title  string   // what a paper calls it
	Papers []string // what a paper cites for it, as BibTeX
	// Reserved is set for a name that no program may register. Under any other,
	// a program's own algorithm takes the place of the built-in one.
	Reserved bool
}

var entries []Entry

// BuiltIn lists the algorithms, by name.
func BuiltIn() []Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

func register(name string, method actors.Method, title string, papers ...string) {
	entries = append(entries, Entry{Name: name, Method: method, Title: title, Papers: papers})
}

// reserve is for the first release's algorithms. Programs may have taken any other name before we did.
func reserve(name string, method actors.Method, title string, papers ...string) {
	entries = append(entries, Entry{Name: name, Method: method, Title: title, Papers: papers, Reserved: true})
}

// moved returns a model with k·v added to its trainable values.
func moved(n *actors.Node, model []float32, k float64, v []float32) []float32 {
	trainable := n.Trainable(model)
	return slices.Concat(vec.Add(trainable, k, v), model[len(trainable):])
}
