package gateway

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// This file bounds the memory and the time that a gRPC request or reply can take.

// receive reads a request, within the limits of its size, its time and the caller's share.
func (s *Server) receive(
	ctx context.Context, m *method, adm *admission, decode func(any) error,
) (proto.Message, error) {
	var req proto.Message
	err := s.read(ctx, adm, func() (err error) {
		req, err = decodeRequest(m, decode)
		return err
	})
	if err != nil {
		return nil, err
	}
	size := proto.Size(req)
	if err := adm.checkSize(int64(size)); err != nil {
		return nil, err
	}
	if size <= smallBytes {
		return req, nil
	}
	return req, adm.hold(s.bytes, size)
}

// read runs a read of a request. gRPC does not say how long a message is until it has all come, so one
// that is slow to come is counted as the largest. Only a few at once are given the benefit of the doubt.
// The read that is given up ends with its call.
func (s *Server) read(ctx context.Context, adm *admission, read func() error) error {
	timeout := s.readTimeout(adm.seat != nil)
	release, counted, err := s.awaitTurn(ctx, adm, timeout)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- read() }()
	if counted {
		defer release()
		return within(timeout, done, errBodyCut)
	}
	err = within(promptTimeout, done, errNotPrompt)
	release()
	if errors.Is(err, errNotPrompt) {
		return s.awaitSlow(adm, done, timeout, errBodyCut)
	}
	return err
}

var errNotPrompt = errors.New("the request is slow to come")

// awaitTurn waits for a turn to read a request uncounted. If that is long in coming,
// it holds room for the largest request instead, where the caller's share has that.
func (s *Server) awaitTurn(
	ctx context.Context, adm *admission, timeout time.Duration,
) (release func(), counted bool, err error) {
	endTurn := func() { <-s.promptTurns }
	select {
	case s.promptTurns <- struct{}{}:
		return endTurn, false, nil
	case <-time.After(promptTimeout):
	}
	release, err = s.bytes.take(adm.caller, requestBytes)
	if err == nil {
		return release, true, nil
	}
	select {
	case s.promptTurns <- struct{}{}:
		return endTurn, false, nil
	case <-time.After(timeout):
		return nil, false, err
	case <-ctx.Done():
		return nil, false, status.FromContextError(ctx.Err()).Err()
	}
}

// awaitSlow holds room for the largest request until a read is done, and returns late if it takes too long.
func (s *Server) awaitSlow(adm *admission, done <-chan error, timeout time.Duration, late error) error {
	release, err := s.bytes.take(adm.caller, requestBytes)
	if err != nil {
		return err
	}
	defer release()
	return within(timeout, done, late)
}

// within returns what comes from done, or late if nothing does in time.
func within(timeout time.Duration, done <-chan error, late error) error {
	select {
	case err := <-done:
		return err
	case <-time.After(timeout):
		return late
	}
}

var errReflectionOver = status.Error(codes.Unavailable, "this reflection stream has had its time; open another")

// boundReflection counts a reflection stream, which is no method of the kernel's, as a stranger's slow request.
func (s *Server) boundReflection(
	srv any, ss grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler,
) error {
	if !strings.HasPrefix(info.FullMethod, "/grpc.reflection.") {
		return next(srv, ss)
	}
	adm, err := s.admitGRPC(ss.Context(), true)
	if err != nil {
		return err
	}
	defer adm.release()
	done := make(chan error, 1)
	go func() { done <- next(srv, ss) }()
	return s.awaitSlow(adm, done, idleTimeout, errReflectionOver)
}

// A heldReply is a large reply, whose room in the budget is held until gRPC has sent it.
// That may be long after its handler has returned.
type heldReply struct {
	message proto.Message
	sent    func()
}

// holdUntilSent passes all that a call holds to its reply.
func (s *Server) holdUntilSent(adm *admission, reply proto.Message) *heldReply {
	held := &admission{releases: adm.releases}
	adm.releases = nil
	stopWatching := adm.conn.closeIfStalled(s.cfg.StallTimeout)
	release := func() {
		stopWatching()
		held.release()
	}
	forget := context.AfterFunc(adm.conn.open, release)
	return &heldReply{message: reply, sent: func() {
		if forget() {
			release()
		}
	}}
}

// Get and Put make a heldReply the mem.BufferPool of its own bytes, which gRPC puts back once they are sent.
func (*heldReply) Get(length int) *[]byte { return new(make([]byte, length)) }
func (r *heldReply) Put(*[]byte)          { r.sent() }

// replyCodec is gRPC's own codec, but that it also takes a heldReply.
type replyCodec struct{ encoding.CodecV2 }

func newReplyCodec() replyCodec { return replyCodec{encoding.GetCodecV2(protocodec.Name)} }

func (c replyCodec) Marshal(v any) (mem.BufferSlice, error) {
	held, ok := v.(*heldReply)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	data, err := proto.Marshal(held.message)
	if err != nil {
		held.sent()
		return nil, err
	}
	held.message = nil
	return mem.BufferSlice{mem.NewBuffer(&data, held)}, nil
}

// A pacedStream is a gRPC stream whose request has been received, and whose reader must keep reading.
type pacedStream struct {
	grpc.ServerStream
	req      proto.Message
	conn     *conn
	patience time.Duration
}

func (s pacedStream) RecvMsg(into any) error { return merging(s.req)(into) }

func (s pacedStream) SendMsg(m any) error {
	done := s.conn.closeIfStalled(s.patience)
	defer done()
	return s.ServerStream.SendMsg(m)
}
