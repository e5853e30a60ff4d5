package world_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

// stage is the template that each scenario of testdata/format starts from.
const stage = `{
	"entity_types": [
		{"name": "hero", "properties": [
			{"name": "hp", "default": 10, "min_value": 0, "max_value": 20}, {"name": "n", "type": "int", "default": 0},
			{"name": "tag", "type": "string"}, {"name": "flag", "type": "bool"}, {"name": "pin", "hidden": true}]},
		{"name": "foe", "properties": [{"name": "hp", "default": 5}, {"name": "loot", "type": "int"}]},
		{"name": "thing", "role": "object"}],
	"entities": [
		{"id": "ann", "name": "Ann", "entity_type": "hero"},
		{"id": "bob", "name": "Bob", "entity_type": "foe"},
		{"id": "box", "entity_type": "thing"}],
	"temporal": {"max_rounds": 1}
}`

// staged returns the stage with some sections replaced. Three keys are shorthand:
// "do" is the effects of an action, go, that heroes can take; "rounds" is
// max_rounds; "until" is the one termination condition.
func staged(t failer, sections []byte) []byte {
	t.Helper()
	var template, changes map[string]json.RawMessage
	decode(t, []byte(stage), &template)
	decode(t, sections, &changes)
	maps.Copy(template, changes)
	for short, long := range map[string][3]string{
		"do":     {"actions", `[{"name": "go", "actor_type": "hero", "effects_on_success": `, `}]`},
		"rounds": {"temporal", `{"max_rounds": `, `}`},
		"until":  {"termination_conditions", `[`, `]`},
	} {
		if v, ok := template[short]; ok {
			template[long[0]] = []byte(long[1] + string(v) + long[2])
			delete(template, short)
		}
	}
	return encode(t, template)
}

// Each file covers one section of the format. Where chance is involved, the
// expected values follow from CPython's stream for the seed.
func TestFormat(t *testing.T) {
	for _, path := range glob(t, "testdata/format/*.json") {
		var scenarios []scenario
		decode(t, read(t, path), &scenarios)
		for _, s := range scenarios {
			s.Template = staged(t, s.Template)
			t.Run(strings.TrimSuffix(filepath.Base(path), ".json")+"/"+s.Name, s.check)
		}
	}
}
