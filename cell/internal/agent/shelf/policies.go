package shelf

import (
	"iter"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// This file is what policies need to know of tools.

// ChangedAt returns when the tool's definition or its server last became another, or 0.
func (o Offer) ChangedAt() int64 { return max(o.Tool.ChangedAt, o.Server.ReplacedAt) }

// CallWith returns a call to the tool, for the caller to say who makes it.
func (o Offer) CallWith(arguments []byte) policy.Call {
	return policy.Call{Tool: o.FullName(), Arguments: arguments, Class: o.Class(), ChangedAt: o.ChangedAt()}
}

// Terms returns those of a call to the tool that holds, but for its words and its level.
func (o Offer) Terms(v policy.Verdict) hold.Terms {
	terms := hold.Terms{
		Class: v.Class, Act: o.FullName(), Binding: o.Binding(), FourEyes: o.Spec.FourEyes, Idempotent: o.Spec.Idempotent,
		Lists: []*hold.Approvers{hold.NewApprovers(o.Spec.Approvers, o.Spec.Quorum, false)},
	}
	if terms.Class == hold.Routine { // it was not when it was held, or the cell has been restored
		terms.Class = hold.Consequential
	}
	return v.AddTo(terms)
}

// FindOrName returns a tool even if it is out of use, with as much as the shelf still knows of it.
func FindOrName(tx *raftstore.Tx, name string) Offer {
	if offer, err := Find(tx, name); err == nil { // any fault but a missing row is kept by the transaction
		return offer
	}
	server, tool, _ := strings.Cut(name, "/")
	return Offer{Tool: &Tool{Server: server, Name: tool}, Server: &Server{Name: server}}
}

// toolsNamed yields the tools that some patterns name, whatever their servers' health.
func toolsNamed(tx *raftstore.Tx, patterns []string) iter.Seq[Offer] {
	return func(yield func(Offer) bool) {
		for s := range Servers(tx) {
			if s.Rung == Retired || !policy.Names(manifest.Policy{Tools: patterns}, s.Name) {
				continue
			}
			for t := range s.tools(tx) {
				if !t.Withdrawn && manifest.Matches(patterns, t.FullName()) && !yield(Offer{Tool: t, Server: s}) {
					return
				}
			}
		}
	}
}

// ChangedSince names a tool of some patterns' that has become another since a time, or "".
func ChangedSince(tx *raftstore.Tx, patterns []string, since int64) string {
	for offer := range toolsNamed(tx, patterns) {
		if offer.ChangedAt() > since {
			return offer.FullName()
		}
	}
	return ""
}

// Schemas returns those of the tools that some patterns name, by their full names.
func Schemas(tx *raftstore.Tx, patterns []string) map[string][]byte {
	schemas := make(map[string][]byte)
	for offer := range toolsNamed(tx, patterns) {
		schemas[offer.FullName()] = offer.Schema
	}
	return schemas
}

// MisreadField says which field of a condition's no tool that a pattern names has ever had, or "".
func MisreadField(tx *raftstore.Tx, pattern, condition string) string {
	if ChangedSince(tx, []string{pattern}, 0) != "" { // Its earlier calls may have had other fields.
		return ""
	}
	for _, m := range policy.Misfits("where", manifest.Policy{When: condition}, Schemas(tx, []string{pattern})) {
		if m.Sure {
			return m.Words
		}
	}
	return ""
}
