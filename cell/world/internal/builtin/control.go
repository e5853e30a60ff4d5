package builtin

import (
	"errors"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// The operations that run other effects.

func conditional(s engine.Spec) engine.Effect {
	s.Aimless()
	v := s.Get("value")
	holds, then, otherwise := clause(v), v.Get("then").Effects(), v.Get("else").Effects()
	return func(c *engine.Context, _ engine.Target) error {
		if holds(c) {
			c.Run(then)
		} else {
			c.Run(otherwise)
		}
		return nil
	}
}

// clause compiles a conditional's test. With none, it takes the else branch.
func clause(v engine.Spec) func(*engine.Context) bool {
	predicate, compare, condition := v.Get("if_expr", "expr"), v.Get("if_compare"), v.Get("if")
	var test expr.Expr
	switch {
	case predicate.Present():
		test = predicate.Predicate()
	case compare.Present():
		if parts := slices.Collect(compare.Items()); len(parts) == 3 {
			test = expr.Compare(parts[0].Node, parts[1].Node, parts[2].Node)
		} else {
			compare.Fail(`Write [left, ">=", right].`, "if_compare needs three items")
		}
	case condition.Present():
		return condition.Condition("eq")
	default:
		v.Warn("Add if_expr, if_compare or if.", "the conditional has no test, so it always takes else")
	}
	return func(c *engine.Context) bool { return test.Holds(&c.Scope) }
}

// brancher returns a function that makes the context of the effects inside one. They take its
// target as the action's, unless that is just the actor and the action has a target of its own.
func brancher(s engine.Spec) func(*engine.Context, engine.Target) *engine.Context {
	named := !slices.Contains([]string{"", "actor"}, s.Get("target").Text(""))
	return func(c *engine.Context, on engine.Target) *engine.Context {
		inner := c.Branch()
		if on.Entity != nil && (named || c.Target == nil) && c.Edition() > engine.FirstEdition {
			inner.Target = on.Entity
		}
		return inner
	}
}

func forEach(s engine.Spec) engine.Effect {
	v, branch := s.Get("value"), brancher(s)
	if !v.Get("in").Present() {
		v.Get("in").Reject("Name a list, such as $alive_of(TYPE).", "for_each has nothing to go through")
	}
	list, name, body := v.Get("in").Reference(), v.Get("as").Text("it"), v.Get("effects").Effects()
	return func(c *engine.Context, on engine.Target) error {
		found, err := list.Eval(&c.Scope)
		if err != nil {
			return err
		}
		items, ok := found.([]any)
		if !ok {
			return errors.New("for_each needs a list to go through")
		}
		inner := branch(c, on)
		for _, item := range items {
			if !c.State.Meter.Spend(limits.EffectCost) {
				break
			}
			inner.Bind(name, item)
			inner.Run(body)
		}
		return nil
	}
}

func invokeAction(s engine.Spec) engine.Effect {
	v, branch := s.Get("value"), brancher(s)
	body, actor, target := v.Get("action_name").Invocation(), standIn(v.Get("actor")), standIn(v.Get("target"))
	var names []string
	var values []expr.Expr
	for name, n := range v.Get("params").Members() {
		names, values = append(names, name), append(values, expr.Reference(n))
	}
	return func(c *engine.Context, on engine.Target) error {
		if body == nil {
			return &engine.Drop{Reason: "unknown_action", Detail: "there is no action of that name to invoke"}
		}
		inner := branch(c, on)
		inner.Actor, inner.Target = actor(c, c.Actor), target(c, inner.Target)
		if !c.State.Meter.Spend(2 * len(names)) {
			return nil
		}
		for i, name := range names {
			inner.Params[name], _ = values[i].Eval(&c.Scope) // what is missing stays missing
		}
		body(inner)
		return nil
	}
}

// standIn reads who takes a part in an invoked action. If that names nobody,
// whoever has the part keeps it.
func standIn(s engine.Spec) func(c *engine.Context, current *state.Entity) *state.Entity {
	who := s.Reference()
	return func(c *engine.Context, current *state.Entity) *state.Entity {
		v, _ := who.Eval(&c.Scope)
		if e := c.Resolve(v); e != nil {
			return e
		}
		return current
	}
}

// sequence runs steps in order. A later step finds the last change of a named
// earlier one at $params._seq.NAME.
func sequence(s engine.Spec) engine.Effect {
	var names []string
	var bodies []engine.Effects
	for step := range s.Get("value").Get("steps").Items() {
		body := step.Get("effect")
		if !body.Present() {
			body = step
		}
		names, bodies = append(names, step.Get("name").Text("")), append(bodies, body.Effects())
	}
	branch := brancher(s)
	return func(c *engine.Context, on engine.Target) error {
		inner, outcomes := branch(c, on), map[string]any{}
		inner.Params["_seq"] = outcomes
		for i, body := range bodies {
			if !c.State.Meter.Spend(limits.EffectCost) {
				break
			}
			if last := inner.RunForLast(body); last != nil && names[i] != "" {
				outcomes[names[i]] = last
			}
		}
		return nil
	}
}
