package builtin

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var preconditions = map[string]func(engine.Spec) engine.Precondition{
	"eq": compareField, "neq": compareField, "gt": compareField, "gte": compareField,
	"lt": compareField, "lte": compareField,

	"in": func(s engine.Spec) engine.Precondition {
		field := s.Get("field").Name()
		return onSubject(s, func(c *engine.Context, e *state.Entity, want any) bool {
			if !c.State.Meter.Spend(value.Size(want) / limits.BytesPerUnit) {
				return false
			}
			found, _ := value.Contains(want, e.Get(field))
			return found
		})
	},
	"has_resource": func(s engine.Spec) engine.Precondition {
		resource := s.Get("resource", "field").Resource()
		return onSubject(s, func(c *engine.Context, e *state.Entity, want any) bool {
			return c.State.Pool(resource.Name).Holdings[e.ID()] >= value.NumberOr(want, 0)
		})
	},
	"at_location": func(s engine.Spec) engine.Precondition {
		return onSubject(s, func(_ *engine.Context, e *state.Entity, want any) bool {
			return e.Location() == value.Text(want)
		})
	},
	"is_alive": func(s engine.Spec) engine.Precondition {
		return onSubject(s, func(_ *engine.Context, e *state.Entity, _ any) bool { return e.Alive() })
	},

	"is_adjacent": func(engine.Spec) engine.Precondition {
		return onPair(func(c *engine.Context) bool {
			from, to := c.Actor.Location(), c.Target.Location()
			return from != "" && to != "" && c.State.Schema.Space.Leads(c.State.Meter, from, to)
		})
	},
	"same_faction": func(engine.Spec) engine.Precondition {
		return onPair(func(c *engine.Context) bool { return c.State.Allied(c.Actor, c.Target) })
	},
	"same_org": func(engine.Spec) engine.Precondition {
		return onPair(func(c *engine.Context) bool {
			own := c.State.Organization(c.Actor)
			return own != "" && own == c.State.Organization(c.Target)
		})
	},
	"different_faction": func(engine.Spec) engine.Precondition {
		return onPair(func(c *engine.Context) bool { return !c.State.Allied(c.Actor, c.Target) })
	},
	"relation_gte": func(s engine.Spec) engine.Precondition {
		relation, least := s.Get("relation_type").Relation(), s.Get("value").Number(0)
		return onPair(func(c *engine.Context) bool { return c.State.Related(relation, c.Actor.ID(), c.Target.ID()) >= least })
	},
}

func compareField(s engine.Spec) engine.Precondition {
	field, comparison := s.Get("field").Name(), s.Get("operator").Comparison("gte")
	if operator := s.Get("operator").Keyword("gte"); operator != "eq" && operator != "neq" && !s.Get("value").Present() {
		s.Get("value").Reject("Give it a value to compare with.", "%s has no value, so it could never hold", operator)
	}
	return onSubject(s, func(c *engine.Context, e *state.Entity, want any) bool {
		return c.Compare(e.Get(field), comparison, want)
	})
}

// onSubject makes a precondition of a test of its subject against its value.
func onSubject(s engine.Spec, test func(c *engine.Context, e *state.Entity, want any) bool) engine.Precondition {
	subject, operand := s.Get("subject").Subject(), s.Get("value").Reference()
	return engine.Precondition{
		NeedsChoice: s.Get("subject").Text("") == "target" || operand.NeedsChoice,
		Holds: func(c *engine.Context) bool {
			want, err := operand.Eval(&c.Scope)
			e := subject(c)
			return err == nil && e != nil && test(c, e, want)
		},
	}
}

// onPair makes a precondition of a test between the actor and the target.
func onPair(test func(*engine.Context) bool) engine.Precondition {
	return engine.Precondition{
		NeedsChoice: true, Holds: func(c *engine.Context) bool { return c.Actor != nil && c.Target != nil && test(c) },
	}
}
