package builtin

import (
	"errors"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var effects = map[string]func(engine.Spec) engine.Effect{
	"set":      set,
	"add":      arithmetic(func(old, x float64) float64 { return old + x }, magnitude),
	"subtract": arithmetic(func(old, x float64) float64 { return old - x }, magnitude),
	"multiply": arithmetic(func(old, x float64) float64 { return old * x }, func(*engine.Context) float64 { return 1 }),

	"transfer_resource": transferResource,
	"set_relation":      relate(false),
	"modify_relation":   relate(true),
	"move_to":           moveTo,
	"kill":              kill,
	"despawn_entity":    despawn,
	"spawn_entity":      spawn,
	"emit_event":        emitEvent,
	"grant_token":       grantToken,
	"consume_token":     consumeToken,
	"advance_track":     advanceTrack,

	"conditional":   conditional,
	"for_each":      forEach,
	"invoke_action": invokeAction,
	"sequence":      sequence,
}

// dropping returns an effect that can never apply, and warns of it now.
func dropping(at engine.Spec, hint, why string) engine.Effect {
	at.Reject(hint, "%s, so the effect could never apply", why)
	err := errors.New(why)
	return func(*engine.Context, engine.Target) error { return err }
}

func transferResource(s engine.Spec) engine.Effect {
	resource, operand := s.Get("resource").Resource(), s.Operand(s.Get("value").Reference())
	target := s.Get("target").Text("")
	named := target != "" && target != "actor" && target != "target"
	return func(c *engine.Context, on engine.Target) error {
		amount, _ := operand(c) // a missing reference counts as no value
		if !value.Truthy(amount) {
			amount = 1.0
		}
		if asked := c.Params["amount"]; asked != nil {
			amount = asked
		}
		x, ok := value.Number(amount)
		if !ok || !value.Finite(x) {
			return errors.New("the amount is not a number")
		}
		to, toName := c.Target, "pool"
		if named {
			to = on.Entity
		}
		if c.Actor == nil || to == nil && !on.Pool {
			return nil
		}
		if to != nil {
			toName = to.ID()
		}
		if moved := c.State.Transfer(resource, c.Actor, to, x); moved > 0 {
			c.Note(map[string]any{"resource": resource.Name, "from": c.Actor.ID(), "to": toName, "amount": moved})
		}
		return nil
	}
}

func relate(relative bool) func(engine.Spec) engine.Effect {
	return func(s engine.Spec) engine.Effect {
		relation := s.Get("relation_type").Relation()
		x, ok := value.Number(s.Get("value").Value())
		if !ok {
			return dropping(s.Get("value"), "Write a number; references are not resolved here.", "the value is not a number")
		}
		return func(c *engine.Context, _ engine.Target) error {
			if c.Actor == nil || c.Target == nil {
				return &engine.Drop{Reason: engine.ErrNoEntity.Reason, Detail: "a relation needs an actor and the action's target"}
			}
			from, to, v := c.Actor.ID(), c.Target.ID(), x
			if relative {
				v += c.State.Related(relation, from, to)
			}
			if !value.Finite(relation.Bounds.Clamp(v)) { // as that of an undeclared type can be
				return errNotNumber
			}
			c.State.Relate(relation, from, to, v)
			change := map[string]any{"from": from, "to": to}
			switch {
			case c.Edition() == engine.FirstEdition:
				change["relation"], change["value"] = relation.Name, c.State.Related(relation, from, to)
			case relative:
				change["relation_modify"], change["delta"] = relation.Name, x
			default:
				change["relation"], change["value"] = relation.Name, x
			}
			c.Note(change)
			return nil
		}
	}
}

func moveTo(s engine.Spec) engine.Effect {
	to := s.Get("value").Name()
	if strings.HasPrefix(to, "$") {
		s.Get("value").Warn("Use a conditional for each destination.",
			"move_to takes its value literally, as the name of a location")
	}
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		from := e.Location()
		if (from == "" || c.State.Schema.Space.Leads(c.State.Meter, from, to)) && c.Admits(e, to) {
			c.State.Move(e, to)
			engine.NoteFields(c, event.Text("entity", e.ID()), event.TextOrNull("moved_from", from), event.Text("moved_to", to))
		}
		return nil
	})
}

func kill(engine.Spec) engine.Effect {
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		c.State.Kill(e)
		c.Note(map[string]any{"entity": e.ID(), "killed": true})
		return nil
	})
}

func despawn(engine.Spec) engine.Effect {
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		if c.Despawn(e) {
			c.Note(map[string]any{"entity": e.ID(), "despawned": true})
			c.Emit(event.Event{
				Type: "entity_despawned", ActorID: state.ID(c.Actor), TargetID: e.ID(),
				Data:      map[string]any{"entity_name": e.Name(), "entity_type": e.Type().Name},
				Narrative: e.Name() + " is gone.",
			})
		}
		return nil
	})
}

func spawn(s engine.Spec) engine.Effect {
	v := s.Get("value")
	id := v.Get("entity_id").NewEntity()
	name, location := v.Get("name").Text(id), v.Get("location").Text("")
	overrides := map[string]any{}
	for key, n := range v.Get("property_overrides").Members() {
		overrides[key] = n.Stored()
	}
	kind := v.Get("template").KnownType(v.Get("template").Name())
	return func(c *engine.Context, _ engine.Target) error {
		if kind == nil {
			return &engine.Drop{Reason: "unknown_entity_type", Detail: "there is no entity type of that name to spawn"}
		}
		if c.State.Breed(id, name, kind, location, overrides) == nil {
			return nil
		}
		c.Note(map[string]any{"entity": id, "spawned": true, "template": kind.Name})
		c.Emit(event.Event{
			Type: "entity_spawned", ActorID: state.ID(c.Actor),
			Data:      map[string]any{"entity_id": id, "entity_name": name, "template": kind.Name},
			Narrative: name + " appears.",
		})
		return nil
	}
}

func emitEvent(s engine.Spec) engine.Effect {
	operand, description := s.Get("value").Reference(), s.Get("description").Prose()
	return func(c *engine.Context, _ engine.Target) error {
		name, err := operand.Eval(&c.Scope)
		if err == nil {
			name, err = c.State.Plain(name)
		}
		if err != nil {
			return err
		}
		c.Emit(event.Event{
			Type: "custom_event", ActorID: state.ID(c.Actor), TargetID: state.ID(c.Target),
			Data: map[string]any{"event_name": name, "description": description}, Narrative: description,
		})
		return nil
	}
}
