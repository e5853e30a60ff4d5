package seam

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// A session is a connection that we dialled to one node of a peer. The heartbeat
// and each Send in progress have a stream of their own, so none waits for another.
type session struct {
	link    *Link
	address string
	conn    *p2p.Conn

	ctx context.Context // the connection closes when it ends
	end context.CancelCauseFunc

	// latest is the last ack to the hello or a heartbeat. Its DID never changes.
	latest atomic.Pointer[seamv1.Ack]
	sends  sync.WaitGroup   // Sends that have borrowed the session
	slots  chan struct{}    // a token for each Send in progress
	spare  chan *openStream // accepted, and between turns
}

// An openStream is a stream and the conversation on it.
type openStream struct {
	stream *p2p.Stream
	*conversation
}

func newSession(ctx context.Context, l *Link, address string) *session {
	s := &session{link: l, address: address, slots: make(chan struct{}, maxSends), spare: make(chan *openStream, maxSends)}
	s.ctx, s.end = context.WithCancelCause(ctx)
	return s
}

// run dials, says hello and tells greeted how that went. If the hello was
// accepted, it keeps the heartbeat until the session ends.
func (s *session) run(greeted func(*fault)) {
	defer s.end(nil)
	timing := s.link.host.timing
	ctx, cancel := context.WithTimeout(s.ctx, timing.dial)
	conn, err := s.link.host.endpoint.Dial(ctx, s.address)
	cancel()
	if err != nil {
		greeted(s.fault(err))
		return
	}
	s.conn = conn
	defer conn.Close()

	ctx, cancel = context.WithTimeout(s.ctx, timing.dial)
	st, ack, err := s.open(ctx)
	cancel()
	s.latest.Store(ack)
	if err != nil {
		greeted(s.fault(err))
		return
	}
	// The connector may be slow to take the news, and the heartbeat must not wait.
	s.link.host.spawn(func() { greeted(nil) })
	_ = s.link.becomeDown(s, s.keepBeating(st)) // the error is for Sends
}

// keepBeating returns why the session cannot go on. It counts ticks rather than
// time: a process that is starved of CPU misses ticks, and so does not take its
// own stall for the peer's silence.
func (s *session) keepBeating(st *openStream) *fault {
	timing := s.link.host.timing
	ticker := time.NewTicker(timing.beat)
	defer ticker.Stop()
	answered := make(chan error, 1)
	for waited := 0; ; {
		select {
		case <-s.ctx.Done():
			return s.link.stopped()
		case err := <-answered:
			if err != nil {
				return s.fault(err)
			}
			waited = 0
		case <-ticker.C:
			if waited == 0 {
				s.link.host.spawn(func() { answered <- s.beat(st) })
			}
			waited++
			if waited > timing.silentBeats+int(silentTrips*s.conn.RoundTrip()/timing.beat) {
				return noAnswer(s.link.peer, s.address)
			}
		}
	}
}

func (s *session) beat(st *openStream) error {
	ack, err := s.call(st, nil)
	if err != nil {
		return err
	}
	last := s.latest.Swap(ack)
	if ack.Role != last.Role || ack.Epoch != last.Epoch || !slices.Equal(ack.Addresses, last.Addresses) {
		s.link.wakeConnector()
	}
	return nil
}

// onLeader reports whether the node of an accepted session last said that it leads.
func (s *session) onLeader() bool { return s.latest.Load().Role == leader }

func (s *session) send(ctx context.Context, messages [][]byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	}
	var st *openStream
	select {
	case st = <-s.spare:
	default:
		opening, cancel := context.WithTimeout(ctx, s.link.host.timing.stall)
		defer cancel()
		var err error
		if st, _, err = s.open(opening); err != nil {
			return nil, err
		}
	}
	stop := context.AfterFunc(ctx, st.stream.Reset)
	ack, err := s.call(st, messages)
	if stop() && ack != nil && ack.Verdict != refused {
		s.spare <- st
	} else {
		st.stream.Reset()
	}
	if err != nil {
		return nil, err
	}
	return ack.Answer, nil
}

// open opens a stream and says hello on it. Like call, it may return an ack
// with an error.
func (s *session) open(ctx context.Context) (_ *openStream, ack *seamv1.Ack, err error) {
	stream, err := s.conn.Open(ctx, protocol)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, stream.Reset)
	st := &openStream{stream: stream}
	st.conversation, err = converse(pacedStream{stream, s.link.host.timing.stall}, s.conn.LocalID, s.conn.RemoteID, true)
	if err == nil {
		ack, err = s.call(st, nil)
	}
	if !stop() && err == nil {
		err = ctx.Err()
	}
	if err != nil {
		stream.Reset()
		return nil, ack, err
	}
	return st, ack, nil
}

// call sends one envelope, and succeeds only if it is accepted. Whatever the
// verdict, it returns the ack if that proves who the peer is.
func (s *session) call(st *openStream, messages [][]byte) (*seamv1.Ack, error) {
	_, self, peer, f := s.link.parties()
	if f != nil {
		return nil, f
	}
	e, err := st.envelope(self, s.link.peer, messages, time.Now())
	if err != nil {
		return nil, faultf(local, "this cell cannot sign an envelope: %v", err)
	}
	ack, err := st.call(e)
	if err != nil {
		return nil, err
	}
	if f := s.checkPeer(peer, ack); f != nil {
		return nil, f
	}
	if f := verdictFault(s.link.peer, ack, time.Now()); f != nil {
		return ack, f
	}
	return ack, nil
}

// checkPeer checks that a signed ack comes from this peer, at an address where we
// may look for it.
func (s *session) checkPeer(peer Peer, ack *seamv1.Ack) *fault {
	r := Refusal{Claimed: sanitise(ack.From), DID: did.DID(ack.Did)}
	r.Cause = checkPin(peer, r.DID, ack.Epoch)
	switch known := s.latest.Load(); {
	case ack.From != s.link.peer:
		r.Cause = WrongRecipient
	case known != nil && known.Did != ack.Did:
		r.Cause = OtherKey
	}
	if r.Cause != "" {
		return distrust(s.link.peer, r)
	}
	if !slices.Contains(peer.Addresses, s.address) && !slices.Contains(candidates(peer), s.address) {
		return faultf(unreachable, "%s is no longer an address of %s: dialling the others", s.address, s.link.peer)
	}
	return nil
}

// fault puts an error of this session into words, and reports an ack that we
// would not trust to the cell.
func (s *session) fault(err error) *fault {
	f := faultOf(s.link.peer, s.address, err)
	if r := f.refusal; f.kind == distrusted {
		r.Remote, r.Dialled = s.address, true
		s.link.host.report(r)
	}
	return f
}
