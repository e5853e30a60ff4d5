package generate

import (
	"fmt"
	"maps"
)

// The parts that are about what agents and expressions can find out.

func (g *generator) talk() {
	say := g.passing(g.aimed(g.action(Say)), "message_type", nil, "broadcast", "direct")
	g.perhaps(with(say, object{"message_action": true}), object{"broadcast": false})
	g.events = append(g.events, "agent_message")
}

// Say is the name of the action whose decisions should have speech.
const Say = "say"

func (g *generator) grid() {
	if g.parameters["roam"] != nil || g.uses("property_dynamics") {
		return
	}
	cell := func() string { return fmt.Sprint(g.IntN(4), ",", g.IntN(4)) }
	g.root["spatial"] = object{"type": "grid", "width": 4, "height": 4}
	g.eachPlayer(func(e, _ object) { e["location_id"] = cell() })
	g.effects = append(g.effects, func() object { return effect("move_to", "", cell()) })
	g.add("visibility_rules", g.perhaps(object{"max_range": g.pick(1, 1.5, 3)},
		object{"see_relations_involving_self": false, "visible_resources": list{"chips"}}))
}

// leaves tests entities from within the tree of a predicate.
func (g *generator) leaves() {
	all := list{
		object{"op": "is_alive"}, object{"op": "at_location", "value": "ford"}, object{"op": "is_adjacent"},
		object{"op": "same_faction"}, object{"op": "different_faction"}, object{"op": "same_org"},
		object{"op": "has_item", "value": "ore_1"}, object{"operator": "has_item_type", "value": "ore"},
		object{"op": "skill_gte", "field": "smith", "value": 1}, object{"op": "has_recipe", "value": "forge"},
		object{"op": "inventory_not_full"}, object{"op": "defined", "left": "$target.seen"},
	}
	if g.parameters["lend"] != nil {
		all = append(all, object{"op": "has_resource", "field": "wood", "value": 3})
	}
	leaf := func() object { return g.perhaps(maps.Clone(g.pick(all...).(object)), object{"subject": "target"}) }
	tree := func() object {
		return g.pick(leaf(), object{"op": "not", "child": leaf()},
			object{"op": g.word("and", "or"), "children": g.some(2, 3, leaf)}).(object)
	}
	guarded := func() object { return with(g.plain(), object{"condition": object{"expr": tree()}}) }
	g.aimed(g.action("probe", g.some(2, 4, guarded)...))
	g.tests = append(g.tests, func() object { return object{"expr": tree()} })
}

func (g *generator) queries() {
	g.root["runtime_parameters"] = list{object{"name": "start", "default": g.between(1, 9)}}
	g.eachPlayer(func(_, properties object) { g.perhaps(properties, object{"score": "$lookup(runtime, start)"}) })
	asked := list{
		"$len($entities_of(player))", "$find_first(player, flag)", "$max_of(player, hp) - $min_of(player, gold)",
		"$avg($actor.hp, $actor.gold, 2)", "$abs($actor.score - 4) ** 2", "$first($actor.missing, $actor.mood)",
		"$any($actor.flag, false)", "$all($actor.flag, true)", "$in($actor.mood, ['calm', 'sly'])",
		"$entity(bank).level", "$result.magnitude", "$result.success_degree", "$params.n", "$actor.gold / $actor.score",
		"$random_choice($alive_of(player))", object{"expr": "1 < $actor.gold <= 8 and not $actor.flag"},
	}
	if g.parameters["roam"] != nil && g.uses("spatial") {
		asked = append(asked, "$distance($actor.location_id, cave)", "$shortest_path(mill, $actor.location_id)",
			"$len($within_range($actor.location_id, 1))", "$len($adjacent_entities(ford))", "$path_exists(mill, cave)")
	}
	question := func() object { return effect("set", "answer", g.pick(asked...)) }
	g.action("ponder", question(), question())
	g.effects = append(g.effects, question)
	g.tests = append(g.tests, func() object {
		return object{"expr": object{"op": g.word("and", "or"), "children": list{
			g.predicate(), object{"op": "not", "child": object{"op": "lt", "left": "$actor.hp", "right": 8}},
		}}}
	})
}
