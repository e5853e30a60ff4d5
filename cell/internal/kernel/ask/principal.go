package ask

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is how a principal passes into an ask, and from it to what follows.

// New returns an ask of a principal's, which has yet to be filed.
func New(from principal.Principal, kind, body string, scope token.Scope) *Ask {
	edge := Chat
	if kind == Objective {
		edge = Work
	}
	id := rpc.NewID() // a new session is named for its first ask
	a := &Ask{
		Id: id, Kind: kind, Body: body, Scope: string(scope), Session: id, Edge: edge,
		AskedBy: from.Name, Through: from.Through, ForPeer: from.Peer, Lineage: from.Lineage(),
	}
	if from.Trace != "" {
		a.Trace = &Trace{Parent: from.Trace}
	}
	return a
}

// Principal returns who is behind the ask, confined to the ask's own level.
func (a *Ask) Principal() principal.Principal {
	lineage := a.Lineage
	if lineage == nil {
		lineage = a.format1Lineage()
	}
	p := lineage.Principal(a.Marker)
	p.Name = a.AskedBy
	p.Through = a.Through
	p.Level = a.Level()
	p.Peer = a.ForPeer
	p.Trace = a.Trace.GetOwn()
	return p
}

// IsRoot reports whether the ask has an allowance of its own, and not a share in another's.
func (a *Ask) IsRoot() bool { return a.Lineage.GetRoot() == "" }

// format1Lineage reads the lineage of an ask that was stored in format 1, which had only labels.
func (a *Ask) format1Lineage() *principal.Lineage {
	labelled := func(prefix string) int {
		return slices.IndexFunc(a.Through, func(link string) bool { return strings.HasPrefix(link, prefix) })
	}
	l := &principal.Lineage{Kind: principal.Kernel}
	switch {
	case a.ForPeer != "":
		l.Kind = principal.Peer
	case a.Format1InPerson:
		l.Kind = principal.Person
	case labelled("intention ") == 0:
		l.Kind = principal.Intention
	case labelled("token ") == 0:
		l.Kind = principal.Token
	}
	if token.CheckName(a.AskedBy) == nil { // only a person's name passes
		l.Initiators = []string{a.AskedBy}
	}
	if i := labelled("trial "); i >= 0 {
		l.Trial = strings.TrimPrefix(a.Through[i], "trial ")
	}
	return l
}

// Mark sets a marker in the course of an ask's work. by is the name of the person or body that sets it.
func (a *Ask) Mark(tx *raftstore.Tx, cause record.Cause, by, kind, words string) (*record.Marker, error) {
	setter := a.Principal()
	setter.Name = by
	allowance.Fork(tx, setter.Root)
	return record.Mark(tx, cause, setter, kind, words, a.Depth)
}

// charge counts a new ask against the allowance of its root. The first ask past the
// allowance is to be filed and refused in the words returned. The rest get those
// words as an error, or a runaway would go on filing refusals.
func (m *Manager) charge(tx *raftstore.Tx, a *Ask) (refusal string, err error) {
	if a.IsRoot() {
		return "", nil
	}
	root := a.Principal().Root
	if a.Cause != "" {
		allowance.Fork(tx, root)
	}
	verdict := allowance.Take(tx, root)
	if verdict == allowance.Allowed {
		return "", nil
	}
	why := fmt.Sprintf("the work that began at %s has used up its allowance of asks, which is %d in all cells together; "+
		"look for a loop with `cellward tree %[1]s`, or raise allowances.asks_per_root in the manifest",
		root.Marker, allowance.Asks(tx))
	if verdict == allowance.StillSpent {
		return "", rpc.Conflict("%s", why)
	}
	cause := m.Cause(a)
	cause.Marker = root.Marker
	return why, cause.Append(tx, "allowance.spent", "markers/"+root.Marker, record.Subject{"ask": a.Id})
}
