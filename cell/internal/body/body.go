// Package body is the agents of a cell, and the hull in which each hears an ask,
// recalls, works and replies.
package body

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// The bodies that every cell has. They need no model.
const (
	Echo      = "echo"
	Librarian = "librarian"
)

var abouts = map[string]string{
	Echo:        "gives the words back",
	Librarian:   "keeps what it is told to remember or share, and answers from those notes",
	ask.Planner: "writes the steps of an objective",
}

// IsBuiltIn reports whether the kernel brings the body with a name.
func IsBuiltIn(name string) bool { return abouts[name] != "" }

// The rungs of a body.
const (
	active         = "active"
	decommissioned = "decommissioned"
)

var bodies = raftstore.NewTable("body", (*Body).key)

func (b *Body) key() raftstore.Key { return raftstore.Text(b.Name) }

// Ref names the body in a fact.
func (b *Body) Ref() string { return "bodies/" + b.Name }

// Stands reports whether there is such a body, and it takes asks.
func (b *Body) Stands() bool { return b.GetRung() == active }

// Spec returns the body's template, as a manifest declares it.
func (b *Body) Spec() (spec manifest.Member) {
	_ = json.Unmarshal(b.Template, &spec) // put wrote it
	return spec
}

// Find returns nil if no body ever had the name.
func Find(tx *raftstore.Tx, name string) *Body {
	b, _ := bodies.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	return b
}

// Standing yields the bodies that take asks, by name.
func Standing(tx *raftstore.Tx) iter.Seq[*Body] {
	return func(yield func(*Body) bool) {
		for b := range bodies.Scan(tx, raftstore.Range{}) {
			if b.Stands() && !yield(b) {
				return
			}
		}
	}
}

// thinks reports whether a template's asks go to a model.
func thinks(spec manifest.Member) bool {
	if spec.Name == Librarian {
		return spec.Mind != "" || spec.Prompt != "" || len(spec.Tools) > 0
	}
	return spec.Name != Echo && !spec.Outside
}

// exposure returns the peers that may ask a body, where "*" is all of them.
func exposure(spec manifest.Member) []string {
	if spec.Expose == nil && (spec.Name == Echo || spec.Name == Librarian) {
		return []string{"*"}
	}
	return spec.Expose
}

// reaches reports whether a body and a level lie on one path.
func (b *Body) reaches(level token.Scope) bool {
	return level.Contains(token.Scope(b.Scope)) || token.Scope(b.Scope).Contains(level)
}

func seedLabel(name string) string { return "key of body " + name }

// Boot seats each built-in body that the cell lacks.
func Boot(tx *raftstore.Tx, cell *self.Cell) error {
	return errors.Join(ensure(tx, cell, Echo), ensure(tx, cell, Librarian))
}

func ensure(tx *raftstore.Tx, cell *self.Cell, name string) error {
	if bodies.Has(tx, raftstore.Text(name)) {
		return nil
	}
	return put(tx, cell, record.UpkeepOf(cell), manifest.Member{Name: name, Scope: string(cell.Scope)})
}

// put seats a body or gives it a new template, whose scope is whole. A body keeps
// its key across versions, unless that passes to or from a process outside.
func put(tx *raftstore.Tx, cell *self.Cell, cause record.Cause, spec manifest.Member) (err error) {
	b, kind := Find(tx, spec.Name), "body.changed"
	if !b.Stands() {
		b, kind = cmp.Or(b, &Body{Name: spec.Name}), "body.joined"
	}
	if spec.Outside {
		b.Did, b.SealedSeed = spec.DID, nil
	} else if b.SealedSeed == nil {
		key := did.NewKey()
		b.Did, b.SealedSeed = string(key.DID()), cell.Vault.Seal(seedLabel(b.Name), key.Seed())
	}
	if b.Template, err = json.Marshal(spec); err != nil {
		return err
	}
	b.Scope, b.Rung, b.Version, cause.Scope = spec.Scope, active, b.Version+1, spec.Scope
	bodies.Put(tx, b)
	return cause.Append(tx, kind, b.Ref(), record.Subject{"did": b.Did, "version": uint64(b.Version), "template_sha256": record.Hash(b.Template)})
}

// Put seats a body or gives it a new template, whose scope is whole.
func (c *Crew) Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) error {
	if was := Find(tx, spec.Name); was != nil && was.Spec().Outside != spec.Outside {
		wakeAll(tx, spec.Name)
	}
	return put(tx, c.Desk.Self.Cell(), cause, spec)
}

// Decommission takes a body out of the crew. The asks that it has in hand fail.
func Decommission(tx *raftstore.Tx, cause record.Cause, b *Body) error {
	b.Rung, cause.Scope = decommissioned, b.Scope
	bodies.Put(tx, b)
	wakeAll(tx, b.Name)
	return cause.Append(tx, "body.decommissioned", b.Ref(), record.Subject{"did": b.Did})
}

// Seated returns the names of the bodies by their levels.
func Seated(tx *raftstore.Tx) map[token.Scope][]string {
	byScope := make(map[token.Scope][]string)
	for b := range Standing(tx) {
		byScope[token.Scope(b.Scope)] = append(byScope[token.Scope(b.Scope)], b.Name)
	}
	return byScope
}

// Users lists the bodies that name a tool or, given SERVER/*, any of a server's.
func Users(tx *raftstore.Tx, tool string) (names []string) {
	for b := range Standing(tx) {
		named := b.Spec().Tools
		if manifest.Matches(named, tool) || slices.ContainsFunc(named, func(one string) bool { return manifest.Matches([]string{tool}, one) }) {
			names = append(names, b.Name)
		}
	}
	return names
}
