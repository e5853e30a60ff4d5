package world_test

import (
	"bytes"
	"context"
	"errors"
	"go/build"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

func wantError(t *testing.T, err error, mentions string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mentions) {
		t.Errorf("got %v, want an error that mentions %q", err, mentions)
	}
}

func hashOf(t failer, w *world.World) string {
	t.Helper()
	hash, err := w.Hash()
	must(t, err)
	return hash
}

func TestTheEngineStandsAlone(t *testing.T) {
	const ours = "github.com/cellward/cellward/"
	must(t, filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		pkg, _ := build.ImportDir(dir, 0) // a folder with no Go files has no imports
		for _, path := range pkg.Imports {
			if strings.HasPrefix(path, ours) && !strings.HasPrefix(path, ours+"cell/world") && path != ours+"did/canon" {
				t.Errorf("%s imports %s, but the engine must be usable without a cell", dir, path)
			}
		}
		return nil
	}))
}

func TestAnAgentsFailureEndsTheRun(t *testing.T) {
	for cause, agent := range map[string]world.Agent{
		"no signal": func(context.Context, string, *world.Perception, []string) (*world.Decision, error) {
			return nil, errors.New("no signal")
		},
		"panic: lost": func(context.Context, string, *world.Perception, []string) (*world.Decision, error) { panic("lost") },
	} {
		w, err := world.Kernel{Agent: agent}.Load([]byte(race))
		must(t, err)
		wantError(t, w.Run(t.Context()), "decide for alice: "+cause)
		events := slices.Collect(w.Events())
		if last := events[len(events)-1]; last.Type != "decision_error" || last.ActorID != "alice" || !w.Finished() {
			t.Errorf("the log ends with %+v", last)
		}
	}
}

func TestACancelledTurnStaysDue(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w, err := world.Kernel{Seed: 42,
		Agent: func(ctx context.Context, _ string, _ *world.Perception, _ []string) (*world.Decision, error) {
			cancel()
			return &world.Decision{Action: "sprint"}, ctx.Err()
		}}.Load([]byte(race))
	must(t, err)
	if err := w.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	must(t, w.Run(t.Context()))
	if got := w.State().Entity("alice").Number("distance"); got != 10 || w.Round() != 5 {
		t.Errorf("alice ran %v in %d rounds", got, w.Round())
	}
}

func TestSimultaneousDecisionsAreCollectedConcurrently(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := func(context.Context, string, *world.Perception, []string) (*world.Decision, error) {
		both.Done()
		both.Wait()
		return &world.Decision{Action: "sprint"}, nil
	}
	template := strings.Replace(race, `"max_rounds": 20`,
		`"max_rounds": 1, "phases": [{"resolution_mode": "simultaneous"}]`, 1)
	w, err := world.Kernel{Seed: 42, Agent: meet}.Load([]byte(template))
	must(t, err)
	must(t, w.Run(t.Context()))
	if a, b := w.State().Entity("alice").Number("distance"), w.State().Entity("bob").Number("distance"); a != 3 || b != 1 {
		t.Errorf("got %v and %v, want the draws in turn order", a, b)
	}
}

func TestDecideRefusesWhatItCannotPlay(t *testing.T) {
	w, err := world.Kernel{Record: true}.Load([]byte(race))
	must(t, err)
	wantError(t, w.Decide(t.Context(), nil), "no decision is due")
	_, err = w.Next(t.Context())
	must(t, err)
	before := hashOf(t, w)
	cycle := map[string]any{}
	cycle["self"] = cycle
	wantError(t, w.Decide(t.Context(), nil, nil), "2 decisions for 1")
	wantError(t, w.Decide(t.Context(), &world.Decision{Parameters: cycle}), "nested")
	wantError(t, w.Decide(t.Context(), &world.Decision{Parameters: map[string]any{"f": make(chan int)}}), "no JSON form")
	wantError(t, w.Decide(t.Context(), &world.Decision{Speech: strings.Repeat("a", 2<<20)}), "larger than")
	if hashOf(t, w) != before {
		t.Error("a refused call changed the run")
	}

	must(t, w.Decide(t.Context(), &world.Decision{
		Action: "sprint", Speech: "\xff", Parameters: map[string]any{"i": int8(3), "s": []string{"a"}, "x": math.NaN()},
	}))
	if want := `"parameters":{"i":3,"s":["a"],"x":"NaN"}`; !bytes.Contains(transcript(t, w), []byte(want)) {
		t.Errorf("the log lacks %s", want)
	}
	_, err = w.Recording()
	wantError(t, err, "step is under way")
	must(t, w.Run(t.Context()))
	recording, err := w.Recording()
	must(t, err)
	_, err = world.Kernel{}.Replay(t.Context(), recording, nil)
	must(t, err)
}

func TestAnAgentCannotChangeTheWorldThroughWhatItSees(t *testing.T) {
	template := staged(t, []byte(`{"rounds": 3, "do": [], "domain_modules": [{"name": "turn_manager"}],
		"entities": [{"id": "ann", "entity_type": "hero", "properties": {"bag": ["key"]}}]}`))
	vandal := func(_ context.Context, _ string, p *world.Perception, valid []string) (*world.Decision, error) {
		p.Self().Properties.Get("bag").([]any)[0] = "x"
		p.View().DomainData["domain_turn_manager"].(map[string]any)["turn_order"].([]any)[0] = "x"
		clear(valid)
		return &world.Decision{Action: "go"}, nil
	}
	var hashes []string
	for _, k := range []world.Kernel{
		{Agent: world.FirstValid}, {Agent: vandal, OnEvent: func(e world.Event) { clear(e.Data) }},
	} {
		w, err := k.Load(template)
		must(t, err)
		must(t, w.Run(t.Context()))
		hashes = append(hashes, hashOf(t, w)+string(transcript(t, w)))
	}
	if hashes[0] != hashes[1] {
		t.Error("the runs differ")
	}
}

func TestNoSnapshotFromInsideAnEvent(t *testing.T) {
	var w *world.World
	w, err := world.Kernel{MaxRounds: 1, OnEvent: func(world.Event) {
		_, err := w.Snapshot()
		wantError(t, err, "middle of an event")
	}}.Load([]byte(race))
	must(t, err)
	must(t, w.Run(t.Context()))
}

func TestVisibleTo(t *testing.T) {
	w := play(t, `"actions": [{"name": "go", "actor_type": "hero", "broadcast": false}]`)
	for e := range w.Events() {
		if private := e.Action != ""; !e.VisibleTo("ann") || e.VisibleTo("bob") == private {
			t.Errorf("%s has the wrong audience", e.Type)
		}
	}
}

func TestResumeRefuses(t *testing.T) {
	var k world.Kernel
	w, err := k.Load([]byte(race))
	must(t, err)
	must(t, w.Step(t.Context()))
	saved, err := w.Snapshot()
	must(t, err)
	for mentions, text := range map[string]string{
		"format version 3":   strings.Replace(string(saved), `"version":2`, `"version":3`, 1),
		"damaged":            strings.Replace(string(saved), `"distance":2`, `"distance":9`, 1),
		"unexpected end":     string(saved[:len(saved)/2]),
		"not a cellward.wor": race,
	} {
		_, err := k.Resume(w.Template(), []byte(text))
		wantError(t, err, mentions)
	}
	other, err := k.Compile([]byte(strings.Replace(race, "1, 3", "1, 4", 1)))
	must(t, err)
	_, err = k.Resume(other, saved)
	wantError(t, err, "another template")
}

// The files were written by the first release. Later ones must go on reading them.
func TestFilesOfVersion1(t *testing.T) {
	var k world.Kernel
	whole, err := k.Replay(t.Context(), read(t, "testdata/v1/recording.json"), nil)
	must(t, err)
	resumed, err := k.Resume(whole.Template(), read(t, "testdata/v1/snapshot.json"))
	must(t, err)
	must(t, resumed.Run(t.Context()))
	if hashOf(t, resumed) != hashOf(t, whole) {
		t.Error("the resumed run ends differently")
	}
}

func TestReplayNamesTheFirstStepThatDiffers(t *testing.T) {
	w, err := world.Kernel{Seed: 42, Record: true}.Load([]byte(race))
	must(t, err)
	must(t, w.Run(t.Context()))
	recording, err := w.Recording()
	must(t, err)
	for _, test := range []struct {
		old, new string
		step     int
		cause    string
	}{
		{`"default":0`, `"default":1`, 0, "starting state"},
		{`$random(1, 3)`, `$random(1, 3) + $if($state.temporal.current_round == 3, 1, 0)`, 3, "events are not"},
		{`"effects_on_success"`, `"cooldown_rounds":1,"effects_on_success"`, 2, "alice does not get the turn"},
		{`"entity":"bob"`, `"entity":"eve"`, 1, "bob has a turn"},
		{`"decision":{"action_name":"sprint"}`, `"decision":null`, 1, "6 events, and the recording has 7"},
		{`"end_hash":"`, `"end_hash":"0`, 5, "final state"},
	} {
		_, err := world.Kernel{}.Replay(t.Context(), bytes.Replace(recording, []byte(test.old), []byte(test.new), 1), nil)
		d, ok := errors.AsType[*world.Divergence](err)
		if !ok || d.Step != test.step || !strings.Contains(d.Cause, test.cause) {
			t.Errorf("with %s: got %v, want %q at step %d", test.new, err, test.cause, test.step)
		}
	}
	_, err = world.Kernel{}.Replay(t.Context(),
		bytes.Replace(recording, []byte(`"version":2`), []byte(`"version":3`), 1), nil)
	wantError(t, err, "format version 3")
}

func TestSmoke(t *testing.T) {
	var k world.Kernel
	template, err := k.Compile(staged(t, []byte(`{"temporal": {}, "actions": [
		{"name": "poke", "actor_type": "hero", "target_type": "foe", "effects_on_success": [{"operation": "add", "field": "n", "value": "$actor.nope"}]},
		{"name": "sing", "actor_type": "hero", "parameters": [{"name": "tune", "required": true}]},
		{"name": "loop", "actor_type": "hero", "effects_on_success": [{"operation": "invoke_action", "value": {"action_name": "loop"}}]}]}`)))
	must(t, err)
	first, err := k.Smoke(t.Context(), template, "first")
	must(t, err)
	if first.Rounds != 20 || first.Actions["poke"] != 20 || first.Coverage != 1.0/3 ||
		len(first.Dropped) != 1 || first.Crash != "" {
		t.Errorf("first: %+v", first)
	}
	each, err := k.Smoke(t.Context(), template, "round_robin")
	must(t, err)
	if each.Rounds != 3 || each.Refused["sing: invalid_parameters"] != 1 || !strings.Contains(each.Crash, "actions[2]") {
		t.Errorf("round_robin: %+v", each)
	}
}

func TestASummaryWritesListsAndObjectsAsJSON(t *testing.T) {
	w := play(t, `"entities": [{"id": "box", "entity_type": "thing", "properties": {"bag": {"k": [1, "a b"]}}}]`)
	if want := `box bag={"k":[1,"a b"]}`; !strings.Contains(w.Summary(), want) {
		t.Errorf("the summary lacks %s:\n%s", want, w.Summary())
	}
}
