package actors

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/starling-fl/starling/internal/netsim"
	"github.com/starling-fl/starling/internal/wire"
)

// maxAttempts bounds how often the only copy of a model is sent again.
const maxAttempts = 10_000

// A slot is a place in the protocol where an actor expects messages.
type slot struct {
	round, step int
	phase       wire.Phase
}

func (n *node) slot(step int, phase wire.Phase) slot { return slot{n.round, step, phase} }

// keep holds a message until the actor reaches its slot.
func (n *node) keep(m *wire.Mail) {
	if n.inbox == nil {
		n.inbox = map[slot][]*wire.Mail{}
	}
	h := m.GetHeader()
	at := slot{int(h.GetRound()), int(h.GetStep()), h.GetPhase()}
	n.inbox[at] = append(n.inbox[at], m)
}

// startDeadline starts the time in which the actor's next messages must arrive.
// It counts from the sender's start and not the receiver's, or one server's wait
// for a lost message would make it late for its neighbours, and they for theirs.
func (n *node) startDeadline() {
	if n.exp.Network.Deadline > 0 && !n.silent {
		n.due = n.clock + n.exp.Network.Deadline
	}
}

// send posts one body to several actors. A nil body, or a silent sender, marks it absent.
func (n *node) send(at slot, body *wire.Body, to ...int) {
	if n.silent {
		body = nil
	}
	parcel := &wire.Parcel{Body: body}
	for _, receiver := range to {
		parcel.Headers = append(parcel.Headers, n.dispatch(at, body, receiver, 0))
	}
	n.post(parcel)
}

// handOver sends the only copy of a model: it has no deadline, and is sent
// again, a round trip later, until it arrives.
func (n *node) handOver(at slot, body *wire.Body, to int) {
	n.due = 0
	for attempt := range maxAttempts {
		h := n.dispatch(at, body, to, attempt)
		if !h.GetLost() {
			n.post(&wire.Parcel{Headers: []*wire.Header{h}, Body: body})
			return
		}
		n.uplinkFree += 2 * time.Duration(h.GetLatency())
	}
	n.check(fmt.Errorf("the model was lost %d times on its way to %s; lower network.loss", maxAttempts, n.exp.Name(to)))
}

// dispatch books one message and gives it its virtual times. An actor's
// messages leave one after another, which is how its links share bandwidth.
func (n *node) dispatch(at slot, body *wire.Body, to, attempt int) *wire.Header {
	h := &wire.Header{
		Round: int32(at.round), Step: int32(at.step), Phase: at.phase, From: int32(n.id), To: int32(to),
		SentAt: int64(n.clock), Due: int64(n.due),
	}
	if body == nil {
		return h
	}
	kind, bytes := body.Payload()
	trip := n.exp.Network.Trip(netsim.Message{
		From: n.id, To: to, Round: at.round, Step: at.step, Phase: int(at.phase), Attempt: attempt, Bytes: bytes,
	})
	leaves := max(n.clock, n.uplinkFree)
	n.checkHorizon(leaves)
	h.SentAt, h.Latency, h.Transmit, h.Lost = int64(leaves), int64(trip.Latency), int64(trip.Transmit), trip.Lost
	n.uplinkFree = leaves + trip.Transmit
	if n.due > 0 && n.uplinkFree > n.due { // sending stops at the deadline, so that a backlog cannot outlive it
		if n.uplinkFree = max(leaves, n.due); leaves >= n.due {
			return h // it is late, and never left
		}
	}
	if n.report.Sent[kind] == nil {
		n.report.Sent[kind] = &wire.Traffic{}
	}
	n.report.Sent[kind].Messages++
	n.report.Sent[kind].Bytes += bytes
	return h
}

func (n *node) checkHorizon(t time.Duration) {
	if t > netsim.Horizon {
		n.check(errors.New("virtual time has passed 50 years; check the units under network"))
	}
}

func (n *node) post(p *wire.Parcel) {
	if n.interceptor == nil || p.GetBody() == nil {
		n.out.post(p)
		return
	}
	for _, rewritten := range n.interceptor.Rewrite(p) {
		n.out.post(rewritten)
	}
}

// gather waits for each sender's message or marker, and returns the messages
// that came in time, in the order of their senders. senders must be ascending.
func (n *node) gather(at slot, senders ...int) []*wire.Mail {
	n.suspend(wait{at, senders})
	mail := n.inbox[at]
	delete(n.inbox, at)

	slices.SortFunc(mail, bySender)
	if !slices.EqualFunc(mail, senders, func(m *wire.Mail, id int) bool { return sender(m) == id }) {
		n.check(fmt.Errorf("unexpected or repeated %s", at))
	}
	slices.SortStableFunc(mail, func(a, b *wire.Mail) int { return cmp.Compare(a.Header.SentAt, b.Header.SentAt) })
	heard := n.takeIn(mail)
	slices.SortFunc(heard, bySender)
	if n.interceptor != nil {
		n.interceptor.Heard(heard)
	}
	return heard
}

// takeIn moves the clock past one slot's mail, and returns the messages that
// count. For one that does not, the actor waits until its deadline or, without
// a deadline, until it would have come.
func (n *node) takeIn(mail []*wire.Mail) (heard []*wire.Mail) {
	// Only the queue of its own slot can make a message late. That of an earlier
	// slot may lie in the future of a sender whose clock is behind.
	var slotFree time.Duration
	for _, m := range mail {
		h := m.GetHeader()
		if n.silent { // it waits for nobody, and only keeps up with the senders
			n.clock = max(n.clock, time.Duration(h.GetSentAt()))
			continue
		}
		due, transmit := time.Duration(h.GetDue()), time.Duration(h.GetTransmit())
		reaches := time.Duration(h.GetSentAt() + h.GetLatency())
		inSlot, arrives := max(reaches, slotFree)+transmit, max(reaches, n.downlinkFree)+transmit
		if m.GetBody() == nil || due > 0 && inSlot > due {
			n.clock = max(n.clock, cmp.Or(due, arrives))
			continue
		}
		n.clock, heard = max(n.clock, arrives), append(heard, m)
		if transmit > 0 {
			slotFree, n.downlinkFree = inSlot, arrives
		}
	}
	return heard
}

// explain ends a stalled run by saying whom the actor is waiting for.
func (n *node) explain() {
	for _, id := range n.waiting.senders {
		if !slices.ContainsFunc(n.inbox[n.waiting.slot], func(m *wire.Mail) bool { return sender(m) == id }) {
			n.check(fmt.Errorf("stalled while waiting for a %s from %s", n.waiting.slot, n.exp.Name(id)))
		}
	}
	n.check(errors.New("stalled, though it waits for no message"))
}

func (s slot) String() string {
	return fmt.Sprintf("%s message of step %d", strings.ToLower(s.phase.String()), s.step+1)
}

func sender(m *wire.Mail) int      { return int(m.GetHeader().GetFrom()) }
func bySender(a, b *wire.Mail) int { return cmp.Compare(sender(a), sender(b)) }
