package world_test

import (
	"fmt"

	"pgregory.net/rapid"
)

type object = map[string]any

// A drawer makes up the parts of a template. Its rules never read the hidden
// property `pin` except to write it again, so nothing else may depend on it.
type drawer struct{ t *rapid.T }

func oneOf[T any](d drawer, options ...T) T { return rapid.SampledFrom(options).Draw(d.t, "") }

func (d drawer) upTo(n int) int { return rapid.IntRange(0, n).Draw(d.t, "") }

func (d drawer) chance() bool { return d.upTo(3) == 3 }

func (d drawer) list(least, most int, item func(i int) object) []object {
	items := make([]object, least+d.upTo(most-least))
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func (d drawer) id() string    { return oneOf(d, "e0", "e1", "e2") }
func (d drawer) kind() string  { return oneOf(d, "cat", "dog") }
func (d drawer) place() string { return oneOf(d, "0,0", "0,1", "2,2") }

func (d drawer) number() string {
	return oneOf(d, "$actor.x", "$target.x", "$random(1, 6)", "$dice(2, 4)", "$random_float(0, 3)",
		"$state.physics.values.v", "$count(cat, alive)",
		"$sum_of(dog, x)", "$first($params.amount, 2)", "$result.magnitude",
		"$neighbor_count(e0, likes)", "$len($within_range('0,0', 1))",
		"$state.resources.coin.e1", "$first($last_event.round, $len($last_event))")
}

func (d drawer) predicate() string {
	return d.number() + oneOf(d, " > ", " <= ", " != ") + oneOf(d, "1", "3", d.number())
}

func (d drawer) effects(depth int) []object {
	return d.list(1, 3, func(int) object {
		e := d.effect(depth)
		if e["target"] == nil {
			e["target"] = oneOf(d, "actor", "actor", "target", "all_others", "role:cat",
				"faction:f", d.id(), "$random_choice($entities_of(dog))")
		}
		if d.chance() {
			e["condition"] = object{"expr": d.predicate()}
		}
		return e
	})
}

func (d drawer) effect(depth int) object {
	simple := []object{
		{
			"operation": oneOf(d, "add", "set", "subtract"), "field": oneOf(d, "x", "budget", "y"),
			"value": d.number() + oneOf(d, "", " / 3", " - 4"),
		},
		{"operation": "add", "field": "pin", "value": oneOf(d, "$random(1, 9)", "$entity(e0).pin", "$params.nope")},
		{"operation": "multiply", "target": "physics", "field": oneOf(d, "v", "k"), "value": 0.5},
		{"operation": "transfer_resource", "resource": "coin", "value": 2},
		{"operation": "modify_relation", "relation_type": "likes", "value": 0.3},
		{"operation": "move_to", "value": d.place()},
		{"operation": "emit_event", "value": "ping"},
		{"operation": "place_on_board"},
		{
			"operation": "spawn_entity", "value": object{
				"template": d.kind(), "entity_id": oneOf(d, "e2", "new"), "location": d.place(),
			},
		},
		{"operation": oneOf(d, "kill", "despawn_entity", "reset_board"), "target": "target"},
	}
	if depth == 0 || !d.chance() {
		return oneOf(d, simple...)
	}
	inner := d.effects(depth - 1)
	return oneOf(d,
		object{"operation": "conditional", "value": object{"if_expr": d.predicate(), "then": inner}},
		object{"operation": "for_each", "value": object{"in": "$alive_of(cat)", "effects": inner}},
		object{"operation": "sequence", "value": object{"steps": []object{{"name": "s", "effect": inner[0]}}}},
	)
}

func (d drawer) action(i int) object {
	a := object{
		"name": []string{"buy_yes", "end_turn", "argue_for", "buy_no", "wait"}[i], "actor_type": []string{"cat", "dog"}[i%2],
		"resolution_archetype": oneOf(d, "deterministic", "skill_check", "contest", "cpmm"),
		"effects_on_success":   d.effects(1), "effects_on_failure": d.effects(0),
		"cooldown_rounds": d.upTo(1), "message_action": d.chance(), "broadcast": !d.chance(), "duration": oneOf(d, 0.7, 1.0),
	}
	if d.chance() {
		a["target_type"] = d.kind()
	}
	if d.chance() {
		a["preconditions"] = []object{{"expr": d.predicate()}}
	}
	if d.chance() {
		a[oneOf(d, "locks_actions", "unlocks_actions")], a["requires_action"] = []string{"wait"}, oneOf(d, "", "buy_yes")
	}
	return a
}

// template returns a function that writes the drawn template with given secrets.
func (d drawer) template() func(pin float64) []byte {
	properties := []object{
		{"name": "x", "default": 1, "max_value": 50}, {"name": "budget", "default": 40},
		{"name": "pin", "hidden": true, "default": 0},
	}
	entities := d.list(3, 5, func(i int) object {
		return object{"id": fmt.Sprint("e", i), "entity_type": d.kind(), "location_id": d.place()}
	})
	template := object{
		"entity_types": []object{{"name": "cat", "properties": properties}, {"name": "dog", "properties": properties}},
		"entities":     entities,
		"actions":      d.list(2, 5, d.action),
		"spatial": oneOf(d, object{}, object{"type": "grid"},
			object{"type": "graph", "edges": [][]string{{"0,0", "0,1"}, {"0,1", "2,2"}}}),
		"factions": []object{{"id": "f", "member_ids": []string{"e0", d.id()}}},
		"physics": object{"params": object{"k": 0.3}, "variables": []object{
			{"name": "v", "value": 2, "rate": "sin(t) + s/9 - k*v", "writeback": object{"entity_type": "dog", "property": "w"}},
			{"name": "s", "source": object{"entity_type": "cat", "property": "x"}},
		}},
		"resource_types":    []object{{"name": "coin"}},
		"resource_holdings": []object{{"resource": "coin", "entity_id": d.id(), "amount": 9}},
		"relation_types":    []object{{"name": "likes", "symmetric": d.chance()}},
		"visibility_rules": d.list(0, 1, func(int) object {
			return object{"max_range": d.upTo(2), "visible_properties": object{"cat": []string{"x", "pin"}}}
		}),
		"domain_modules": d.list(0, 2, func(int) object {
			return oneOf(d,
				object{
					"name": "board", "params": object{"rows": 2, "cols": 3, "auto_marks": []string{"X", "O"}, "piece_property": "pin"},
				},
				object{
					"name": "turn_manager", "params": object{
						"strategy": "random_per_round", "advance_on_actions": []string{"buy_yes", "end_turn"},
						"extra_turn_event": "custom_event", "max_extra_turns": 1,
					},
				},
				object{"name": "prediction_market", "params": object{"initial_positions": object{"ratio": 0.7}}})
		}),
		"triggers": d.list(0, 2, func(int) object {
			return object{
				"when":    oneOf(d, "round_end", "custom_event", "action_resolved", "derived_fact"),
				"effects": d.effects(0), "cooldown_rounds": d.upTo(2), "once": d.chance(),
			}
		}),
		"derived_rules": d.list(0, 1, func(int) object {
			return object{
				"for_each": "$alive_of(dog)", "when": d.predicate(), "then": d.effects(0), "once_per_entity": d.chance(),
			}
		}),
		"termination_conditions": []object{oneOf(d,
			object{"check_type": "rounds_idle", "params": object{"max_idle_rounds": 2}},
			object{"check_type": "event_triggered", "params": object{"event_type": "custom_event", "count": 4}},
			object{"check_type": "first_to_score", "params": object{"entity_type": "cat", "property": "x", "target": 20}})},
		"temporal": object{
			"max_rounds": 4, "mode": oneOf(d, "discrete", "discrete", "continuous"), "continuous": object{"max_time": 3},
			"phases": d.list(1, 2, func(int) object {
				return object{
					"initiative_type": oneOf(d, "fixed", "random", "round_robin_shuffle"),
					"resolution_mode": oneOf(d, "sequential", "simultaneous"),
				}
			}),
		},
	}
	return func(pin float64) []byte {
		for i, e := range entities {
			e["properties"] = object{"pin": pin + float64(i), "position": []int{i % 2, i / 2}}
		}
		return encode(d.t, template)
	}
}
