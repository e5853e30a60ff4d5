// Package policy keeps a cell's rules on calls to tools, weighs each call by them, and keeps their limits' totals.
package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Most is how many policies a cell may have.
const Most = 256

var (
	policies = raftstore.NewTable("policy", func(p *Policy) raftstore.Key { return raftstore.Text(p.Name) })
	editions = raftstore.NewTable("policy.edition", func(*Edition) raftstore.Key { return "" })
)

// Module returns what policies add to a cell. Their doors are a manifest's.
func Module(env *kernel.Env) kernel.Module {
	return kernel.Module{
		Name:        "policy",
		LeaderLoops: kernel.Loops{"windows": func(ctx context.Context) error { return loopExpire(ctx, env.Store) }},
	}
}

// Spec returns the policy as a manifest declares it.
func (p *Policy) Spec() (spec manifest.Policy) {
	_ = json.Unmarshal(p.Entry, &spec) // Declare wrote it
	return spec
}

// Declare returns the policy that an entry would be, if it were set now. The entry's scope is whole.
func Declare(tx *raftstore.Tx, spec manifest.Policy) *Policy {
	entry, _ := json.Marshal(spec) // It has only plain values.
	return &Policy{Name: spec.Name, Entry: entry, SetAt: tx.Now().UnixNano()}
}

// All returns the policies by name.
func All(tx *raftstore.Tx) []*Policy { return slices.Collect(policies.Scan(tx, raftstore.Range{})) }

// Find returns the policy with a name, or nil.
func Find(tx *raftstore.Tx, name string) *Policy {
	p, err := policies.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	if err != nil {
		return nil
	}
	return p
}

// Put adds a policy, or replaces the one of its name.
func Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Policy) error {
	p := Declare(tx, spec)
	policies.Put(tx, p)
	editions.Put(tx, &Edition{Id: rpc.NewID()})
	return cause.Append(tx, "policy.set", "policies/"+p.Name, record.Subject{"entry": string(p.Entry)})
}

// Remove takes a policy away.
func Remove(tx *raftstore.Tx, cause record.Cause, name string) error {
	policies.Delete(tx, raftstore.Text(name))
	editions.Put(tx, &Edition{Id: rpc.NewID()})
	return cause.Append(tx, "policy.removed", "policies/"+name, record.Subject{})
}

// Guards reports whether any policy holds or forbids calls to a server.
func Guards(tx *raftstore.Tx, server string) bool {
	return slices.ContainsFunc(All(tx), func(p *Policy) bool {
		spec := p.Spec()
		return spec.Class != hold.Routine && Names(spec, server)
	})
}

// Names reports whether a policy is for any tool of a server.
func Names(spec manifest.Policy, server string) bool {
	return slices.ContainsFunc(spec.Tools, func(tool string) bool { return strings.HasPrefix(tool, server+"/") })
}

func approversOf(spec manifest.Policy) *hold.Approvers {
	return hold.NewApprovers(spec.Approvers, spec.Quorum, spec.FourEyes)
}

// Describe says in words what a policy does.
func Describe(spec manifest.Policy) string {
	words := "A call to " + rpc.Series(spec.Tools, "or")
	if strings.Contains(spec.Scope, "/") {
		words += " within " + spec.Scope
	}
	if spec.When != "" {
		words += ", when `" + strings.Join(strings.Fields(spec.When), " ") + "`,"
	}
	if l := spec.Limit; l != nil {
		words += " that would take " + describeLimit(l)
	}
	switch spec.Class {
	case hold.Routine:
		return words + " needs nobody's Yes."
	case hold.Forbidden:
		return words + " is forbidden."
	case hold.Grave:
		words += " is grave, and"
	}
	return words + " takes the Yes of " + approversOf(spec).Describe() + "."
}

func describeLimit(l *manifest.Limit) string {
	return fmt.Sprintf("%s past %s in %s", describeTotal(l), l.AtMost, l.Per)
}

func describeTotal(l *manifest.Limit) string {
	total := "the count"
	if !l.Count {
		total = "the sum of `" + l.Sum + "`"
	}
	if l.By != "" {
		total += " for its `" + l.By + "`"
	}
	return total
}

// Show returns the policy as the doors give it.
func (p *Policy) Show(tx *raftstore.Tx) *cellwardv1.Policy {
	spec := p.Spec()
	shown := &cellwardv1.Policy{Name: p.Name, Class: spec.Class, Words: Describe(spec), Entry: string(p.Entry)}
	if l := spec.Limit; l != nil && l.By == "" {
		shown.Used = storedTotals{tx}.used(counterOf(spec), "").String()
	}
	return shown
}
