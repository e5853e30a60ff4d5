package people

import (
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const seatsRemembered = 4096

// A SeatChecker checks tokens against this node's state. It remembers the seats that
// stand, and forgets them all when any seat or person changes. The store signals a change
// before it acknowledges it, so a revocation still takes effect at once.
type SeatChecker struct {
	store   *raftstore.Store
	changed *raftstore.Watch // for the life of the store

	mu       sync.Mutex
	standing map[string]bool // by token
}

// NewSeatChecker returns a checker of the seats in store.
func NewSeatChecker(store *raftstore.Store) *SeatChecker {
	changed := store.Watch(seats.All(), persons.All(), identity.Table.All())
	return &SeatChecker{store: store, changed: changed, standing: make(map[string]bool)}
}

// Check returns the seat that a token stands for, or rpc.ErrNotSeated.
func (c *SeatChecker) Check(cell *identity.Cell, signed string) (*token.Seat, error) {
	seat, err := cell.Seats.Verify(signed, time.Now())
	if err != nil {
		return nil, rpc.ErrNotSeated
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.changed.C:
		clear(c.standing)
	default:
	}
	if c.standing[signed] {
		return seat, nil
	}
	if err := c.store.Peek(func(tx *raftstore.Tx) error { return CheckSeat(tx, cell, seat) }); err != nil {
		return nil, err
	}
	if len(c.standing) == seatsRemembered {
		clear(c.standing)
	}
	c.standing[signed] = true
	return seat, nil
}
