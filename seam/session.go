package seam

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// A session is a link's use of one connection to a node of its peer. The heartbeat and each
// Send in progress have a stream of their own, so none waits for another.
type session struct {
	link *Link
	way  way
	conn *p2p.Conn // which the peer's link may be using too

	ctx context.Context // its streams are reset when it ends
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
	forget func() bool // takes it from those that the session's end resets
}

func (st *openStream) reset() {
	st.forget()
	st.stream.Reset()
}

func newSession(ctx context.Context, l *Link, w way) *session {
	s := &session{link: l, way: w, slots: make(chan struct{}, maxSends), spare: make(chan *openStream, maxSends)}
	s.ctx, s.end = context.WithCancelCause(ctx)
	return s
}

// run dials, says hello and tells greeted how that went. If the hello was
// accepted, it keeps the heartbeat until the session ends.
func (s *session) run(dial dialler, greeted func(*fault)) {
	defer s.end(nil)
	st, err := s.greet(dial)
	if err != nil {
		greeted(s.fault(err))
		return
	}
	// The connector may be slow to take the news, and the heartbeat must not wait.
	s.link.host.spawn(func() { greeted(nil) })
	_ = s.link.becomeDown(s, s.keepBeating(st)) // the error is for Sends
}

// greet dials, and says the first hello.
func (s *session) greet(dial dialler) (_ *openStream, err error) {
	s.conn, err = dial(s.ctx)
	if err != nil {
		return nil, err
	}
	timing := s.link.host.timing
	patience := s.conn.Allow(timing.dial)
	if s.way.joined != nil { // its round trip may not be known yet
		patience = timing.stall
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	st, ack, err := s.open(ctx)
	s.latest.Store(ack)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil && s.way.joined == nil {
		s.conn.Close() // so that the route dials afresh
	}
	return st, err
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
			if waited > timing.silentBeats+int(s.conn.Allow(0)/timing.beat) {
				s.link.host.spawn(s.conn.Close)
				return noAnswer(s.link.peer, s.way.String())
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

// rank is that of an accepted session, by what its node last said.
func (s *session) rank() int {
	return rank(s.latest.Load().Role == leader, s.conn.Transport == p2p.Circuit)
}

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
		st.reset()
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
	st := &openStream{stream: stream, forget: context.AfterFunc(s.ctx, stream.Reset)}
	st.conversation, err = converse(pacedStream{stream, s.link.host.timing.stall}, s.conn.LocalID, s.conn.RemoteID, true)
	if err == nil {
		ack, err = s.call(st, nil)
	}
	if !stop() && err == nil {
		err = ctx.Err()
	}
	if err != nil {
		st.reset()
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
	e, err := st.envelope(self.shownTo(peer), s.link.peer, messages, time.Now())
	if err != nil {
		return nil, faultf(local, "this cell cannot sign an envelope: %v", err)
	}
	began := time.Now()
	ack, err := st.call(e)
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		s.conn.Measured(time.Since(began))
	}
	if f := s.checkPeer(peer, ack); f != nil {
		return nil, f
	}
	if f := verdictFault(s.link.peer, ack, time.Now()); f != nil {
		return ack, f
	}
	s.conn.Keep(s.link.peer)
	return ack, nil
}

// checkPeer checks that a signed ack comes from this peer, at an address where we
// may look for it.
func (s *session) checkPeer(peer Peer, ack *seamv1.Ack) *fault {
	r := Refusal{Claimed: sanitise(ack.From), DID: did.DID(ack.Did)}
	r.Cause = checkPin(peer, r.DID, ack.Lineage, ack.Epoch)
	switch known := s.latest.Load(); {
	case ack.From != s.link.peer:
		r.Cause = WrongRecipient
	case known != nil && known.Did != ack.Did && r.Cause == "" && peer.DID != "":
		return faultf(peerMeeting, "%s has a new key: dialling it again", s.link.peer)
	case known != nil && known.Did != ack.Did:
		r.Cause = OtherKey
	}
	if r.Cause != "" {
		return distrust(s.link.peer, r)
	}
	if !s.way.leadsTo(peer) {
		return faultf(unreachable, "%s is no longer an address of %s: dialling the others", s.way, s.link.peer)
	}
	return nil
}

// fault puts an error of this session into words, and reports an ack that we
// would not trust to the cell.
func (s *session) fault(err error) *fault {
	f := faultOf(s.link.peer, s.way.String(), err)
	if r := f.refusal; f.kind == distrusted {
		r.Remote, r.Dialled = s.way.String(), true
		s.link.host.report(r)
	}
	return f
}
