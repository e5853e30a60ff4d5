// Package identity holds what a cell is: its name and its keys.
package identity

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// Table has one row, under the empty key.
var Table = raftstore.NewTable("cell", func(*Sealed) raftstore.Key { return "" })

// The modes of a level.
const (
	Dev  = "dev"
	Prod = "prod"
)

const seedLabel = "cell key"

// ErrNotBooted means that this node's state has no cell of the present epoch yet.
var ErrNotBooted = errors.New("the cell has not finished starting")

// A Cell is a Sealed with its keys opened. It does not change while a node runs.
type Cell struct {
	Name  string
	Scope token.Scope
	Epoch uint64
	Key   *did.Key
	Vault *did.DataKey // seals what must not be in the store in clear
	Seats *token.Verifier
}

// Chain says who acted: the cell, then the person or body under it, if any.
func (c *Cell) Chain(who ...string) []string {
	return append([]string{string(c.Key.DID())}, who...)
}

// ParseScope reads a level's path, which may leave out the universe.
func (c *Cell) ParseScope(text string) (token.Scope, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "f:") {
		text = string(c.Scope) + "/" + text
	}
	return token.ParseScope(text)
}

// NewSealed returns the identity of a cell with new keys. It has yet to boot.
func NewSealed(name string, secret did.Secret) *Sealed {
	key, vault := did.NewKey(), did.NewDataKey()
	return &Sealed{
		Name: name, Did: string(key.DID()),
		WrappedKey: secret.Wrap(vault), SealedSeed: vault.Seal(seedLabel, key.Seed()),
	}
}

// Unseal returns the cell with its keys opened.
func (c *Sealed) Unseal(secret did.Secret) (*Cell, error) {
	vault, err := secret.Unwrap(c.WrappedKey)
	if err != nil {
		return nil, fmt.Errorf("unwrap the data key: %w", err)
	}
	key, err := UnsealKey(vault, seedLabel, c.SealedSeed)
	if err != nil {
		return nil, err
	}
	return &Cell{
		Name: c.Name, Scope: token.Universe(c.Name), Epoch: c.Epoch,
		Key: key, Vault: vault, Seats: token.NewVerifier(key.DID()),
	}, nil
}

// UnsealKey returns the key whose seed was sealed under label.
func UnsealKey(vault *did.DataKey, label string, sealed []byte) (*did.Key, error) {
	seed, err := vault.Open(label, sealed)
	if err != nil {
		return nil, fmt.Errorf("unseal %s: %w", label, err)
	}
	return did.KeyFromSeed(seed)
}

// A Loader gives out a node's Cell once the cell has booted.
type Loader struct {
	store  *raftstore.Store
	secret did.Secret
	cell   atomic.Pointer[Cell]
}

// NewLoader returns a loader of the cell in store.
func NewLoader(store *raftstore.Store, secret did.Secret) *Loader {
	return &Loader{store: store, secret: secret}
}

// Load returns the Cell, or ErrNotBooted. It reads committed state alone, so a
// founding that was lost with its leader is never remembered.
func (l *Loader) Load() (*Cell, error) {
	if cell := l.cell.Load(); cell != nil {
		return cell, nil
	}
	err := l.store.Peek(func(tx *raftstore.Tx) error {
		sealed, err := Table.Get(tx, "")
		if errors.Is(err, raftstore.ErrNotFound) || err == nil && sealed.Epoch != l.store.Epoch() {
			return ErrNotBooted
		} else if err != nil {
			return err
		}
		cell, err := sealed.Unseal(l.secret)
		l.cell.CompareAndSwap(nil, cell)
		return err
	})
	return l.cell.Load(), err
}

// Cell returns the Cell that Load has returned before. Doors and leader loops
// run only after that.
func (l *Loader) Cell() *Cell { return l.cell.Load() }
