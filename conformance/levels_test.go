package conformance

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAFloorsSeatSeesNothingOfAnotherFloor(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	// One name begins with the other, as a careless match of scopes would like.
	owner.enact("open floor ops", "open floor ops-zebra")
	ada, other := owner.enrol("ada", "f:ops").login(), owner.enrol("zebra", "f:ops-zebra").login()
	other.enact("open room zebra")
	asked, held := other.say("remember that the zebra is striped", "replied", ""), other.say("open room zebra2", "held", "")
	in := other.stand("echo, every hour, count the zebras")
	fact := c.facts("intention.stood")[0]
	watcher := ada.stand("echo, whenever an observation lands, say so")
	other.say("mark observation: a zebra", "replied", "")
	owner.do("POST /v1/markers", fields{"kind": "improvement", "words": "more zebras", "parent": watcher.Marker, "scope": "f:ops-zebra"})
	other.script()
	mine := ada.held("open room bob")

	seen := func(what, shown string) {
		t.Helper()
		for _, theirs := range []string{"zebra", asked.Id, held.Id, held.HoldId, in.Id, other.seatID} {
			if strings.Contains(shown, theirs) {
				t.Errorf("%s shows %q: %.400s", what, theirs, shown)
			}
		}
	}
	lines := []string{"GET /v1/record?format=csv", "GET /v1/holds/" + mine + "/impact", "GET /v1/markers/" + watcher.Marker, "GET /v1/tree?parent=" + watcher.Marker,
		"GET /v1/asks?status=held", "GET /v1/asks?status=replied", "GET /v1/holds?status=open", "GET /v1/intentions?status=standing", "GET /v1/tree?kind=observation"}
	for _, m := range everyMethod() {
		if verb, path := route(m); verb == "GET" && !strings.Contains(path, "{") && m.Name() != "Feed" {
			lines = append(lines, "GET "+path)
		}
	}
	for _, line := range lines {
		a := ada.node.rest(line, "", ada.headers()...)
		if seen(line, a.body); a.status != 200 && a.status != 403 {
			t.Errorf("%s: %s", line, a)
		}
	}
	for _, text := range []string{"what levels are here?", "what intentions stand?", "help", "what is striped?", "forget striped", "stop intention 'every hour'"} {
		seen(text, ada.do("POST /v1/asks", fields{"text": text, "wait": "20s"}).body)
	}

	// What is theirs gets the very answer that nothing at all does.
	for theirs, calls := range map[string][]string{
		asked.Id:             {"GET /v1/asks/%s", "POST /v1/asks/%s:stop", `POST /v1/asks {"text":"hello","parent":"%s"}`},
		held.Id:              {"GET /v1/holds/%s"},
		held.HoldId:          {"GET /v1/holds/%s", "GET /v1/holds/%s/impact", "POST /v1/holds/%s:confirm", "POST /v1/holds/%s:cancel", `POST /v1/holds/%s:resolve {"outcome":"ran"}`},
		in.Id:                {"GET /v1/intentions/%s", "POST /v1/intentions/%s:rest", "POST /v1/intentions/%s:restart"},
		in.Marker:            {"GET /v1/markers/%s", "GET /v1/tree?parent=%s", `POST /v1/markers {"kind":"observation","parent":"%s"}`},
		fmt.Sprint(fact.Seq): {"GET /v1/facts/%s"},
		other.seatID:         {"POST /v1/seats/%s:revoke"},
		"ops-zebra": {
			"GET /v1/asks?scope=f:%s", "GET /v1/holds?scope=f:%s", "GET /v1/levels?scope=f:%s", "GET /v1/tree?scope=f:%s", "GET /v1/intentions?scope=f:%s", "GET /v1/record?scope=f:%s",
			`POST /v1/asks {"text":"hello","scope":"f:%s"}`, `POST /v1/levels {"scope":"f:%s"}`, `POST /v1/levels {"scope":"f:%s/r:new"}`, `POST /v1/tokens {"scope":"f:%s"}`,
		},
	} {
		for _, call := range calls {
			knock := func(id string) answer {
				parts := append(strings.Fields(fmt.Sprintf(call, id)), "")
				a := ada.node.rest(parts[0]+" "+parts[1], parts[2], ada.headers()...)
				a.body = strings.ReplaceAll(a.body, id, "ID")
				return a
			}
			if got, nothing := knock(theirs), knock("999999"); got.status < 400 || got.String() != nothing.String() {
				t.Errorf("%s: theirs gets %s, and nothing gets %s", call, got, nothing)
			}
		}
	}
	ada.say("stop intention "+in.Id, "refused", "no intention")
	ada.say("open floor ops-zebra", "refused", "is not within floor ops")
	ada.say("open floor nowhere", "refused", "is not within floor ops")

	last := ada.say("echo, the end", "replied", "")
	feed := ada.node.feed(ada.headers("Last-Event-ID", "0")...)
	for notice := feed.next(); notice.Id != last.Id; notice = feed.next() {
		seen("the feed", notice.String())
	}
	c.want("runs on another floor's marker", ada.intention(watcher.Id).Runs, "0")
	owner.expect(200, asked.Id, "GET /v1/asks", nil)
	owner.expect(200, held.Id, "GET /v1/asks?scope=f:ops-zebra", nil)
}

func TestRecallClimbsAndNeverGoesSidewaysOrDown(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	me.enact("open floor a", "open floor b", "open room x on floor a", "open room y on floor a")
	things := map[string]string{"u:one": "anvil", "u:one/f:a": "bucket", "u:one/f:b": "candle", "u:one/f:a/r:x": "drum", "u:one/f:a/r:y": "easel"}
	for scope, thing := range things {
		me.sayAt(scope, "remember that the "+thing+" is here", "replied", "Noted")
		kept := c.facts("note.kept")
		c.want("the note's level", kept[len(kept)-1].Scope, scope)
	}
	me.sayAt("f:b", "share that the fiddle is here", "replied", "for this level alone")
	for at := range things {
		for scope, thing := range things {
			recalled := strings.Contains(me.sayAt(at, thing+"?", "replied", "").Reply, thing)
			if recalled != strings.HasPrefix(at, scope) {
				t.Errorf("a note of %s is recalled at %s: %t", scope, at, recalled)
			}
		}
	}
	me.sayAt("f:a", "fiddle?", "replied", "I know nothing")
	me.sayAt("f:a", "forget the anvil", "replied", "I forgot nothing")
}

// lacks fails the test if a word is anywhere that the cell shows or backs up.
func (c *testCell) lacks(word string) {
	c.t.Helper()
	for _, path := range []string{"asks?page_size=1000", "holds", "tree?page_size=1000", "record", "backup"} {
		shown := c.owner().do("GET /v1/"+path, nil).body
		if at := strings.Index(shown, word); at >= 0 {
			c.t.Errorf("/v1/%s of cell %s still has %q", path, c.name, shown[max(0, at-80):min(len(shown), at+40)])
		}
	}
}

// recall asks a question so many times, and checks that each answer has a word.
func (c *testCell) recall(times int, question, word string) {
	c.t.Helper()
	var calls errgroup.Group
	calls.SetLimit(16)
	for range times {
		calls.Go(func() error {
			a, err := c.Ask(c.t.Context(), question)
			if err == nil && !strings.Contains(a.Reply, word) {
				err = fmt.Errorf("%q got %q", question, a.Reply)
			}
			return err
		})
	}
	check(c.t, calls.Wait())
}

func TestForgettingErasesTheWordsAndLeavesTheirHashes(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	ada := owner.enrol("ada", "").login()
	const telling = "librarian, remember that the password is xyzzq"
	told := ada.say(telling, "replied", "xyzzq")
	ada.say("remember that the door is blue", "replied", "")
	c.recall(300, "what is the password?", "xyzzq") // more than two batches
	owner.expect(200, "xyzzq", "GET /v1/backup", nil)

	// Another's note holds, and an ask that thought better of it has the words too.
	id := owner.held("librarian, forget xyzzq")
	owner.expect(200, "the password is xyzzq", "GET /v1/holds/"+id+"/impact", nil)
	owner.do("POST /v1/holds/"+id+":cancel", nil)
	h := owner.yes(owner.held("Librarian: please forget that the password is xyzzq."), "", "confirmed")
	wantWords(t, c.ended(&cellwardv1.Ask{Id: h.AskId}).Reply, "from 302 asks")

	c.lacks("xyzzq")
	a := ada.ask(told.Id)
	c.want("the telling", list(a.Text, a.Reply, a.Erased), "[[forgotten] [forgotten] true]")
	c.want("its text's hash", c.subjects("ask.asked", "asks/"+a.Id)[0]["text_sha256"], hexHash(telling))
	c.want("its reply's hash", c.subjects("ask.replied", "asks/"+a.Id)[0]["reply_sha256"], hexHash(told.Reply))
	ada.say("what is the password?", "replied", "I know nothing")
	ada.say("what colour is the door?", "replied", "blue")
	ada.say("forget the door", "replied", "I forgot 1 note")
}

func TestForgettingReachesAcrossTheSeam(t *testing.T) {
	t.Parallel()
	one, two := newPair(t, 1)
	two.ask("remember that the safe is grey")
	one.ask("librarian@two, remember that the password is xyzzq")
	one.recall(150, "librarian@two, what is the password?", "xyzzq")
	wantWords(t, one.ask("librarian@two, forget the safe").Reply, "I forgot nothing")
	wantWords(t, one.ask("Librarian@Two: forget xyzzq").Reply, "from 151 asks")
	one.lacks("xyzzq")
	two.lacks("xyzzq")
	wantWords(t, two.ask("what colour is the safe?").Reply, "grey")
}

func TestWhatAFloorTellsAPeerIsNotRecalledSideways(t *testing.T) {
	t.Parallel()
	one, two := newPair(t, 1)
	owner := one.owner()
	owner.enact("open floor ops", "open floor lab", "open room den on floor ops")
	owner.sayAt("f:ops", "librarian@two, remember that the safe is behind the clock", "replied", "Noted")
	owner.sayAt("", "librarian@two, remember that the canteen opens at nine", "replied", "Noted")
	owner.sayAt("f:ops/r:den", "librarian@two, where is the safe?", "replied", "behind the clock")
	owner.sayAt("f:lab", "librarian@two, where is the safe?", "replied", "I know nothing")
	owner.sayAt("", "librarian@two, where is the safe?", "replied", "I know nothing")
	owner.sayAt("f:lab", "librarian@two, the canteen?", "replied", "opens at nine")
	if bytes.Contains(must(os.ReadFile(two.backup())), []byte("f:ops")) {
		t.Fatal("the peer has learnt the name of a floor")
	}
}
