package world_test

import (
	"context"
	"errors"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

// exercise loads a template and, if it loads, plays a little of it. The engine
// turns a panic during a run into an error, so any error but a limit is a failure.
func exercise(t *testing.T, template []byte) {
	k := world.Kernel{Work: 50_000, OnEvent: func(e world.Event) { encode(t, e) }}
	compiled, err := k.Compile(template)
	if _, refused := errors.AsType[*world.LoadError](err); refused {
		return
	}
	must(t, err)
	var w *world.World
	k.Agent = func(ctx context.Context, id string, p *world.Perception, valid []string) (*world.Decision, error) {
		if _, err := p.MarshalJSON(); err != nil {
			return nil, err
		}
		return w.RandomPolicy(ctx, id, p, valid)
	}
	w, err = k.Start(compiled)
	for step := 0; err == nil && step < 3; step++ {
		err = w.Step(t.Context())
	}
	if _, limited := errors.AsType[*world.LimitError](err); limited {
		return
	}
	must(t, err)
	saved, err := w.Snapshot()
	must(t, err)
	_, err = k.Resume(compiled, saved)
	must(t, err)
}

func FuzzLoad(f *testing.F) {
	for _, path := range glob(f, "../../docs/examples/worlds/*.json") {
		f.Add(read(f, path))
	}
	for _, path := range glob(f, "testdata/format/*.json") {
		var scenarios []scenario
		decode(f, read(f, path), &scenarios)
		for _, s := range scenarios {
			f.Add(staged(f, s.Template))
		}
	}
	f.Fuzz(exercise)
}

// FuzzExpressions puts one text where each of the languages is read.
func FuzzExpressions(f *testing.F) {
	for _, src := range []string{
		`$actor.bag[0] in ['key', "a\n"] && !(1e3 % -2 ^ .5) or x.y`,
		`$if($actor.n > 1, $lookup(fees, row, -1), $dice(2, 6)) ** 2`,
		`$len($within_range($actor.location_id, 2)) not in (1, 2)`,
		`$random_choice([a, {"b": 1}]).b`, `$shortest_path(a, c)[1]`,
		`clamp(x // k, 0, 1) if 0 < t <= pi else log(x, 2)`,
		`$state.entities[$find_first(foe, ill)].properties`, `‘a’ == $max(b, c)`,
	} {
		for language := range uint8(4) {
			f.Add(src, language)
		}
	}
	f.Fuzz(func(t *testing.T, src string, language uint8) {
		text := string(encode(t, src))
		sections := []string{
			town + `, "do": [{"operation": "kill", "condition": {"expr": ` + text + `}}]`,
			town + `, "do": [{"operation": "set", "field": "out", "value": {"expr": ` + text + `}}]`,
			town + `, "do": [{"operation": "emit_event", "value": ` + text + `}]`,
			`"physics": {"params": {"k": 2}, "variables": [{"name": "x", "value": 3, "rate": ` + text + `}]}`,
		}
		exercise(t, staged(t, []byte("{"+sections[language%4]+"}")))
	})
}

func FuzzScript(f *testing.F) {
	f.Add([]byte(`{"alice": [null, {"action": " Sprint", "target": "bob", "parameters": {"a": [1]}, "speech": "hi"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		script, err := world.ParseScript(text)
		if _, refused := errors.AsType[*world.LoadError](err); refused {
			return
		}
		must(t, err)
		w, err := world.Kernel{Agent: script.Agent(nil), MaxRounds: 3}.Load([]byte(race))
		must(t, err)
		must(t, w.Run(t.Context()))
	})
}
