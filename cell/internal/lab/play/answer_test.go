package play

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadAnswer(t *testing.T) {
	for reply, want := range map[string]string{
		`{"action": "sprint"}`: "sprint  map[]",
		"Sure!\n```json\n{\"action\": \"Hit\", \"target\": \"bob\", \"parameters\": " +
			"{\"force\": 2}}\n```": "hit bob map[force:2]",
		`{"action_name": "hit", "target_id": "bob"}`:                   "hit bob map[]",
		`not {"action": "hit"} but {"action": "sprint"} {"mood": 1} {`: "sprint  map[]",
		" Sprint. ":              "sprint  map[]",
		"**hit bob**":            "hit bob map[]",
		"My note says: “sprint”": "sprint  map[]",
		"pass":                   "pass",
		`{"action": "PASS"}`:     "pass",
		"I will not sprint":      "it names no action",
		"":                       "it names no action",
		`{"action": "fly"}`:      "its action is not one of sprint, hit or pass",
		`{"action": "hit", "speech": "` + strings.Repeat("a", 5000) +
			`"}`: "it is past 4 KiB",
		`{"action": "hit", "parameters": {"a": ` + strings.Repeat("[", 60) + strings.Repeat("]", 60) + `}}`: "nest",
	} {
		got := "pass"
		if d, err := readAnswer(reply, []string{"sprint", "hit"}); err != nil {
			got = err.Error()
		} else if d != nil {
			got = fmt.Sprint(d.Action, " ", d.Target, " ", d.Parameters)
		}
		if got != want && (want != "nest" || !strings.Contains(got, want)) {
			t.Errorf("%.80q: got %q, want %q", reply, got, want)
		}
	}
}

func FuzzReadAnswer(f *testing.F) {
	f.Add(`so {"action": "hit", "parameters": {"n": [1e3]}}`)
	f.Add("“hit bob”")
	f.Fuzz(func(t *testing.T, reply string) {
		if d, err := readAnswer(reply, []string{"hit"}); err == nil && d != nil && d.Action != "hit" {
			t.Fatalf("%q gave %+v", reply, d)
		}
	})
}
