package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/proto/traceparent"
)

// allows also keeps governing, which is of the whole cell, from a seat at a floor.
func (m *method) allows(seat *token.Seat) bool {
	switch {
	case m.open() || seat == nil:
		return m.open()
	case m.access == cellwardv1.Access_ACCESS_LEASE:
		return seat.IsLease()
	case m.access == cellwardv1.Access_ACCESS_TOOLS && seat.Allows(token.Tools):
		return true
	}
	return seat.Allows(m.grant) && (m.grant != token.Govern || seat.Audience.Parent() == "")
}

// call takes an admitted request to the leader.
func (s *Server) call(
	ctx context.Context, m *method, adm *admission, req proto.Message,
) (reply proto.Message, err error) {
	defer func() { s.observe(m, adm, req, err) }()
	if !m.allows(adm.seat) {
		return nil, errNotConfirmed
	}
	if err := m.overload.check(adm.began); err != nil {
		return nil, err
	}
	if m.post != "" && adm.key == "" {
		adm.key = rand.Text() // the call may be repeated at a new leader
	}
	if m.paged {
		release, err := s.awaitPage(ctx, adm)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	reply, err = s.atLeader(ctx, m, adm, req)
	if err != nil {
		return nil, err
	}
	return reply, s.holdReply(m, adm, proto.Size(reply))
}

// awaitPage waits for a turn to build a page of a list, whose size is not known until then.
func (s *Server) awaitPage(ctx context.Context, adm *admission) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	return s.pages.await(ctx, adm.caller, 1)
}

// holdReply takes room for a reply. A POST has had its effect by now, so it may overdraw
// its share, and past that is told what any 503 means: to send the same request again.
func (s *Server) holdReply(m *method, adm *admission, size int) error {
	if size <= smallBytes {
		return nil
	}
	if m.post == "" {
		if err := adm.hold(s.bytes, size); err != nil {
			return err
		}
		adm.replyBytes = size
		return nil
	}
	release, err := s.bytes.takeWithin(adm.caller, size, overdraft)
	if err != nil {
		return status.Errorf(codes.Unavailable, "the call was taken, but %s, with the same Idempotency-Key",
			status.Convert(err).Message())
	}
	adm.releases = append(adm.releases, release)
	adm.replyBytes = size
	return nil
}

func (s *Server) observe(m *method, adm *admission, req proto.Message, err error) {
	took := time.Since(adm.began)
	if s.cfg.Observe != nil {
		s.cfg.Observe(m.name, err, took)
	}
	if waits, ok := req.(interface{ GetWait() *durationpb.Duration }); ok && waits.GetWait() != nil {
		took = 0
	}
	s.kernel.CountRequest(adm.remote, err, took)
}

func (s *Server) atLeader(
	ctx context.Context, m *method, adm *admission, req proto.Message,
) (reply proto.Message, err error) {
	// A 429 says that nothing was done, which is not known once an earlier leader
	// has had the call. So that one is tried again.
	tries := 0
	tried := func(err error) error {
		tries++
		if tries > 1 && advisedPause(err) > 0 {
			return status.Error(codes.Unavailable, status.Convert(err).Message())
		}
		return err
	}
	err = s.kernel.AtLeader(ctx, func(ctx context.Context) (err error) {
		reply, err = s.answer(ctx, m, adm, req)
		return tried(err)
	}, func(ctx context.Context, leader grpc.ClientConnInterface) error {
		md := metadata.MD{keyHeader: {adm.key}, waitedHeader: {time.Since(adm.began).Truncate(time.Millisecond).String()}}
		if adm.trace != "" {
			md[traceparent.Key] = []string{adm.trace}
		}
		if m.open() {
			md[callerHeader] = []string{adm.caller.name}
		} else {
			md[seatHeader] = []string{"Bearer " + adm.token}
		}
		reply = m.output.New().Interface()
		return tried(leader.Invoke(metadata.NewOutgoingContext(ctx, md), m.name, req, reply))
	})
	if err != nil {
		return nil, m.overload.observe(s.public(err), time.Now())
	}
	return reply, nil
}

// answer runs a call under this node's leadership. The seat is checked here
// whatever the first door made of it, since only the leader is sure to know of
// every revocation.
func (s *Server) answer(
	ctx context.Context, m *method, adm *admission, req proto.Message,
) (_ proto.Message, err error) {
	defer s.recoverAs(&err)
	var seat *token.Seat
	if !m.open() {
		if seat, err = s.kernel.Seat(adm.token); err != nil {
			return nil, err
		}
	}
	if !m.allows(seat) {
		return nil, errNotConfirmed
	}
	var digest []byte
	if m.post != "" {
		b, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(m.name+"\n"), req)
		if err != nil {
			return nil, status.Error(codes.InvalidArgument, "the request has text that is not UTF-8")
		}
		sum := sha256.Sum256(b)
		digest = sum[:]
	}
	reply, err := m.unary(m.service, s.kernel.WithCall(ctx, seat, adm.caller.name, adm.key, adm.trace, digest, adm.began),
		merging(req), nil)
	if err != nil {
		return nil, err
	}
	return reply.(proto.Message), nil
}

// merging returns a decoder that gives a request which has been decoded already.
func merging(req proto.Message) func(any) error {
	return func(into any) error {
		proto.Merge(into.(proto.Message), req)
		return nil
	}
}

// stream serves an admitted stream on this node, once the leader has confirmed the seat.
func (s *Server) stream(m *method, adm *admission, ss grpc.ServerStream) (err error) {
	defer s.recoverAs(&err)
	if !m.allows(adm.seat) {
		return errNotConfirmed
	}
	if m.name != cellwardv1.FactService_Feed_FullMethodName { // the others send files, in large pieces
		if err := adm.hold(s.bytes, fileBytes); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ss.Context())
	defer cancel(nil)
	defer context.AfterFunc(s.closing, func() { cancel(errClosing) })()

	getCheckpoint := s.methods.byName[cellwardv1.FactService_GetCheckpoint_FullMethodName]
	checkpoint, err := s.atLeader(ctx, getCheckpoint, adm, &cellwardv1.GetCheckpointRequest{})
	if err != nil {
		return err
	}
	ctx = s.kernel.WithStream(ctx, adm.seat, checkpoint.(*cellwardv1.Checkpoint).Size)
	return s.public(m.stream(m.service, contextStream{ss, ctx}))
}

type contextStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s contextStream) Context() context.Context { return s.ctx }
