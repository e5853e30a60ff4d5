package seam

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/seam/internal/p2p"
)

// A way is how a peer might be reached: at an address, which may be a relay's, or else on a connection that
// is there already, since the peer dialled it or a hole was punched.
type way struct {
	address string
	joined  *p2p.Conn
}

// ways returns all of them.
func (h *Host) ways(peer Peer) (all []way) {
	for _, address := range candidates(peer) {
		all = append(all, way{address: address})
	}
	for _, conn := range h.endpoint.ConnsOf(peer.Name) {
		all = append(all, way{joined: conn})
	}
	return all
}

func (w way) String() string {
	if w.joined != nil {
		return w.joined.RemoteAddr()
	}
	return w.address
}

func (w way) relayed() bool {
	return strings.HasPrefix(w.address, RelayScheme) || w.joined != nil && w.joined.Transport == p2p.Circuit
}

// leadsTo reports whether we may look for a peer this way. Only our own dial of a configured address gives a pin.
func (w way) leadsTo(peer Peer) bool {
	if w.joined != nil || w.relayed() && peer.DID == "" {
		return peer.DID != ""
	}
	return slices.Contains(peer.Addresses, w.address) || slices.Contains(candidates(peer), w.address)
}

// A route is our progress with one way.
type route struct {
	way
	visit *visit    // if its address is a relay's
	conn  *p2p.Conn // of the last dial, which serves the next while it lasts

	dialling bool
	started  time.Time     // of the last dial
	backoff  time.Duration // from then until the next
	fault    *fault        // of the last dial since the link was Up
}

func (l *Link) newRoute(ctx context.Context, w way) *route {
	r := &route{way: w, conn: w.joined}
	if relay, ok := strings.CutPrefix(w.address, RelayScheme); ok {
		r.visit = l.visit(ctx, relay)
	}
	return r
}

func (r *route) end() {
	if r.visit != nil {
		r.visit.end()
	}
}

// A dialler returns a connection.
type dialler func(context.Context) (*p2p.Conn, error)

func (r *route) dialler(h *Host) dialler {
	switch conn := r.conn; {
	case r.joined != nil || conn != nil && !conn.Closed():
		return func(context.Context) (*p2p.Conn, error) { return conn, nil }
	case r.visit != nil:
		return r.visit.dial
	}
	return h.dialler(r.address, p2p.QUIC, p2p.TCP)
}

func (h *Host) dialler(address string, over ...p2p.Transport) dialler {
	return func(ctx context.Context) (*p2p.Conn, error) {
		return h.endpoint.Dial(ctx, address, h.timing.patience(), over...)
	}
}

// rank orders sessions: one with the peer's leader is best, and then one with no relay.
func rank(onLeader, relayed bool) (n int) {
	if onLeader {
		n += 2
	}
	if !relayed {
		n++
	}
	return n
}
