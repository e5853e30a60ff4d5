package generate

// The parts that add to what a world consists of.

func (g *generator) uses(section string) bool { return g.root[section] != nil }

func (g *generator) resources() {
	g.add("resource_types", g.perhaps(object{"name": "wood"}, object{
		"conservation": false, "discrete": false, "initial_supply": 50, "max_value": 12,
	}))
	for _, id := range g.players {
		g.add("resource_holdings", object{"resource": "wood", "entity_id": id, "amount": g.between(0, 9)})
	}
	moving := func(target string) object {
		return object{"operation": "transfer_resource", "resource": "wood", "target": target, "value": g.between(1, 3)}
	}
	g.aimed(g.action("lend", moving("target")))
	g.effects = append(g.effects, func() object { return moving(g.word("bank", "pool:wood")) })
	g.tests = append(g.tests, func() object { return object{"operator": "has_resource", "resource": "wood", "value": 2} })
	g.ending("resource_exhausted", func() object { return object{"resource": "wood"} })
}

func (g *generator) relations() {
	if !g.chance(4) {
		g.add("relation_types", g.perhaps(object{"name": "trust"}, object{"symmetric": true, "default_value": 0.1}))
	}
	g.add("initial_relations",
		object{"from_entity": g.players[0], "to_entity": g.players[1], "relation": "trust", "value": 2})
	g.aimed(g.action("greet", object{
		"operation": g.pick("set_relation", "modify_relation"), "relation_type": "trust", "value": g.pick(0.4, -0.7, 3),
	}))
	g.effects = append(g.effects, func() object { return effect("add", "score", "$neighbor_count($actor.id, trust)") })
}

var places = []string{"mill", "ford", "hill", "cave"}

func (g *generator) space() {
	g.root["spatial"] = object{"type": "graph", "nodes": places, "edges": list{
		list{"mill", "ford"}, object{"from": "ford", "to": "hill", "weight": g.pick(1, 2)}, list{"hill", "cave"},
	}}
	g.roaming()
	g.add("visibility_rules", g.perhaps(object{"observer_type": "player"}, object{
		"max_range": g.between(1, 2), "requires_same_location": g.chance(3),
		"visible_properties": object{"player": list{"hp", "score"}}, "visible_entity_types": list{"player"},
	}))
}

func (g *generator) roaming() {
	if g.parameters["roam"] != nil {
		return
	}
	g.eachPlayer(func(e, _ object) { e["location_id"] = g.word(places...) })
	moving := func() object { return effect("move_to", "", g.word(places...)) }
	g.action("roam", moving())
	g.effects = append(g.effects, moving, moving)
	g.tests = append(g.tests, func() object { return object{"operator": "at_location", "value": g.word(places...)} })
}

func (g *generator) factions() {
	reds := g.perhaps(object{"id": "reds", "member_ids": g.players[:1]}, object{"parent": g.pick("blues", "crown")})
	blues := g.perhaps(object{"id": "blues", "member_ids": g.players[1:]}, object{"parent": g.pick("reds", "crown")})
	g.add("factions", reds, blues)
	g.aimed(g.action("aid", with(effect("add", "hp", 1), object{"target": "faction:blues"})))["preconditions"] = list{
		object{"operator": g.pick("same_faction", "different_faction")},
	}
	g.ending("faction_win", func() object { return g.perhaps(object{}, object{"rule": "majority", "threshold_pct": 70}) })
}

func (g *generator) physics() {
	g.root["physics"] = object{"params": object{"k": 0.3}, "variables": list{object{
		"name": "heat", "value": 9, "min": 0, "rate": "1 - k*heat",
	}}}
	g.add("derived_rules", object{
		"name": "stoke", "when": "$state.entities.bank.level > 5",
		"then": list{with(effect(g.word("add", "set", "multiply"), g.word("heat", "k"), 1.5), object{"target": "physics"})},
	})
}

func (g *generator) population() {
	blow := object{"operation": g.pick("kill", "kill", "despawn_entity"), "target": "target"}
	blow["condition"] = object{"expr": "$target.hp < 12 && $target.id != $actor.id"}
	g.aimed(g.action("strike", with(effect("subtract", "hp", 4), object{"target": "target"}), blow))
	g.action("build", effect("spawn_entity", "", object{"template": "thing", "entity_id": "hut", "name": "Hut"}))
	g.ending("entity_count", func() object { return object{"entity_type": "player", "count": g.between(1, 2)} })
	g.ending("all_dead", func() object { return object{"entity_type": "player"} })
}

func (g *generator) calendar() {
	if !g.continuous {
		g.perhaps(with(g.temporal, object{"round_duration_seconds": g.pick(5, 90, 3600, 86400, 1209600)}),
			object{"time_unit_label": "season", "sim_start_iso": "2030-01-01T00:00:00Z"})
	}
}

func (g *generator) tokens() {
	token := func() object {
		if g.chance(4) {
			return effect(g.word("grant_token", "consume_token"), "", "key")
		}
		return effect(g.word("grant_token", "consume_token"), g.word("key", "gem"), g.pick(nil, 2, "$random(0, 2)"))
	}
	track := func() object {
		return g.perhaps(effect("advance_track", "lap", g.pick(1, -2, 0, "$dice(1, 6)")),
			object{"condition": object{"field": "ring_length", "operator": "lte", "value": 7}})
	}
	g.action("collect", token(), track())
	g.effects = append(g.effects, token, track)
	g.tests = append(g.tests, func() object { return object{"expr": "$actor._tokens.key >= 1"} })
	g.events = append(g.events, "token_granted", "token_consumed", "track_advanced")
}

func (g *generator) transfers() {
	one := func() object {
		t := object{"field": "gold", "amount": g.pick(1, 3, "$params.q", "($params.q * 2)", "$min($actor.gold, 4)")}
		if g.chance(2) {
			t = object{"field": "cash", "amount": g.pick(0.1, 60, "($params.q * 0.1)", "($actor.cash / 3)",
				"($params.q ** 2 % 0.7)", "$avg(0.1, 0.2, $params.q)", "$if($params.q * 0.1 == 0.3, 1.1, 2.2)")}
		}
		return g.perhaps(t, object{"source": g.pick("bank", "target", "$actor.id"), "target": g.pick("bank", "actor")})
	}
	pay := g.passing(g.aimed(g.action("pay", g.plain())), "q", 1, 2, 3, 3, 0, 0.5, -1, 40, nil)
	pay["transfers"] = g.some(1, 3, one)
	g.perhaps(pay, object{"resolution_archetype": "skill_check", "effects_on_failure": list{g.plain()}})
	if g.chance(2) {
		order := with(effect("invoke_action", "", object{"action_name": "pay"}), object{"target": "target"})
		g.passing(g.aimed(g.action("order", order)), "q", 1, 2, 50)
	}
}

func (g *generator) votes() {
	g.properties = append(g.properties, object{"name": "votes_received", "type": "int", "default": 0})
	g.aimed(g.action("vote", with(effect("add", "votes_received", 1), object{"target": "target"})))
	if g.chance(2) {
		g.handler("reset_field", g.perhaps(object{"resets": object{"flag": false, "votes_received": 0}},
			object{"target_type": "player"}))
	}
	for range 8 {
		g.ending("vote_threshold", func() object {
			return g.perhaps(object{"entity_type": "player"}, object{
				"threshold_pct": g.pick(20, 40, 60), "min_total_votes": g.between(2, 4), "require_unique_max": true,
				"tie_break": g.pick("random", "highest_property", "first_alphabetical"), "tie_break_property": "skill",
			})
		})
	}
}

func (g *generator) roles() {
	g.properties = append(g.properties, object{"name": "role", "type": "string", "hidden": g.chance(2)})
	g.handler("assign_properties", g.perhaps(object{"assignments": list{
		object{"property": "role", "values": list{"wolf", "sheep", "sheep"}},
		object{"property": "seat", "values": list{1, 2}},
	}}, object{"shuffle": true, "entity_type": "player"}))
	g.tests = append(g.tests, func() object { return object{"expr": "$actor.role == 'wolf'"} })
	g.effects = append(g.effects, func() object { return effect("set", "role", "shepherd") })
}

func (g *generator) crafts() {
	g.roaming()
	g.add("skill_definitions", g.perhaps(object{"name": "smith"}, object{"max_level": 2.5, "default_level": 1}))
	g.add("initial_skills",
		object{"entity_id": g.player(), "skill": "smith", "level": g.between(0, 3), "xp": g.pick(0, 14)})
	mine := object{"name": "mine", "outputs": list{
		g.perhaps(object{"item_type": "ore"}, object{"quantity": 3, "stackable": true, "item_name": "Ore"}),
	}}
	forge := g.perhaps(object{
		"name": "forge", "inputs": list{object{"item_type": "ore", "quantity": g.between(1, 2)}},
		"outputs": list{object{"item_type": "blade", "item_id_prefix": "edge"}},
	}, object{"required_skill": "smith", "required_skill_level": 1, "skill_xp_award": "smith", "skill_xp_amount": 12})
	if g.uses("resource_types") {
		g.perhaps(mine, object{"resource_outputs": list{object{"resource": "wood", "amount": 1.5}}})
		g.perhaps(forge, object{"resource_inputs": list{object{"resource": "wood"}}, "location_required": "mill"})
	}
	g.add("recipes", mine, forge)
	item := func(operations ...string) object {
		return effect(g.word(operations...), "", g.word("ore_1", "ore_1", "ore_2", "edge_3"))
	}
	g.action("make", effect("craft_item", "", "mine"), effect("craft_item", "", "forge"))
	g.aimed(g.action("swap", item("give_item", "take_item"), item("drop_item", "pickup_item")))
	g.effects = append(g.effects,
		func() object { return item("drop_item", "pickup_item") },
		func() object { return effect("craft_item", "", g.word("mine", "forge")) },
		func() object { return effect("award_xp", g.word("smith", "lore"), g.pick(nil, 7, 35)) })
	g.tests = append(g.tests, func() object {
		return g.pick(
			object{"operator": "has_item", "value": "ore_1"}, object{"operator": "has_item_type", "value": "ore"},
			object{"operator": "has_recipe", "value": "forge"}, object{"operator": "inventory_not_full"},
			object{"operator": "skill_gte", "field": "smith", "value": 1},
		).(object)
	})
	g.events = append(g.events, "item_crafted", "skill_level_up")
}

func (g *generator) goals() {
	conditions := list{
		object{"check_type": "property_gte", "field": "score", "value": g.between(0, 4)},
		object{"check_type": "property_lte", "field": "level", "subject": "bank", "value": 8},
		object{"check_type": "at_location", "value": "ford"},
		object{"check_type": g.pick("entity_alive", "entity_dead"), "subject": g.player()},
		object{"check_type": "relation_gte", "subject": g.player(), "field": "trust", "value": 0},
		object{"check_type": "has_item_type", "value": "ore"}, object{"check_type": "has_item", "value": "ore_2"},
		object{"check_type": "skill_gte", "field": "smith", "value": 1},
	}
	if g.uses("resource_types") {
		conditions = append(conditions, object{"check_type": "has_resource", "field": "wood", "value": 4})
	}
	condition := func() object { return g.pick(conditions[:g.between(1, len(conditions))]...).(object) }
	for _, id := range g.players {
		g.add("goals", g.some(1, 2, func() object {
			goal := object{"id": g.word("rise", "rest"), "owner_id": id, "conditions": g.some(1, 2, condition)}
			return g.perhaps(goal, object{"description": "Do well.", "priority": 3})
		})...)
	}
	if g.continuous { // where env-kernel never looks at them
		delete(g.root, "goals")
	}
	g.events = append(g.events, "goal_completed")
	for range 4 {
		g.ending("all_goals_complete", func() object { return g.perhaps(object{}, object{"entity_type": "player"}) })
	}
}

func (g *generator) locations() {
	g.roaming()
	for _, id := range places[:3] {
		place := g.perhaps(object{"id": id}, object{
			"name": "The " + id, "description": "A place.", "properties": object{"wet": true},
			"entry_requirements": list{object{"property": "gold", "operator": g.comparison(), "value": g.between(4, 9)}},
		})
		if !g.simultaneous {
			place["tick_effects"] = g.some(0, 2, func() object {
				tick := object{"property_name": g.pick("hp", "gold", "chill", "mood"), "value": g.pick(1, 2.5, 0)}
				return g.perhaps(tick, object{"operation": "subtract", "entity_type": g.pick("player", "thing")})
			})
		}
		g.add("location_definitions", place)
	}
	g.events = append(g.events, "location_effect")
}

func (g *generator) dynamics() {
	drift := func(name string) object {
		on := g.pick(object{"target_type": "player", "property_field": "score"},
			object{"target_type": "thing", "property_field": g.pick("level", "wear")}).(object)
		return g.perhaps(with(on, object{
			"name": name, "drift_type": g.pick("linear", "sinusoidal", "random_walk", "mean_revert"),
			"rate": g.pick(0.25, -0.5), "amplitude": 2, "variance": 0.7,
		}), object{
			"mean": 4, "period": 7, "min_value": -1, "max_value": 9, "active": g.chance(2),
			"condition": g.pick(object{"type": g.pick("round_gte", "round_lte"), "value": 3},
				object{"type": g.pick("entity_count_above", "entity_count_below"), "entity_type": "thing", "threshold": 2}),
		})
	}
	things := func(more object) object { return with(object{"entity_type": "thing", "property": "level"}, more) }
	spawn := g.pick(
		object{"condition_params": object{"threshold": 4}},
		object{"condition_type": "round_interval", "condition_params": object{"interval": 2}},
		object{"condition_type": "property_threshold", "condition_params": things(object{"operator": "gt", "value": 5.5})},
	).(object)
	g.root["property_dynamics"] = g.perhaps(object{"drift_rules": list{drift("tide"), drift("wind")}}, object{
		"spawn_rules": list{g.perhaps(with(spawn, object{"name": "grow", "spawn_type": "thing"}), object{
			"cooldown": 2, "spawn_count": 2, "spawn_location": "ford", "property_overrides": object{"level": 1},
		})},
		"cascade_rules": list{g.perhaps(object{
			"name": "storm", "condition_type": g.pick("property_avg_below", "property_avg_above", "entity_count_below"),
			"condition_params": things(object{"threshold": 5.2}),
			"activate_rules":   list{"wind"}, "deactivate_rules": list{"tide"},
		}, object{"duration": 2, "cooldown": 3})},
	})
	g.events = append(g.events, "environment_change")
}

func (g *generator) social() {
	if g.continuous {
		return
	}
	g.root["social_config"] = g.perhaps(object{"enabled": true}, object{
		"viral_model": "threshold_model", "spread_probability": 0.8, "reputation_enabled": false,
	})
	g.aimed(g.action("follow", object{"operation": "follow_entity"}, effect("post_content", "", "hello")))
	g.aimed(g.action("snub", object{"operation": "unfollow_entity"}, effect("react_content", "like", "none"),
		effect("share_content", "", "none")))
}
