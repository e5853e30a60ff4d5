// Package craft holds items, the recipes that make them, and skills.
package craft

import (
	"errors"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the sections, with their effects and preconditions, to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Sections.RegisterAll(map[string]func(engine.Spec) func() engine.Part{
			"recipes": compileWorkshop, "skill_definitions": compileSkills, "initial_skills": initialSkills,
		}),
		r.Effects.RegisterAll(map[string]func(engine.Spec) engine.Effect{
			"give_item": giveItem, "take_item": takeItem, "drop_item": dropItem, "pickup_item": pickUpItem,
			"craft_item": craftItem, "award_xp": awardXP,
		}),
		r.Preconditions.RegisterAll(map[string]func(engine.Spec) engine.Precondition{
			"has_item": precondition, "has_item_type": precondition, "inventory_not_full": precondition,
			"skill_gte": precondition, "has_recipe": precondition,
		}),
	)
}

func precondition(s engine.Spec) engine.Precondition {
	holds, subject := Test(s, s.Get("operator", "op").Keyword("")), s.Get("subject").Subject()
	return engine.Precondition{
		NeedsChoice: s.Get("subject").Text("") == "target" || s.Get("value").Reference().NeedsChoice,
		Holds: func(c *engine.Context) bool {
			e := subject(c)
			return e != nil && holds(c, e.ID())
		},
	}
}

// Test compiles a test of what the entity with an id has or can do. kind is the name of a
// precondition, whose field and value s has.
func Test(s engine.Spec, kind string) func(c *engine.Context, id string) bool {
	operand := s.Get("value").Reference()
	var test func(c *engine.Context, id string, want any) bool
	switch kind {
	case "inventory_not_full": // no inventory has a limit
		return func(*engine.Context, string) bool { return true }
	case "skill_gte":
		skills, name := skillsOf(s), s.Get("field").Name()
		test = func(c *engine.Context, id string, want any) bool {
			return skills(c).level(id, name) >= value.NumberOr(want, 0)
		}
	case "has_recipe":
		shop := workshopOf(s)
		test = func(c *engine.Context, id string, want any) bool {
			r, e := shop(c).byName[value.Text(want)], c.State.Entity(id)
			return r != nil && e != nil && shop(c).canCraft(c, e, r)
		}
	default:
		shop := workshopOf(s)
		test = func(c *engine.Context, id string, want any) bool {
			held, name := shop(c).Held[id], value.Text(want)
			return c.State.Meter.Spend(len(held)) && slices.ContainsFunc(held, func(it item) bool {
				return kind == "has_item" && it.ID == name || kind == "has_item_type" && it.Type == name
			})
		}
	}
	return func(c *engine.Context, id string) bool {
		want, err := operand.Eval(&c.Scope)
		return err == nil && test(c, id, want)
	}
}
