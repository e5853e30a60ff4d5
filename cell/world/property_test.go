package world_test

import (
	"bytes"
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/world"
)

// drive plays a world to its end turn by turn with the random policy, made to talk.
// At every stop, before and after the decisions, it calls pause, which may swap
// the world for another.
func drive(t *rapid.T, w *world.World, see func(world.Turn), pause func(*world.World) *world.World) *world.World {
	ctx := context.Background()
	for !w.Finished() {
		_, err := w.Next(ctx)
		must(t, err)
		w = pause(w)
		turns, err := w.Next(ctx)
		must(t, err)
		if len(turns) == 0 {
			continue
		}
		decisions := make([]*world.Decision, len(turns))
		for i, turn := range turns {
			see(turn)
			decisions[i], _ = w.RandomPolicy(ctx, turn.Entity, nil, turn.Valid)
			if decisions[i] != nil {
				decisions[i].Speech = "hello"
			}
		}
		must(t, w.Decide(ctx, decisions...))
		w = pause(w)
	}
	return w
}

func carryOn(w *world.World) *world.World { return w }

// A witness writes down every event and turn of a run.
type witness struct {
	t    *rapid.T
	text []byte
}

func (w *witness) note(v any)           { w.text = append(append(w.text, encode(w.t, v)...), '\n') }
func (w *witness) event(e world.Event)  { w.note(e) }
func (w *witness) turn(turn world.Turn) { w.note(turn) }

func (w *witness) agrees(other *witness) {
	w.t.Helper()
	ours, theirs := bytes.Split(w.text, []byte("\n")), bytes.Split(other.text, []byte("\n"))
	for i := range min(len(ours), len(theirs)) {
		if !bytes.Equal(ours[i], theirs[i]) {
			w.t.Fatalf("line %d differs:\n%s\n%s", i+1, ours[i], theirs[i])
		}
	}
}

func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		template, seed := drawer{t}.template()(1), rapid.Int64().Draw(t, "seed")
		run := func(k world.Kernel) (*witness, *world.World) {
			seen := &witness{t: t}
			k.Seed, k.OnEvent = seed, seen.event
			w, err := k.Load(template)
			must(t, err)
			must(t, w.Run(context.Background()))
			seen.note(hashOf(t, w))
			return seen, w
		}
		first, w := run(world.Kernel{Record: true})
		second, _ := run(world.Kernel{Blind: true, ForgetEvents: true})
		first.agrees(second)
		if !bytes.HasPrefix(first.text, transcript(t, w)) {
			t.Fatal("the kept events are not the published ones")
		}
		recording, err := w.Recording()
		must(t, err)
		_, err = world.Kernel{}.Replay(context.Background(), recording, nil)
		must(t, err)
	})
}

func TestASnapshotAtAnyStopResumesToTheSameEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		template, err := world.Kernel{}.Compile(drawer{t}.template()(1))
		must(t, err)
		seed := rapid.Int64().Draw(t, "seed")
		run := func(interrupt func() bool) *witness {
			seen := &witness{t: t}
			w, err := world.Kernel{Seed: seed, OnEvent: seen.event}.Start(template)
			must(t, err)
			w = drive(t, w, seen.turn, func(w *world.World) *world.World {
				if interrupt() {
					saved, err := w.Snapshot()
					must(t, err)
					w, err = world.Kernel{OnEvent: seen.event}.Resume(template, saved)
					must(t, err)
				}
				return w
			})
			seen.note(hashOf(t, w))
			return seen
		}
		stop, every := drawer{t}.upTo(12), 5+drawer{t}.upTo(8)
		run(func() bool { return false }).agrees(run(func() bool { stop++; return stop%every == 0 }))
	})
}

// Two worlds that differ only in hidden values must look the same to everyone,
// apart from what each agent knows of itself.
func TestNoHiddenValueReachesAnotherAgent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		template, seed := drawer{t}.template(), rapid.Int64().Draw(t, "seed")
		run := func(pin float64) *witness {
			seen := &witness{t: t}
			w, err := world.Kernel{Seed: seed, OnEvent: seen.event}.Load(template(pin))
			must(t, err)
			drive(t, w, func(turn world.Turn) {
				p := turn.Perception.View()
				if own := p.Self.Properties.Get("position"); own != nil {
					blankOwnCell(p, own.([]any))
				}
				p.Self.Properties = p.Self.Properties.Only(func(name string) bool { return name != "pin" })
				seen.note([]any{turn.Entity, p, turn.Valid})
			}, carryOn)
			return seen
		}
		run(1000).agrees(run(7000))
	})
}

// blankOwnCell clears the cell where an agent sees its own hidden piece.
func blankOwnCell(p world.View, position []any) {
	for _, data := range p.DomainData {
		if rows, ok := data.(map[string]any)["snapshot"].([]any); ok {
			rows[int(position[0].(float64))].([]any)[int(position[1].(float64))] = nil
		}
	}
}

func TestAKeptPerceptionNeverChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, err := world.Kernel{Seed: rapid.Int64().Draw(t, "seed")}.Load(drawer{t}.template()(1))
		must(t, err)
		var kept []world.Turn
		then, now := &witness{t: t}, &witness{t: t}
		drive(t, w, func(turn world.Turn) { kept = append(kept, turn); then.turn(turn) }, carryOn)
		for _, turn := range kept {
			now.turn(turn)
		}
		then.agrees(now)
	})
}
