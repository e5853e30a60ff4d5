package law

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/conformance/harness"
)

func TestAFloorsSeatSeesNothingOfAnotherFloor(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	// One name begins with the other, as a careless match of scopes would like.
	owner.Enact("open floor ops", "open floor ops-zebra")
	ada, other := owner.Enrol("ada", "f:ops").Login(), owner.Enrol("zebra", "f:ops-zebra").Login()
	other.Enact("open room zebra")
	asked, held := other.Say("remember that the zebra is striped", "replied", ""),
		other.Say("open room zebra2", "held", "")
	in := other.Stand("echo, every hour, count the zebras")
	fact := c.Facts("intention.stood")[0]
	watcher := ada.Stand("echo, whenever an observation lands, say so")
	other.Say("mark observation: a zebra", "replied", "")
	owner.Do("POST /v1/markers", harness.Fields{
		"kind": "improvement", "words": "more zebras", "parent": watcher.Marker, "scope": "f:ops-zebra",
	})
	other.Script()
	mine := ada.Held("open room bob")

	seen := func(what, shown string) {
		t.Helper()
		for _, theirs := range []string{"zebra", asked.Id, held.Id, held.HoldId, in.Id, other.SeatID} {
			if strings.Contains(shown, theirs) {
				t.Errorf("%s shows %q: %.400s", what, theirs, shown)
			}
		}
	}
	lines := []string{"GET /v1/record?format=csv", "GET /v1/holds/" + mine + "/impact",
		"GET /v1/markers/" + watcher.Marker, "GET /v1/tree?parent=" + watcher.Marker,
		"GET /v1/asks?status=held", "GET /v1/asks?status=replied", "GET /v1/holds?status=open",
		"GET /v1/intentions?status=standing", "GET /v1/tree?kind=observation"}
	for _, m := range harness.EveryMethod() {
		if verb, path := harness.Route(m); verb == "GET" && !strings.Contains(path, "{") && m.Name() != "Feed" {
			lines = append(lines, "GET "+path)
		}
	}
	for _, line := range lines {
		a := ada.Node.Rest(line, "", ada.Headers()...)
		seen(line, a.Body)
		if a.Status != 200 && a.Status != 403 {
			t.Errorf("%s: %s", line, a)
		}
	}
	for _, text := range []string{
		"what levels are here?", "what intentions stand?", "help", "what is striped?",
		"forget striped", "stop intention 'every hour'",
	} {
		seen(text, ada.Do("POST /v1/asks", harness.Fields{"text": text, "wait": "20s"}).Body)
	}

	// What is theirs gets the very answer that nothing at all does.
	for theirs, calls := range map[string][]string{
		asked.Id: {"GET /v1/asks/%s", "POST /v1/asks/%s:stop", `POST /v1/asks {"text":"hello","parent":"%s"}`},
		held.Id:  {"GET /v1/holds/%s"},
		held.HoldId: {"GET /v1/holds/%s", "GET /v1/holds/%s/impact", "POST /v1/holds/%s:confirm",
			"POST /v1/holds/%s:cancel", `POST /v1/holds/%s:resolve {"outcome":"ran"}`},
		in.Id: {"GET /v1/intentions/%s", "POST /v1/intentions/%s:rest", "POST /v1/intentions/%s:restart"},
		in.Marker: {"GET /v1/markers/%s", "GET /v1/tree?parent=%s",
			`POST /v1/markers {"kind":"observation","parent":"%s"}`},
		fmt.Sprint(fact.Seq): {"GET /v1/facts/%s"},
		other.SeatID:         {"POST /v1/seats/%s:revoke"},
		"ops-zebra": {
			"GET /v1/asks?scope=f:%s", "GET /v1/holds?scope=f:%s", "GET /v1/levels?scope=f:%s", "GET /v1/tree?scope=f:%s",
			"GET /v1/intentions?scope=f:%s", "GET /v1/record?scope=f:%s",
			`POST /v1/asks {"text":"hello","scope":"f:%s"}`, `POST /v1/levels {"scope":"f:%s"}`,
			`POST /v1/levels {"scope":"f:%s/r:new"}`, `POST /v1/tokens {"scope":"f:%s"}`,
		},
	} {
		for _, call := range calls {
			knock := func(id string) harness.Answer {
				parts := append(strings.Fields(fmt.Sprintf(call, id)), "")
				a := ada.Node.Rest(parts[0]+" "+parts[1], parts[2], ada.Headers()...)
				a.Body = strings.ReplaceAll(a.Body, id, "ID")
				return a
			}
			if got, nothing := knock(theirs), knock("999999"); got.Status < 400 || got.String() != nothing.String() {
				t.Errorf("%s: theirs gets %s, and nothing gets %s", call, got, nothing)
			}
		}
	}
	ada.Say("stop intention "+in.Id, "refused", "no intention")
	ada.Say("open floor ops-zebra", "refused", "is not within floor ops")
	ada.Say("open floor nowhere", "refused", "is not within floor ops")

	last := ada.Say("echo, the end", "replied", "")
	feed := ada.Node.Feed(ada.Headers("Last-Event-ID", "0")...)
	for notice := feed.Next(); notice.Id != last.Id; notice = feed.Next() {
		seen("the feed", notice.String())
	}
	c.Want("runs on another floor's marker", ada.Intention(watcher.Id).Runs, "0")
	owner.Expect(200, asked.Id, "GET /v1/asks", nil)
	owner.Expect(200, held.Id, "GET /v1/asks?scope=f:ops-zebra", nil)
}

// lacks fails the test if a word is anywhere that the cell shows or backs up.
func lacks(c *harness.Cell, word string) {
	c.T.Helper()
	answers := map[string]string{"backup": c.Stored()}
	for _, path := range []string{"asks?page_size=1000", "holds", "tree?page_size=1000", "record"} {
		answers[path] = c.Owner().Do("GET /v1/"+path, nil).Body
	}
	for path, shown := range answers {
		if at := strings.Index(shown, word); at >= 0 {
			c.T.Errorf("/v1/%s of cell %s still has %q", path, c.Name, shown[max(0, at-80):min(len(shown), at+40)])
		}
	}
}

// recall asks a question so many times, and checks that each answer has a word.
func recall(c *harness.Cell, times int, question, word string) {
	c.T.Helper()
	var calls errgroup.Group
	calls.SetLimit(16)
	for range times {
		calls.Go(func() error {
			a, err := c.Ask(c.T.Context(), question)
			if err == nil && !strings.Contains(a.Reply, word) {
				err = fmt.Errorf("%q got %q", question, a.Reply)
			}
			return err
		})
	}
	harness.Check(c.T, calls.Wait())
}

func TestForgettingReachesAcrossTheSeam(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	two.AskAndWait("remember that the safe is grey")
	one.AskAndWait("librarian@two, remember that the password is xyzzq")
	recall(one, 150, "librarian@two, what is the password?", "xyzzq")
	harness.WantWords(t, one.AskAndWait("librarian@two, forget the safe").Reply, "I forgot nothing")
	harness.WantWords(t, one.AskAndWait("Librarian@Two: forget xyzzq").Reply, "from 151 asks")
	lacks(one, "xyzzq")
	lacks(two, "xyzzq")
	harness.WantWords(t, two.AskAndWait("what colour is the safe?").Reply, "grey")
}

func TestWhatAFloorTellsAPeerIsNotRecalledSideways(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	owner := one.Owner()
	owner.Enact("open floor ops", "open floor lab", "open room den on floor ops")
	owner.SayAt("f:ops", "librarian@two, remember that the safe is behind the clock", "replied", "Noted")
	owner.SayAt("", "librarian@two, remember that the canteen opens at nine", "replied", "Noted")
	owner.SayAt("f:ops/r:den", "librarian@two, where is the safe?", "replied", "behind the clock")
	owner.SayAt("f:lab", "librarian@two, where is the safe?", "replied", "I know nothing")
	owner.SayAt("", "librarian@two, where is the safe?", "replied", "I know nothing")
	owner.SayAt("f:lab", "librarian@two, the canteen?", "replied", "opens at nine")
	if two.RowsWith("f:ops") != nil {
		t.Fatal("the peer has learnt the name of a floor")
	}
}
