package seam

import (
	"context"
	"slices"
	"sync"
)

// pendingConns bounds the connections that have had no hello accepted. When it is
// full the oldest is dropped, so idle strangers cannot keep a peer out.
type pendingConns struct {
	mu      sync.Mutex
	waiting []*context.CancelFunc // oldest first
}

// enter admits a connection that drop would close. It may leave more than once.
func (p *pendingConns) enter(drop context.CancelFunc) (leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == maxPending {
		(*p.waiting[0])()
		p.waiting = slices.Delete(p.waiting, 0, 1)
	}
	p.waiting = append(p.waiting, &drop)
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting = slices.DeleteFunc(p.waiting, func(w *context.CancelFunc) bool { return w == &drop })
	})
}
