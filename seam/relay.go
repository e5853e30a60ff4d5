package seam

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// RelayConfig describes a Relay.
type RelayConfig struct {
	Listen string    // HOST:PORT, for QUIC and TCP
	Cells  []did.DID // the only ones that it serves
	Logger *slog.Logger
}

// A Relay joins cells that can each reach it, but not each other. It passes on their connection, which it cannot
// read. It keeps nothing, and has a new key at each start: a cell trusts only its peer's.
type Relay struct {
	cfg      RelayConfig
	timing   timing
	endpoint *p2p.Endpoint
	refusals *refusalFilter

	mu      sync.Mutex
	members []*member // oldest first
}

// A member is a node of a cell that the relay serves, which is here to meet another.
type member struct {
	conn       *p2p.Conn
	cell, peer []did.DID // the present key of each, and then earlier ones
	reserved   bool      // so circuits can reach it
}

// ListenRelay starts a relay.
func ListenRelay(cfg RelayConfig) (*Relay, error) { return listenRelay(cfg, defaultTiming) }

func listenRelay(cfg RelayConfig, t timing) (_ *Relay, err error) {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	r := &Relay{cfg: cfg, timing: t, refusals: newRefusalFilter()}
	r.endpoint, err = p2p.Listen(p2p.Config{
		Listen: cfg.Listen, Seed: did.NewKey().Seed(), Protocol: relayProtocol, Serve: r.serve, Idle: t.idle,
	})
	if err != nil {
		return nil, fmt.Errorf("open relay: %w", err)
	}
	err = r.endpoint.NoTCP()
	if err == nil {
		err = r.endpoint.ServeCircuits(roster{r})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open relay: %w", err), r.Close())
	}
	return r, nil
}

// Addr returns the HOST:PORT that the relay is bound to.
func (r *Relay) Addr() string { return r.endpoint.Addr() }

// Close ends every circuit, and frees the port.
func (r *Relay) Close() error { return r.endpoint.Close() }

// serve admits a node, and answers its polls for as long as they come.
func (r *Relay) serve(stream *p2p.Stream) {
	defer stream.Close()
	m, err := r.admit(stream)
	if err != nil {
		return
	}
	if m == nil {
		_, _ = writeFrame(stream, &seamv1.RelayNews{Refused: true}) // nothing follows it
		return
	}
	defer m.conn.Close() // or a circuit might be offered to a connection that has died
	r.join(m)
	defer r.leave(m)
	for polled := false; ; polled = true {
		m.conn.Keep("")
		if _, err := writeFrame(stream, r.news(m, polled)); err != nil {
			return
		}
		if _, err := readFrame(stream, smallFrame, &seamv1.RelayPoll{}); err != nil {
			return
		}
	}
}

// admit returns nil for a node that is refused.
func (r *Relay) admit(stream *p2p.Stream) (*member, error) {
	c, err := converse(stream, stream.Conn.LocalID, stream.Conn.RemoteID, false)
	if err != nil {
		return nil, err
	}
	hello := &seamv1.RelayHello{}
	_, err = readFrame(stream, smallFrame, hello)
	refusal := Refusal{Cause: frameCause(err)}
	m := &member{conn: stream.Conn, cell: did.Lineage(hello.Lineage).Recent().Trusted(did.DID(hello.Did))}
	for _, key := range append([]string{hello.Peer}, hello.PeerWas...) {
		m.peer = append(m.peer, did.DID(key))
	}
	switch {
	case refusal.Cause != "":
	case err != nil:
		return nil, err
	case !relayStatement(hello, c.binding).signedBy(hello.Did, hello.Signature):
		refusal.Cause = BadSignature
	case !overlap(r.cfg.Cells, m.cell):
		refusal = Refusal{Cause: Stranger, DID: m.cell[0]}
	case !overlap(r.cfg.Cells, m.peer):
		refusal = Refusal{Cause: WrongRecipient, DID: m.cell[0]}
	default:
		return m, nil
	}
	if r.refusals.allow(refusal, time.Now()) {
		r.cfg.Logger.Warn("refused a node", "cause", refusal.Cause, "did", refusal.DID, "remote", m.conn.RemoteAddr())
	}
	return nil, nil
}

func (r *Relay) join(m *member) {
	r.cfg.Logger.Info("a node has come", "did", m.cell[0], "for", m.peer[0], "remote", m.conn.RemoteAddr())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = append(r.members, m)
}

func (r *Relay) leave(m *member) {
	r.cfg.Logger.Info("a node has gone", "did", m.cell[0], "for", m.peer[0], "remote", m.conn.RemoteAddr())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = slices.DeleteFunc(r.members, func(other *member) bool { return other == m })
}

// news names the latest node to have come for a member, which is its cell's leader. A node polls only once it has
// its reservation.
func (r *Relay) news(m *member, polled bool) *seamv1.RelayNews {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.reserved = polled
	news := &seamv1.RelayNews{SeenAt: m.seenAt()}
	for _, other := range r.members {
		if other.reserved && m.meets(other) {
			news.Node = other.conn.RemoteID
			news.NodeSeenAt = other.seenAt()
		}
	}
	return news
}

func (m *member) meets(other *member) bool {
	return slices.Contains(other.cell, m.peer[0]) && slices.Contains(m.cell, other.peer[0])
}

func overlap(a, b []did.DID) bool {
	return slices.ContainsFunc(a, func(key did.DID) bool { return slices.Contains(b, key) })
}

func (m *member) seenAt() string {
	if m.conn.Transport != p2p.QUIC {
		return ""
	}
	return m.conn.RemoteAddr()
}

// roster is a relay as its circuits ask of it.
type roster struct{ *Relay }

func (r roster) Has(node string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.members, func(m *member) bool { return m.conn.RemoteID == node })
}

func (r roster) MayReach(from, to string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.members, func(m *member) bool {
		return m.conn.RemoteID == from && slices.ContainsFunc(r.members, func(other *member) bool {
			return other.conn.RemoteID == to && m.meets(other)
		})
	})
}
