package world_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cell/world/internal/generate"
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
	for n := range uint64(40) {
		f.Add(generate.New(n).Template)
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
		`$avg(0.1, 3 ** -2) % 0.07 + $len($legal_moves(k, "1,1")) / $poker_score(["A♠", "Ah"], ["2d"])`,
		`$state.entities[$find_first(foe, ill)].properties`, `‘a’ == $max(b, c)`,
	} {
		for language := range uint8(5) {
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
			`"actions": [{"name": "go", "actor_type": "hero", "transfers": [{"target": "bob", "field": "hp", "amount": {"expr": ` +
				text + `}}]}], "domain_modules": [{"name": "board", "params": {"rows": 3, "cols": 3,
				"pieces": {"k": {"moves": ["king_step", "line_diag", "castling"]}}}}]`,
		}
		exercise(t, staged(t, []byte("{"+sections[language%5]+"}")))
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

// FuzzParts bends the numbers of a generated template, which has far more of the format's
// parts than a fuzzer would find by changing bytes.
func FuzzParts(f *testing.F) {
	f.Add(uint64(1), uint16(3), -1.0, uint16(40), 1e308)
	f.Add(uint64(199), uint16(34), 1260.0, uint16(222), 1.5e308)
	number := regexp.MustCompile(`[:\[,]-?[0-9][0-9.e-]*`)
	f.Fuzz(func(t *testing.T, n uint64, i uint16, x float64, j uint16, y float64) {
		template := generate.New(n).Template
		for _, bend := range []struct {
			at uint16
			to float64
		}{{i, x}, {j, y}} {
			found := number.FindAllIndex(template, -1)
			at := found[int(bend.at)%len(found)]
			template = slices.Concat(template[:at[0]+1], fmt.Append(nil, bend.to), template[at[1]:])
		}
		exercise(t, template)
	})
}

// FuzzDecisions gives the parameters of a bid or an offer to whoever's turn it is.
func FuzzDecisions(f *testing.F) {
	f.Add([]byte(`{"action": "bid", "parameters": {"bid": 12}}`))
	f.Add([]byte(`{"action": "propose_trade", "target": "p1", "parameters": {"give_money": 1.5, "want_properties": ["hut1"],
		"give_tokens": {"gem": 1}, "want_resources": {"wood": 2}}}`))
	templates := [][]byte{bazaar(), auctionOf("sealed_second"), auctionOf("english"), auctionOf("dutch")}
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := world.ParseDecision(text)
		if _, refused := errors.AsType[*world.LoadError](err); refused {
			return
		}
		must(t, err)
		agent := func(_ context.Context, _ string, _ *world.Perception, valid []string) (*world.Decision, error) {
			if slices.Contains(valid, "accept_trade") {
				return &world.Decision{Action: "accept_trade"}, nil
			}
			return d, nil
		}
		for _, template := range templates {
			w, err := world.Kernel{Agent: agent, MaxRounds: 2}.Load(template)
			must(t, err)
			before := wealth(w)
			must(t, w.Run(t.Context()))
			wantWealth(t, w, before)
			hashOf(t, w)
		}
	})
}
