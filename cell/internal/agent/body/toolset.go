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

var toolsets = raftstore.NewTable("toolset", (*Body).key)

// IsToolset reports whether the body of an ask, by its name, is a toolset.
func IsToolset(name string) bool { return strings.HasPrefix(name, toolsetPrefix) }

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
			if b.IsActive() && !yield(b) {
				return
			}
		}
	}
}

// PutToolset adds a toolset, whose scope is whole, or replaces the one of its name.
func (r *Registry) PutToolset(tx *raftstore.Tx, cause record.Cause, spec manifest.Toolset) (err error) {
	b := cmp.Or(FindToolset(tx, spec.Name), &Body{Name: toolsetPrefix + spec.Name})
	if b.SealedSeed == nil {
		key := did.NewKey()
		b.Did = string(key.DID())
		b.SealedSeed = r.Cell().Vault.Seal(seedLabel(b.Name), key.Seed())
	}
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
