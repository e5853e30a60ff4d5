package law

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// typings are the ways in which the same words reach a door.
var typings = map[string]func(string) string{
	"as printed": func(s string) string { return s },
	"as on a phone": func(s string) string {
		s = strings.ToUpper(s[:1]) +
			strings.NewReplacer("‘", "“", "’", "”", "echo,", "echo:", "5 seconds", "five seconds").Replace(s)[1:]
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
			c := harness.NewCell(t, 1)
			me := c.Owner()
			a := me.Say(typed("what is the temperature outside?"), "replied", "")
			c.Want("a question", harness.List(a.Kind, a.HoldId), "[thought ]")
			me.Expect(200, `"kind":"objective"`, "POST /v1/asks:read",
				harness.Fields{"text": typed("objective: get the weather tool healthy again")})

			me.Say(typed("keep this world resilient: when a watch goes red, get it green"), "refused",
				"the kernel's is at work; stop it first, or say what is different")
			resilient := typed("keep this floor resilient: when a watch goes red, get it green")
			in := me.Stand(resilient)
			c.Want("a purpose", harness.List(in.Kind, in.Serves, in.Status, in.Interests, in.Planner, in.Cadence),
				"[human resiliency standing [watch-red] planner ]")
			me.Say(resilient, "refused", "stop it first")
			me.Say(typed(in.Stop), "replied", "Rested")

			in = me.Stand(typed("echo, every 5 seconds, say the time, please"))
			c.Want("a cadence", harness.List(in.Serves, in.Planner, in.Cadence), "[business echo every 5 seconds]")
			me.Say("echo, every 5 seconds, say the time", "refused", "or say what is different")
			me.Say(typed("what intentions stand?"), "replied", in.Id)
			me.Say(typed("echo, stop"), "replied", in.Id)
			c.Want("after stop", me.Intention(in.Id).Status, "rested")
			me.Say(typed("echo, stop"), "replied", "nothing to stop")
			me.Say(typed("echo, restart intention ‘every 5 seconds’"), "replied", in.Id)
			c.Want("after restart", me.Intention(in.Id).Status, "standing")
			c.Want("holds", len(c.Facts("hold.opened")), "0")
		})
	}
}

func TestThePhrasesOfLevels(t *testing.T) {
	t.Parallel()
	for how, typed := range typings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := harness.NewCell(t, 1)
			me := c.Owner()
			me.Say(typed("open room bob on floor ops"), "refused", "there is no floor ops")
			a := me.Say(typed("open floor ops"), "held", "")
			h := me.Hold(a.HoldId)
			c.Want("the hold", harness.List(a.Kind, h.Class, h.Act, h.Arguments),
				`[objective consequential level.open {"scope":"u:one/f:ops"}]`)
			me.Say(typed("open room bob on floor ops"), "refused", "there is no floor ops")
			me.Yes(h.Id, "", "confirmed")
			c.Want("the ask", me.Ask(a.Id).Status, "replied")
			me.Say(typed("open floor ops"), "refused", "stands for ever")

			me.Enact(typed("open room bob on floor ops as an experiment room"), typed("open floor three as prod"),
				typed("open room tight on floor three"))
			me.Say(typed("open room loose on floor three as dev"), "refused", "floor three is prod")
			me.Say(typed("make floor three dev"), "refused", "only tightens")
			me.Enrol("ada", "f:ops")
			me.SayAt("f:ops/r:bob", "echo, hello", "replied", "hello")
			me.SayAt("f:ops/r:bob", "echo, every hour, hello", "refused", "experiment room")
			levels := me.Say(typed("what levels are here?"), "replied", "").Reply
			for _, line := range []string{
				"- u:one: dev. Seated: echo, librarian, owner.",
				"- u:one/f:ops: dev. Seated: ada. Within it: 2 asks, 0 standing intentions.",
				"- u:one/f:ops/r:bob: dev, an experiment room. Seated: nobody. Within it: 2 asks",
				"- u:one/f:three: prod.", "- u:one/f:three/r:tight: prod.",
			} {
				harness.WantWords(t, levels, line)
			}
			c.Want("lines", strings.Count(levels, "\n")+1, "5")
		})
	}
}

func TestTheRecordSaysWhatWasReadAndWhatWasChosen(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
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
		a := harness.Decode[cellwardv1.Ask](c.Owner().Do("POST /v1/asks", harness.Fields{"text": tc.text, "kind": tc.kind}))
		s := c.Subjects("ask.asked", "asks/"+a.Id)[0]
		c.Want(tc.text, harness.List(s["kind"], s["read_as"], s["chosen"]), tc.want)
		c.Owner().Expect(200, `"kind":"`+a.Kind+`"`, "GET /v1/markers/"+a.Marker, nil)
		if s["kind"] != s["read_as"] {
			harness.WantWords(t, harness.Journey(a), "as you chose")
		}
	}
	for _, s := range c.Subjects("hold.opened", "") {
		if s["act"] == "level.open" {
			t.Errorf("a thought asked to change the cell: %v", s)
		}
	}
	c.Owner().Expect(400, "not one of thought", "POST /v1/asks", harness.Fields{"text": "hello", "kind": "wish"})
	c.Owner().Expect(400, "no words", "POST /v1/asks", harness.Fields{"text": "objective: "})
}

func TestHelpListsWhatCanBeSaidAndReadingStoresNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	me := c.Owner()
	help := me.Say("Help me, please!", "replied", "echo, librarian").Reply
	before := len(c.Facts(""))
	for _, p := range harness.Decode[cellwardv1.ListPhrasesResponse](me.Do("GET /v1/phrases", nil)).Phrases {
		harness.WantWords(t, help, p.Say+"\n  "+p.Does)
	}
	me.Expect(200, `"kind":"objective"`, "POST /v1/asks:read", harness.Fields{"text": "open floor ops"})
	me.Expect(200, `"kind":"intention"`, "POST /v1/asks:read", harness.Fields{"text": "echo, hourly, hello"})
	if after := len(c.Facts("")); after != before {
		t.Errorf("reading took the record from %d facts to %d", before, after)
	}
	me.Say("echo, help", "replied", "help")
	me.Say("kernel, dance", "refused", "say “help”")
}
