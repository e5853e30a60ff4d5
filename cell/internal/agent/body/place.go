package body

import (
	"cmp"
	"encoding/json"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// This file is the one owner of a body's place: which version stands, at which level, on which
// rung. A manifest, the Studio and an admission all change it here, on the terms in terms.go.

// Put places a body or gives it a new template, whose scope is whole. One that is rested stays so.
func (r *Registry) Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) error {
	rung := Active
	if Find(tx, spec.Name).GetRung() == Rested {
		rung = Rested
	}
	return r.change(tx, cause, Cut(tx, cause, spec), spec.Scope, rung)
}

// Activate makes a version the one that takes asks, at a level.
func (r *Registry) Activate(tx *raftstore.Tx, cause record.Cause, v *Version, scope string) error {
	return r.change(tx, cause, v, scope, Active)
}

// PlaceArm places a version in an experiment room, under a name that begins with
// manifest.ArmPrefix and with a key of its own. An arm has no duties.
func (r *Registry) PlaceArm(tx *raftstore.Tx, cause record.Cause, name string, v *Version, room string) error {
	return place(tx, r.Cell(), cause, name, v, room, Active)
}

// Withdraw rests a body or decommissions it. The asks that it has in hand fail, and its duties rest.
func (r *Registry) Withdraw(tx *raftstore.Tx, cause record.Cause, b *Body, rung string) error {
	b.Rung = rung
	bodies.Put(tx, b)
	r.work.Interrupt(tx, b.Name)
	there := cause
	there.Scope = b.Scope
	if err := there.Append(tx, "body."+rung, b.Ref(), record.Subject{"did": b.Did}); err != nil {
		return err
	}
	return r.work.Assign(tx, cause, manifest.Member{Name: b.Name})
}

// Ensure places one of the built-in bodies, if the cell has never had it.
func (r *Registry) Ensure(tx *raftstore.Tx, name string) error { return ensure(tx, r.Cell(), name) }

func (r *Registry) change(tx *raftstore.Tx, cause record.Cause, v *Version, scope, rung string) error {
	if was := Find(tx, v.Body); was.IsLive() && was.Spec().Outside != v.Spec().Outside {
		r.work.Interrupt(tx, v.Body)
	}
	if err := place(tx, r.Cell(), cause, v.Body, v, scope, rung); err != nil {
		return err
	}
	if rung != Active || v.Body == Critic { // whose one interest comes with the cell's first mind
		return nil
	}
	return r.work.Assign(tx, cause, Find(tx, v.Body).Spec())
}

func seedLabel(name string) string { return "key of body " + name }

// Boot places each built-in body that the cell lacks.
func Boot(tx *raftstore.Tx, cell *identity.Cell) error {
	if err := ensure(tx, cell, Echo); err != nil {
		return err
	}
	return ensure(tx, cell, Librarian)
}

func ensure(tx *raftstore.Tx, cell *identity.Cell, name string) error {
	if bodies.Has(tx, raftstore.Text(name)) {
		return nil
	}
	cause := record.OwnCause(cell)
	return place(tx, cell, cause, name, Cut(tx, cause, manifest.Member{Name: name}), string(cell.Scope), Active)
}

// place gives the body with a name a version, a level and a rung. A body keeps its
// key across versions, unless that passes to or from a process outside.
func place(
	tx *raftstore.Tx, cell *identity.Cell, cause record.Cause, name string, v *Version, scope, rung string,
) (err error) {
	b, spec, kind := Find(tx, name), v.Spec(), "body.changed"
	if !b.IsLive() {
		b, kind = cmp.Or(b, &Body{Name: name}), "body.joined"
	}
	if spec.Outside {
		b.Did, b.SealedSeed = spec.DID, nil
	} else if b.SealedSeed == nil {
		key := did.NewKey()
		b.Did, b.SealedSeed = string(key.DID()), cell.Vault.Seal(seedLabel(b.Name), key.Seed())
	}
	spec.Scope = scope
	if name == v.Body && !v.Stood {
		v.Stood = true
		versions.Put(tx, v)
	}
	b.Template, err = json.Marshal(spec)
	if err != nil {
		return err
	}
	b.Scope, b.Rung, b.Version, cause.Scope = scope, rung, v.N, scope
	bodies.Put(tx, b)
	return cause.Append(tx, kind, b.Ref(), record.Subject{
		"did": b.Did, "version": uint64(b.Version), "template_sha256": record.Hash(v.Template),
	})
}
