package hold

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// Terms are what a change comes to, as the cell now stands. Each change has one
// function that gives them, and every door to that change calls it.
type Terms struct {
	Class string
	Words string      // what will run, for a person
	Scope token.Scope // where; by default, the universe
	Also  token.Scope // another level that it changes, whose rule applies too

	// Act is shown in place of the kind, if given. If Binding changes while the
	// hold is open, the hold is void.
	Act, Binding string

	// The act's own rule, which adds to those of its levels unless AboveLevels.
	Approvers   []string
	FourEyes    bool
	AboveLevels bool
	// Against is a person whom the act takes out of the cell. Unless they asked, it does not wait for them,
	// and they cannot stop it.
	Against string
	// Lists are more approvers, each with its quorum, and Policies name those that made a call hold.
	Lists    []*Approvers
	Policies []string

	// CallID is the same for every try of one call. Idempotent says that the tool acts once for each.
	CallID     string
	Idempotent bool

	parts []Terms // of an act that Together made
}

// Together returns the terms of several changes that are made as one: the highest of
// their classes, and all that each would need alone. The caller gives them their Words,
// and a Scope, which then says only who can see the hold.
func Together(parts ...Terms) Terms {
	all := Terms{Class: Routine}
	for _, part := range parts {
		if Rank(part.Class) > Rank(all.Class) {
			all.Class = part.Class
		}
		if part.Class != Routine {
			all.parts = append(all.parts, part.each()...)
		}
	}
	return all
}

func (t Terms) each() []Terms {
	if len(t.parts) > 0 {
		return t.parts
	}
	return []Terms{t}
}

// GraveIf returns the class of a change that is consequential unless it is grave.
func GraveIf(grave bool) string {
	if grave {
		return Grave
	}
	return Consequential
}

// GraveSince returns terms that are grave, and say why, if any of the reasons is not empty.
func (t Terms) GraveSince(reasons ...string) Terms {
	reasons = slices.DeleteFunc(slices.Clone(reasons), func(why string) bool { return why == "" })
	if len(reasons) > 0 {
		t.Class = Grave
		t.Words += " It is grave, since " + rpc.Series(reasons, "and") + "."
	}
	return t
}

// A Rule is what the levels on a path ask of an act there.
type Rule struct {
	Approvers []*Approvers // each level's, where it names any
	FourEyes  bool
	Life      time.Duration
}

// consent returns whose Yes one change takes, and how long it may wait for that.
func (m *Manager) consent(tx *raftstore.Tx, change Terms) (*Consent, time.Duration, error) {
	scope := cmp.Or(change.Scope, m.Asks.Identity.Cell().Scope)
	var levels []token.Scope
	if !change.AboveLevels {
		levels = append(levels, scope)
	}
	if change.Also != "" && !change.Also.Contains(scope) {
		levels = append(levels, change.Also)
	}
	c := &Consent{FourEyes: change.FourEyes}
	var lives []time.Duration
	for _, level := range levels {
		rule, err := m.Rules.RuleAt(tx, level)
		if err != nil {
			return nil, 0, err
		}
		c.FourEyes = c.FourEyes || rule.FourEyes
		c.require(rule.Approvers...)
		lives = append(lives, rule.Life)
	}
	c.require(&Approvers{Names: change.Approvers})
	c.require(change.Lists...)
	if len(lives) == 0 {
		return c, DefaultLife, nil
	}
	return c, slices.Min(lives), nil
}

// require adds lists of people, of each of which a quorum must say Yes.
func (c *Consent) require(lists ...*Approvers) {
	for _, list := range lists {
		same := func(had *Approvers) bool { return proto.Equal(had, list) }
		if len(list.Names) > 0 && !slices.ContainsFunc(c.Approvers, same) {
			c.Approvers = append(c.Approvers, list)
		}
	}
}

// bind gives a hold the rules that now apply to it, and returns how long they let it wait.
func (m *Manager) bind(tx *raftstore.Tx, h *Hold, terms Terms) (time.Duration, error) {
	var all []*Consent
	var lives []time.Duration
	for _, change := range terms.each() {
		c, life, err := m.consent(tx, change)
		if err != nil {
			return 0, err
		}
		lives = append(lives, life)
		if !slices.ContainsFunc(all, func(had *Consent) bool { return proto.Equal(had, c) }) {
			all = append(all, c)
		}
	}
	for _, c := range all {
		for i, list := range c.Approvers {
			c.Approvers[i] = m.withMembers(tx, list)
		}
	}
	h.Approvers, h.FourEyes, h.Further = all[0].Approvers, all[0].FourEyes, all[1:]
	h.Policies = terms.Policies
	h.Against = terms.Against

	// Someone who has left neither says Yes nor can be waited for.
	h.Yeses = slices.DeleteFunc(h.Yeses, func(person string) bool { return !m.People.IsMember(tx, person) })
	if !m.People.IsMember(tx, h.Asker) {
		h.InPerson = false
	}
	return slices.Min(lives), nil
}
