package law

import (
	"os"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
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

// TestAWalkThroughWhatCanBeSaid says each of the kernel's founding phrases to one pair of
// cells, in each way that it might be typed, and checks that docs/asking.md has a row for it.
func TestAWalkThroughWhatCanBeSaid(t *testing.T) {
	t.Parallel()
	page := string(harness.Must(os.ReadFile("../../docs/asking.md")))
	mind := func(req scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(req.System, "You are the workshop") && len(req.Results()) == 0:
			return harness.Call("draft", harness.Fields{
				"template": "{name: bob, prompt: Greet., cases: [{ask: I am Ada, contains: [Ada]}]}",
			})
		case strings.Contains(req.System, "You are the workshop"):
			return scripted.Reply{Text: req.Last().Text}
		case strings.Contains(strings.ToLower(req.Asked()), "healthy"):
			return scripted.Reply{Text: "1. toolkeeper, what is on the shelf?"}
		}
		return harness.Staffed(req)
	}
	for how, typed := range typings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c, two := harness.PlanAgentCell(t, "one", 1, mind, "levels: [{scope: f:three, mode: prod}]\n"),
				harness.PlanCell(t, "two", 1)
			c.Knows(two)
			two.Knows(c.Cell)
			two.Found()
			me := c.Found().Owner()
			listed := func(phrase string) string {
				t.Helper()
				if row := "`" + phrase + "`"; !strings.Contains(page, "| "+row) && !strings.Contains(page, ", "+row) {
					t.Errorf("docs/asking.md has no row for %s", row)
				}
				return typed(phrase)
			}
			say := func(phrase, kind, status, words string) *cellwardv1.Ask {
				t.Helper()
				a := me.Say(listed(phrase), status, words)
				c.Want("the kind of "+phrase, a.Kind, kind)
				return a
			}
			enact := func(phrase, words string) {
				t.Helper()
				a := say(phrase, "objective", "held", "")
				me.Yes(a.HoldId, "", "confirmed")
				c.WantEnd(a, "replied", words)
			}

			say("what is the temperature outside?", "thought", "replied", "")
			c.Want("the edge", say("echo, say the word HERON once", "thought", "replied", "HERON").Edge, "chat")
			enact("objective: get the weather tool healthy again", "bank")
			say("keep this world resilient: when a watch goes red, get it green", "intention", "refused",
				"the kernel's is at work; stop it first, or say what is different")
			in := me.Stand(listed("echo, every 5 seconds, say the time, please"))
			say("echo, every 5 seconds, say the time", "intention", "refused", "or say what is different")
			say("echo, stop", "thought", "replied", in.Id)
			c.Want("after its stop", me.Intention(in.Id).Status, "rested")
			say("echo, restart intention ‘every 5 seconds’", "thought", "replied", in.Id)
			c.Want("after its restart", me.Intention(in.Id).Status, "standing")

			lang := c.OutsideBody("lang1").Admitted()
			hello := c.File(listed("lang1, hello from the bench"))
			task := lang.Take()
			c.Want("what the process is given", harness.List(task.Ask.Id, task.Ask.Edge), "["+hello.Id+" chat]")
			two.AskAndWait("librarian, share that the weather is rain")
			say("librarian@two, what is the weather?", "thought", "replied", "the weather is rain")

			say("expected impact?", "thought", "refused", "no such open hold")
			add := me.Held(strings.Replace(strings.ToLower(listed("toolkeeper, add the MCP server at URL")),
				"url", c.BankURL, 1))
			say("expected impact?", "thought", "replied", "Hold "+add)
			me.Yes(add, "", "confirmed")
			harness.WantCount(t, "servers",
				len(harness.Must(c.ListServers(t.Context(), &cellwardv1.ListServersRequest{})).Servers), 2)

			enact("open floor ops", "u:one/f:ops")
			enact("open room bob on floor ops as an experiment room", "u:one/f:ops/r:bob")
			say("open room loose on floor three as dev", "objective", "refused", "governance only tightens")
			say("workshop, make an agent that greets people", "thought", "replied", "Revision 1 of bob is on the bench")
			enact("put bob to work", "It passes 1 of 1 golden case.")
			me.Say(typed("promote ‹bob› to room bob on floor ops"), "refused", "an experiment room")
			enact("promote bob to floor ops", "stands at floor ops")
			say("show the seats", "thought", "replied", "- bob: version 1 at floor ops, active.")
			say("what levels are here?", "thought", "replied", "- u:one/f:ops: dev. Seated: bob.")
		})
	}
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
