package actors

import (
	"fmt"
	"time"

	"github.com/starling-fl/starling/internal/wire"
)

// upward is an actor's link to the one that it answers.
type upward struct {
	source, collector int
	steps, done       int
	// owes is set from Accept until the reply, and failed if a fault has ruled one out.
	owes, failed bool
	// holds is set if the actor has the model already. kept is its reply to itself.
	holds bool
	kept  *Msg
	// dispatched is set under an AsyncStar, and promised once the coordinator knows when to expect the reply.
	dispatched, promised bool
	// accepted is the model that the reply will answer, and replied the one that its receiver got.
	accepted, replied []float32
}

// Accept waits for what the coordinator, or the server's leader, sent with Ask.
// It reports false if that was lost or late.
func (n *Node) Accept() (Msg, bool) {
	c, u := n.core, n.up
	require(u != nil, "Accept is for a role that answers a coordinator or a leader")
	n.settle()
	n.beginStep("Accept", u.done, u.steps)
	step := u.done
	u.done, u.owes, u.failed, n.excused = u.done+1, true, false, false
	c.nextTraining = max(c.nextTraining, step) // its stream must not depend on whether earlier steps were lost
	if u.holds {
		u.accepted = n.Model()
		return Msg{Values: u.accepted, From: c.id}, true
	}
	at := c.slot(step, wire.Phase_PARAMS)
	if u.dispatched {
		at = c.slot(c.step, wire.Phase_DISPATCH)
	}
	mail := c.gather(at, u.source)
	if len(mail) == 0 {
		c.due = 0 // the clock has run to the deadline, so a marker sent now costs no more
		c.silent = n.down != nil
		n.fail()
		return Msg{}, false
	}
	c.due = time.Duration(mail[0].GetHeader().GetDue())
	u.accepted = c.unpackWhole(mail[0].GetBody().GetParams())
	return n.open(mail[0], u.accepted), true
}

// fail takes the actor out of the step in hand or, on a mesh, out of the round.
func (n *Node) fail() {
	n.Skip()
	if n.up != nil {
		n.up.failed = true
	}
}

// Reply answers the latest Accept, and reports whether the answer arrived in
// time. State that must stay in step with the receiver's is stored only then.
// After Accept or Train has reported false, nothing is sent.
func (n *Node) Reply(m Msg) bool {
	c, u := n.core, n.up
	require(u != nil && u.owes, "Reply must follow Accept, once for each")
	if u.failed {
		n.settle()
		return false
	}
	m = n.seal("Reply", m)
	body := m.body()
	if c.id < c.exp.servers() && m.Values != nil {
		c.keepPersonal(m.Values)
		body, m.Values = c.packUpdate(n.replySlot(), m, u.accepted)
	}
	if u.replied = m.Values; u.collector == c.id {
		u.owes, u.kept = false, &m
		return true
	}
	if lost := n.answer(body).GetLost(); lost || !c.exp.drops() || u.dispatched {
		return !lost
	}
	receipt := c.await(c.slot(u.done-1, wire.Phase_RECEIPT), []int{u.collector})
	return !receipt[0].GetHeader().GetLost()
}

// Replied returns the model of the latest Reply as its receiver got it, which differs under compression.
func (n *Node) Replied() []float32 {
	require(n.up != nil && n.up.replied != nil, "Replied must follow a Reply with Values")
	return n.share(n.up.replied, "Replied returned")
}

func (n *Node) replySlot() slot { return n.core.slot(n.core.step+n.up.done-1, wire.Phase_UPDATE) }

// answer sends a reply, or with nil its marker.
func (n *Node) answer(body *wire.Body) *wire.Header {
	c, u := n.core, n.up
	u.owes = false
	if u.collector == c.id {
		return nil
	}
	if n.down != nil { // a leader's group has had deadlines of its own meanwhile
		c.startDeadline()
	}
	n.promise()
	parcel := c.parcel(n.replySlot(), body, u.collector)
	if c.due = 0; u.dispatched {
		parcel.Headers[0].Latency, c.parting = int64(n.replyLatency()), parcel // a marker takes as long as a reply
	} else {
		c.post(parcel)
	}
	return parcel.Headers[0]
}

// settle marks a reply that is still owed as absent.
func (n *Node) settle() {
	if u := n.up; u.owes {
		n.requireExcuse("its role never sent the Reply that %s waits for", n.core.exp.Name(u.collector))
		n.answer(nil)
	}
}

func (n *Node) finishServing() {
	u := n.up
	if u == nil {
		return
	}
	for n.settle(); u.done < u.steps; n.settle() {
		n.requireExcuse("its role called Accept %s, and must %s", times(u.done), times(u.steps))
		n.Accept()
		n.Skip()
	}
}

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprint(count, " times")
}
