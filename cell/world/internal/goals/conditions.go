package goals

import (
	"strings"

	"github.com/cellward/cellward/cell/world/internal/craft"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var checkTypes = []string{
	"property_gte", "property_lte", "has_resource", "at_location", "entity_alive", "entity_dead",
	"relation_gte", "has_item", "has_item_type", "skill_gte",
}

func compileCondition(s engine.Spec, owner string) func(*engine.Context) bool {
	s.Ignore("field", "value")
	s.Get("check_type").Name()
	id := owner
	if s.Get("subject").Text("self") != "self" {
		id = s.Get("subject").EntityID()
	}
	onSubject := func(test func(*engine.Context, *state.Entity) bool) func(*engine.Context) bool {
		return func(c *engine.Context) bool {
			e := c.State.Entity(id)
			return e != nil && test(c, e)
		}
	}
	switch kind := s.Get("check_type").Choice("check type", checkTypes...); kind {
	case "property_gte", "property_lte":
		field, want := s.Get("field").Text(""), s.Get("value").Stored()
		comparison := value.Comparisons[strings.TrimPrefix(kind, "property_")]
		return onSubject(func(c *engine.Context, e *state.Entity) bool {
			return c.Compare(e.GetOrZero(field), comparison, want)
		})
	case "has_resource":
		resource, least := s.Get("field").Resource(), s.Get("value").Number(0)
		return func(c *engine.Context) bool { return c.State.Pool(resource.Name).Holdings[id] >= least }
	case "at_location":
		place := s.Get("value").Text("")
		return onSubject(func(_ *engine.Context, e *state.Entity) bool { return e.Location() == place })
	case "entity_alive", "entity_dead":
		alive := onSubject(func(_ *engine.Context, e *state.Entity) bool { return e.Alive() })
		return func(c *engine.Context) bool { return alive(c) == (kind == "entity_alive") }
	case "relation_gte":
		relation, least := s.Get("field").Relation(), s.Get("value").Number(0)
		return func(c *engine.Context) bool {
			return c.State.Joined(relation, owner, id) && c.State.Related(relation, owner, id) >= least
		}
	case "has_item", "has_item_type", "skill_gte":
		holds := craft.Test(s, kind)
		return func(c *engine.Context) bool { return holds(c, id) }
	}
	return nil // the template does not load
}
