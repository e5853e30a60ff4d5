package world_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

// town is a world with something for every function to find.
const town = `
	"tables": {"fees": {"3": 7, "row": [4, 5], "big box": {"lid": 2}}},
	"entities": [
		{"id": "ann", "name": "Ann", "entity_type": "hero", "location_id": "a", "properties": {"n": 3, "tag": "5", "bag": ["key", 2], "name": null, "mood": "Off"}},
		{"id": "zed", "entity_type": "foe", "location_id": "c", "properties": {"hp": 1, "ill": true, "id": "alias"}},
		{"id": "bob", "entity_type": "foe", "location_id": "b"},
		{"id": "old-timer", "entity_type": "foe", "location_id": "b", "alive": false, "properties": {"hp": null, "ill": true}}],
	"adjacency": [{"location": "a", "neighbors": ["b"]}, {"location": "b", "neighbors": ["c"]}],
	"relation_types": [{"name": "knows"}, {"name": "owes"}],
	"initial_relations": [{"from": "zed", "to": "ann", "type": "knows"}, {"from": "ann", "to": "bob", "type": "knows"},
		{"from": "bob", "to": "ann", "type": "knows"}, {"from": "ann", "to": "old-timer", "type": "owes"}],
	"resource_types": [{"name": "coin"}], "resource_holdings": [{"resource": "coin", "entity_id": "ann", "amount": 4}],
	"physics": {"params": {"k": 2}, "variables": [{"name": "x", "value": 6}]}`

// play runs the stage, with some sections replaced, with seed 42.
func play(t *testing.T, sections string) *world.World {
	t.Helper()
	w, err := world.Kernel{Seed: 42, Agent: world.FirstValid}.Load(staged(t, []byte("{"+sections+"}")))
	must(t, err)
	must(t, w.Run(t.Context()))
	return w
}

// outcomeOf applies one effect in the town and returns what it left in ann.out.
func outcomeOf(t *testing.T, effect string) string {
	t.Helper()
	w := play(t, town+`, "do": [{"operation": "set", "field": "out", `+effect+`}]`)
	return string(encode(t, w.State().Entity("ann").Get("out")))
}

func TestPredicates(t *testing.T) {
	for want, predicates := range map[bool][]string{
		true: {
			`1 + 2 * 3 == 7`, `10 - 4 - 3 == 3`, `2 ^ 3 ** 2 == 64`, `-2 ** 2 == 4`, `2 ** -1 == 0.5`, `7 % -3 == -2`,
			`1 % 0 == 0`, `1e-3 < .5`,
			`1 < 2 == true`, `3 > 2 > 0`, `not 0 AND Yes`, `on && !off && !nil`, `!!1`,
			`red == 'red'`, `"it's" == 'it\'s'`, `‘red’ == “red”`,
			`actor.n == null`, `$actor.tag == 5.0`, `'10' > '9'`, `'b' > 'a'`, `$actor.tag + 1 == 6`,
			`true + true == 2`, `[1, a] == [1, 'a']`,
			`ey in $actor.bag[0]`, `2 in $actor.bag`, `$actor.bag[-1] == 2`,
			`3 in [$actor.n]`, `!$actor.mood`, `$actor.n != null`,
			`$actor.name == Ann`, `$actor.entity_type == hero`, `$actor.location_id == a`,
			`$actor.alive`, `$entity(zed).id == alias`,
			`$state.locations.bob == b`, `$state.resources.coin.ann == 4`,
			`$state.resources.coin.bob == 0`, `$state.tables.fees.3 == 7`,
			`$state.temporal.current_round == 1`, `$state.physics.values.x / $state.physics.params.k == 3`,
			`$state.entities["old-timer"].ill`,
			`$first($actor.nope, 4) == 4`, `$lookup(fees, big box, lid) == 2`,
			`!$entity(old-timer).alive`, `$if($actor.n, x, y) == x`,
			`$in(b, [a, b])`, `$len({"a": 1, "b": 2}) == 2`, "1\u00a0<\t2",
		},
		false: {
			``, `0`, `no`, `'None'`, `[]`, `3 > 2 > 1`, `red > 1`, `red <= 1`, `null < 1`,
			`!(red + 1)`, `'5' in [5]`, `1 in 1`, `actor.n == 3`,
			`true || $nope.x`, `!$nope(1)`, `$actor.bag[2] != 1`, `!$target`,
			`$len($actor.nope) == 0`, `$max($actor.n + 1, 0) == 4`,
			`$state.physics.values.k == 2`, `!$lookup(fees, 4)`, `!$random(1)`,
		},
	} {
		for _, p := range predicates {
			effect := fmt.Sprintf(`"value": 1, "condition": {"expr": {"op": "and", "children": [%s]}}`, encode(t, p))
			if got := outcomeOf(t, effect) == "1"; got != want {
				t.Errorf("%s is %t", p, got)
			}
		}
	}
}

func TestPredicateTrees(t *testing.T) {
	for tree, want := range map[string]bool{
		`{}`:                                    true,
		`{"op": "and"}`:                         true,
		`{"op": "or"}`:                          false,
		`{"op": "ne", "left": 1, "right": "1"}`: false,
		`{"op": ">=", "left": "$actor.n + 1", "right": 4}`:                    true,
		`{"op": "eq", "left": "$entity(old-timer).id", "right": "old-timer"}`: true,
		`{"op": "not_in", "left": "map", "right": "$actor.bag"}`:              true,
		`{"op": "not_in", "left": "map", "right": "$actor.nope"}`:             false,
		`{"op": "in", "left": 3, "right": ["$actor.n"]}`:                      true,
		`{"op": "or", "children": ["true", "$actor.nope"]}`:                   true,
		`{"op": "or", "children": ["$actor.nope", "true"]}`:                   false,
		`{"op": "not", "child": {"op": "lt", "left": "$a.b", "right": 1}}`:    false,
	} {
		if got := outcomeOf(t, `"value": 1, "condition": {"expr": `+tree+`}`) == "1"; got != want {
			t.Errorf("%s is %t", tree, got)
		}
	}
}

func TestPredicatesDoNotShortCircuit(t *testing.T) {
	w := play(t, `"do": [{"operation": "kill", "condition": {"expr": "$actor.nope && $random_float(0, 1)"}},
		{"operation": "set", "field": "u", "value": "$random_float(0, 1)"}]`)
	if got := w.State().Entity("ann").Number("u"); got != 0.025010755222666936 {
		t.Errorf("got %v, want the second draw", got)
	}
}

func TestValues(t *testing.T) {
	const dropped = "null"
	for src, want := range map[string]string{
		`2 ** -1`: `0.5`, `-7 % 3`: `2`, `+1 - -1`: `2`, `7 / 2`: `3.5`, `0 * -1`: `0`,
		`1 < 2 < 2`: `false`, `3 > 2 > 1`: `true`,
		`not 1 == 2 and True`: `true`, `true or $actor.nope`: `true`,
		`2 not in $actor.bag`: `false`, `'b' in ('a', 'b')`: `true`,
		`$actor.tag == 5`: `false`, `[red, $actor.n]`: `["red",3]`, `$if(true, 1, 1 / 0)`: `1`, `$max($actor.n + 1, 0)`: `4`,
		`1 and true`: dropped, `not 0`: dropped, `$actor.tag + 1`: dropped, `true + 1`: dropped,
		`1 % 0`: dropped, `10 ** 400`: dropped,
		`(-8) ** 0.5`: dropped, `'a' < 1`: dropped, `$if(1, 2, 3)`: dropped, `$nope(1)`: dropped,
		`$sum(1, 'a')`: dropped, `$state`: dropped,

		`$random(3.9, 1)`: `3`, `$random_float(2, 4)`: `3.2788535969157673`,
		`$dice()`: `6`, `$dice(3, 4)`: `5`, `$dice(0)`: `0`,
		`$random_choice(a, b, c)`: `"c"`, `$random_choice($alive_of(foe))`: `"zed"`, `$random_choice([])`: dropped,

		`$min(3, 1, 2)`: `1`, `$sum(1, 2)`: `3`, `$avg(1, 2)`: `1.5`, `$abs(-2)`: `2`,
		`$len('héllo')`: `5`, `$first(null, 0)`: `0`,
		`$any(0, '')`: `false`, `$any([0, 1])`: `true`, `$all([])`: `true`, `$all(1, 0)`: `false`,
		`$in(2, $actor.bag)`: `true`, `$max([1, 2])`: dropped,
		`$lookup(fees, 3)`: `7`, `$lookup(fees, row, 1)`: `5`, `$lookup(fees, 'big box')`: `{"lid":2}`,
		`$result.success_degree`: `1`,

		`$entities_of(foe)`: `["zed","bob","old-timer"]`, `$alive_of(foe)`: `["zed","bob"]`,
		`$count(foe)`: `3`, `$count(foe, ill)`: `2`,
		`$count(foe, alive)`: `2`, `$find_first(foe, ill)`: `"zed"`, `$find_first(foe, loot)`: dropped,
		`$sum_of(foe, hp)`: `6`, `$min_of(foe, hp)`: `0`, `$max_of(foe, hp)`: `5`,
		`$sum_of(thing, hp)`: `0`, `$max_of(thing, hp)`: dropped,

		`$neighbors($actor, knows)`: `["bob","zed"]`, `$neighbor_count(ann, knows)`: `2`,
		`$neighbor_count(ann, knows, ill)`: `1`, `$neighbor_sum(ann, knows, hp)`: `6`,

		`$entities_at(b)`: `["bob","old-timer"]`, `$adjacent_entities(b)`: `["zed"]`, `$within_range(a, 0)`: `["ann"]`,
		`$within_range(a, 2)`: `["ann","zed","bob","old-timer"]`, `$distance(a, c)`: `2`,
		`$distance(c, a)`: `-1`, `$distance(q, q)`: `0`,
		`$path_exists(c, a)`: `false`, `$shortest_path(a, c)`: `["a","b","c"]`,
		`$shortest_path(c, a)`: `[]`, `$connected_component(b)`: `["b","c"]`,
	} {
		if got := outcomeOf(t, fmt.Sprintf(`"value": {"expr": %s}`, encode(t, src))); got != want {
			t.Errorf("%s = %s, want %s", src, got, want)
		}
	}
}

func TestWhichTextIsAnExpression(t *testing.T) {
	for text, want := range map[string]string{
		`"$actor.n * 2"`: `6`, `"-$actor.n"`: `-3`, `" (1 + $actor.n)"`: `4`, `"2 * $actor.n"`: `"2 * $actor.n"`,
		`"(1 + 2)"`: `"(1 + 2)"`, `["$actor.n"]`: `["$actor.n"]`,
	} {
		if got := outcomeOf(t, `"value": `+text); got != want {
			t.Errorf("%s = %s, want %s", text, got, want)
		}
	}
}

func TestRates(t *testing.T) {
	abandoned := math.NaN()
	for rate, want := range map[string]float64{
		`2**3**2`: 512, `-2**2`: -4, `−1 – 2`: -3, `-7 // 2`: -4, `1 // 0.1`: 9, `-7 % 3`: 2,
		`(1 < 2 < 3) + (2 == 3)`: 1, `0 or 5`: 5, `2 and 3`: 3, `0 and 1/0`: 0,
		`1 if k > 2 else 2 if k > 1 else 1/0`: 2, `sin(pi/2) + cos(tau) + tan(0) + tanh(0)`: 2,
		`log(exp(2)) * log(8, 2) + log(e)`: 7,
		`sqrt(abs(-9)) + pow(k, 3)`:        11, `min(3, 1, 2) + max(1, k)`: 3, `floor(-1.5) + ceil(0.1)`: -1,
		`sigmoid(0) + sigmoid(-1e9) + sign(-4)`: -0.5, `clamp(9, 0, k)`: 2,
		`1/0`: abandoned, `1 % 0`: abandoned, `min(1, sqrt(-1))`: abandoned,
		`log(0)`: abandoned, `min(1, exp(999))`: abandoned,
		`(-8) ** 0.5`: abandoned, `0 ** -1`: abandoned, `1e308 * 10`: abandoned,
	} {
		w := play(t, fmt.Sprintf(`"physics": {"params": {"k": 2}, "variables": [{"name": "x", "rate": %q}]}`, rate))
		got := physics(w)["x"]
		if strings.Contains(string(transcript(t, w)), "physics_error") && got == 0 {
			got = abandoned
		}
		if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s = %v, want %v", rate, got, want)
		}
	}
}
