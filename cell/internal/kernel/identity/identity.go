// Package identity holds what a cell is: its name and its keys.
package identity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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

// A Cell is a Sealed with its keys opened. It never changes: a rotation gives another.
type Cell struct {
	Name  string
	Scope token.Scope
	Epoch uint64
	Key   *did.Key
	Vault *did.DataKey // seals what must not be in the store in clear
	Seats *token.Verifier

	Lineage did.Lineage
	// Keys is the DID of Key, and then each that the cell had before. Trusted leaves out those that were stolen.
	Keys, Trusted []did.DID
}

// HasBeen reports whether a DID is the cell's, or once was.
func (c *Cell) HasBeen(text string) bool { return slices.Contains(c.Keys, did.DID(text)) }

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
	vault, err := c.unwrap(secret)
	if err != nil {
		return nil, fmt.Errorf("unwrap the data key: %w", err)
	}
	key, err := UnsealKey(vault, seedLabel, c.SealedSeed)
	if err != nil {
		return nil, err
	}
	cell := &Cell{
		Name: c.Name, Scope: token.Universe(c.Name), Epoch: c.Epoch, Key: key, Vault: vault, Lineage: c.Lineage,
	}
	cell.Keys = cell.Lineage.Keys(key.DID())
	cell.Trusted = cell.Lineage.Trusted(key.DID())
	cell.Seats = token.NewVerifier(key.DID(), cell.Trusted[1:]...)
	return cell, nil
}

func (c *Sealed) unwrap(secret did.Secret) (*did.DataKey, error) {
	for _, s := range c.Secrets {
		if s.SentKey != nil && s.Fingerprint == secret.Fingerprint() {
			return secret.UnwrapSent(s.SentKey)
		}
	}
	return secret.Unwrap(c.WrappedKey)
}

// UnsealKey returns the key whose seed was sealed under label.
func UnsealKey(vault *did.DataKey, label string, sealed []byte) (*did.Key, error) {
	seed, err := vault.Open(label, sealed)
	if err != nil {
		return nil, fmt.Errorf("unseal %s: %w", label, err)
	}
	return did.KeyFromSeed(seed)
}
