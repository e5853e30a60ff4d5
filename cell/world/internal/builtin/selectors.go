package builtin

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
)

var selectors = map[string]func(engine.Spec) engine.Selector{
	"all": func(engine.Spec) engine.Selector {
		return agentsWhere(func(*engine.Context, *state.Entity) bool { return true })
	},
	"all_others": func(engine.Spec) engine.Selector {
		return agentsWhere(func(c *engine.Context, e *state.Entity) bool { return e.ID() != state.ID(c.Actor) })
	},
	"role": func(s engine.Spec) engine.Selector {
		kind := s.KnownType(argument(s))
		return agentsWhere(func(_ *engine.Context, e *state.Entity) bool { return e.Type() == kind })
	},
	"faction": func(s engine.Spec) engine.Selector {
		id := argument(s)
		s.KnownFaction(id)
		return agentsWhere(func(c *engine.Context, e *state.Entity) bool { return id != "" && c.State.Faction(e) == id })
	},
}

// argument returns what follows the colon in a target such as role:guard.
func argument(s engine.Spec) string {
	_, arg, _ := strings.Cut(s.Text(""), ":")
	return strings.TrimSpace(arg)
}

func agentsWhere(member func(*engine.Context, *state.Entity) bool) engine.Selector {
	return func(c *engine.Context) []*state.Entity {
		return slices.DeleteFunc(c.State.Agents(), func(e *state.Entity) bool { return !member(c, e) })
	}
}
