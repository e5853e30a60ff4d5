package worldcmd

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
)

// inScratch moves the test to a folder that holds the examples and the given files.
func inScratch(t *testing.T, files map[string]string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../../docs/examples/worlds")); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
}

func execute(t *testing.T, line string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := New()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	cmd.SetArgs(strings.Fields(line))
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

// succeed runs a command whose output must hold each of the parts.
func succeed(t *testing.T, line string, parts ...string) string {
	t.Helper()
	out, _, err := execute(t, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	holds(t, line, out, parts...)
	if strings.Contains(line, "--json") && !json.Valid([]byte(out)) {
		t.Errorf("%s: not JSON:\n%s", line, out)
	}
	return out
}

func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s: no %q in:\n%s", what, part, text)
		}
	}
}

func TestRun(t *testing.T) {
	inScratch(t, map[string]string{"script.json": "\uFEFF" + `{"crosses": [{"action": "place", "parameters": {"cell": 1}},
		{"action": "place", "parameters": {"cell": 2}}, null, {"action": "place", "parameters": {"cell": 3}}], "nobody": []}`})
	const line = "run race.json --seed 42 --policy first-valid --json"
	first := succeed(t, line,
		`{"terminated_by":"finish_line","round":5,"winner_id":"alice","entities":{"alice":{"alive":true,"location_id":null,"properties":{"distance":10}},`+
			`"bob":{"alive":true,"location_id":null,"properties":{"distance":7}}},"physics":{},"events":[`,
		`{"event_type":"simulation_end","round_number":5,"phase":"action","actor_id":null,"target_id":null,"action_name":null,"data":{},"narrative":"Simulation ended after 5 rounds."}`)
	if succeed(t, line) != first {
		t.Error("the same input gave other bytes")
	}
	succeed(t, "run race.json --max-rounds 2 --json", `{"terminated_by":null,"round":2,"winner_id":null,`)
	succeed(t, "run race.json --seed 42 --events", "Action succeeds. alice.distance=3", "Winner: alice")
	succeed(t, "run tic-tac-toe.json --script script.json", "in round 4", "Winner: crosses", "moves=3")
	out := succeed(t, "run tic-tac-toe.json --script script.json --policy random --max-rounds 1")
	if !strings.Contains(out, "moves=2") {
		t.Errorf("the policy did not play for noughts:\n%s", out)
	}
	_, stderr, _ := execute(t, "run tic-tac-toe.json --script script.json")
	holds(t, "warnings", stderr, `"nobody"`)
}

func TestSnapshotRecordReplayAndPack(t *testing.T) {
	inScratch(t, nil)
	whole := succeed(t, "run market.json --seed 5 --record whole.json")
	succeed(t, "run market.json --seed 5 --steps 7 --snapshot part.json", "under way in round 7")
	succeed(t, "pack market.json --json", `"path": "market.simworld"`)
	if rest := succeed(t, "run market.simworld --resume part.json --record rest.json"); rest != whole {
		t.Errorf("resumed:\n%s\nundisturbed:\n%s", rest, whole)
	}
	if a, b := succeed(t, "replay whole.json", "matches"), succeed(t, "replay rest.json"); a != b {
		t.Errorf("the state hashes differ:\n%s\n%s", a, b)
	}
	succeed(t, "replay whole.json --json", `"terminated_by":"market_closes"`)

	text, _ := os.ReadFile("market.json")
	if err := os.WriteFile("edited.json", bytes.Replace(text, []byte(`"max_rounds": 30`), []byte(`"max_rounds": 12`), 1),
		0o644); err != nil {
		t.Fatal(err)
	}
	out, _, err := execute(t, "replay whole.json --template edited.json --json")
	holds(t, "replay", out, `"step": 12`)
	if err == nil {
		t.Error("a run that differs is not an error")
	}
}

func TestSweepIsTheSameOnAnyNumberOfCores(t *testing.T) {
	inScratch(t, nil)
	const line = "run race.json --seeds -99..100 --json"
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := succeed(t, line, `"runs": 200`, `"finish_line": 200`, `"alice.distance"`)
	runtime.GOMAXPROCS(4)
	many, progress, _ := execute(t, line)
	holds(t, "progress", progress, "20 of 200 runs\n", "200 of 200 runs\n")
	if one != many {
		t.Errorf("one core:\n%s\nfour:\n%s", one, many)
	}
	succeed(t, "run race.json --seeds 42..42", "won by alice", "100.0%")
}

func TestPlot(t *testing.T) {
	inScratch(t, map[string]string{"odd.json": `{"name": "<script>&\u0001", "temporal": {"max_rounds": 9000},
		"physics": {"variables": [{"name": "</text>", "value": -1e308}, {"name": "x", "rate": "1e303"}]}}`})
	for line, curves := range map[string]int{"predator-prey.json": 2, "race.json --vars bob.distance": 1, "odd.json": 2} {
		succeed(t, "run --plot out.svg "+line)
		svg, _ := os.ReadFile("out.svg")
		dec, paths := xml.NewDecoder(bytes.NewReader(svg)), 0
		for {
			token, err := dec.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == "path" {
				paths++
			}
		}
		if paths != curves || bytes.Contains(svg, []byte("NaN")) ||
			bytes.Contains(svg, []byte("<script")) || len(svg) > 200_000 {
			t.Errorf("%s: %d curves in:\n%.2000s", line, paths, svg)
		}
	}
}

func TestScalesCoverTheirRangeWithFewTicks(t *testing.T) {
	for _, r := range [][2]float64{{0, 0}, {0, 1e-320}, {-3, 17}, {1e15, 1e15 + 1}, {-1e300, 1e300}} {
		s := newScale(r[0], r[1], 0)
		if n := len(s.ticks()); n < 2 || n > 9 || s.low > r[0] || s.high < r[1] || math.IsNaN(s.place(r[0], 0, 1)) {
			t.Errorf("%v: %+v", r, s)
		}
	}
}

func TestLintSmokeAndContract(t *testing.T) {
	inScratch(t, nil)
	succeed(t, "lint race.json --strict", "0 errors, 0 warnings")
	succeed(t, "lint race.json --json", `"issues": []`, `"ok": true`)
	succeed(t, "smoke race.json", "100% of its actions", "10  sprint")
	succeed(t, "smoke race.json --strategy round_robin --json", `"sprint": 10`)
	succeed(t, "contract", "transfer_resource", "work_units")
	succeed(t, "contract --json", `"board_pattern"`)
}

func TestFailures(t *testing.T) {
	inScratch(t, map[string]string{
		"bad.json": `{"entity_types": [{"name": "a"}], "actions": [{"name": "x", "actor_type": "b", "resolution_archetype": "c"}]}`,
		"loop.json": `{"entity_types": [{"name": "a"}], "entities": [{"id": "e", "entity_type": "a"}],
			"actions": [{"name": "x", "actor_type": "a", "effects_on_success": [{"operation": "invoke_action", "value": {"action_name": "x"}}]}]}`,
		"script.json": `{"alice": [{"actoin": "sprint"}]}`,
	})
	for _, test := range []struct {
		line, mentions string
		usage          bool
	}{
		{"fly", "unknown command", true},
		{"run race.json --policy wise", "first-valid", true},
		{"run race.json --max-rounds 0", "above 0", true},
		{"run race.json --seeds 9..1", "rising range", true},
		{"run race.json --seeds 1..2 --plot x.svg", "cannot go with --plot", true},
		{"run race.json --plot x.svg --vars speed", "alice.distance", true},
		{"run race.json --record ./race.json", "is an input", true},
		{"pack race.json -o race.json", "is an input", true},
		{"smoke race.json --strategy wise", "round_robin", true},
		{"run nowhere.json", "nowhere.json", false},
		{"run bad.json", "bad.json has 2 faults:\nactions[0].actor_type", false},
		{"run loop.json --strict", "termination_conditions", false},
		{"run loop.json", "round 1: actions[0].effects_on_success[0]", false},
		{"run loop.json --seeds 3..4", "2 runs stopped short; the first was seed 3", false},
		{"run race.json --script script.json", `Did you mean "action"?`, false},
		{"run race.json --record no/such/folder.json", "no/such/folder.json", false},
		{"lint bad.json", "2 errors, 1 warning", false},
		{"lint loop.json --strict", "0 errors, 1 warning", false},
		{"smoke loop.json", "64 deep", false},
		{"pack bad.json", "2 faults", false},
		{"replay race.json", "not a cellward.world.recording", false},
	} {
		_, _, err := execute(t, test.line)
		if err == nil || !strings.Contains(err.Error(), test.mentions) || command.IsUsage(err) != test.usage {
			t.Errorf("%s: got %v, want %q with usage %t", test.line, err, test.mentions, test.usage)
		}
	}
}

func TestATemplateCannotSteerTheTerminal(t *testing.T) {
	inScratch(t, map[string]string{
		"odd.json": `{"name": "\u001b[2J\u202eodd", "entity_types": [{"name": "a", "role": "agent"}]}`,
	})
	succeed(t, "run odd.json", `\u001b[2J\u202eodd`)
}
