package conformance

import (
	"strings"
	"testing"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// typings are the ways in which the same words reach a door.
var typings = map[string]func(string) string{
	"as printed": func(s string) string { return s },
	"as on a phone": func(s string) string {
		s = strings.ToUpper(s[:1]) + strings.NewReplacer("‘", "“", "’", "”", "echo,", "echo:", "5 seconds", "five seconds").Replace(s)[1:]
		if strings.HasSuffix(s, "?") {
			return s + " "
		}
		return s + ". "
	},
	"as pasted": func(s string) string {
		return "\ufeff" + strings.NewReplacer("echo, ", "@echo\u00a0", " ", "\u00a0", "‘", "'", "’", "'").Replace(s) + "\r\n"
	},
	"shouted": strings.ToUpper,
}

func TestThePhrasesOfKinds(t *testing.T) {
	t.Parallel()
	for how, typed := range typings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := newCell(t, 1)
			me := c.owner()
			a := me.say(typed("what is the temperature outside?"), "replied", "")
			c.want("a question", list(a.Kind, a.HoldId), "[thought ]")
			me.expect(200, `"kind":"objective"`, "POST /v1/asks:read", fields{"text": typed("objective: get the weather tool healthy again")})

			me.say(typed("keep this world resilient: when a watch goes red, get it green"), "refused", "the kernel's is at work; stop it first, or say what is different")
			resilient := typed("keep this floor resilient: when a watch goes red, get it green")
			in := me.stand(resilient)
			c.want("a purpose", list(in.Kind, in.Serves, in.Status, in.Interests, in.Planner, in.Cadence), "[human resiliency standing [watch-red] planner ]")
			me.say(resilient, "refused", "stop it first")
			me.say(typed(in.Stop), "replied", "Rested")

			in = me.stand(typed("echo, every 5 seconds, say the time, please"))
			c.want("a cadence", list(in.Serves, in.Planner, in.Cadence), "[business echo every 5 seconds]")
			me.say("echo, every 5 seconds, say the time", "refused", "or say what is different")
			me.say(typed("what intentions stand?"), "replied", in.Id)
			me.say(typed("echo, stop"), "replied", in.Id)
			c.want("after stop", me.intention(in.Id).Status, "rested")
			me.say(typed("echo, stop"), "replied", "nothing to stop")
			me.say(typed("echo, restart intention ‘every 5 seconds’"), "replied", in.Id)
			c.want("after restart", me.intention(in.Id).Status, "standing")
			c.want("holds", len(c.facts("hold.opened")), "0")
		})
	}
}

func TestThePhrasesOfLevels(t *testing.T) {
	t.Parallel()
	for how, typed := range typings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := newCell(t, 1)
			me := c.owner()
			me.say(typed("open room bob on floor ops"), "refused", "there is no floor ops")
			a := me.say(typed("open floor ops"), "held", "")
			h := me.hold(a.HoldId)
			c.want("the hold", list(a.Kind, h.Class, h.Act, h.Arguments), `[objective consequential level.open {"scope":"u:one/f:ops"}]`)
			me.say(typed("open room bob on floor ops"), "refused", "there is no floor ops")
			me.yes(h.Id, "", "confirmed")
			c.want("the ask", me.ask(a.Id).Status, "replied")
			me.say(typed("open floor ops"), "refused", "stands for ever")

			me.enact(typed("open room bob on floor ops as an experiment room"), typed("open floor three as prod"), typed("open room tight on floor three"))
			me.say(typed("open room loose on floor three as dev"), "refused", "floor three is prod")
			me.say(typed("make floor three dev"), "refused", "only tightens")
			me.enrol("ada", "f:ops")
			me.sayAt("f:ops/r:bob", "echo, hello", "replied", "hello")
			me.sayAt("f:ops/r:bob", "echo, every hour, hello", "refused", "experiment room")
			levels := me.say(typed("what levels are here?"), "replied", "").Reply
			for _, line := range []string{
				"- u:one: dev. Seated: echo, librarian, owner.",
				"- u:one/f:ops: dev. Seated: ada. Within it: 2 asks, 0 standing intentions.",
				"- u:one/f:ops/r:bob: dev, an experiment room. Seated: nobody. Within it: 2 asks",
				"- u:one/f:three: prod.", "- u:one/f:three/r:tight: prod.",
			} {
				wantWords(t, levels, line)
			}
			c.want("lines", strings.Count(levels, "\n")+1, "5")
		})
	}
}

func TestTheRecordSaysWhatWasReadAndWhatWasChosen(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	for _, tc := range []struct{ text, kind, want string }{
		{"echo, hello", "", "[thought thought <nil>]"},
		{"echo, hello", "thought", "[thought thought thought]"},
		{"thought: echo, every 5 seconds, hello", "", "[thought intention thought]"},
		{"echo, every 5 seconds, hello", "thought", "[thought intention thought]"},
		{"echo, thought: hello", "intention", "[intention thought intention]"},
		{"Objective: what is the weather?", "", "[objective thought objective]"},
		{"thought: open floor ops", "", "[thought objective thought]"},
		{"kernel, open floor ops", "thought", "[thought objective thought]"},
	} {
		a := decode[cellwardv1.Ask](c.owner().do("POST /v1/asks", fields{"text": tc.text, "kind": tc.kind}))
		s := c.subjects("ask.asked", "asks/"+a.Id)[0]
		c.want(tc.text, list(s["kind"], s["read_as"], s["chosen"]), tc.want)
		c.owner().expect(200, `"kind":"`+a.Kind+`"`, "GET /v1/markers/"+a.Marker, nil)
		if s["kind"] != s["read_as"] {
			wantWords(t, journey(a), "as you chose")
		}
	}
	for _, s := range c.subjects("hold.opened", "") {
		if s["act"] == "level.open" {
			t.Errorf("a thought asked to change the cell: %v", s)
		}
	}
	c.owner().expect(400, "not one of thought", "POST /v1/asks", fields{"text": "hello", "kind": "wish"})
	c.owner().expect(400, "no words", "POST /v1/asks", fields{"text": "objective: "})
}

func TestHelpListsWhatCanBeSaidAndReadingStoresNothing(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	help := me.say("Help me, please!", "replied", "echo, librarian").Reply
	before := len(c.facts(""))
	for _, p := range decode[cellwardv1.ListPhrasesResponse](me.do("GET /v1/phrases", nil)).Phrases {
		wantWords(t, help, p.Say+"\n  "+p.Does)
	}
	me.expect(200, `"kind":"objective"`, "POST /v1/asks:read", fields{"text": "open floor ops"})
	me.expect(200, `"kind":"intention"`, "POST /v1/asks:read", fields{"text": "echo, hourly, hello"})
	if after := len(c.facts("")); after != before {
		t.Errorf("reading took the record from %d facts to %d", before, after)
	}
	me.say("echo, help", "replied", "help")
	me.say("kernel, dance", "refused", "say “help”")
}
