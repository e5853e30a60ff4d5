package generate

import (
	"fmt"
	"maps"
	"slices"
)

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func effect(operation, field string, v any) object {
	e := object{"operation": operation, "target": "actor"}
	if field != "" {
		e["field"] = field
	}
	if v != nil {
		e["value"] = v
	}
	return e
}

// with adds keys to an object.
func with(to, more object) object {
	maps.Copy(to, more)
	return to
}

func (g *generator) comparison() any { return g.pick("gte", "gt", "lte", "lt", "eq") }

func (g *generator) core() {
	g.temporal = object{"max_rounds": g.between(2, 9)}
	g.root = object{"name": "generated", "temporal": g.temporal, "tables": object{"fees": object{"low": 1, "high": 3}}}
	g.properties = list{
		object{"name": "hp", "type": "float", "default": 10, "min_value": 0, "max_value": 20},
		object{"name": "gold", "type": "int", "default": 8},
		object{"name": "cash", "type": "float", "default": 100.1},
		object{"name": "score", "type": "float", "default": 0},
		object{"name": "skill", "type": "float", "default": 0.5},
		object{"name": "mood", "type": "string", "default": "calm"},
		object{"name": "flag", "type": "bool", "default": false},
	}
	for _, id := range []string{"dee", "ann", "cy", "bob", "eve"}[:g.between(2, 5)] {
		g.players = append(g.players, id)
		g.entities = append(g.entities, object{
			"id": id, "name": g.word("Red ", "blue ", "Green ") + id, "entity_type": "player",
			"properties": g.perhaps(object{}, object{"gold": g.between(0, 12), "skill": g.Float64(), "hp": g.between(1, 20)}),
		})
	}
	g.thing("bank", object{})
	g.events = []string{"round_start", "round_end", "action_skipped", "custom_event", "action_invoked"}
	g.effects = []func() object{g.plain, g.plain, g.guarded, g.branching, g.looping, g.announcing}
	g.tests = []func() object{
		func() object { return object{"expr": g.predicate()} },
		func() object {
			return object{"field": "gold", "operator": g.pick("gte", "lt", "neq"), "value": g.between(2, 12)}
		},
	}
	g.coreEndings()
}

func (g *generator) amount() any {
	return g.pick(1, 2, 0.5, 3.25, "$random(1, 4)", "$dice(2, 3)", "$actor.gold", "$lookup(fees, high)",
		"$random_float(0, 2)", "($actor.hp * 0.1 + $state.temporal.current_round)", "$max($actor.score, 1)",
		object{"expr": "$sum_of(player, gold) % 5"}, "$if($actor.flag, 2, 1)", "$actor.missing")
}

func (g *generator) predicate() string {
	return g.word("$actor.gold >= 3", "$actor.hp > 5 && $actor.score < 9", "!$actor.flag", "$actor.mood == 'calm'",
		"$state.temporal.current_round % 2 == 1", "$state.entities.bank.level > 4 || $actor.flag",
		"$count(player, alive) >= 2")
}

// plain returns an effect that runs no other, and has no condition.
func (g *generator) plain() object {
	switch g.IntN(7) {
	case 0:
		return effect("set", "mood", g.pick("calm", "wild", "$random_choice(calm, sly)"))
	case 1:
		return effect("set", "flag", g.chance(2))
	case 2:
		return with(effect("add", "level", g.amount()), object{"target": "bank"})
	case 3:
		return effect("multiply", "hp", g.pick(0.5, 1.5, 2))
	}
	return effect(g.word("add", "add", "subtract"), g.word("hp", "score", "score", "gold"), g.amount())
}

// simple returns an effect that needs no actor.
func (g *generator) simple() object {
	target, field := g.player(), g.word("score", "gold", "hp")
	if g.chance(3) {
		target, field = "bank", "level"
	}
	return with(effect(g.word("add", "subtract"), field, g.pick(1, 2, "$random(0, 3)")), object{"target": target})
}

func (g *generator) guarded() object {
	e := g.plain()
	return g.perhaps(e, object{
		"condition": g.pick(object{"expr": g.predicate()},
			object{"field": "gold", "operator": g.comparison(), "value": g.between(3, 9)}),
		"scale_by_magnitude": e["field"] != "flag",
	})
}

func (g *generator) branching() object {
	branches := object{"then": g.some(1, 2, g.plain), "else": g.some(0, 1, g.plain)}
	if g.chance(2) {
		branches["if_expr"] = g.predicate()
	} else {
		branches["if_compare"] = list{"$actor.gold", g.pick(">=", "<", "=="), g.between(4, 9)}
	}
	return effect("conditional", "", branches)
}

func (g *generator) looping() object {
	each := effect("add", "score", g.pick(1, "$random(0, 2)"))
	switch g.IntN(3) {
	case 0:
		return with(each, object{"target": g.pick("all", "all_others", "role:player")})
	case 1:
		return effect("sequence", "", object{"steps": list{object{"name": "first", "effect": g.plain()}, g.plain()}})
	}
	each["target"] = "$params.it"
	return effect("for_each", "", object{"in": "$alive_of(player)", "effects": list{each}})
}

func (g *generator) announcing() object {
	return with(effect("emit_event", "", g.word("bell", "horn")), object{"description": "a sound"})
}

func (g *generator) anyEffect() object {
	e := g.effects[g.IntN(len(g.effects))]()
	if e["target"] == "actor" && g.chance(5) {
		e["target"] = g.pick("all", "all_others", g.player(), "$actor", "$actor.id", "bank")
	}
	return e
}

func (g *generator) coreEndings() {
	players := func(params object) object { return with(params, object{"entity_type": "player"}) }
	g.ending("first_to_score", func() object { return players(object{"target": g.between(3, 15)}) })
	g.ending("score_after_n_rounds", func() object { return players(object{"after_rounds": g.between(2, 6)}) })
	g.ending("expr", func() object { return object{"expr": "$state.entities.bank.level > 12"} })
	g.ending("round_limit", func() object { return object{"max_rounds": g.between(3, 7)} })
	g.ending("rounds_idle", func() object { return object{"max_idle_rounds": g.between(1, 3)} })
	g.ending("bankruptcy", func() object { return players(object{"money_property": "gold"}) })
	g.ending("last_one_standing", func() object { return players(object{"exclude_when": "flag"}) })
	g.ending("event_triggered", func() object {
		return object{"event_type": g.word(g.events...), "count": g.between(3, 6)}
	})
	g.ending("property_threshold", func() object {
		return players(object{"property": "score", "operator": g.pick("gte", "gt"), "value": g.between(4, 12)})
	})
	g.ending("count_property", func() object {
		return players(g.perhaps(object{"property": "score", "value": g.between(2, 8)}, object{"min_count": 2}))
	})
	g.ending("entity_property_count", func() object {
		return players(object{"property": "mood", "expected_value": "wild", "min_count": 2})
	})
	for _, check := range []string{"cooperative_win", "cooperative_loss", "world_property_threshold"} {
		g.ending(check, func() object {
			if g.chance(2) {
				return object{"if_expr": "$sum_of(player, score) > 10"}
			}
			return object{"if_compare": list{"$state.entities.bank.level", ">=", g.between(6, 12)}}
		})
	}
	stable := func() object {
		return g.perhaps(object{"property": "hp"}, players(object{"window": g.between(1, 4), "threshold": 0.05}))
	}
	if g.chance(4) { // at most once, since env-kernel keeps one history for each property
		used := false
		g.endings = append(g.endings, func() object {
			params := stable()
			if used {
				params["property"] = "level"
			}
			used = true
			return object{"name": "stable", "check_type": "property_stable", "params": params}
		})
	}
	parts := slices.Clone(g.endings[:4])
	g.endings = append(g.endings, func() object {
		part := func() object { return parts[g.IntN(len(parts))]() }
		check := g.pick("compound_and", "compound_or")
		return object{"name": "both", "check_type": check, "sub_conditions": g.some(2, 2, part)}
	})
}

// commonActions adds actions made of whatever effects and preconditions the other parts have offered.
func (g *generator) commonActions() {
	g.actions = append(g.actions, object{"name": "helper", "effects_on_success": g.some(1, 2, g.plain)})
	g.effects = append(g.effects, func() object { return effect("invoke_action", "", object{"action_name": "helper"}) })
	g.actions = append(g.actions, object{
		"name": "nudge", "effects_on_success": list{with(effect("add", "score", 1), object{"target": "target"})},
	})
	g.effects = append(g.effects, func() object {
		whom := object{"target": g.pick("all_others", "$actor.id", g.player())}
		return with(effect("invoke_action", "", object{"action_name": "nudge"}), whom)
	})
	for i := range g.between(1, 4) {
		a := g.action(fmt.Sprint("act", i), g.some(1, 4, g.anyEffect)...)
		a["preconditions"] = g.some(0, min(i, 1), func() object { return g.tests[g.IntN(len(g.tests))]() })
		if g.chance(3) {
			a["resolution_archetype"] = g.pick("skill_check", "voting", "evidence_chain", "order_book", "deterministic_math")
			a["effects_on_failure"], a["effects_on_partial"] = g.some(0, 2, g.anyEffect), g.some(0, 1, g.anyEffect)
		} else if g.chance(3) {
			g.aimed(a)["resolution_archetype"] = "contest"
		}
		if g.chance(3) {
			g.perhaps(a, object{"sequence_rounds": g.between(1, 3), "interruptible": false, "broadcast": false})
		}
		if g.chance(4) {
			a["parameters"] = list{object{"name": "n", "type": "int", "min": 0, "max": 5, "default": 2}}
			g.passing(a, "n", nil, 1, 9, "3", 2.5)
		}
		if !g.simultaneous && i > 0 && g.chance(3) {
			g.perhaps(a, object{"cooldown_rounds": g.between(1, 2), "requires_action": "act0", "locks_actions": list{"act1"}})
		}
	}
}

func (g *generator) reactions() {
	if !g.Reordered {
		g.events = append(g.events, "action_resolved", "sequence_started", "sequence_completed")
		g.add("triggers", g.some(1, 3, func() object {
			does := g.simple()
			if g.chance(3) {
				does["op"] = does["operation"]
				delete(does, "operation")
			}
			trigger := object{"when": g.word(g.events...), "effects": list{does}}
			return g.perhaps(trigger, object{"cooldown_rounds": 2, "once": g.chance(3)})
		})...)
	}
	if !g.Reordered && g.chance(2) {
		when := g.word("action_resolved", "action_attempted", "action_failed", "action_skipped")
		g.add("triggers", g.perhaps(object{"when": when, "effect": g.some(1, 2, g.anyEffect)},
			object{"filter": object{"success": g.pick(true, list{false})}}))
	}
	for i := range g.between(0, 2) {
		g.add("derived_rules", g.perhaps(object{
			"name": fmt.Sprint("rule", i), "for_each": "$alive_of(player)", "when": g.predicate(),
			"then": g.some(1, 2, g.anyEffect),
		}, object{"once_per_entity": true}))
	}
}
