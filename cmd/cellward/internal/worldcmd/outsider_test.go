//go:build unix

package worldcmd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// agents writes each shell script as a program, beside the examples.
func agents(t *testing.T, scripts map[string]string) {
	inScratch(t, nil)
	for name, script := range scripts {
		if err := os.WriteFile(name, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAProgramPlaysAndItsRunReplays(t *testing.T) {
	agents(t, map[string]string{"bidder": `while read -r turn; do
		printf '%s\n' "$turn" >>turns; echo '{"action": "bid", "parameters": {"bid": 101}}'; done`})
	succeed(t, "run auction.json --agent ./bidder --entity ben --max-rounds 1 --record run.json",
		"ben money=", "paintings=1")
	succeed(t, "replay run.json", "matches its recording")
	turns, err := os.ReadFile("turns")
	if err != nil || !json.Valid(turns) {
		t.Fatalf("the program did not get one turn: %s, %v", turns, err)
	}
	holds(t, "the turn", string(turns), `"entity":"ben"`, `"valid_actions":["bid"]`, `"visible_entities":[`)
}

func TestAProgramThatFailsStopsTheRunAndIsEnded(t *testing.T) {
	agents(t, map[string]string{"quits": "exit 3", "chats": "echo hello", "hangs": "sleep 600; echo null"})
	for flags, mentions := range map[string]string{
		"--agent ./quits":                     "ended without answering",
		"--agent ./chats":                     `wrote "hello", which is no decision`,
		"--agent ./hangs --turn-timeout 50ms": "no answer within 50ms",
		"--agent ./quits --entity carol":      `no agent "carol"`,
		"--agent ./quits --seeds 1..2":        "cannot go with",
		"--mind http://127.0.0.1:1":           "needs --model",
		"--entity alice":                      "go with --mind or --agent",
	} {
		if _, _, err := execute(t, "run race.json "+flags); err == nil || !strings.Contains(err.Error(), mentions) {
			t.Errorf("%s: got %v, want %q", flags, err, mentions)
		}
	}
}

func TestAModelPlaysAndItsRunReplays(t *testing.T) {
	inScratch(t, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Messages) == 0 {
			http.NotFound(w, r)
			return
		}
		answer := `Off I go: {"action": "sprint"}`
		if len(request.Messages) == 1 { // it has had no turn before
			answer = "Let me think about that for a while."
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}]}`, answer)
	}))
	defer server.Close()
	out, warnings, err := execute(t, "run race.json --events --entity bob --record run.json --model m --mind "+server.URL)
	if err != nil {
		t.Fatal(err)
	}
	holds(t, "the run", strings.ToLower(out), "bob passes", "bob attempts sprint")
	if strings.Count(warnings, "bob passes, since") != 1 {
		t.Errorf("the warnings are %q", warnings)
	}
	succeed(t, "replay run.json", "matches its recording")
}
