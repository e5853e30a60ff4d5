package body

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"iter"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// This file is a body's life: the versions of its template, its seat and its rung.

var versions = raftstore.NewTable("body.version", func(v *Version) raftstore.Key { return raftstore.Text(v.Body).Num(uint64(v.N)) })

// Spec returns the version's template, which has no scope.
func (v *Version) Spec() (spec manifest.Member) {
	_ = json.Unmarshal(v.Template, &spec) // Cut wrote it
	return spec
}

// FindVersion returns nil if the body has no such version.
func FindVersion(tx *raftstore.Tx, name string, n uint32) *Version {
	v, _ := versions.Get(tx, raftstore.Text(name).Num(uint64(n))) // any fault but a missing row is kept by the transaction
	return v
}

// Versions yields some of a body's versions.
func Versions(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Version] { return versions.Scan(tx, r) }

// NextVersion returns the version that Cut would give a template: the body's
// latest if that is the same, and otherwise a new one. It writes nothing.
func NextVersion(tx *raftstore.Tx, spec manifest.Member) *Version {
	spec.Scope = "" // where a life stands is no part of what it is
	next := &Version{Body: spec.Name, N: 1, At: tx.Now().UnixNano()}
	next.Template, _ = json.Marshal(spec) // it has only text, lists and finite numbers
	for latest := range versions.Scan(tx, raftstore.Range{Prefix: raftstore.Text(spec.Name), Reverse: true}) {
		if bytes.Equal(latest.Template, next.Template) {
			return latest
		}
		next.N = latest.N + 1
		break
	}
	return next
}

// Cut keeps a template as a version of its body, and seats nothing.
func Cut(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) *Version {
	v := NextVersion(tx, spec)
	v.By = cmp.Or(v.By, cause.Chain[min(1, len(cause.Chain)-1)])
	versions.Put(tx, v)
	return v
}

func seedLabel(name string) string { return "key of body " + name }

// Boot seats each built-in body that the cell lacks.
func Boot(tx *raftstore.Tx, cell *identity.Cell) error {
	return errors.Join(ensure(tx, cell, Echo), ensure(tx, cell, Librarian))
}

func ensure(tx *raftstore.Tx, cell *identity.Cell, name string) error {
	if bodies.Has(tx, raftstore.Text(name)) {
		return nil
	}
	cause := record.UpkeepOf(cell)
	return seat(tx, cell, cause, name, Cut(tx, cause, manifest.Member{Name: name}), string(cell.Scope), Active)
}

// seat gives the body with a name a version, a level and a rung. A body keeps its
// key across versions, unless that passes to or from a process outside.
func seat(tx *raftstore.Tx, cell *identity.Cell, cause record.Cause, name string, v *Version, scope, rung string) (err error) {
	b, spec, kind := Find(tx, name), v.Spec(), "body.changed"
	if !b.Lives() {
		b, kind = cmp.Or(b, &Body{Name: name}), "body.joined"
	} else if b.Spec().Outside != spec.Outside {
		wakeAll(tx, name)
	}
	if spec.Outside {
		b.Did, b.SealedSeed = spec.DID, nil
	} else if b.SealedSeed == nil {
		key := did.NewKey()
		b.Did, b.SealedSeed = string(key.DID()), cell.Vault.Seal(seedLabel(b.Name), key.Seed())
	}
	if spec.Scope = scope; name == v.Body && !v.Stood {
		v.Stood = true
		versions.Put(tx, v)
	}
	if b.Template, err = json.Marshal(spec); err != nil {
		return err
	}
	b.Scope, b.Rung, b.Version, cause.Scope = scope, rung, v.N, scope
	bodies.Put(tx, b)
	return cause.Append(tx, kind, b.Ref(), record.Subject{"did": b.Did, "version": uint64(b.Version), "template_sha256": record.Hash(v.Template)})
}

// Put seats a body or gives it a new template, whose scope is whole. One that is rested stays so.
func (c *Crew) Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) error {
	rung := Active
	if Find(tx, spec.Name).GetRung() == Rested {
		rung = Rested
	}
	return seat(tx, c.Desk.Self.Cell(), cause, spec.Name, Cut(tx, cause, spec), spec.Scope, rung)
}

// Stand makes a version the one that stands, at a level.
func (c *Crew) Stand(tx *raftstore.Tx, cause record.Cause, v *Version, scope string) error {
	return seat(tx, c.Desk.Self.Cell(), cause, v.Body, v, scope, Active)
}

// InHand counts the asks that the body is working on.
func (b *Body) InHand(tx *raftstore.Tx) (n int) {
	for range byBody.Scan(tx, raftstore.Range{Prefix: b.key()}) {
		n++
	}
	return n
}

// Withdraw rests a body or decommissions it. The asks that it has in hand fail.
func Withdraw(tx *raftstore.Tx, cause record.Cause, b *Body, rung string) error {
	b.Rung, cause.Scope = rung, b.Scope
	bodies.Put(tx, b)
	wakeAll(tx, b.Name)
	return cause.Append(tx, "body."+rung, b.Ref(), record.Subject{"did": b.Did})
}
