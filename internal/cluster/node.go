package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/starling-fl/starling/internal/spawn"
)

const (
	// MaxMessage is the most bytes in one message.
	MaxMessage = 1 << 30
	// openWithin bounds connecting, TLS and the peer's first answer.
	openWithin = 4 * time.Second
	// A peer that has sent nothing for pingAfter is pinged, and given answerWithin.
	// gRPC does this below the messages, so neither a long transfer nor a busy
	// pool delays the answer. Listeners ping, since callers may do so only every 10 s.
	pingAfter, answerWithin = 2 * time.Second, 6 * time.Second
	// window lets a model leave without waiting for a busy receiver's acknowledgements.
	window = 16 << 20
)

var errExposed = errors.New("is not on loopback")

// access says whom a process may talk to.
type access struct {
	tls      *tls.Config
	insecure bool
}

func (a access) allows(ip net.IP) bool { return a.tls != nil || a.insecure || ip.IsLoopback() }

// A node is one process's actor system and listener.
type node struct {
	access
	system *actor.ActorSystem
	remote *remote.Remote
	// admit finds the session that a caller belongs to, or refuses it.
	admit func(context.Context, caller) (*session, error)
	// links holds a *link by its name.
	links sync.Map
}

func listen(address string, a access, admit func(context.Context, caller) (*session, error)) (n *node, err error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w; give this machine's HOST:PORT", address, err)
	}
	if !a.allows(at.IP) {
		return nil, fmt.Errorf("%s %w", address, errExposed)
	}
	n = &node{access: a, system: spawn.NewSystem(), admit: admit}
	n.remote = remote.NewRemote(n.system, n.configure(at))
	defer func() {
		if cause := recover(); cause != nil { // remote's way to say that it cannot listen
			n.system.Shutdown()
			text := fmt.Sprint(cause)
			n, err = nil, fmt.Errorf("cannot listen on %s: %s; choose a free port, on an address of this machine", address, lastClause(text))
		}
	}()
	n.remote.Start()
	return n, nil
}

func (n *node) configure(at *net.TCPAddr) *remote.Config {
	transport := insecure.NewCredentials()
	if n.tls != nil {
		transport = credentials.NewTLS(n.tls)
	}
	host := strings.TrimSuffix(at.String(), fmt.Sprint(":", at.Port)) // keeps an IPv6 address's brackets
	c := remote.Configure(host, at.Port,
		// The size limit applies to a whole batch. The queue grows from its first size.
		remote.WithEndpointWriterBatchSize(1), remote.WithEndpointWriterQueueSize(64),
		remote.WithDialOptions(
			grpc.WithTransportCredentials(transport), grpc.WithAuthority(memberName),
			grpc.WithContextDialer(n.dial), grpc.WithStreamInterceptor(n.call), grpc.WithWriteBufferSize(256<<10),
		),
		remote.WithServerOptions(
			grpc.Creds(transport), grpc.ConnectionTimeout(openWithin), grpc.MaxRecvMsgSize(MaxMessage),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: answerWithin, MaxConnectionIdle: time.Minute}),
			grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.ReadBufferSize(256<<10),
			grpc.StreamInterceptor(n.answer), grpc.UnaryInterceptor(refuseUnary),
		),
	)
	c.MaxRetryCount = 1
	return c
}

func (n *node) address() string { return n.system.Address() }

func (n *node) close() {
	n.remote.Shutdown(false)
	n.system.Shutdown()
}

// dial connects a link. Access is checked on the address that a name resolves to.
func (n *node) dial(ctx context.Context, name string) (net.Conn, error) {
	l, err := n.link(name)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if at, err := netip.ParseAddrPort(address); err != nil || !n.allows(at.Addr().AsSlice()) {
			return errExposed
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, "tcp", l.address)
	if err != nil {
		l.cut(fmt.Errorf("%w (%s)", dialFailure(err), lastClause(err.Error())))
	}
	return conn, err
}

func (n *node) link(name string) (*link, error) {
	l, ok := n.links.Load(name)
	if !ok {
		return nil, errEnded
	}
	return l.(*link), nil
}
