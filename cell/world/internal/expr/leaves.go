package expr

import (
	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Leaves compiles a node of a tree whose op is a precondition's, such as has_item.
// holds is nil if there is no such precondition.
type Leaves func(n doc.Node, op string) (holds func(*Scope) bool, needsChoice bool)

// leaf compiles a node of a tree that tests entities, or returns nil if op is no such test.
// Three of them mean something else here than they do as a precondition.
func (c *compiler) leaf(n doc.Node, op string) term {
	switch op {
	case "is_alive":
		return c.living(n)
	case "is_adjacent":
		return c.pair(neighbouring)
	case "different_faction":
		return c.pair(opposed)
	}
	if c.leaves == nil || compares(op) {
		return nil
	}
	holds, needsChoice := c.leaves(n, op)
	if holds == nil {
		return nil
	}
	c.out.NeedsChoice = c.out.NeedsChoice || needsChoice
	return func(s *Scope) any { return holds(s) }
}

// living reads alive as a reference does, so that a property of that name counts.
func (c *compiler) living(n doc.Node) term {
	subject := n.Get("subject").Text("actor")
	c.out.NeedsChoice = c.out.NeedsChoice || subject == "target"
	return func(s *Scope) any {
		e := s.Actor
		if subject == "target" {
			e = s.Target
		} else if subject != "actor" {
			e = s.State.Entity(subject)
		}
		return e != nil && value.Truthy(e.Field("alive"))
	}
}

func (c *compiler) pair(test func(*Scope) bool) term {
	c.out.NeedsChoice = true
	return func(s *Scope) any { return s.Actor != nil && s.Target != nil && test(s) }
}

func neighbouring(s *Scope) bool {
	from, to := s.Actor.Location(), s.Target.Location()
	return from != "" && to != "" && (from == to || s.State.Schema.Space.Adjoins(s.State.Meter, from, to))
}

func opposed(s *Scope) bool {
	own, other := s.State.Faction(s.Actor), s.State.Faction(s.Target)
	return own != "" && other != "" && own != other
}
