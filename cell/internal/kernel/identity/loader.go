package identity

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// A Loader gives out a node's Cell once the cell has booted.
type Loader struct {
	store   *raftstore.Store
	changed *raftstore.Watch // for the life of the store
	secret  atomic.Pointer[did.Secret]
	cell    atomic.Pointer[Cell]

	mu    sync.Mutex
	fresh bool // cell is of the row as it now stands
}

// NewLoader returns a loader of the cell in store.
func NewLoader(store *raftstore.Store, secret did.Secret) *Loader {
	l := &Loader{store: store, changed: store.Watch(Table.All())}
	l.SetSecret(secret)
	return l
}

// Secret returns the cell's secret as this node has it.
func (l *Loader) Secret() did.Secret { return *l.secret.Load() }

// SetSecret gives this node the secret that is replacing its own.
func (l *Loader) SetSecret(secret did.Secret) { l.secret.Store(&secret) }

// Load returns the Cell, or ErrNotBooted. It reads committed state alone, so a
// founding that was lost with its leader is never remembered.
func (l *Loader) Load() (*Cell, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.changed.C:
		l.fresh = false
	default:
	}
	if l.fresh {
		return l.Cell(), nil
	}
	if err := l.store.Peek(l.read); err != nil {
		return nil, err
	}
	l.fresh = true
	return l.Cell(), nil
}

func (l *Loader) read(tx *raftstore.Tx) error {
	sealed, err := Table.Get(tx, "")
	switch {
	case errors.Is(err, raftstore.ErrNotFound):
		return ErrNotBooted
	case err != nil:
		return err
	case sealed.Epoch != l.store.Epoch(), sealed.Generation < l.store.KeyGeneration():
		return ErrNotBooted
	}
	cell, err := sealed.Unseal(l.Secret())
	if err == nil {
		l.cell.Store(cell)
	}
	return err
}

// Cell returns the Cell that Load last returned. Doors and leader loops run only after it has.
func (l *Loader) Cell() *Cell { return l.cell.Load() }
