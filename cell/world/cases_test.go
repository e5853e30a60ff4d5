package world_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

// A scenario is a template, who plays it, and what must come of it. Objects in
// Expect match as subsets, lists exactly, and numbers within Expect's tolerance.
type scenario struct {
	Name     string          `json:"name"`
	Seed     int64           `json:"seed"`
	Script   json.RawMessage `json:"script"` // "first-valid" (the default), "random-policy" or a script
	Template json.RawMessage `json:"template"`
	Expect   map[string]any  `json:"expect"`
}

func TestCases(t *testing.T) {
	for _, path := range glob(t, "testdata/cases/*.json") {
		var s scenario
		decode(t, read(t, path), &s)
		t.Run(s.Name, s.check)
	}
}

func (s scenario) agent(t *testing.T, w **world.World) world.Agent {
	switch string(s.Script) {
	case "", `"first-valid"`:
		return world.FirstValid
	case `"random-policy"`:
		return func(ctx context.Context, id string, p *world.Perception, valid []string) (*world.Decision, error) {
			return (*w).RandomPolicy(ctx, id, p, valid)
		}
	}
	script, err := world.ParseScript(s.Script)
	must(t, err)
	return script.Agent(nil)
}

func (s scenario) check(t *testing.T) {
	var (
		w     *world.World
		mu    sync.Mutex
		turns = map[string][]world.Turn{}
	)
	agent := s.agent(t, &w)
	watched := func(ctx context.Context, id string, p *world.Perception, valid []string) (*world.Decision, error) {
		mu.Lock()
		turns[id] = append(turns[id], world.Turn{Entity: id, Perception: p, Valid: valid})
		mu.Unlock()
		return agent(ctx, id, p, valid)
	}
	w, err := world.Kernel{Seed: s.Seed, Agent: watched, Record: true}.Load(s.Template)
	if want, ok := s.Expect["load_error"].(map[string]any); ok {
		path, _ := want["path"].(string)
		wantLoadError(t, err, path, want["mentions"].(string))
		return
	}
	must(t, err)
	must(t, w.Run(t.Context()))

	var got map[string]any
	decode(t, encode(t, observe(w, turns, s.Expect)), &got)
	tolerance, _ := s.Expect["tolerance"].(float64)
	got["tolerance"] = tolerance
	for _, difference := range differences("", s.Expect, got, tolerance) {
		t.Error(difference)
	}

	recording, err := w.Recording()
	must(t, err)
	_, err = world.Kernel{}.Replay(t.Context(), recording, nil)
	must(t, err)
}

func wantLoadError(t *testing.T, err error, path, mentions string) {
	t.Helper()
	failure, ok := errors.AsType[*world.LoadError](err)
	if !ok {
		t.Fatalf("got %v, want a load error that mentions %q", err, mentions)
	}
	for _, issue := range failure.Issues {
		if strings.Contains(issue.Message, mentions) && (path == "" || issue.Path == path) && issue.Hint != "" {
			return
		}
	}
	t.Fatalf("got %v\nwant an error at %q that mentions %q, with a hint", err, path, mentions)
}

// observe gathers all that a scenario can expect.
func observe(w *world.World, turns map[string][]world.Turn, expect map[string]any) map[string]any {
	orNull := func(s string) any {
		if s == "" {
			return nil
		}
		return s
	}
	properties, alive, locations, ids := map[string]any{}, map[string]any{}, map[string]any{}, []string{}
	for e := range w.Entities() {
		ids = append(ids, e.ID())
		properties[e.ID()], alive[e.ID()], locations[e.ID()] = e.Properties(), e.Alive(), orNull(e.Location())
	}
	physics, relations := map[string]float64{}, [][]any{}
	for name, x := range w.Physics() {
		physics[name] = x
	}
	for _, e := range w.State().Edges() {
		relations = append(relations, []any{e.From, e.To, e.Type, e.Value})
	}
	first, perceptions, valid := map[string]any{}, map[string][]any{}, map[string][]string{}
	for id, list := range turns {
		first[id] = list[0].Perception
		for _, turn := range list {
			perceptions[id], valid[id] = append(perceptions[id], turn.Perception),
				append(valid[id], strings.Join(turn.Valid, " "))
		}
	}
	got := map[string]any{
		"terminated_by": orNull(w.TerminatedBy()), "round": w.Round(), "winner_id": orNull(w.Winner()),
		"ids": ids, "properties": properties, "alive": alive, "locations": locations,
		"physics": physics, "resources": w.State().Image().Pools, "relations": relations,
		"first_perception": first, "perceptions": perceptions, "valid": valid,
	}

	resolved, reasons, types := []string{}, []any{}, []string{}
	counts, events, data := map[string]int{}, map[string][]world.Event{}, map[string][]any{}
	expectedCounts, _ := expect["event_counts"].(map[string]any)
	for eventType := range expectedCounts {
		counts[eventType] = 0
	}
	for e := range w.Events() {
		types = append(types, e.Type)
		counts[e.Type]++
		events[e.Type], data[e.Type] = append(events[e.Type], e), append(data[e.Type], e.Data)
		switch e.Type {
		case "action_resolved":
			resolved = append(resolved, e.ActorID+":"+e.Action)
		case "action_failed":
			reasons = append(reasons, e.Data["reason"])
		}
	}
	got["resolved"], got["failure_reasons"], got["event_types"] = resolved, reasons, types
	got["event_counts"], got["events"], got["data"] = counts, events, data
	return got
}

// differences compares got with want. In want, null also matches an absent key.
func differences(path string, want, got any, tolerance float64) (found []string) {
	same := false
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for key, item := range want {
			found = append(found, differences(path+"."+key, item, got[key], tolerance)...)
		}
		same = ok
	case []any:
		got, ok := got.([]any)
		same = ok && len(got) == len(want)
		for i := 0; same && i < len(want); i++ {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], got[i], tolerance)...)
		}
	case float64:
		got, ok := got.(float64)
		same = ok && math.Abs(got-want) <= tolerance
	default:
		same = want == got
	}
	if !same {
		return []string{fmt.Sprintf("%s = %v, want %v", path, got, want)}
	}
	return found
}

// failer is what the helpers need of a test, a benchmark or a property.
type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t failer, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func glob(t failer, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("nothing matches " + pattern)
	}
	return paths
}

func encode(t failer, v any) []byte {
	t.Helper()
	text, err := json.Marshal(v)
	must(t, err)
	return text
}

func decode(t failer, text []byte, v any) {
	t.Helper()
	if err := json.Unmarshal(text, v); err != nil {
		t.Fatal(err, " in ", string(text))
	}
}

// transcript returns the events of a run as JSON, one to a line.
func transcript(t failer, w *world.World) []byte {
	var text []byte
	for e := range w.Events() {
		text = append(append(text, encode(t, e)...), '\n')
	}
	return text
}
