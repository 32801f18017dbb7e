package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The keys of a call's metadata. No release may change the first.
const (
	protocolKey = "starling-protocol"
	callerKey   = "starling-caller-bin"
	peerHeader  = "peer"
)

// A caller says who has opened a link.
type caller struct {
	// owner is the same for every attempt at a run, and run differs for each.
	owner, run string
	// from and to are workers' addresses as the config spells them, or starter.
	from, to string
}

func (c caller) attach(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.MD{protocolKey: {protocolVersion}, callerKey: {c.owner, c.run, c.from, c.to}})
}

func callerOf(ctx context.Context) (caller, error) {
	if theirs := strings.Join(metadata.ValueFromIncomingContext(ctx, protocolKey), ","); theirs != protocolVersion {
		return caller{}, refuse("speaks protocol version %s, and its caller %.20q; put the same sim on every host", protocolVersion, theirs)
	}
	fields := metadata.ValueFromIncomingContext(ctx, callerKey)
	if len(fields) != 4 {
		return caller{}, refuse("was not told who calls")
	}
	return caller{fields[0], fields[1], fields[2], fields[3]}, nil
}

// refuseUnary guards remote's two unary calls, which panic.
func refuseUnary(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, status.Error(codes.Unimplemented, "not served")
}

// answer lets remote read a stream for as long as the caller's session lasts.
func (n *node) answer(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, read grpc.StreamHandler) error {
	from, err := callerOf(stream.Context())
	if err != nil {
		return err
	}
	s, err := n.admit(stream.Context(), from)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- refuse("could not read a message: %v", cause)
			}
		}()
		ended <- read(server, &incoming{stream, from, n.address()})
	}()
	select {
	case <-s.ctx.Done():
		if cause := context.Cause(s.ctx); status.Code(cause) == codes.FailedPrecondition {
			return cause
		}
		return status.Error(codes.Aborted, errEnded.Error())
	case err = <-ended:
	}
	cause := errDropped
	if code := status.Code(err); code != codes.OK && code != codes.Canceled && code != codes.Unavailable {
		cause = fmt.Errorf("sent a bad message (%s)", status.Convert(err).Message())
		err = refuse("refused a message (%s)", status.Convert(err).Message())
	}
	s.report(from.from, cause)
	return err
}

// incoming checks each batch before remote sees it. Remote would panic at an
// unknown type or a bad index, obey a Stop, and forward to any address.
type incoming struct {
	grpc.ServerStream
	caller
	here string
}

func (in *incoming) RecvMsg(m any) error {
	if err := in.ServerStream.RecvMsg(m); err != nil {
		return err
	}
	batch := m.(*remote.RemoteMessage).GetMessageBatch()
	for _, name := range batch.GetTypeNames() {
		_, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name))
		if err != nil || !strings.HasPrefix(name, "starling.") {
			return fmt.Errorf("unknown type %.60q", name)
		}
	}
	for i, target := range batch.GetTargets() {
		if !strings.HasPrefix(target.GetId(), in.run+"/") {
			return fmt.Errorf("%.60q is no actor of this attempt", target.GetId())
		}
		// Whatever name the caller knows this process by, the message stays here.
		batch.Targets[i] = actor.NewPID(in.here, target.GetId())
	}
	for _, e := range batch.GetEnvelopes() {
		if !within(e.GetTypeId(), len(batch.GetTypeNames())) || !within(e.GetTarget(), len(batch.GetTargets())) || e.GetSerializerId() != 0 {
			return errors.New("an index is out of range")
		}
		e.Sender, e.TargetRequestId, e.MessageHeader = 0, 0, nil
		if batch.GetTargets()[e.GetTarget()].GetId() == controlName(in.run) {
			e.MessageHeader = &remote.MessageHeader{HeaderData: map[string]string{peerHeader: in.from}}
		}
	}
	return nil
}

func within(index int32, length int) bool { return index >= 0 && int(index) < length }
