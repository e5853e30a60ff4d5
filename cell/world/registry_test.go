package world_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

// ledger is a module that notes each of its hooks.
type ledger struct {
	world.BaseModule
	Calls []string
}

func (l *ledger) Tick(*world.Context)             { l.Calls = append(l.Calls, "tick") }
func (l *ledger) BeforeResolution(*world.Context) { l.Calls = append(l.Calls, "before") }
func (l *ledger) AfterResolution(*world.Context)  { l.Calls = append(l.Calls, "after") }

func (l *ledger) Perceive(*world.Context, *world.Perception) map[string]any {
	return map[string]any{"calls": l.Calls}
}

func always[T any](mechanic T) func(world.Spec) T { return func(world.Spec) T { return mechanic } }

func TestEveryNamespaceIsConsulted(t *testing.T) {
	count := func(s world.Spec) world.Handler {
		field := s.Get("field").Name()
		return func(c *world.Context) error {
			box := c.State.Entity("box")
			return c.Set(box, field, box.Number(field)+1)
		}
	}
	r := world.DefaultRegistry().Fork()
	must(t, errors.Join(
		r.Effects.Register(" Gild ", always[world.Effect](func(c *world.Context, on world.Target) error {
			return c.Set(on.Entity, "gold", c.Result.Magnitude)
		})),
		r.Preconditions.Register("even_round",
			always(world.Precondition{Holds: func(c *world.Context) bool { return c.State.Round%2 == 0 }})),
		r.Resolutions.Register("seven", always[world.Resolution](func(*world.Context) world.Result {
			return world.Result{Success: true, Magnitude: 7}
		})),
		r.Phases.Register("count", count),
		r.Triggers.Register("count", count),
		r.Modules.Register("ledger", always(func() world.Module { return new(ledger) })),
		r.TargetSelectors.Register("things", always[world.Selector](func(c *world.Context) []*world.Entity {
			return c.State.Living("thing")
		})),
		r.Terminations.Register("fifth", always[world.Termination](func(c *world.Context) *world.Ending {
			if c.State.Round < 5 {
				return nil
			}
			return &world.Ending{Winner: c.State.Entity("box")}
		})),
	))
	template := staged(t, []byte(`{
		"actions": [{"name": "go", "actor_type": "hero", "preconditions": [{"operator": "even_round"}], "resolution_archetype": "seven",
			"effects_on_success": [{"operation": "GILD", "target": "things"}]}],
		"temporal": {"phases": [{"handler": "count", "handler_params": {"field": "phases"}}]},
		"triggers": [{"when": "action_resolved", "handler": "count", "handler_params": {"field": "fired"}}],
		"domain_modules": [{"name": "ledger"}], "until": {"check_type": "fifth"}}`))

	_, err := world.Kernel{}.Load(template)
	wantLoadError(t, err, "actions[0].effects_on_success[0].operation", "GILD")

	k := world.Kernel{Registry: r.Fork(), Strict: true}
	w, err := k.Load(template)
	must(t, err)
	for range 3 {
		must(t, w.Step(t.Context()))
	}
	saved, err := w.Snapshot()
	must(t, err)
	w, err = k.Resume(w.Template(), saved)
	must(t, err)
	turns, err := w.Next(t.Context())
	must(t, err)
	if got, want := string(encode(t, turns[0].Perception.View().DomainData)),
		`{"domain_ledger":{"calls":["tick","tick","before","after","tick","tick"]}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	must(t, w.Run(t.Context()))
	if got, want := string(encode(t, w.State().Entity("box").Properties())),
		`{"fired":2,"gold":7,"phases":5}`; got != want || w.Winner() != "box" {
		t.Errorf("got %s and winner %q, want %s", got, w.Winner(), want)
	}
	if !slices.Contains(k.Contract().Names["effects"], "gild") ||
		slices.Contains(world.Kernel{}.Contract().Names["effects"], "gild") {
		t.Error("the contract does not follow the registry")
	}
}

func TestReplacingABuiltIn(t *testing.T) {
	r := world.DefaultRegistry().Fork()
	broken := always[world.Effect](func(*world.Context, world.Target) error { panic("oops") })
	wantError(t, r.Effects.Register("ADD", broken), "taken")
	must(t, r.Effects.Replace("add", broken))
	w, err := world.Kernel{Registry: r}.Load([]byte(race))
	must(t, err)
	wantError(t, w.Run(t.Context()), "actions[0].effects_on_success[0]: panic: oops")
}
