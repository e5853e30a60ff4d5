package mcp

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// This file bounds the memory that results take. Any number of calls may wait for their servers. But a result that
// turns out to be large is read only in its turn, and keeps that until its caller has stored it.

// allTurns is shared by the links. One link has only a few of them, so a server that stalls holds up no other.
var allTurns = semaphore.NewWeighted(largeResults)

// A room is where the result of one call keeps its turn.
type room struct {
	mu      sync.Mutex
	endTurn func() // nil until it has had one
	left    bool
}

type roomKey struct{}

// WithRoom returns the context for one call, whose result waits for a turn if it is large.
// Call leave once the result has been let go.
func WithRoom(ctx context.Context) (_ context.Context, leave func()) {
	r := new(room)
	return context.WithValue(ctx, roomKey{}, r), r.leave
}

func roomOf(ctx context.Context) *room {
	r, _ := ctx.Value(roomKey{}).(*room)
	return r
}

func (r *room) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left = true
	if r.endTurn != nil {
		r.endTurn()
	}
}

// awaitTurn takes one of a link's turns, unless there is no room to keep it in. It may be ended early.
func (r *room) awaitTurn(ctx context.Context, link *semaphore.Weighted) (endTurn func(), err error) {
	if r == nil {
		return func() {}, nil
	}
	if err := link.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := allTurns.Acquire(ctx, 1); err != nil {
		link.Release(1)
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.endTurn != nil { // of a response that was cut off, and is being resumed
		r.endTurn()
	}
	r.endTurn = sync.OnceFunc(func() {
		allTurns.Release(1)
		link.Release(1)
	})
	if r.left {
		r.endTurn()
	}
	return r.endTurn, nil
}
