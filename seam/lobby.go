package seam

import (
	"context"
	"slices"
	"sync"
)

// A lobby bounds the connections that have had no hello accepted. When it is
// full the oldest is dropped, so idle strangers cannot keep a peer out.
type lobby struct {
	mu      sync.Mutex
	waiting []*context.CancelFunc // oldest first
}

// enter admits a connection that drop would close. It may leave more than once.
func (l *lobby) enter(drop context.CancelFunc) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == lobbySize {
		(*l.waiting[0])()
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, &drop)
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(w *context.CancelFunc) bool { return w == &drop })
	})
}
