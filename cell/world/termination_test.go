package world_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestTerminations(t *testing.T) {
	// Each round ann hurts a and scores for b. In round 2 she kills c, and in
	// round 3 she does nothing more, ever.
	const arena = `"rounds": 9,
		"entities": [{"id": "ann", "entity_type": "hero"},
			{"id": "a", "entity_type": "foe", "properties": {"hp": 2, "score": 2, "out": true}},
			{"id": "b", "entity_type": "foe", "properties": {"hp": 5, "score": 0}},
			{"id": "c", "entity_type": "foe", "properties": {"hp": 1, "score": 9}},
			{"id": "box", "entity_type": "thing", "alive": false}],
		"factions": [{"id": "x", "member_ids": ["ann", "a"]}, {"id": "y", "member_ids": ["c"]}],
		"resource_types": [{"name": "none"}, {"name": "some", "initial_supply": 1}],
		"actions": [{"name": "go", "actor_type": "hero", "preconditions": [{"expr": "$state.temporal.current_round < 3"}], "effects_on_success": [
			{"operation": "subtract", "target": "a", "field": "hp", "value": 1}, {"operation": "add", "target": "b", "field": "score", "value": 1},
			{"operation": "kill", "target": "c", "condition": {"expr": "$state.temporal.current_round == 2"}}]}]`
	const never = "never"
	for _, test := range []struct{ check, params, want string }{ // want is the round, then any winner
		{"expr", `"expr": "$actor.hp > 0"`, never},
		{"round_limit", `"max_rounds": 4`, "4"},
		{" Max_Rounds_Reached", `"rounds": 3`, "3"},
		{"max_rounds", `"rounds": 1, "expr": "$count(foe, alive) == 2"`, "2"},
		{"all_dead", `"entity_type": "thing"`, "1"},
		{"all_dead", `"entity_type": "foe"`, never},
		{"all_dead", ``, never},
		{"entity_count", `"entity_type": "foe", "count": 2`, "2"},
		{"entity_count", `"entity_type": "foe", "min_property": "hp", "min_value": 2`, "1"},
		{"last_one_standing", `"entity_type": "foe"`, never},
		{"last_one_standing", `"entity_type": "foe", "exclude_when": "out"`, "2 b"},
		{"first_to_score", `"entity_type": "foe", "target": 2`, "1 c"},
		{"first_to_score", `"entity_type": "foe", "target": "$entity(a).score", "expr": "!$entity(c).alive"`, "2 a"},
		{"first_to_score", `"entity_type": "foe", "target": 10`, never},
		{"score_after_n_rounds", `"entity_type": "foe", "after_rounds": 3`, "3 c"},
		{"property_threshold", `"entity_type": "foe", "property": "hp", "operator": "<="`, "2"},
		{"property_threshold", `"entity_type": "foe", "property": "nope"`, "1"},
		{"count_property", `"entity_type": "foe", "property": "score", "operator": "eq", "value": 2, "min_count": 2`, "2"},
		{"count_property", `"entity_type": "foe", "property": "hp", "value": 1, "max_count": 1`, "2 b"},
		{"count_property", `"entity_type": "foe", "property": "hp", "value": 6`, never},
		{"entity_property_count", `"entity_type": "foe", "property": "hp", "expected_value": 1, "max_count": 0`, "2"},
		{"resource_exhausted", `"resource": "none"`, "1"},
		{"resource_exhausted", `"resource": "some"`, never},
		{"event_triggered", `"event_type": "action_resolved", "count": 2`, "2"},
		{"event_triggered", `"event_type": "simulation_start"`, never},
		{"rounds_idle", ``, "5"},
		{"faction_win", ``, "2"},
		{"faction_win", `"rule": "majority"`, "1"},
		{"faction_win", `"rule": "majority", "threshold_pct": 100`, never},
		{"bankruptcy", `"entity_type": "foe", "money_property": "hp"`, "2 b"},
		{"bankruptcy", `"entity_type": "foe", "money_property": "score", "min_money": 5`, "1 c"},
		{"bankruptcy", `"entity_type": "hero", "money_property": "hp"`, never},
		{"compound_and", ``, "5"},
		{"compound_or", ``, "2"},
	} {
		w := play(t, arena+fmt.Sprintf(`, "until": {"name": "end", "check_type": %q, "params": {%s},
			"sub_conditions": [{"check_type": "rounds_idle"}, {"check_type": "faction_win"}]}`, test.check, test.params))
		got := strings.TrimSpace(fmt.Sprint(w.Round(), " ", w.Winner()))
		if w.TerminatedBy() == "" {
			got = never
		}
		if got != test.want {
			t.Errorf("%s {%s}: got %q, want %q", test.check, test.params, got, test.want)
		}
	}
}
