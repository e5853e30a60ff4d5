package world_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/world"
)

func TestRunawayTemplatesStopWithPathAndCause(t *testing.T) {
	invoke := func(name string) string {
		return `{"operation": "invoke_action", "value": {"action_name": "` + name + `"}}`
	}
	var doubling []string
	for i := range 50 {
		next := invoke(fmt.Sprint("a", i+1))
		doubling = append(doubling,
			fmt.Sprintf(`{"name": "a%d", "actor_type": "hero", "effects_on_success": [%s, %s]}`, i, next, next))
	}
	nested := `{"operation": "add", "field": "n", "value": 1}`
	for range 12 {
		nested = `{"operation": "for_each", "value": {"in": [1, 2, 3, 4, 5, 6, 7, 8, 9], "effects": [` + nested + `]}}`
	}
	spawn := `{"operation": "spawn_entity", "value": {"template": "foe", "entity_id": "imp"}}`
	const work = "units of work"
	for name, test := range map[string]struct{ sections, path, cause string }{
		"recursion":    {`"do": [` + invoke("go") + `]`, "actions[0].effects_on_success[0]", "64 deep"},
		"doubling":     {`"actions": [` + strings.Join(doubling, ",") + `, {"name": "a50"}]`, "actions[", work},
		"nested loops": {`"do": [` + nested + `]`, "actions[0].effects_on_success[0].value.effects[0]", work},
		"dice": {`"do": [{"operation": "add", "field": "n", "value": "$dice(1e15)"}]`,
			"actions[0].effects_on_success[0]", work},
		"listing": {`"actions": [{"name": "a", "actor_type": "hero", "preconditions": [{"expr": "$dice(1e9) > 0"}]}]`,
			"actions[0].preconditions[0]", work},
		"termination": {`"until": {"params": {"expr": "$dice(1e9) > 0"}}`, "termination_conditions[0]", work},
		"spawning": {`"do": [` + spawn + `], "triggers": [{"when": "entity_spawned", "effects": [` +
			strings.Repeat(spawn+",", 99) + spawn + `]}]`,
			"triggers[0].effects[", work},
		"physics": {`"physics": {"substeps": 1e9, "variables": [{"name": "x", "rate": "` +
			strings.Repeat("x+", 5000) + `1"}]}`, "physics", work},
		"large values": {`"tables": {"t": {"k": "` + strings.Repeat("x", 2<<20) +
			`"}}, "do": [{"operation": "set", "field": "v", "value": "$lookup(t, k)"}]`,
			"actions[0].effects_on_success[0]", work},
		"drawing": {`"do": [{"operation": "draw_to_hand", "value": 1e15}], "domain_modules": [{"name": "hand", "params": {
			"card_catalog": [{"id": "a"}], "starting_deck": ["a"], "max_hand_size": 0}}]`,
			"actions[0].effects_on_success[0]", work},
		"a card that draws itself": {`"do": [{"operation": "draw_from_deck"}], "domain_modules": [{"name": "deck", "params": {
			"cards": [{"effects": [{"operation": "draw_from_deck"}]}]}}]`, "domain_modules[0].params.cards[0]", "64 deep"},
		"breeding": {`"property_dynamics": {"spawn_rules": [{"name": "s", "spawn_type": "foe", "spawn_count": 1e15,
			"condition_params": {"threshold": 9}}]}`, "property_dynamics", work},
		"levels": {`"skill_definitions": [{"name": "s", "max_level": 1e300}],
			"do": [{"operation": "award_xp", "field": "s", "value": 1e300}]`, "actions[0].effects_on_success[0]", work},
		"a long line": {`"do": [{"field": "v", "value": "$line_clear([0, 0], [0, 2e9])"}],
			"domain_modules": [{"name": "board", "params": {"rows": 1, "cols": 1}}]`, "actions[0].effects_on_success[0]", work},
		"endless": {`"rounds": 1e18`, "temporal", "event log"},
	} {
		t.Run(name, func(t *testing.T) {
			w, err := world.Kernel{
				Agent: world.FirstValid, Work: 200_000, LogBytes: 1 << 20,
			}.Load(staged(t, []byte("{"+test.sections+"}")))
			must(t, err)
			err = w.Run(t.Context())
			limit, ok := errors.AsType[*world.LimitError](err)
			if !ok || !strings.HasPrefix(limit.Path, test.path) || !strings.Contains(limit.Cause, test.cause) {
				t.Fatalf("got %v, want %q at %s", err, test.cause, test.path)
			}
			if _, saveErr := w.Snapshot(); !w.Finished() || !errors.Is(w.Step(t.Context()), err) || saveErr == nil {
				t.Error("a run that was stopped short can go on or be saved")
			}
		})
	}
}

func TestAValueCannotGrowWithoutEnd(t *testing.T) {
	for _, growth := range []string{"[$first($actor.v, 1), $first($actor.v, 1)]", "[$first($actor.v, 1)]"} {
		w := play(t, `"rounds": 35, "entities": [{"id": "ann", "entity_type": "hero", "properties": {"v": "`+
			strings.Repeat("x", 10_000)+`"}}],
			"do": [{"operation": "set", "field": "v", "value": {"expr": "`+growth+`"}}]`)
		if !strings.Contains(string(transcript(t, w)), "larger than 1 MiB or nested more than 32") {
			t.Errorf("%s was never dropped", growth)
		}
	}
}

func TestMarksCountAsStateThroughResetsAndSnapshots(t *testing.T) {
	k := world.Kernel{Agent: world.FirstValid, StateBytes: 100_000}
	template, err := k.Compile(staged(t, []byte(`{"rounds": 100,
		"domain_modules": [{"name": "board", "params": {"kind": "linear_ring", "spaces": 1000}}],
		"do": [{"operation": "place_on_board", "value": "`+strings.Repeat("x", 10_000)+`"},
			{"operation": "reset_board", "condition": {"expr": "$state.temporal.current_round == 7"}}]}`)))
	must(t, err)
	for _, resumeAfter := range []int{0, 12} {
		w, err := k.Start(template)
		must(t, err)
		for range resumeAfter {
			must(t, w.Step(t.Context()))
		}
		saved, err := w.Snapshot()
		must(t, err)
		w, err = k.Resume(template, saved)
		must(t, err)
		wantError(t, w.Run(t.Context()), "effects_on_success[0]: the state has grown past")
		if w.Round() != 17 {
			t.Errorf("resumed after %d rounds, it stopped in round %d and not at the tenth mark", resumeAfter, w.Round())
		}
	}
	_, err = world.Kernel{StateBytes: 100}.Start(template)
	wantError(t, err, "the state has grown past")
}

func TestUnreadMessagesCannotGrowWithoutEnd(t *testing.T) {
	var deaf []string
	for i := range 400 {
		deaf = append(deaf, fmt.Sprintf(`{"id": "f%d", "entity_type": "foe"}`, i))
	}
	shout := func(context.Context, string, *world.Perception, []string) (*world.Decision, error) {
		return &world.Decision{Action: "say", Speech: strings.Repeat("a", 900_000)}, nil
	}
	w, err := world.Kernel{Agent: shout}.Load(staged(t,
		[]byte(`{"actions": [{"name": "say", "actor_type": "hero", "message_action": true}],
		"entities": [{"id": "ann", "entity_type": "hero"}, `+strings.Join(deaf, ",")+`]}`)))
	must(t, err)
	if err := w.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "state has grown") {
		t.Errorf("got %v", err)
	}
}

// However long a run is, each call returns, so a host can stop it.
func TestAnEndlessRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopLate := func(e world.Event) {
		if e.Round == 1000 {
			cancel()
		}
	}
	w, err := world.Kernel{ForgetEvents: true, LogBytes: 1, OnEvent: stopLate}.Load(staged(t, []byte(`{"rounds": 1e18}`)))
	must(t, err)
	if err := w.Run(ctx); !errors.Is(err, context.Canceled) || w.Round() != 1000 {
		t.Fatalf("got %v in round %d", err, w.Round())
	}
	must(t, w.Step(t.Context()))
	if w.Round() != 1001 {
		t.Errorf("carried on to round %d", w.Round())
	}
}

func TestALongStretchOfRulesHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, err := world.Kernel{Work: math.MaxInt, OnEvent: func(world.Event) { cancel() }}.Load(staged(t, []byte(
		`{"derived_rules": [{"when": "$dice(2e9) > 0"}]}`)))
	must(t, err)
	if err := w.Run(ctx); !errors.Is(err, context.Canceled) ||
		!strings.HasPrefix(err.Error(), "derived_rules[0]") || !w.Finished() {
		t.Errorf("got %v", err)
	}
}

func TestAGridShowsExactlyThoseInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reach, coordinate := rapid.Float64Range(0, 9).Draw(t, "reach"), rapid.IntRange(-15, 15)
		var entities, want []string
		var x0, y0 int
		for i := range 60 {
			x, y := coordinate.Draw(t, "x"), coordinate.Draw(t, "y")
			entities = append(entities, fmt.Sprintf(`{"id": "e%d", "entity_type": "hero", "location_id": "%d,%d"}`, i, x, y))
			if i == 0 {
				x0, y0 = x, y
			} else if math.Sqrt(float64((x-x0)*(x-x0)+(y-y0)*(y-y0))) <= reach {
				want = append(want, fmt.Sprint("e", i))
			}
		}
		w, err := world.Kernel{}.Load(staged(t, fmt.Appendf(nil,
			`{"do": [], "spatial": {"type": "grid"}, "visibility_rules": [{"max_range": %v}], "entities": [%s]}`,
			reach, strings.Join(entities, ","))))
		must(t, err)
		turns, err := w.Next(context.Background())
		must(t, err)
		if !slices.EqualFunc(turns[0].Perception.View().VisibleEntities, want,
			func(s world.Sighting, id string) bool { return s.ID == id }) {
			t.Fatalf("sees %v, want %v", turns[0].Perception.View().VisibleEntities, want)
		}
	})
}

// The meter counts what is visited, so it shows how the work scales without a clock.
func TestATurnsWorkDoesNotGrowWithTheCrowd(t *testing.T) {
	for _, graph := range []bool{false, true} {
		const entities, work = 2500, 3000 // enough to order them once, but not to look at each
		w, err := world.Kernel{Agent: world.FirstValid, MaxRounds: 1, Work: work}.Load(crowd(entities, graph))
		must(t, err)
		must(t, w.Run(t.Context()))
	}
}

// crowd returns a world of n walkers, one to a place, who each see a few others.
func crowd(n int, graph bool) []byte {
	side := int(math.Ceil(math.Sqrt(float64(n))))
	place := func(i int) string { return fmt.Sprintf("%d,%d", i%side, i/side) }
	var entities, edges []string
	for i := range n {
		entities = append(entities, fmt.Sprintf(`{"id": "w%d", "entity_type": "walker", "location_id": %q}`, i, place(i)))
		edges = append(edges, fmt.Sprintf(`[%q, %q]`, place(i), place((i+1)%n)))
	}
	spatial := `{"type": "grid"}`
	if graph {
		spatial = `{"type": "graph", "edges": [` + strings.Join(edges, ",") + `]}`
	}
	return fmt.Appendf(nil, `{
		"entity_types": [{"name": "walker", "properties": [{"name": "steps", "default": 0}]}],
		"entities": [%s], "spatial": %s, "visibility_rules": [{"max_range": 2}],
		"actions": [{"name": "step", "actor_type": "walker",
			"effects_on_success": [{"operation": "add", "field": "steps", "value": "$random(1, 3)"}]}],
		"temporal": {"max_rounds": 10}}`, strings.Join(entities, ","), spatial)
}
