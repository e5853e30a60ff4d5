package generate

import "fmt"

// The parts that add a module or a phase handler.

func (g *generator) deck() {
	card := func() object {
		return g.perhaps(object{"text": g.word("Rain", "Sun", "Fog")},
			object{g.word("effect", "effects"): g.some(1, 2, g.plain), "keep_until_used": true})
	}
	g.module("deck", g.perhaps(object{"id": "fate", "cards": g.some(1, 6, card)}, object{
		"seed": g.IntN(50), "shuffle": g.chance(2), "consume_on_draw": true, "reshuffle_on_empty": g.chance(2),
	}))
	drawing := func() object { return effect("draw_from_deck", "fate", nil) }
	g.action("draw", drawing())
	g.passing(g.action("spend", effect("use_held_card", "fate", nil)), "card_idx", nil, 0, 1)
	g.effects, g.events = append(g.effects, drawing), append(g.events, "deck_card_drawn")
}

func (g *generator) hand() {
	if g.continuous { // where env-kernel never deals
		return
	}
	names, catalog := []string{"jab", "guard", "feint"}, list{}
	for _, id := range names {
		catalog = append(catalog, g.perhaps(object{"id": id},
			object{"name": "The " + id, "cost": 1, "description": "A move.", "effects": g.some(1, 2, g.plain)}))
	}
	g.module("hand", g.perhaps(object{
		"card_catalog": catalog, "starting_hand": g.between(0, 4),
		"starting_deck": list{g.pick("jab×3", "jab x 2", "jab"), object{"card_id": "guard", "count": 2}, "feint"},
	}, object{"seed": g.IntN(50), "max_hand_size": g.between(2, 4)}))
	drawing := func() object { return effect("draw_to_hand", "", g.pick(nil, 2, "$random(0, 3)")) }
	for _, operation := range []string{"play_card", "discard_from_hand", "pass_card"} {
		a := g.aimed(g.action(operation+"_now", effect(operation, "", "$params.card"), drawing()))
		g.passing(a, "card", "jab", "jab", "guard", "feint", "joker", nil)
	}
	g.effects = append(g.effects, drawing, func() object { return effect("play_card", "hand", g.word(names...)) })
	g.events = append(g.events, "hand_dealt", "hand_played_card", "hand_card_passed", "hand_drew_cards")
}

func (g *generator) slots() {
	slot := func(id string) object {
		return g.perhaps(object{"id": id}, object{"capacity": 2, "description": "Work.", "reward": g.some(1, 2, g.plain)})
	}
	g.module("slots", g.perhaps(object{"slots": list{slot("field"), slot("quarry")}}, object{"reset_on": "manual"}))
	g.passing(g.action("work", effect("claim_slot", "", "$params.slot")), "slot", "field", "quarry", "moon", nil)
	g.action("leave", effect("release_slot", "slots", g.word("field", "quarry")))
	g.events = append(g.events, "slot_claimed", "slots_reset")
}

func (g *generator) poker() {
	g.add("resource_types", object{"name": "chips", "conservation": false, "discrete": false})
	for _, id := range g.players {
		g.add("resource_holdings", object{"resource": "chips", "entity_id": id, "amount": g.between(3, 40)})
	}
	g.thing("card_deck", object{})
	g.thing("table", object{})
	pot := g.perhaps(object{}, object{"pot_entity": "table"})
	if !g.chance(4) {
		g.handler("reset_deck", object{"target_type": "player", "community_entity": "table"})
	}
	g.handler("collect_antes", g.perhaps(with(object{"amount": g.between(1, 9)}, pot), object{"source_type": "player"}))
	g.handler("card_deal", g.perhaps(object{}, object{"count": g.between(1, 5), "recipient_type": "player"}))
	g.handler("community_cards", g.perhaps(object{}, object{"count": g.between(0, 5)}))
	// The engines rank hands differently, so only one is ever shown.
	g.eachPlayer(func(e, properties object) { properties["folded"] = e["id"] != g.players[0] })
	g.handler("poker_showdown", g.perhaps(pot, object{"player_type": "player"}))
}

func (g *generator) securities() {
	g.eachPlayer(func(_, properties object) { properties["cash"] = 5000 })
	g.module("securities_trading", g.perhaps(object{}, object{
		"initial_price": 37.5, "liquidity": 900, "ticker": "ORE", "allow_short": true, "drift_per_round": 0.01,
		"price_history_seed": list{20, 21.5, 19},
	}))
	g.passing(g.action("buy"), "amount", nil, nil, 1, 0.25)["resolution_archetype"] = "market_impact"
	g.passing(g.action("sell"), "amount", nil, nil, 0.5, 30)["resolution_archetype"] = "market_impact"
	g.events = append(g.events, "trade_executed", "market_tick")
}

func (g *generator) prediction() {
	g.eachPlayer(func(_, properties object) { properties["budget"] = 400 })
	g.module("prediction_market",
		g.perhaps(object{"question": "Rain?"}, object{"initial_price": 0.3, "trading_fee": 0.02}))
	for _, name := range []string{"buy_yes", "buy_no"} {
		g.passing(g.action(name), "amount", nil, 5, 12.5)["resolution_archetype"] = "cpmm"
	}
}

func (g *generator) turns() {
	if g.parameters["strike"] == nil && !g.continuous { // env-kernel waits for the dead
		g.module("turn_manager", object{"advance_on_actions": list{}, "actions_per_turn": g.between(1, 2)})
	}
}

func (g *generator) board() {
	switch g.IntN(4) {
	case 0:
		g.marks()
	case 1:
		g.ring()
	default:
		g.pieces()
	}
}

func (g *generator) marks() {
	g.module("board", object{"rows": 3, "cols": 3, "auto_marks": list{"X", "O"}})
	g.passing(g.action("mark", effect("place_on_board", "", nil)), "cell", 1, 2, 3, 5, 9, "1,0", list{2, 1})
	g.effects = append(g.effects, func() object {
		return effect("set", "seen", g.word(`$square_empty("1,1")`, `$piece_at("0,0")`))
	})
	g.ending("board_pattern", func() object { return object{} })
	g.handler("setup_placement", g.perhaps(object{}, object{
		"pieces_per_agent": 3, "cells_per_piece": 2, "forbidden_cells": list{list{1, 1}}, "entity_type": "player",
	}))
}

func (g *generator) ring() {
	g.module("board", object{
		"kind": "linear_ring", "spaces": 9, "bear_off_zone": list{6, 8}, "cells": list{object{"name": "Go"}},
		"pieces": object{"pawn": g.perhaps(object{"moves": list{"back_1", "dice_advance", "forward_1", "bear_off"}},
			object{"max_steps": 3, "bear_off_from": list{0, 4}})},
	})
	g.eachPlayer(func(_, properties object) { with(properties, object{"piece_type": "pawn", "position": g.IntN(9)}) })
	g.action("roll", effect("advance_track", "position", "$dice(1, 6)"), effect("set", "seen", "$line_clear(1, 5)"))
}

func (g *generator) pieces() {
	cell := func() string { return fmt.Sprint(g.IntN(4), ",", g.IntN(4)) }
	kinds := object{
		"king": object{"moves": list{"king_step", "castling"}}, "rook": object{"moves": list{"line_ortho"}},
		"queen": object{"moves": list{"line_diag", "line_ortho"}}, "knight": object{"moves": list{"l_shape", "jump_over"}},
		"pawn":  object{"moves": list{"forward_1", "forward_2_first", "diag_capture", "en_passant"}},
		"lance": g.perhaps(object{"moves": list{"forward_n", "back_1"}}, object{"max_steps": 2}),
	}
	g.module("board", object{"rows": 4, "cols": 4, "pieces": kinds})
	placements := list{}
	g.eachPlayer(func(e, properties object) {
		with(properties, object{
			"piece_type": g.word("queen", g.word(sortedKeys(kinds)...)), "side": g.pick("white", "black", "black"),
			"position": cell(), "has_double_stepped": g.chance(2),
		})
		if e["id"] == g.players[0] {
			with(properties, object{"piece_type": "king", "side": "white"})
		}
		placements = append(placements, object{"entity_id": e["id"], "position": cell()})
	})
	if g.chance(3) {
		g.handler("setup_placement", object{"mode": "from_spec", "placements": placements})
	}
	question := g.word("$is_in_check(white)", "$is_in_checkmate(white)", `$is_threatened($params.to, black)`,
		"$line_clear($actor.position, $params.to)")
	move := g.action("move", effect("set", "seen", question), effect("set", "position", "$params.to"))
	g.passing(move, "to", cell(), cell(), cell(), cell(), cell(), cell())
	for range 8 {
		g.ending("checkmate", func() object { return object{} })
	}
}

func (g *generator) machine() {
	var names []string
	for _, a := range g.actions {
		names = append(names, fmt.Sprint(a["name"]))
	}
	transition := func() object {
		return with(g.pick(
			object{"when": fmt.Sprint("rounds_in_state ", g.pick(">=", "==", ">"), " ", g.between(0, 2))},
			object{"when": fmt.Sprint("actions_in_state>=", g.between(1, 4))},
			object{"when": g.pick("all_acted", "all_voted", "always", "all_remaining_called_or_all_in")},
			object{"when": "all_required_acted", "required_actions": list{g.word(names...), "act0"}},
			object{"when": "only_one_remaining", "exclude_when": list{"flag"}},
			object{"when": "entity_property_eq", "entity_id": g.player(), "property": "mood", "value": "wild"},
		).(object), object{"to": g.pick("dawn", "noon", "dusk")})
	}
	states := object{}
	for _, name := range []string{"dawn", "noon", "dusk"} {
		states[name] = g.perhaps(object{"transitions": g.some(1, 3, transition)}, object{
			"actions_allowed": list{"act0", g.word(names...), g.word(names...)},
			"reset_others_on": list{g.word(names...)}, "terminal": g.chance(5),
		})
	}
	g.module("state_machine", g.perhaps(object{"states": states}, object{"initial_state": "noon", "id": "day"}))
	g.events = append(g.events, "state_machine_transition", "state_machine_state_entered")
}
