package differential_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cell/world/internal/generate"
)

var (
	first = flag.Uint64("first", 1, "the number of the first generated template")
	count = flag.Uint64("templates", 2000, "how many templates to generate")
	given = flag.String("given", "", "a pattern that matches files of templates, for TestGivenTemplatesAgree")
)

func TestGeneratedTemplatesAgree(t *testing.T) {
	o := startOracle(t)
	parts, events, turns, disagreed := map[string]int{}, map[string]int{}, 0, 0
	for n := *first; n < *first+*count && disagreed < 20; n++ {
		w := generate.New(n)
		ours, script, err := o.agrees(t, w)
		if err != nil {
			disagreed++
			t.Errorf("template %d %v: %.700s", n, w.Parts, err)
		}
		if *count == 1 {
			t.Logf("seed %d of %s", w.Seed, w.Template)
		}
		for _, part := range w.Parts {
			parts[part]++
		}
		for _, e := range objects(ours["events"]) {
			events[e["event_type"].(string)]++
		}
		for _, steps := range script {
			turns += len(steps)
		}
	}
	t.Logf("%d templates, %d turns, %d disagreed\ntemplates by part: %v\nevents: %v",
		*count, turns, disagreed, parts, events)
}

// The random policy plays them, for at most 20 rounds.
func TestGivenTemplatesAgree(t *testing.T) {
	paths, err := filepath.Glob(*given)
	must(t, err)
	if len(paths) == 0 {
		t.Skip("-given matches no file")
	}
	o := startOracle(t)
	for _, path := range paths {
		template, err := os.ReadFile(path)
		must(t, err)
		w := generate.World{Template: template, Seed: 1, Reordered: bytes.Contains(template, []byte("simultaneous"))}
		_, _, err = o.agrees(t, w)
		if err != nil && !errors.Is(err, errBothRefuse) {
			t.Errorf("%s: %.700s", path, err)
		}
	}
}

const mostRounds = 20

var errBothRefuse = errors.New("both engines refuse it")

// agrees plays a world in both engines, and says how they differ.
func (o *oracle) agrees(t *testing.T, w generate.World) (object, world.Script, error) {
	ours, script, err := play(t, w)
	theirs, theirErr := o.ask(t, object{
		"job": "play", "template": json.RawMessage(w.Template), "seed": w.Seed, "script": script, "rounds": mostRounds,
	})
	if err != nil && theirErr != nil {
		return ours, script, fmt.Errorf("%w: %w", errBothRefuse, err)
	}
	if err != nil || theirErr != nil {
		return ours, script, errors.New(fmt.Sprint("the error here is ", err, ", and there ", theirErr))
	}
	return ours, script, compare(ours, theirs, w.Reordered)
}

// play runs a world here with random decisions. It returns what came of them, in the
// oracle's form, and the decisions.
func play(t *testing.T, g generate.World) (object, world.Script, error) {
	var w *world.World
	r, script, turns := rand.New(rand.NewPCG(uint64(g.Seed), 1)), world.Script{}, map[string][]object{}
	agent := func(ctx context.Context, id string, p *world.Perception, valid []string) (d *world.Decision, err error) {
		if g.Parts == nil {
			d, err = w.RandomPolicy(ctx, id, p, valid)
		} else if action, target, parameters := g.Choose(r, valid); action != "" {
			d = &world.Decision{Action: action, Target: target, Parameters: parameters}
			if action == generate.Say {
				d.Speech = "I am " + id
			}
		}
		// The perception is spelled out only after the run, so this also shows that it does not change.
		script[id], turns[id] = append(script[id], d), append(turns[id], object{"perception": p, "valid": valid})
		return d, err
	}
	w, err := world.Kernel{Seed: g.Seed, Agent: agent, OneAtATime: true}.Load(g.Template)
	for err == nil && !w.Finished() && (w.Round() < mostRounds || w.Template().Continuous()) {
		err = w.Step(t.Context())
	}
	if err != nil {
		return nil, script, err
	}
	state := w.State().Image()
	text, err := json.Marshal(object{
		"ending": object{"terminated_by": w.TerminatedBy(), "round": w.Round()}, "entities": state.Entities,
		"resources": state.Pools, "relations": state.Edges, "events": slices.Collect(w.Events()), "turns": turns,
	})
	must(t, err)
	var result object
	must(t, json.Unmarshal(text, &result))
	return result, script, nil
}

func compare(ours, theirs object, reordered bool) error {
	for _, run := range []object{ours, theirs} {
		numberRandomIDs(run)
		run["events"] = commonEvents(run["events"], reordered)
	}
	for id, own := range ours["turns"].(object) {
		others := objects(theirs["turns"].(object)[id])
		for i, turn := range objects(own)[:min(len(objects(own)), len(others))] {
			commonPerception(turn["perception"].(object), others[i]["perception"].(object))
		}
	}
	for _, key := range []string{"events", "turns", "ending", "entities", "resources", "relations"} {
		if err := differ(key, ours[key], theirs[key]); err != nil {
			return err
		}
	}
	return nil
}

// differ finds the first difference between two values. Numbers may differ in their last
// digits, as sines and logarithms do.
func differ(path string, ours, theirs any) error {
	same := false
	switch own := ours.(type) {
	case object:
		other, ok := theirs.(object)
		same = ok && sameKeys(own, other)
		if same {
			for _, key := range slices.Sorted(maps.Keys(own)) {
				if err := differ(path+"."+key, own[key], other[key]); err != nil {
					return err
				}
			}
		}
	case []any:
		other, ok := theirs.([]any)
		for i := range min(len(own), len(other)) {
			if err := differ(fmt.Sprintf("%s[%d]%s", path, i, label(own[i], other[i])), own[i], other[i]); err != nil {
				return err
			}
		}
		if ok && len(own) != len(other) {
			n := min(len(own), len(other))
			return fmt.Errorf("%s goes on from item %d with %.250s here, and %.250s there",
				path, n, spell(own[n:]), spell(other[n:]))
		}
		same = ok
	case float64:
		other, ok := theirs.(float64)
		same = ok && math.Abs(own-other) <= 1e-11*max(1, math.Abs(own))
	default:
		same = ours == theirs
	}
	if !same {
		return fmt.Errorf("%s is %.250s here, and %.250s there", path, spell(ours), spell(theirs))
	}
	return nil
}

// sameKeys also takes out of both what ours withholds for being hidden.
func sameKeys(ours, theirs object) bool {
	if ours["hidden"] == true {
		delete(ours, "hidden")
		maps.DeleteFunc(theirs, func(key string, _ any) bool { return key == "old" || key == "new" })
	}
	return slices.Equal(slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(theirs)))
}

// label names two events for a message.
func label(ours, theirs any) string {
	own, _ := ours.(object)
	other, _ := theirs.(object)
	if own["event_type"] == nil {
		return ""
	}
	return fmt.Sprintf("(%v, %v)", own["event_type"], other["event_type"])
}

func spell(v any) string {
	text, _ := json.Marshal(v) // it came from JSON
	return string(text)
}

func objects(list any) (all []object) {
	items, _ := list.([]any)
	for _, item := range items {
		all = append(all, item.(object))
	}
	return all
}
