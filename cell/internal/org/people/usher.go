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

// An Usher checks tokens against this node's state. It remembers the seats that
// stand, and forgets them all when any seat changes. The store signals a change
// before it acknowledges it, so a revocation still takes effect at once.
type Usher struct {
	store   *raftstore.Store
	changed *raftstore.Watch // for the life of the store

	mu       sync.Mutex
	standing map[string]bool // by token
}

// NewUsher returns an usher of the seats in store.
func NewUsher(store *raftstore.Store) *Usher {
	return &Usher{store: store, changed: store.Watch(seats.All()), standing: make(map[string]bool)}
}

// Check returns the seat that a token stands for, or rpc.ErrNotSeated.
func (u *Usher) Check(cell *identity.Cell, signed string) (*token.Seat, error) {
	seat, err := cell.Seats.Verify(signed, time.Now())
	if err != nil {
		return nil, rpc.ErrNotSeated
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	select {
	case <-u.changed.C:
		clear(u.standing)
	default:
	}
	if u.standing[signed] {
		return seat, nil
	}
	if err := u.store.Peek(func(tx *raftstore.Tx) error { return Stands(tx, cell, seat) }); err != nil {
		return nil, err
	}
	if len(u.standing) == seatsRemembered {
		clear(u.standing)
	}
	u.standing[signed] = true
	return seat, nil
}
