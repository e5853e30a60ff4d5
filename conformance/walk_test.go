package conformance

import (
	"os"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// TestAWalkThroughWhatCanBeSaid says each of the kernel's founding phrases to one pair of
// cells, in each way that it might be typed, and checks that docs/asking.md has a row for it.
func TestAWalkThroughWhatCanBeSaid(t *testing.T) {
	t.Parallel()
	page := string(must(os.ReadFile("../docs/asking.md")))
	mind := func(req scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(req.System, "You are the workshop") && len(req.Results()) == 0:
			return call("draft", fields{"template": "{name: bob, prompt: Greet., cases: [{ask: I am Ada, contains: [Ada]}]}"})
		case strings.Contains(req.System, "You are the workshop"):
			return scripted.Reply{Text: req.Last().Text}
		case strings.Contains(strings.ToLower(req.Asked()), "healthy"):
			return scripted.Reply{Text: "1. toolkeeper, what is on the shelf?"}
		}
		return staffed(req)
	}
	for how, typed := range typings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c, two := layCrew(t, "one", 1, mind, "levels: [{scope: f:three, mode: prod}]\n"), layCell(t, "two", 1)
			c.knows(two)
			two.knows(c.testCell)
			two.found()
			me := c.found().owner()
			listed := func(phrase string) string {
				t.Helper()
				if row := "`" + phrase + "`"; !strings.Contains(page, "| "+row) && !strings.Contains(page, ", "+row) {
					t.Errorf("docs/asking.md has no row for %s", row)
				}
				return typed(phrase)
			}
			say := func(phrase, kind, status, words string) *cellwardv1.Ask {
				t.Helper()
				a := me.say(listed(phrase), status, words)
				c.want("the kind of "+phrase, a.Kind, kind)
				return a
			}
			enact := func(phrase, words string) {
				t.Helper()
				a := say(phrase, "objective", "held", "")
				me.yes(a.HoldId, "", "confirmed")
				c.wantEnd(a, "replied", words)
			}

			say("what is the temperature outside?", "thought", "replied", "")
			c.want("the edge", say("echo, say the word HERON once", "thought", "replied", "HERON").Edge, "chat")
			enact("objective: get the weather tool healthy again", "bank")
			say("keep this world resilient: when a watch goes red, get it green", "intention", "refused", "the kernel's is at work; stop it first, or say what is different")
			in := me.stand(listed("echo, every 5 seconds, say the time, please"))
			say("echo, every 5 seconds, say the time", "intention", "refused", "or say what is different")
			say("echo, stop", "thought", "replied", in.Id)
			c.want("after its stop", me.intention(in.Id).Status, "rested")
			say("echo, restart intention ‘every 5 seconds’", "thought", "replied", in.Id)
			c.want("after its restart", me.intention(in.Id).Status, "standing")

			lang := c.outsider("lang1").admitted()
			hello := c.file(listed("lang1, hello from the bench"))
			task := lang.take()
			c.want("what the process is given", list(task.Ask.Id, task.Ask.Edge), "["+hello.Id+" chat]")
			two.ask("librarian, share that the weather is rain")
			say("librarian@two, what is the weather?", "thought", "replied", "the weather is rain")

			say("expected impact?", "thought", "refused", "no such open hold")
			add := me.held(strings.Replace(strings.ToLower(listed("toolkeeper, add the MCP server at URL")), "url", c.bankURL, 1))
			say("expected impact?", "thought", "replied", "Hold "+add)
			me.yes(add, "", "confirmed")
			wantCount(t, "servers", len(must(c.ListServers(t.Context(), &cellwardv1.ListServersRequest{})).Servers), 2)

			enact("open floor ops", "u:one/f:ops")
			enact("open room bob on floor ops as an experiment room", "u:one/f:ops/r:bob")
			say("open room loose on floor three as dev", "objective", "refused", "governance only tightens")
			say("workshop, make an agent that greets people", "thought", "replied", "Revision 1 of bob is on the bench")
			enact("put bob to work", "It passes 1 of 1 golden case.")
			me.say(typed("promote ‹bob› to room bob on floor ops"), "refused", "an experiment room")
			enact("promote bob to floor ops", "stands at floor ops")
			say("show the seats", "thought", "replied", "- bob: version 1 at floor ops, active.")
			say("what levels are here?", "thought", "replied", "- u:one/f:ops: dev. Seated: bob.")
		})
	}
}

func TestTheImpactInWordsKeepsToItsLevelAndCopiesNoNote(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	me.enact("open floor ops")
	me.say("librarian, remember that the code is marmalade", "replied", "")
	me.say("librarian, remember that the code was toast", "replied", "")
	id := me.held("librarian, forget the code")
	if reply := me.say("expected impact of "+id, "replied", "cellward impact "+id).Reply; strings.Contains(reply, "marmalade") {
		t.Errorf("the reply keeps what is to be forgotten: %s", reply)
	}
	me.enrol("flo", "f:ops").login().say("expected impact of "+id, "refused", "no such open hold")
}
