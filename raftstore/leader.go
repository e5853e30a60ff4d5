package raftstore

import (
	"context"
	"sync"
	"time"
)

// A Leader is whom a node takes to lead its cell.
type Leader struct {
	ID    string    // empty if no leader is known
	Here  bool      // this node leads, and has applied all that earlier leaders committed
	Since time.Time // when this became so
}

// Leader returns the present leader, and a context that ends when that changes.
func (s *Store) Leader() (Leader, context.Context) {
	s.leadership.mu.RLock()
	defer s.leadership.mu.RUnlock()
	return s.leadership.leader, s.leadership.unchanged
}

type termKey struct{}

// Lead binds ctx to this node's present leadership, or returns ErrNotLeader.
// The new context ends with that leadership, with ErrLeadershipLost as its
// cause, and its transactions fail from then on even if the node leads again.
func (s *Store) Lead(ctx context.Context) (context.Context, context.CancelFunc, error) {
	t, err := s.termOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, termKey{}, t))
	stop := context.AfterFunc(t.ctx, func() { cancel(ErrLeadershipLost) })
	return ctx, func() { stop(); cancel(nil) }, nil
}

// termOf returns the term that ctx is bound to, or else the present one.
func (s *Store) termOf(ctx context.Context) (*term, error) {
	t, bound := ctx.Value(termKey{}).(*term)
	if !bound {
		s.leadership.mu.RLock()
		t = s.leadership.term
		s.leadership.mu.RUnlock()
	}
	if t == nil || t.ctx.Err() != nil {
		return nil, ErrNotLeader
	}
	return t, nil
}

// leadership is the published view of who leads.
type leadership struct {
	mu        sync.RWMutex
	leader    Leader
	term      *term // not nil exactly when leader.Here
	unchanged context.Context
	end       context.CancelFunc
}

// publish names the leader. t is its term if it is this node.
func (l *leadership) publish(id string, t *term) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unchanged != nil {
		if l.leader.ID == id && l.term == t {
			return
		}
		l.end()
	}
	l.leader, l.term = Leader{ID: id, Here: t != nil, Since: time.Now()}, t
	l.unchanged, l.end = context.WithCancel(context.Background())
}
