package hold

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/raftstore"
)

// This file is which holds wait for whom.

// WaitsFor reports whether a person's Yes, code or resolution would advance a hold.
func (m *Manager) WaitsFor(tx *raftstore.Tx, h *Hold, person string) bool {
	switch h.Status {
	case Open:
		return m.current(tx, h).wants(person, m.People.Masters(tx)) != ""
	case Unknown:
		return m.mayResolve(tx, h, person)
	}
	return false
}

// mayResolve reports whether a person's Yes for a hold's act would count under the
// present rules. If the act can no longer run there are none, and the approvers that
// it had may be gone, so a master may stand in for them.
func (m *Manager) mayResolve(tx *raftstore.Tx, h *Hold, person string) bool {
	now := proto.CloneOf(h)
	terms, err := m.acts[h.Kind].Weigh(tx, now)
	if err == nil {
		_, err = m.bind(tx, now, terms)
	}
	if err != nil {
		now.Further = append(now.Further, &Consent{})
	}
	return now.counts(person, m.People.Masters(tx))
}

// Pending yields the holds that wait on a person: those whose outcome is unknown, and
// then those that are open, each newest first. Its keys are those of statusKey.
func Pending(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Hold] {
	return func(yield func(*Hold) bool) {
		for _, status := range []string{Unknown, Open} { // in reverse order of their keys
			for h := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(status), After: r.After, Reverse: true}) {
				if !yield(h) {
					return
				}
			}
		}
	}
}
