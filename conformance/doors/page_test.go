package doors

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

// follow takes the seat that a link gives.
func follow(w *harness.Caller, code string) *harness.Caller {
	stranger := &harness.Caller{Node: w.Node}
	seat := stranger.Expect(200, "", "POST /v1/seats:link", harness.Fields{"code": code})
	return &harness.Caller{Node: w.Node, Name: w.Name, Seat: seat.Text("token"), SeatID: seat.Text("id")}
}

func TestALinkGivesOneSeatThatIsNoMoreThanItsMakers(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("open floor ops")
	flo, stranger := owner.Enrol("flo", "f:ops").Login(), &harness.Caller{Node: owner.Node}
	refused := func(code string) {
		t.Helper()
		stranger.Expect(403, "not confirmed", "POST /v1/seats:link", harness.Fields{"code": code})
	}

	replaced, code := flo.Link(), flo.Link()
	refused(replaced)
	refused("")
	(&harness.Caller{Node: owner.Node, Seat: code}).Expect(401, "not seated", "GET /v1/seat", nil)
	if strings.Contains(owner.Do("GET /v1/record", nil).Body, code) {
		t.Error("the record has the code")
	}
	linked := follow(flo, code)
	refused(code)
	maker, made := flo.Do("GET /v1/seat", nil), linked.Do("GET /v1/seat", nil)
	for _, field := range []string{"person", "role", "scope", "expires_at"} {
		if made.Text(field) != maker.Text(field) || made.Text(field) == "" {
			t.Errorf("%s made %s", maker, made)
		}
	}
	linked.Barred("GET /v1/nodes", nil)
	linked.Enact("open room bob on floor ops")
	follow(owner, owner.Link()).Do("GET /v1/nodes", nil)

	script, further, unused := linked.Script(), follow(linked, linked.Link()), flo.Link()
	script.Expect(200, `"role":"script"`, "GET /v1/seat", nil)
	owner.Do("POST /v1/seats/"+maker.Text("id")+":revoke", nil)
	refused(unused)
	for _, w := range []*harness.Caller{linked, script, further} {
		w.Expect(401, "not seated", "GET /v1/seat", nil)
	}
}

func TestASessionsAsksArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	owner := harness.NewCell(t, 1).Owner()
	session := owner.Do("POST /v1/asks", harness.Fields{"text": "echo, 1"}).Text("session")
	for _, text := range []string{"echo, 2", "echo, 3"} {
		owner.Do("POST /v1/asks", harness.Fields{"text": "echo, elsewhere"})
		owner.Do("POST /v1/asks", harness.Fields{"text": text, "session": session})
	}
	var texts []string
	for token := ""; ; {
		page := owner.Do("GET /v1/asks?page_size=1&session="+session+"&page_token="+token, nil)
		for _, a := range page.JSON["asks"].([]any) {
			texts = append(texts, a.(map[string]any)["text"].(string))
		}
		token = page.Text("next_page_token")
		if token == "" {
			break
		}
	}
	if !slices.Equal(texts, []string{"echo, 3", "echo, 2", "echo, 1"}) {
		t.Errorf("the session has %q", texts)
	}
	owner.Expect(200, `"asks":[]`, "GET /v1/asks?session=none", nil)
}

func TestFactsCanBePagedNewestFirst(t *testing.T) {
	t.Parallel()
	owner := harness.NewCell(t, 1).Owner()
	seq := func(page harness.Answer) int {
		return harness.Must(strconv.Atoi(page.JSON["facts"].([]any)[0].(map[string]any)["seq"].(string)))
	}
	size := harness.Must(strconv.Atoi(owner.Do("GET /v1/checkpoint", nil).Text("size")))
	first := owner.Do("GET /v1/facts?page_size=1&newest_first=true", nil)
	second := owner.Do("GET /v1/facts?page_size=1&newest_first=true&page_token="+first.Text("next_page_token"), nil)
	if seq(first) < size || seq(second) != seq(first)-1 {
		t.Errorf("a record of %d gave %s, and then %s", size, first, second)
	}
}

func TestThePagesFilesAreNotCountedAgainstTheCeiling(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	n.Door.KnockRate = 1
	c.Found()
	for range 10 {
		n.Expect(200, "glass.js", "GET /", "", "Authorization", "")
		n.Expect(200, "", "GET /glass.css", "", "Authorization", "")
	}
	n.Expect(403, "not confirmed", "POST /v1/seats:link", "{}", "Authorization", "")
}
