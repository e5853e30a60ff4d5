package body

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// A toolset stands in the cell for agents outside it. It has a body's row, so that its calls take the road that a
// body's take, but in a table of its own: nobody can address it, and the Studio knows nothing of it.

// toolsetPrefix begins the name that asks, holds and policies have for a toolset. No body's name has a colon.
const toolsetPrefix = "toolset:"

// peerPrefix likewise begins that of the set which stands for one peer's calls.
const peerPrefix = "peer:"

var toolsets = raftstore.NewTable("toolset", (*Body).key)

// IsToolset reports whether the body of an ask, by its name, is a toolset or a peer's set.
func IsToolset(name string) bool {
	return strings.HasPrefix(name, toolsetPrefix) || strings.HasPrefix(name, peerPrefix)
}

// PeerOf returns the peer whose set has a name, if it is a peer's.
func PeerOf(name string) (peer string, ok bool) { return strings.CutPrefix(name, peerPrefix) }

// EnsurePeerSet returns the set that stands for a peer's calls, and has the key that signs their replies.
// It lists no tools, since each server says whether it is exposed.
func (r *Registry) EnsurePeerSet(tx *raftstore.Tx, peer string) *Body {
	b, err := toolsets.Get(tx, raftstore.Text(peerPrefix+peer))
	if err != nil { // any fault but a missing row is kept by the transaction
		b = &Body{Name: peerPrefix + peer, Scope: string(r.Cell().Scope), Rung: Active, Version: 1}
		r.ensureSetKey(b)
		toolsets.Put(tx, b)
	}
	return b
}

func (r *Registry) ensureSetKey(b *Body) {
	if b.SealedSeed == nil {
		key := did.NewKey()
		b.Did = string(key.DID())
		b.SealedSeed = r.Cell().Vault.Seal(seedLabel(b.Name), key.Seed())
	}
}

// Toolset returns a toolset as a manifest declares it.
func (b *Body) Toolset() (spec manifest.Toolset) {
	_ = json.Unmarshal(b.Template, &spec) // PutToolset wrote it
	return spec
}

// FindToolset takes the name that a manifest gives. It returns nil if no toolset ever had that.
func FindToolset(tx *raftstore.Tx, name string) *Body {
	b, _ := toolsets.Get(tx, raftstore.Text(toolsetPrefix+name)) // any fault but a missing row is kept by the transaction
	return b
}

// Toolsets yields the toolsets that stand, by name.
func Toolsets(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Body] {
	return func(yield func(*Body) bool) {
		for b := range toolsets.Scan(tx, r) {
			if _, isPeers := PeerOf(b.Name); !isPeers && b.IsActive() && !yield(b) {
				return
			}
		}
	}
}

// PutToolset adds a toolset, whose scope is whole, or replaces the one of its name.
func (r *Registry) PutToolset(tx *raftstore.Tx, cause record.Cause, spec manifest.Toolset) (err error) {
	b := cmp.Or(FindToolset(tx, spec.Name), &Body{Name: toolsetPrefix + spec.Name})
	r.ensureSetKey(b)
	b.Template, err = json.Marshal(spec)
	if err != nil {
		return err
	}
	b.Scope = spec.Scope
	b.Rung = Active
	b.Version++
	toolsets.Put(tx, b)
	cause.Scope = b.Scope
	return cause.Append(tx, "toolset.set", "toolsets/"+spec.Name, record.Subject{"did": b.Did, "tools": spec.Tools})
}

// RemoveToolset takes a toolset away. Its calls that wait fail.
func (r *Registry) RemoveToolset(tx *raftstore.Tx, cause record.Cause, b *Body) error {
	b.Rung = Decommissioned
	toolsets.Put(tx, b)
	r.work.Interrupt(tx, b.Name)
	cause.Scope = b.Scope
	return cause.Append(tx, "toolset.removed", "toolsets/"+b.Toolset().Name, record.Subject{"did": b.Did})
}
