package seam

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cellward/cellward/did"
)

// A connector is the one goroutine that dials for a link and chooses its session.
// Each way is tried on its own schedule, so a dark one delays no other.
type connector struct {
	link     *Link
	timing   timing
	routes   map[way]*route
	attempts chan attempt
}

// An attempt is a dial that has been answered, or has failed.
type attempt struct {
	route   *route
	session *session
	fault   *fault // nil if the hello was accepted
}

func newConnector(l *Link) *connector {
	return &connector{link: l, timing: l.host.timing, routes: map[way]*route{}, attempts: make(chan attempt)}
}

func (c *connector) run(ctx context.Context) {
	defer c.link.stop()
	defer time.AfterFunc(c.timing.firstVerdict, c.link.giveFirstVerdict).Stop()
	for ctx.Err() == nil {
		c.review(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(c.dialDue(ctx)):
		case a := <-c.attempts:
			c.settle(ctx, a)
		case <-c.link.wake:
			for _, r := range c.routes {
				r.backoff = 0
			}
		}
	}
}

// review tells the cell of anything new in the current session's heartbeats.
func (c *connector) review(ctx context.Context) {
	if s := c.link.session(); s != nil {
		if f := c.meet(ctx, s, false); f != nil {
			_ = c.link.becomeDown(s, f) // the error is for Sends
		}
	}
}

// dialDue starts the dials that are due and returns the time until the next.
// None is due that could not better the link's session.
func (c *connector) dialDue(ctx context.Context) time.Duration {
	_, _, peer, f := c.link.parties()
	if f != nil {
		c.setRoutes(ctx, nil)
		c.link.stayDown(f)
		return c.timing.retryMin
	}
	c.setRoutes(ctx, c.link.host.ways(peer))
	if len(c.routes) == 0 {
		c.link.stayDown(c.verdict())
	}
	next, current := c.timing.retryMax, c.link.session()
	for _, r := range c.routes {
		if r.dialling || current != nil && (current.way == r.way || current.rank() >= rank(true, r.relayed())) {
			continue
		}
		if wait := max(r.backoff, c.timing.retryMin) - time.Since(r.started); wait > 0 {
			next = min(next, wait)
			continue
		}
		c.dial(ctx, r)
	}
	return next
}

func (c *connector) setRoutes(ctx context.Context, ways []way) {
	for w, r := range c.routes {
		if !slices.Contains(ways, w) {
			r.end()
			delete(c.routes, w)
		}
	}
	for _, w := range ways {
		if c.routes[w] == nil {
			c.routes[w] = c.link.newRoute(ctx, w)
		}
	}
}

func (c *connector) dial(ctx context.Context, r *route) {
	r.dialling, r.started = true, time.Now()
	r.backoff = min(max(2*r.backoff, c.timing.retryMin), c.timing.retryMax)
	s, dial := newSession(ctx, c.link, r.way), r.dialler(c.link.host)
	c.link.host.spawn(func() {
		s.run(dial, func(f *fault) {
			select {
			case c.attempts <- attempt{r, s, f}:
			case <-ctx.Done():
			}
		})
	})
}

// settle takes the first session that is accepted, and gives it up for one of a higher rank.
func (c *connector) settle(ctx context.Context, a attempt) {
	a.route.dialling = false
	a.route.conn = cmp.Or(a.session.conn, a.route.conn)
	s, current := a.session, c.link.session()
	if current != nil && (a.fault != nil || s.rank() <= current.rank()) {
		s.end(nil)
		return
	}
	// Meet a peer that is busy or refuses us too: it may be waiting for our pin.
	if s.latest.Load() != nil {
		if f := c.meet(ctx, s, a.fault == nil && current == nil); f != nil {
			a.fault = f
		}
	}
	if a.fault == nil {
		for _, r := range c.routes {
			r.fault = nil
		}
		c.link.becomeUp(s)
		return
	}
	s.end(nil)
	a.route.fault = a.fault
	if f := c.verdict(); f != nil && ctx.Err() == nil {
		c.link.stayDown(f)
	}
}

// verdict returns the most telling fault, once every address has one. That a connection which
// the peer dialled has gone tells nothing.
func (c *connector) verdict() (best *fault) {
	byAddress := func(a, b *route) int { return cmp.Compare(a.address, b.address) }
	for _, r := range slices.SortedFunc(maps.Values(c.routes), byAddress) {
		switch f := r.fault; {
		case r.joined != nil && (f == nil || f.kind == unreachable):
		case f == nil:
			return nil
		case best == nil || f.kind > best.kind:
			best = f
		}
	}
	return cmp.Or(best, notDialled(c.link.peer))
}

// meet tells the cell what a session has proved, if that is news or the link is
// about to go up. It checks the peer again, since another dial may have pinned a key.
func (c *connector) meet(ctx context.Context, s *session, goingUp bool) *fault {
	cell, _, peer, f := c.link.parties()
	if f != nil {
		return f
	}
	ack := s.latest.Load()
	if f := s.checkPeer(peer, ack); f != nil {
		return s.fault(f)
	}
	known := advertisable(peer.Advertised)
	seen := Sighting{Name: c.link.peer, DID: did.DID(ack.Did), Epoch: ack.Epoch, Advertised: known}
	seen.Keys = did.Lineage(ack.Lineage).Recent().Keys(seen.DID)
	if ack.Verdict == accepted {
		seen.Advertised = advertisable(ack.Addresses)
	}
	same := seen.DID == peer.DID && seen.Epoch == peer.Epoch && slices.Equal(seen.Advertised, known)
	if same && !goingUp && !peer.Unmet {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timing.met)
	defer cancel()
	if err := cell.Met(ctx, seen); err != nil {
		return faultf(local, "this cell could not record meeting %s: %v", c.link.peer, err)
	}
	return nil
}
