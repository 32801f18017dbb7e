package actors

import "github.com/starling-fl/starling/internal/wire"

// sideways is a server's link to its neighbours in the round's graph.
type sideways struct {
	hears, tells []int
	steps, done  int
	// losses and centralities are by server, and nil until they are exchanged.
	losses, centralities map[int]float64
	// soundLosses is set if all that the server heard of its own model was finite.
	soundLosses bool
}

// Exchange sends a message to the server's neighbours, and returns theirs that
// came in time, with its own among them, in order of sender. A server that is
// away, or whose training was late, sends nothing and gets nil.
func (n *Node) Exchange(m Msg) []Msg {
	c, s := n.core, n.around
	require(s != nil, "Exchange is for the Server role of a Mesh")
	n.beginStep("Exchange", s.done, s.steps)
	at := c.slot(s.done, wire.Phase_PARAMS)
	s.done++
	defer c.startDeadline()
	if c.silent {
		c.send(at, nil, s.tells...)
		c.gather(at, s.hears...)
		return nil
	}
	m.degree = len(s.hears)
	m = n.seal("Exchange", m)
	c.send(at, m.body(), s.tells...)
	return n.openAll(c.gather(at, s.hears...), &m)
}

func (n *Node) finishExchanges() {
	for s := n.around; s != nil && s.done < s.steps; {
		if !n.core.silent { // a mix that failed is no reason to leave the neighbours waiting
			n.excused = false
		}
		n.requireExcuse("its role called Exchange %s, and must %s", times(s.done), times(s.steps))
		n.Exchange(Msg{})
	}
}
