// Package mind keeps the models that a cell may call, limits how many calls each
// has at once, and meters what they cost.
package mind

import (
	"encoding/json"
	"errors"
	"iter"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// defaultConcurrency is how many calls a mind has at once unless its entry says.
const defaultConcurrency = 256

var minds = raftstore.NewSettings("mind", func(m *Mind) raftstore.Key { return raftstore.Text(m.Name) })

// Spec returns the mind as a manifest declares it.
func (m *Mind) Spec() (spec manifest.Mind) {
	_ = json.Unmarshal(m.Entry, &spec) // Put wrote it
	return spec
}

// Is reports whether the mind has just this entry.
func (m *Mind) Is(spec manifest.Mind) bool { return len(manifest.Differing(m.Spec(), spec)) == 0 }

// Named returns the mind with a name, or a 404.
func Named(tx *raftstore.Tx, name string) (*Mind, error) {
	m, err := minds.Get(tx, raftstore.Text(name))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil, rpc.Missing("the cell has no mind named %s; `cellward mind ls` lists them, and `cellward mind add` adds one",
			rpc.Quote(name))
	}
	return m, err
}

// All yields the minds by name.
func All(tx *raftstore.Tx) iter.Seq[*Mind] { return minds.Scan(tx, raftstore.Range{}) }

// Find returns the mind with a name or, given none, the first, or else the one that
// stands in for it. If there is no such mind, its error is a rpc.Refusal that says how to add one.
func Find(tx *raftstore.Tx, name string) (manifest.Mind, error) {
	if name != "" {
		m, err := Named(tx, name)
		if err != nil {
			return manifest.Mind{}, err
		}
		return m.answering(tx).Spec(), nil
	}
	for m := range All(tx) {
		if m.First {
			return m.answering(tx).Spec(), nil
		}
	}
	return manifest.Mind{}, rpc.Missing("the cell has no mind; start it with `cellward up --mind URL --model NAME`, " +
		"or add one with `cellward mind add NAME URL MODEL`")
}

// Put adds or replaces a mind. If it is to be the first, no other is.
func Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Mind, first bool) error {
	entry, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	for other := range All(tx) {
		if first && other.First {
			other.First = false
			minds.Put(tx, other)
		}
	}
	minds.Put(tx, &Mind{Name: spec.Name, Entry: entry, First: first})
	return cause.Append(tx, "mind.set", "minds/"+spec.Name, record.Subject{"entry": string(entry), "first": first})
}

// Remove takes a mind away. What it has cost stays on its meter.
func Remove(tx *raftstore.Tx, cause record.Cause, name string) error {
	minds.Delete(tx, raftstore.Text(name))
	return cause.Append(tx, "mind.removed", "minds/"+name, record.Subject{})
}

// Needs returns a check for each thing that the minds need of a node.
func Needs(tx *raftstore.Tx) (checks []func() error) {
	for m := range All(tx) {
		if spec := m.Spec(); len(spec.Credentials()) > 0 || spec.URLEnv != "" {
			checks = append(checks, func() error { _, err := endpoint(spec); return err })
		}
	}
	return checks
}
