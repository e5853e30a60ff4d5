package world_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/cellward/cellward/cell/world"
)

func TestLoadErrors(t *testing.T) {
	const effect = "actions[0].effects_on_success[0]"
	rate := func(src string) string {
		return fmt.Sprintf(`"physics": {"variables": [{"name": "x", "rate": %q}]}`, src)
	}
	guard := func(src string) string {
		return fmt.Sprintf(`"do": [{"operation": "kill", "condition": {"expr": %q}}]`, src)
	}
	formula := func(src string) string { return fmt.Sprintf(`"do": [{"field": "hp", "value": %q}]`, src) }
	for _, test := range []struct{ sections, path, mentions string }{
		{`"contract_version": "2.0"`, "contract_version", "2.0"},
		{`"entities": {}`, "entities", "a list"},
		{`"entities": [7]`, "entities[0]", "an object"},
		{`"entities": [{"entity_type": "hero"}]`, "entities[0].id", "required"},
		{`"entities": [{"id": "a", "entity_type": "elf"}]`, "entities[0].entity_type", "elf"},
		{`"entities": [{"id": "a", "entity_type": "foe"}, {"id": "a", "entity_type": "foe"}]`, "entities[1].id", "twice"},
		{`"entities": [{"id": "a", "entity_type": "hero", "properties": {"n": 1.5}}]`, "entities[0].properties.n", "int"},
		{`"entities": [{"id": "a", "entity_type": "hero", "properties": {"hp": true}}]`,
			"entities[0].properties.hp", "float"},
		{`"entities": [{"id": "a", "entity_type": "hero", "properties": {"hp": "$lookup(runtime, x)"}}]`,
			"entities[0].properties.hp", "finds nothing"},
		{`"actions": [{"name": "a", "actor_type": "elf"}]`, "actions[0].actor_type", "elf"},
		{`"actions": [{"name": "a", "target_type": "elf"}]`, "actions[0].target_type", "elf"},
		{`"actions": [{"name": "a", "resolution_archetype": "luck"}]`, "actions[0].resolution_archetype", "luck"},
		{`"actions": [{"name": "a", "preconditions": [{"operator": "near"}]}]`,
			"actions[0].preconditions[0].operator", "near"},
		{`"do": [{"operation": "kill", "target": "owner"}]`, effect + ".target", "owner"},
		{`"do": [{"operation": "transfer_resource", "resource": "gold"}]`, effect + ".resource", "gold"},
		{`"do": [{"operation": "kill", "condition": {"operator": "about"}}]`, effect + ".condition.operator", "about"},
		{`"do": [{"operation": "conditional", "value": {"if_expr": "true", "else": [{"operation": "zap"}]}}]`,
			effect + ".value.else[0].operation", "zap"},
		{`"resource_holdings": [{"resource": "gold", "entity_id": "ann"}]`, "resource_holdings[0].resource", "gold"},
		{`"until": {"check_type": "sudden"}`, "termination_conditions[0].check_type", "sudden"},
		{`"until": {"check_type": "compound_or", "sub_conditions": [{"check_type": "all_dead", "params": {"entity_type": "elf"}}]}`,
			"termination_conditions[0].sub_conditions[0].params.entity_type", "elf"},
		{`"domain_modules": [{"name": "weather"}]`, "domain_modules[0].name", "weather"},
		{`"domain_modules": [{"name": "board", "params": {"rows": 3}}]`, "domain_modules[0].params.cols", "cols"},
		{`"domain_modules": [{"name": "board", "params": {"rows": 1e9, "cols": 1e9}}]`, "domain_modules[0].params", "cells"},

		{guard(`1 == 1 2`), effect + ".condition.expr", "character 8"},
		{guard(`$actor.hp = 1`), effect + ".condition.expr", "expected the end"},
		{guard(`(1`), effect + ".condition.expr", `")"`},
		{guard(`'open`), effect + ".condition.expr", "never closed"},
		{guard(strings.Repeat("(", 65) + "1" + strings.Repeat(")", 65)), effect + ".condition.expr", "64 deep"},
		{guard(strings.Repeat("1+", 40_000) + "1"), effect + ".condition.expr", "longer than"},
		{formula(`$actor.hp ^ 2`), effect + ".value", "^"},
		{formula(`$actor.hp && true`), effect + ".value", "&&"},
		{formula(`$random(1, 3) junk`), effect + ".value", "junk"},
		{formula(`$actor.hp // 2`), effect + ".value", "/ 2"},
		{rate(`x ^ 2`), "physics.variables[0].rate", "^"},
		{rate(`not x`), "physics.variables[0].rate", "not"},
		{rate(`$x`), "physics.variables[0].rate", "$"},
		{rate(`erf(x)`), "physics.variables[0].rate", "erf"},
		{rate(`sin(x, x)`), "physics.variables[0].rate", "2 arguments"},
		{`"physics": {"variables": [{"name": "x", "rate": "1", "source": {"entity_type": "foe", "property": "hp"}}]}`,
			"physics.variables[0].rate", "source"},
		{`"physics": {"variables": [{"name": "x", "min": 2, "max": 1}]}`, "physics.variables[0].min", "above the max"},
		{`"physics": {"variables": [{"name": "x", "min": 2}]}`, "physics.variables[0].value", "bounds"},

		// What could only make a run wrong.
		{`"fg_env": "1", "entities": {"a": {}}, "stages": []`, "fg_env", "newer format"},
		{`"do": [{"operation": "add", "field": "hp", "value": "lots"}]`, effect + ".value", "not a number"},
		{`"do": [{"operation": "add", "field": "hp", "value": null}]`, effect + ".value", "null is not"},
		{`"do": [{"field": "hp", "value": {"expr": "1", "times": 2}}]`, effect + ".value.times", "unknown key"},
		{`"do": [{"operation": "for_each", "value": {"effects": []}}]`, effect + ".value.in", "nothing to go through"},
		{`"actions": [{"name": "a", "preconditions": [{"field": "hp"}]}]`, "actions[0].preconditions[0].value", "never hold"},
		{`"do": [{"field": "n", "value": 1.5}]`, effect + ".value", "declared int"},
		{`"do": [{"target": "$actor", "field": "flag", "value": "no"}]`, effect + ".value", "declared bool"},
		{`"do": [{"op": "add", "operation": "set", "field": "n", "value": 1}]`, effect + ".op", "disagree"},
		{`"triggers": [{"effects": [{"operation": "kill"}]}]`, "triggers[0].when", "no when"},
		{`"triggers": [{"when": "$actor.hp < 1", "effects": [{"operation": "kill"}]}]`, "triggers[0].when", "not a type of event"},
		{`"triggers": [{"when": "round_end"}]`, "triggers[0].effect", "no effects"},
		{`"triggers": [{"when": "round_end", "condition": "false", "effects": [{"operation": "kill"}]}]`,
			"triggers[0].condition", "unknown key"},
		{`"entity_types": [{"name": "a", "properties": [{"name": "p", "type": "enum", "enum_values": ["x"], "default": "y"}]}]`,
			"entity_types[0].properties[0].default", "enum_values"},
		{`"actions": [{"name": "a", "actor_type": "hero", "transfers": [{"field": "tag", "amount": 1}]}]`,
			"actions[0].transfers[0].source", "no numeric property"},
		{`"actions": [{"name": "a", "transfers": [{"field": "hp", "amount": -1}]}]`, "actions[0].transfers[0].amount", "0 or above"},
		{`"goals": [{"id": "g", "owner_id": "ann", "conditions": [{"check_type": "rich"}]}]`,
			"goals[0].conditions[0].check_type", "rich"},
		{`"property_dynamics": {"drift": []}`, "property_dynamics", "no rules"},
		{`"domain_modules": [{"name": "hand", "params": {"card_catalog": [{"id": "a"}], "starting_deck": ["a×99999999"]}}]`,
			"domain_modules[0].params.starting_deck[0]", "65536 cards"},
		{`"domain_modules": [{"name": "hidden_state", "params": {"rules": [{"property": "hp", "visible": ["self"]}]}}]`,
			"domain_modules[0].params.rules[0].visible", "unknown key"},

		// What the format has and the engine lacks is refused by name.
		{`"connectors": [{}]`, "connectors", "connectors"},
		{`"cognitive_config": {"enabled": true}`, "cognitive_config", "cognitive_config"},
		{`"physics": {"variables": [{"name": "x", "rate": "0", "noise": "1"}]}`, "physics.variables[0].noise", "noise"},
		{`"until": {"check_type": "property_threshold", "params": {"property": "hp", "scope": "world"}}`,
			"termination_conditions[0].params.scope", "scope"},
		{`"spatial": {"type": "continuous_2d"}`, "spatial.type", "continuous_2d"},
		{`"do": [{"operation": "apply_status"}]`, effect + ".operation", "apply_status is not supported"},
		{`"domain_modules": [{"name": "economic"}]`, "domain_modules[0].name", "economic is not supported"},
		{`"domain_modules": [{"name": "board", "params": {"kind": "hex"}}]`, "domain_modules[0].params.kind", "hex"},
	} {
		t.Run(test.mentions, func(t *testing.T) {
			_, err := world.Kernel{}.Load(staged(t, []byte("{"+test.sections+"}")))
			wantLoadError(t, err, test.path, test.mentions)
		})
	}
}

func TestUnreadableTemplates(t *testing.T) {
	repeat := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	large := `"` + strings.Repeat("x", 900_000) + `"`
	for _, test := range []struct{ text, path, mentions string }{
		{" ", "", "empty"},
		{`[]`, "", "JSON object"},
		{"{\n \"entities\": [{\"id\": 'a'}]}", "entities[0].id", "line 2, column 22"},
		{`{"a": 1,}`, "", "line 1, column 9"},
		{`{"a": [1`, "a", "unexpected end"},
		{`{} {}`, "", "column 4"},
		{`{"name": "a", "name": "b"}`, "name", "twice"},
		{`{"tables": {"n": 1e999}}`, "tables.n", "too large"},
		{"{\"name\": \"caf\xe9\"}", "", "line 1, column 14: the text is not UTF-8"},
		{`{"viz": ` + strings.Repeat("[", 100_000), "viz" + strings.Repeat("[0]", 63), "64 deep"},
		{`{"rules": "` + strings.Repeat("x", 16<<20) + `"}`, "", "16 MiB"},
		{`{"name": ` + large + `}`, "name", "longer than"},
		{`{"tables": {"t": {"k": ` + large + `}}, "entities": [` +
			repeat(30, `{"id": "e%d", "properties": {"p": "$lookup(t, k)"}}`) + `]}`, "entities[18].properties.p", "16 MiB"},
		{`{"entity_types": [{"name": "a", "properties": [{"name": "p", "type": "string", "default": ` + large + `}]}],
			"entities": [` + repeat(400, `{"id": "e%d", "entity_type": "a"}`) + `]}`, "", "too large"},
	} {
		t.Run(test.mentions, func(t *testing.T) {
			_, err := world.Kernel{}.Load([]byte(test.text))
			wantLoadError(t, err, test.path, test.mentions)
		})
	}
}

func TestLintListsEveryFault(t *testing.T) {
	template := staged(t, []byte(`{"colour": 1, "goals": [], "viz": {"any": 1}, "actions": [
		{"name": "a", "actor_type": "elf", "resolution_archetype": "luck"},
		{"name": "b", "actor_type": "hero", "preconditions": [{"expr": "actor.hp > $event.x"}],
			"effects_on_success": [{"operation": "add", "field": "hq"}]}]}`))
	var got []string
	for _, issue := range (world.Kernel{}).Lint(template) {
		got = append(got, issue.Severity+" "+issue.Path)
	}
	want := []string{
		"error actions[0].actor_type", "error actions[0].resolution_archetype",
		"warning actions[1].preconditions[0].expr", "warning actions[1].preconditions[0].expr",
		"warning actions[1].effects_on_success[0].field",
		"warning termination_conditions", "warning colour",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestLintDoubtsAPropertyThatAnEndingMisspells(t *testing.T) {
	const template = `{
		"entity_types": [{"name": "runner", "properties": [{"name": "distance", "type": "float"}]}],
		"entities": [{"id": "a", "entity_type": "runner", "properties": {"undeclared": 1}}],
		"termination_conditions": [{"check_type": %q, "params": {"entity_type": "runner", %q: %q}}]}`
	for _, ending := range []string{
		"first_to_score property", "score_after_n_rounds property", "property_threshold property",
		"count_property property", "entity_property_count property", "property_stable property",
		"entity_count min_property", "last_one_standing exclude_when", "bankruptcy money_property",
		"vote_threshold vote_property", "vote_threshold tie_break_property",
	} {
		check, key, _ := strings.Cut(ending, " ")
		for name, want := range map[string]bool{"distnce": true, "distance": false, "undeclared": false} {
			issues := world.Kernel{}.Lint(fmt.Appendf(nil, template, check, key, name))
			doubted := slices.ContainsFunc(issues, func(issue world.Issue) bool {
				return issue.Path == "termination_conditions[0].params."+key && strings.Contains(issue.Hint, `"distance"`)
			})
			if doubted != want {
				t.Errorf("%s %q: %v", ending, name, issues)
			}
		}
	}
}

func TestStrictRefusesWarnings(t *testing.T) {
	_, err := world.Kernel{Strict: true}.Load([]byte(stage))
	wantLoadError(t, err, "termination_conditions", "no termination")
}

func TestExamplesAreCleanAndEveryActionIsUsed(t *testing.T) {
	for _, path := range glob(t, "../../docs/examples/worlds/*.json") {
		k := world.Kernel{Strict: true}
		template, err := k.Compile(read(t, path))
		must(t, err)
		report, err := k.Smoke(t.Context(), template, "random")
		must(t, err)
		if report.Crash != "" || report.Coverage != 1 || len(report.Dropped) > 0 {
			t.Errorf("%s: %+v", path, report)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := strings.ReplaceAll(race, "Alice", "Алиса 🏃")
	wide := func(order binary.AppendByteOrder) (text []byte) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + clean)) {
			text = order.AppendUint16(text, unit)
		}
		return text
	}
	outcome := func(text []byte) []byte {
		w, err := world.Kernel{Seed: 42}.Load(text)
		must(t, err)
		must(t, w.Run(t.Context()))
		saved, err := w.Snapshot() // which names the template by its digest
		must(t, err)
		return append(transcript(t, w), saved...)
	}
	want := outcome([]byte(clean))
	for name, text := range map[string][]byte{
		"BOM and CRLF": []byte("\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")),
		"UTF-16LE":     wide(binary.LittleEndian),
		"UTF-16BE":     wide(binary.BigEndian),
	} {
		if !bytes.Equal(outcome(text), want) {
			t.Errorf("%s gives another run", name)
		}
	}
}
