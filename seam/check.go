package seam

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cellward/cellward/seam/internal/p2p"
)

// A Path is one way to a peer, and what came of a hello along it.
type Path struct {
	Address   string // as configured or advertised; or the other end of a connection that was there already
	Transport string // "quic", "tcp" or "relay"
	Joined    bool   // it was there already: the peer dialled it, or a hole was punched

	Answered  bool          // by the peer, whatever it said
	RoundTrip time.Duration // if so
	Skew      time.Duration // likewise: how far the peer's clock is ahead
	Fault     string        // empty if the hello was accepted
	Silent    bool          // the fault is that nothing answered
}

// Check says hello to a peer along every path at once. It leaves the link to the peer as it is, and pins nothing.
func (h *Host) Check(ctx context.Context, name string) ([]Path, error) {
	l := newLink(h, name)
	_, _, peer, f := l.parties()
	if f != nil {
		return nil, f
	}
	if h.ctx.Err() != nil {
		return nil, l.stopped()
	}
	ctx, cancel := context.WithTimeout(ctx, 2*h.timing.find)
	defer cancel()
	var trials []func() Path
	for _, w := range h.ways(peer) {
		trials = append(trials, l.trials(ctx, w)...)
	}
	paths := make([]Path, len(trials))
	var trying sync.WaitGroup
	for i, trial := range trials {
		trying.Go(func() { paths[i] = trial() })
	}
	trying.Wait()
	return paths, nil
}

func (l *Link) trials(ctx context.Context, w way) []func() Path {
	by := func(t p2p.Transport, dial dialler) func() Path {
		return func() Path { return l.try(ctx, w, t, dial) }
	}
	switch r := l.newRoute(ctx, w); {
	case w.joined != nil:
		return []func() Path{by(w.joined.Transport, r.dialler(l.host))}
	case r.visit != nil:
		return []func() Path{by(p2p.Circuit, l.patiently(r.visit.dial))}
	}
	return []func() Path{
		by(p2p.QUIC, l.host.dialler(w.address, p2p.QUIC)), by(p2p.TCP, l.host.dialler(w.address, p2p.TCP)),
	}
}

// patiently dials again while the two cells are only meeting.
func (l *Link) patiently(dial dialler) dialler {
	return func(ctx context.Context) (*p2p.Conn, error) {
		for {
			conn, err := dial(ctx)
			if f, ok := errors.AsType[*fault](err); !ok || f.kind != peerMeeting {
				return conn, err
			}
			select {
			case <-time.After(l.host.timing.retryMin):
			case <-ctx.Done():
				return nil, err
			}
		}
	}
}

func (l *Link) try(ctx context.Context, w way, t p2p.Transport, dial dialler) Path {
	p := Path{Address: w.String(), Transport: string(t), Joined: w.joined != nil}
	s := newSession(ctx, l, w)
	defer s.end(nil)
	st, err := s.greet(dial)
	if err != nil {
		f := s.fault(err)
		p.Fault, p.Silent = f.why, f.silent
	} else {
		st.stream.Close()
	}
	if ack := s.latest.Load(); ack != nil {
		p.Answered = true
		p.RoundTrip = s.conn.RoundTrip()
		signed := time.Now().Add(-p.RoundTrip / 2)
		p.Skew = time.UnixMilli(ack.Time).Sub(signed).Round(time.Millisecond)
	}
	return p
}
