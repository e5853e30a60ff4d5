package gateway

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

func newGRPCServer(own ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(own,
		grpc.MaxRecvMsgSize(requestBytes),
		grpc.MaxHeaderListSize(headerBytes),
		grpc.ConnectionTimeout(greetTimeout),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.NumStreamWorkers(callWorkers),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
	)...)
}

// newGRPCServer returns the public gRPC door. Reflection is open, like the REST description.
func (s *Server) newGRPCServer() *grpc.Server {
	server := newGRPCServer(
		grpc.StaticStreamWindowSize(publicWindowBytes), // gRPC widens it for a message that is being read
		grpc.MaxConcurrentStreams(connStreams),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: keepAlive, MaxConnectionIdle: idleTimeout}),
		grpc.ForceServerCodecV2(newReplyCodec()),
		grpc.StreamInterceptor(s.boundReflection),
	)
	s.methods.serveOn(server, s.grpcUnary, s.grpcStream)
	reflection.Register(server)
	return server
}

func (s *Server) grpcUnary(m *method) grpc.MethodHandler {
	return func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (reply any, err error) {
		defer func() { adviseRetry(ctx, err) }()
		adm, err := s.admitGRPC(ctx, m.open())
		if err != nil {
			return nil, err
		}
		defer adm.release()
		req, err := s.receive(ctx, m, adm, decode)
		if err != nil {
			return nil, err
		}
		answer, err := s.call(ctx, m, adm, req)
		if err != nil || adm.replyBytes == 0 {
			return answer, err
		}
		return s.holdUntilSent(adm, answer), nil
	}
}

func (s *Server) grpcStream(m *method) grpc.StreamHandler {
	return func(_ any, ss grpc.ServerStream) (err error) {
		defer func() { adviseRetry(ss.Context(), err) }()
		adm, err := s.admitGRPC(ss.Context(), m.open())
		if err != nil {
			return err
		}
		defer adm.release()
		req, err := s.receive(ss.Context(), m, adm, ss.RecvMsg)
		if err != nil {
			return err
		}
		return s.stream(m, adm, pacedStream{ss, req, adm.conn, s.cfg.StallTimeout})
	}
}

func headersOf(ctx context.Context) func(string) []string {
	return func(name string) []string { return metadata.ValueFromIncomingContext(ctx, name) }
}

func (s *Server) admitGRPC(ctx context.Context, open bool) (*admission, error) {
	header := headersOf(ctx)
	if origin := header("origin"); len(origin) > 0 && !s.origins.isPublic(origin[0]) {
		return nil, errNotConfirmed
	}
	p, _ := peer.FromContext(ctx) // a server gives every call one
	return s.admit(header, open, connAt(p.LocalAddr))
}

// decodeRequest refuses a field that it does not know. The caller meant
// something by it, and would not be told that it had no effect.
func decodeRequest(m *method, decode func(any) error) (proto.Message, error) {
	req := m.input.New()
	if err := decode(req.Interface()); err != nil {
		return nil, err
	}
	if unknown := req.GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return nil, status.Errorf(codes.InvalidArgument,
			"unknown field number %d; this cell may be older than the client", number)
	}
	return req.Interface(), nil
}

// adviseRetry is Retry-After for gRPC, as a trailer.
func adviseRetry(ctx context.Context, err error) {
	if worthRetrying(err) {
		_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", retryAfter))
	}
}

// newForwardedServer returns the server that takes calls from the cell's other
// nodes. They have applied the rate limit; all else is checked again.
func (s *Server) newForwardedServer() *grpc.Server {
	server := newGRPCServer(
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: keepAlive}),
	)
	s.methods.serveOn(server, s.forwardedUnary, nil)
	return server
}

func (s *Server) forwardedUnary(m *method) grpc.MethodHandler {
	return func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (reply any, err error) {
		header := headersOf(ctx)
		adm, err := readAdmission(header)
		if err != nil {
			return nil, err
		}
		adm.caller.name = strings.Join(header(callerHeader), "")
		for _, value := range header(waitedHeader) {
			waited, _ := time.ParseDuration(value)
			adm.began = adm.began.Add(-waited)
		}
		req, err := decodeRequest(m, decode)
		if err != nil {
			return nil, err
		}
		err = s.kernel.IfLeader(ctx, func(ctx context.Context) (err error) {
			reply, err = s.answer(ctx, m, adm, req)
			return err
		})
		return reply, s.public(err)
	}
}
