package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/starling-fl/starling/internal/spawn"
)

// starter stands in for a worker's address where the starting process is meant.
const starter = "starter"

// An event is a control message from a peer, or news of a link to it: err if
// that broke, and neither if it opened.
type event struct {
	peer    string
	message proto.Message
	err     error
}

// A session is one process's part in one attempt. One goroutine owns it.
type session struct {
	*node
	// self is what this process tells those that it calls.
	self    caller
	ctx     context.Context
	end     context.CancelCauseFunc
	control *actor.PID
	events  chan event
	to      map[string]*link
}

func (n *node) newSession(ctx context.Context, self caller) (*session, error) {
	s := &session{node: n, self: self, events: make(chan event), to: map[string]*link{}}
	s.ctx, s.end = context.WithCancelCause(ctx)
	var err error
	if s.control, err = spawn.Named(n.system, controlName(self.run), s.receive); err != nil {
		s.end(err)
		return nil, err
	}
	context.AfterFunc(s.ctx, func() { n.system.Root.Stop(s.control) })
	return s, nil
}

func controlName(run string) string { return run + "/control" }

// receive puts messages and news of links in one order.
func (s *session) receive(c actor.Context) {
	e, ok := c.Message().(event)
	if message, isProto := c.Message().(proto.Message); isProto && c.MessageHeader() != nil {
		e, ok = event{peer: c.MessageHeader().Get(peerHeader), message: message}, true
	}
	if ok {
		select {
		case s.events <- e:
		case <-s.ctx.Done():
		}
	}
}

func (s *session) report(peer string, err error) {
	s.system.Root.Send(s.control, event{peer: peer, err: err})
}

func (s *session) next(ctx context.Context) (event, error) {
	select {
	case e := <-s.events:
		return e, nil
	case <-ctx.Done():
		return event{}, context.Cause(ctx)
	}
}

// A link carries one session's messages to one peer. Remote keeps a connection
// for each address and would quietly open it again after a break, with messages
// missing. So it is given the link's name as the address, which is good for one
// connection only.
type link struct {
	session       *session
	peer, address string
	name          string
	ctx           context.Context
	cut           context.CancelCauseFunc
}

const targetPrefix = "passthrough:///"

// connect adds a link, which opens with its first message.
func (s *session) connect(peer, address string) {
	l := &link{session: s, peer: peer, address: address, name: fmt.Sprint(s.self.run, "-", len(s.to))}
	l.ctx, l.cut = context.WithCancelCause(s.ctx)
	s.to[peer] = l
	s.links.Store(l.name, l)
	context.AfterFunc(l.ctx, func() {
		s.links.Delete(l.name)
		s.report(peer, context.Cause(l.ctx))
	})
}

// route is the address by which actors reach a peer.
func (s *session) route(peer string) string { return targetPrefix + s.to[peer].name }

func (s *session) send(peer string, message proto.Message) {
	s.system.Root.Send(actor.NewPID(s.route(peer), controlName(s.self.run)), message)
}

// call ties the stream that remote opens to its link.
func (n *node) call(_ context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	l, err := n.link(strings.TrimPrefix(conn.Target(), targetPrefix))
	if err != nil {
		return nil, err
	}
	deadline := time.AfterFunc(openWithin, func() { l.cut(errSilent) })
	self := l.session.self
	self.to = l.peer
	stream, err := open(self.attach(l.ctx), desc, conn, method, options...)
	if err != nil {
		l.cut(callFailure(err, false))
		return nil, err
	}
	return &outgoing{ClientStream: stream, link: l, deadline: deadline}, nil
}

// outgoing watches the answers on a link, which remote always waits for.
type outgoing struct {
	grpc.ClientStream
	link     *link
	deadline *time.Timer
	open     bool
}

// SendMsg leaves it to RecvMsg to tell why a stream has ended.
func (o *outgoing) SendMsg(m any) error {
	if err := o.ClientStream.SendMsg(m); err != nil && o.open {
		return err
	}
	return nil
}

func (o *outgoing) RecvMsg(m any) error {
	err := o.ClientStream.RecvMsg(m)
	if err == nil && !o.open {
		o.open = true
		o.deadline.Stop()
		o.link.session.report(o.link.peer, nil)
		return nil
	}
	// There is one answer on a sound link. Remote cleans up after any error but io.EOF.
	o.link.cut(callFailure(err, o.open))
	return errors.New("the link has ended")
}
