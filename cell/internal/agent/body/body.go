// Package body is the agents of a cell: their templates, versions, keys and budgets, and where
// each stands. Package run does their work.
package body

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// The bodies that every cell has. They need no model.
const (
	Echo      = "echo"
	Librarian = "librarian"
)

// The staff, whom every cell places when they are first asked.
const (
	Workshop = "workshop"
	Critic   = "critic"
	Grader   = "grader"
	Identity = "identity-reviewer"
	Security = "security-reviewer"
)

var descriptions = map[string]string{
	Echo:        "gives the words back",
	Librarian:   "keeps what it is told to remember or share, and answers from those notes",
	ask.Planner: "writes the steps of an objective",
	Workshop:    "drafts agents from a brief",
	Critic:      "reviews a candidate, and answers an improvement with a draft",
	Grader:      "grades a candidate's golden cases and worlds",
	Identity:    "checks that a candidate stayed itself and where it was put",
	Security:    "says what a candidate may do that the standing version may not",
}

// IsBuiltIn reports whether the kernel brings the body with a name.
func IsBuiltIn(name string) bool { return descriptions[name] != "" }

// The rungs of a body.
const (
	Active         = "active"
	Rested         = "rested"
	Decommissioned = "decommissioned"
)

var bodies = raftstore.NewTable("body", (*Body).key)

// Changes is the topic of every body.
var Changes = bodies.All()

func (b *Body) key() raftstore.Key { return raftstore.Text(b.Name) }

// Ref names the body in a fact.
func (b *Body) Ref() string { return "bodies/" + b.Name }

// IsActive reports whether there is such a body, and it takes asks.
func (b *Body) IsActive() bool { return b.GetRung() == Active }

// IsLive reports whether there is such a body, and it has not been decommissioned.
func (b *Body) IsLive() bool { return b.IsActive() || b.GetRung() == Rested }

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

// All yields every body that the cell has had, by name, but for the arms of experiments.
func All(tx *raftstore.Tx) iter.Seq[*Body] {
	return where(tx, func(b *Body) bool { return !b.IsArm() })
}

// Living yields those of All that have not been decommissioned.
func Living(tx *raftstore.Tx) iter.Seq[*Body] {
	return where(tx, func(b *Body) bool { return b.IsLive() && !b.IsArm() })
}

// active yields the bodies that take asks, by name.
func active(tx *raftstore.Tx) iter.Seq[*Body] { return where(tx, (*Body).IsActive) }

// Names returns the name of every body that the cell has had, arms and toolsets too.
func Names(tx *raftstore.Tx) (names []string) {
	for b := range bodies.Scan(tx, raftstore.Range{}) {
		names = append(names, b.Name)
	}
	for b := range toolsets.Scan(tx, raftstore.Range{}) {
		names = append(names, b.Name)
	}
	return names
}

func where(tx *raftstore.Tx, wanted func(*Body) bool) iter.Seq[*Body] {
	return func(yield func(*Body) bool) {
		for b := range bodies.Scan(tx, raftstore.Range{}) {
			if wanted(b) && !yield(b) {
				return
			}
		}
	}
}

// Thinks reports whether a template's asks go to a model.
func Thinks(spec manifest.Member) bool {
	if spec.Name == Librarian {
		return spec.Mind != "" || spec.Prompt != "" || len(spec.Tools) > 0
	}
	return spec.Name != Echo && spec.Name != Identity && spec.Name != Security && !spec.Outside
}

// exposure returns the peers that may ask a body, where "*" is all of them.
func exposure(spec manifest.Member) []string {
	if spec.Expose == nil && (spec.Name == Echo || spec.Name == Librarian) {
		return []string{"*"}
	}
	return spec.Expose
}

// LevelFor returns where the body serves an asker at a level that it reaches: the narrower of the two.
func (b *Body) LevelFor(asker token.Scope) token.Scope {
	if own := token.Scope(b.Scope); asker.Contains(own) {
		return own
	}
	return asker
}

// Reaches reports whether a body and a level lie on one path.
func (b *Body) Reaches(level token.Scope) bool {
	return level.Contains(token.Scope(b.Scope)) || token.Scope(b.Scope).Contains(level)
}

// ByLevel returns the names of the bodies by their levels.
func ByLevel(tx *raftstore.Tx) map[token.Scope][]string {
	byScope := make(map[token.Scope][]string)
	for b := range active(tx) {
		byScope[token.Scope(b.Scope)] = append(byScope[token.Scope(b.Scope)], b.Name)
	}
	return byScope
}

// Users lists the bodies and toolsets that name a tool or, given SERVER/*, any of a server's.
func Users(tx *raftstore.Tx, tool string) (names []string) {
	for _, b := range slices.AppendSeq(slices.Collect(active(tx)), Toolsets(tx, raftstore.Range{})) {
		named := b.Spec().Tools
		if manifest.Matches(named, tool) || slices.ContainsFunc(named, func(one string) bool {
			return manifest.Matches([]string{tool}, one)
		}) {
			names = append(names, b.Name)
		}
	}
	return names
}

// Reach says what a template lets a body do, and who can set it going.
func Reach(spec manifest.Member) (words string) {
	var duties []string
	for _, duty := range spec.Duties {
		duties = append(duties, duty.Every)
	}
	for _, part := range []struct {
		label string
		items []string
	}{
		{"key", strings.Fields(spec.DID)}, {"tools", spec.Tools}, {"exposed to", spec.Expose},
		{"wakes on", spec.Interests}, {"duties", duties},
	} {
		if len(part.items) > 0 {
			words += "; " + part.label + ": " + strings.Join(part.items, ", ")
		}
	}
	if spec.USDPerDay != nil {
		words += "; budget: " + mind.Dollars(mind.Nanos(*spec.USDPerDay)) + " a day"
	}
	if spec.TokensPerDay != nil {
		words += "; budget: " + rpc.Count(*spec.TokensPerDay, "token") + " a day"
	}
	return words
}

// IsStaff reports whether a name is that of one of the staff.
func IsStaff(name string) bool {
	return name == Workshop || name == Critic || name == Grader || name == Identity || name == Security
}

// IsArm reports whether the body is an arm of an experiment.
func (b *Body) IsArm() bool { return strings.HasPrefix(b.Name, manifest.ArmPrefix) }

// BuiltInJob says what one of the built-in bodies does.
func BuiltInJob(name string) string { return descriptions[name] }
