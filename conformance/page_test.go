package conformance

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func (w *caller) link() string { return w.do("POST /v1/links", nil).text("code") }

// follow takes the seat that a link gives.
func (w *caller) follow(code string) *caller {
	stranger := &caller{node: w.node}
	seat := stranger.expect(200, "", "POST /v1/seats:link", fields{"code": code})
	return &caller{node: w.node, name: w.name, seat: seat.text("token"), seatID: seat.text("id")}
}

func TestALinkGivesOneSeatThatIsNoMoreThanItsMakers(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.enact("open floor ops")
	flo, stranger := owner.enrol("flo", "f:ops").login(), &caller{node: owner.node}
	refused := func(code string) {
		t.Helper()
		stranger.expect(403, "not confirmed", "POST /v1/seats:link", fields{"code": code})
	}

	replaced, code := flo.link(), flo.link()
	refused(replaced)
	refused("")
	(&caller{node: owner.node, seat: code}).expect(401, "not seated", "GET /v1/seat", nil)
	if strings.Contains(owner.do("GET /v1/record", nil).body, code) {
		t.Error("the record has the code")
	}
	linked := flo.follow(code)
	refused(code)
	maker, made := flo.do("GET /v1/seat", nil), linked.do("GET /v1/seat", nil)
	for _, field := range []string{"person", "role", "scope", "expires_at"} {
		if made.text(field) != maker.text(field) || made.text(field) == "" {
			t.Errorf("%s made %s", maker, made)
		}
	}
	linked.barred("GET /v1/nodes", nil)
	linked.enact("open room bob on floor ops")
	owner.follow(owner.link()).do("GET /v1/nodes", nil)

	script, further, unused := linked.script(), linked.follow(linked.link()), flo.link()
	script.expect(200, `"role":"script"`, "GET /v1/seat", nil)
	owner.do("POST /v1/seats/"+maker.text("id")+":revoke", nil)
	refused(unused)
	for _, w := range []*caller{linked, script, further} {
		w.expect(401, "not seated", "GET /v1/seat", nil)
	}
}

func TestASessionsAsksArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	owner := newCell(t, 1).owner()
	session := owner.do("POST /v1/asks", fields{"text": "echo, 1"}).text("session")
	for _, text := range []string{"echo, 2", "echo, 3"} {
		owner.do("POST /v1/asks", fields{"text": "echo, elsewhere"})
		owner.do("POST /v1/asks", fields{"text": text, "session": session})
	}
	var texts []string
	for token := ""; ; {
		page := owner.do("GET /v1/asks?page_size=1&session="+session+"&page_token="+token, nil)
		for _, a := range page.json["asks"].([]any) {
			texts = append(texts, a.(map[string]any)["text"].(string))
		}
		if token = page.text("next_page_token"); token == "" {
			break
		}
	}
	if !slices.Equal(texts, []string{"echo, 3", "echo, 2", "echo, 1"}) {
		t.Errorf("the session has %q", texts)
	}
	owner.expect(200, `"asks":[]`, "GET /v1/asks?session=none", nil)
}

func TestFactsCanBePagedNewestFirst(t *testing.T) {
	t.Parallel()
	owner := newCell(t, 1).owner()
	seq := func(page answer) int {
		return must(strconv.Atoi(page.json["facts"].([]any)[0].(map[string]any)["seq"].(string)))
	}
	size := must(strconv.Atoi(owner.do("GET /v1/checkpoint", nil).text("size")))
	first := owner.do("GET /v1/facts?page_size=1&newest_first=true", nil)
	second := owner.do("GET /v1/facts?page_size=1&newest_first=true&page_token="+first.text("next_page_token"), nil)
	if seq(first) < size || seq(second) != seq(first)-1 {
		t.Errorf("a record of %d gave %s, and then %s", size, first, second)
	}
}

func TestThePagesFilesAreNotCountedAgainstTheCeiling(t *testing.T) {
	t.Parallel()
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	n.door.KnockRate = 1
	c.found()
	for range 10 {
		n.expect(200, "glass.js", "GET /", "", "Authorization", "")
		n.expect(200, "", "GET /glass.css", "", "Authorization", "")
	}
	n.expect(403, "not confirmed", "POST /v1/seats:link", "{}", "Authorization", "")
}
