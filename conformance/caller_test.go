package conformance

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pquerna/otp/hotp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A caller is a person or a script at one node's REST door.
type caller struct {
	node         *testNode
	name         string
	seat, seatID string
	app          *authenticator
}

// An authenticator gives each code once.
type authenticator struct {
	secret string
	spent  []int64
}

func newAuthenticator(enrolment answer) *authenticator {
	return &authenticator{secret: must(url.Parse(enrolment.text("otpauth_uri"))).Query().Get("secret")}
}

func (a *authenticator) at(step int64) string { return must(hotp.GenerateCode(a.secret, uint64(step))) }

// code returns one that the cell will take. There are three to a step, but that
// of the step before is of no use just as the present one ends.
func (a *authenticator) code() string {
	for {
		now := time.Now().Unix()
		for step := (now+8)/30 - 1; step <= now/30+1; step++ {
			if !slices.Contains(a.spent, step) {
				a.spent = append(a.spent, step)
				return a.at(step)
			}
		}
		time.Sleep(time.Until(time.Unix(now/30*30+30, 0)))
	}
}

// wrong returns a code of no step near now.
func (a *authenticator) wrong() string {
	var near []string
	for step := range int64(7) {
		near = append(near, a.at(time.Now().Unix()/30-3+step))
	}
	for n := 0; ; n++ {
		if code := fmt.Sprintf("%06d", n); !slices.Contains(near, code) {
			return code
		}
	}
}

type fields = map[string]any

func (a answer) text(name string) string { s, _ := a.json[name].(string); return s }

// decode reads an answer as a message.
func decode[M any, P interface {
	*M
	proto.Message
}](a answer) P {
	m := P(new(M))
	if err := protojson.Unmarshal([]byte(a.body), m); err != nil {
		panic(fmt.Sprintf("%v in %s", err, a))
	}
	return m
}

func jsonOf(body fields) string {
	if body == nil {
		return ""
	}
	return string(must(json.Marshal(body)))
}

// owner returns the founder's seat, with no authenticator until it enrols.
func (c *testCell) owner() *caller { return &caller{node: c.nodes[0], name: "owner", seat: c.seat} }

func (c *testCell) enrolledOwner() *caller {
	owner := c.owner()
	owner.app = owner.enrol("owner", "").app
	return owner
}

// at returns the same caller at another node.
func (w *caller) at(n *testNode) *caller { moved := *w; moved.node = n; return &moved }

func (w *caller) headers(more ...string) []string {
	if w.seat == "" {
		return append([]string{"Authorization", ""}, more...)
	}
	return append([]string{"Authorization", "Bearer " + w.seat}, more...)
}

// expect ends the test unless a call gets a status and some words.
func (w *caller) expect(status int, words, line string, body fields, headers ...string) answer {
	t := w.node.cell.t
	t.Helper()
	a := w.node.expect(status, words, line, jsonOf(body), w.headers(headers...)...)
	if a.status != status {
		t.Fatalf("that was %s's call", w.name)
	}
	return a
}

func (w *caller) do(line string, body fields) answer {
	w.node.cell.t.Helper()
	return w.expect(200, "", line, body)
}

func (w *caller) barred(line string, body fields) {
	w.node.cell.t.Helper()
	w.expect(403, "not confirmed", line, body)
}

func (w *caller) unseated() {
	w.node.cell.t.Helper()
	w.expect(401, "not seated", "GET /v1/cell", nil)
}

// enrol returns a new person, who has yet to log in. Another master says Yes, if the cell has one.
func (w *caller) enrol(name, scope string) *caller {
	w.node.cell.t.Helper()
	enrolment := w.do("POST /v1/people", fields{"name": name, "scope": scope})
	if id := enrolment.text("hold_id"); id != "" {
		wanted := w.hold(id).Needs[0].From[0]
		masters := append([]*caller{w.node.cell.owner()}, w.node.cell.masters...)
		masters[slices.IndexFunc(masters, func(m *caller) bool { return m.name == wanted })].yes(id, "", "confirmed")
	}
	return &caller{node: w.node, name: name, app: newAuthenticator(enrolment)}
}

func (w *caller) login() *caller {
	w.node.cell.t.Helper()
	issued := w.do("POST /v1/seats", fields{"person": w.name, "code": w.app.code()})
	w.seat, w.seatID = issued.text("token"), issued.text("id")
	return w
}

// master returns a second master, for one of the owner's codes.
func (w *caller) master(name string) *caller {
	w.node.cell.t.Helper()
	m := w.enrol(name, "")
	w.yes(w.do("POST /v1/people/"+name+":master", nil).text("hold_id"), w.app.code(), "confirmed")
	w.node.cell.masters = append(w.node.cell.masters, m)
	return m.login()
}

// script returns a token of the caller's.
func (w *caller) script(grants ...string) *caller {
	w.node.cell.t.Helper()
	issued := w.do("POST /v1/tokens", fields{"grants": grants})
	return &caller{node: w.node, name: w.name + "'s script", seat: issued.text("token"), seatID: issued.text("id")}
}

// say files an ask, and ends the test unless it comes to a status with some words in its reply.
func (w *caller) say(text, status, words string) *cellwardv1.Ask {
	w.node.cell.t.Helper()
	return w.sayAt("", text, status, words)
}

func (w *caller) sayAt(scope, text, status, words string) *cellwardv1.Ask {
	t := w.node.cell.t
	t.Helper()
	a := decode[cellwardv1.Ask](w.do("POST /v1/asks", fields{"text": text, "scope": scope, "wait": "20s"}))
	if a.Status != status || !strings.Contains(a.Reply, words) {
		t.Fatalf("%s said %q and wanted it %s with %q; it is %s: %s\n%s", w.name, text, status, words, a.Status, a.Reply, journey(a))
	}
	return a
}

// held says words that must hold, and returns the hold's id.
func (w *caller) held(text string) string {
	w.node.cell.t.Helper()
	return w.say(text, "held", "").HoldId
}

// enact says words that hold, and gives them the caller's own Yes.
func (w *caller) enact(texts ...string) {
	w.node.cell.t.Helper()
	for _, text := range texts {
		w.yes(w.held(text), "", "confirmed")
	}
}

// yes ends the test unless a Yes is taken and leaves the hold in a status.
func (w *caller) yes(id, code, status string) *cellwardv1.Hold {
	w.node.cell.t.Helper()
	return decode[cellwardv1.Hold](w.expect(200, `"status":"`+status+`"`, confirm(id), fields{"code": code}))
}

func confirm(id string) string { return "POST /v1/holds/" + id + ":confirm" }

func (w *caller) hold(id string) *cellwardv1.Hold {
	w.node.cell.t.Helper()
	return decode[cellwardv1.Hold](w.do("GET /v1/holds/"+id, nil))
}

func (w *caller) ask(id string) *cellwardv1.Ask {
	w.node.cell.t.Helper()
	return decode[cellwardv1.Ask](w.do("GET /v1/asks/"+id, nil))
}

// stand says words that must stand as an intention, and returns it.
func (w *caller) stand(text string) *cellwardv1.Intention {
	w.node.cell.t.Helper()
	return w.intention(strings.Fields(w.say(text, "replied", "stands").Reply)[1])
}

func (w *caller) intention(id string) *cellwardv1.Intention {
	w.node.cell.t.Helper()
	return decode[cellwardv1.Intention](w.do("GET /v1/intentions/"+id, nil))
}

// subjects returns those of the facts of a kind that are about ref, or about anything.
func (c *testCell) subjects(kind, ref string) (all []fields) {
	c.t.Helper()
	for _, f := range c.facts(kind) {
		if subject := (fields{}); ref == "" || f.Ref == ref {
			check(c.t, json.Unmarshal([]byte(f.Subject), &subject))
			all = append(all, subject)
		}
	}
	return all
}

// want fails the test unless got prints as wanted.
func (c *testCell) want(what string, got any, wanted string) {
	c.t.Helper()
	if fmt.Sprint(got) != wanted {
		c.t.Errorf("%s: got %v, want %s", what, got, wanted)
	}
}

func list(values ...any) []any { return values }
