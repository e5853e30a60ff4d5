package differential_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// This file sets aside the differences that README.md lists, and no others.

func drop(from any, keys ...string) {
	if m, ok := from.(object); ok {
		maps.DeleteFunc(m, func(key string, _ any) bool { return slices.Contains(keys, key) })
	}
}

var randomID = regexp.MustCompile(`(spawned_\w+_|content_)[0-9a-f]+`)

// numberRandomIDs renames the ids that env-kernel leaves to chance, in order of first appearance.
func numberRandomIDs(run object) {
	names := map[string]string{}
	for _, key := range []string{"events", "turns", "entities"} {
		text := randomID.ReplaceAllStringFunc(spell(run[key]), func(id string) string {
			names[id] = cmp.Or(names[id], fmt.Sprint("id", len(names)))
			return names[id]
		})
		var renamed any
		_ = json.Unmarshal([]byte(text), &renamed) // it is still JSON
		run[key] = renamed
	}
}

func commonEvents(list any, reordered bool) (kept []any) {
	for _, e := range objects(list) {
		data := e["data"].(object)
		drop(e, "narrative", "timestamp", "event_id")
		drop(data, "narrative")
		changes := objects(data["state_changes"])
		switch e["event_type"] {
		case "action_failed":
			drop(data, "details", "visible_to")
			drop(e, "target_id")
		case "action_corrected":
			drop(data, "visible_to")
			drop(e, "target_id")
		case "effect_dropped":
			drop(data, "detail", "path")
		case "hand_drew_cards", "hand_card_passed", "agent_message":
			drop(data, "visible_to")
		case "board_pattern_matched":
			drop(data, "cells")
		case "board_mark_placed":
			if data["reason"] == "board_full" {
				drop(data, "fallback")
			}
		case "derived_fact":
			changes = append(changes, data)
		}
		for _, change := range changes {
			drop(change, "card_ids", "card_id", "card_passed")
		}
		drop(data["details"], "_action_params", "target_id", "speech")
		kept = append(kept, e)
	}
	if reordered {
		moment := func(e any) string {
			return fmt.Sprintf("%09v %v", e.(object)["round_number"], e.(object)["event_type"])
		}
		slices.SortStableFunc(kept, func(a, b any) int { return cmp.Compare(moment(a), moment(b)) })
	}
	return kept
}

// What env-kernel shows in only one kind of phase, and this engine in both.
var (
	sequentialOnly = []string{
		"location_info", "inventory", "ground_items", "goals", "skills", "available_recipes", "social_data",
	}
	simultaneousOnly = []string{"your_recent_actions", "time_context"}
)

func commonPerception(ours, theirs object) {
	if _, simultaneous := theirs["world_brief"]; simultaneous {
		drop(ours, sequentialOnly...)
	}
	for _, key := range simultaneousOnly {
		if theirs[key] == nil {
			drop(ours, key)
		}
	}
	for _, p := range []object{ours, theirs} {
		drop(p, "world_brief", "trends", "world_model_memories", "agent_models", "trade_history", "incoming_messages")
		drop(p["time_context"], "human_summary")
		drop(p["social_data"], "feed_selection")
		if domains, ok := p["domain_data"].(object); ok {
			drop(domains["domain_prediction_market"], "trading_guide")
		}
	}
}
