package gateway

import (
	"context"
	"strings"
	"sync"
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
func (s *Server) receive(m *method, adm *admission, decode func(any) error) (proto.Message, error) {
	var req proto.Message
	err := s.read(adm, func() (err error) {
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
// that is slow to come is counted as the largest. Only a few at once are given the benefit of the doubt,
// and any other is counted so before it begins. The read that is given up ends with its call.
func (s *Server) read(adm *admission, read func() error) error {
	done := make(chan error, 1)
	begin := sync.OnceFunc(func() {
		go func() { done <- read() }()
	})
	if ended, err := s.readPromptly(begin, done); ended {
		return err
	}
	return s.awaitSlow(adm, begin, done, s.readTimeout(adm.seat != nil), errBodyCut)
}

// readPromptly begins a read if it soon has a turn, and reports whether that has soon ended.
func (s *Server) readPromptly(begin func(), done <-chan error) (ended bool, err error) {
	late := time.After(promptTimeout)
	select {
	case s.promptTurns <- struct{}{}:
		defer func() { <-s.promptTurns }()
	case <-late:
		return false, nil
	}
	begin()
	select {
	case err := <-done:
		return true, err
	case <-late:
		return false, nil
	}
}

// awaitSlow holds room for the largest request from when it calls begin until a read is done.
// It returns late if that takes too long.
func (s *Server) awaitSlow(adm *admission, begin func(), done <-chan error, timeout time.Duration, late error) error {
	release, err := s.bytes.take(adm.caller, requestBytes)
	if err != nil {
		return err
	}
	defer release()
	begin()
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
	begin := func() {
		go func() { done <- next(srv, ss) }()
	}
	return s.awaitSlow(adm, begin, done, idleTimeout, errReflectionOver)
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
