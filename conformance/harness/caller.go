package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Caller is a person or a script at one node's REST door.
type Caller struct {
	Node         *Node
	Name         string
	Seat, SeatID string
	App          *Authenticator
	Key          *Passkey
}

// Fields is a JSON object.
type Fields = map[string]any

// Text returns a field of the answer's JSON, or "" if it has no such string.
func (a Answer) Text(name string) string { s, _ := a.JSON[name].(string); return s }

// Decode reads an answer as a message.
func Decode[M any, P interface {
	*M
	proto.Message
}](a Answer) P {
	m := P(new(M))
	if err := protojson.Unmarshal([]byte(a.Body), m); err != nil {
		panic(fmt.Sprintf("%v in %s", err, a))
	}
	return m
}

// JSONOf returns a request's body, which is empty for nil.
func JSONOf(body Fields) string {
	if body == nil {
		return ""
	}
	return string(Must(json.Marshal(body)))
}

// Owner returns the founder's seat, with no authenticator until it enrols.
func (c *Cell) Owner() *Caller { return &Caller{Node: c.Nodes[0], Name: "owner", Seat: c.Seat} }

// EnrolledOwner returns the owner, with an authenticator.
func (c *Cell) EnrolledOwner() *Caller {
	owner := c.Owner()
	owner.App = owner.Enrol("owner", "").App
	return owner
}

// At returns the same caller at another node.
func (w *Caller) At(n *Node) *Caller { moved := *w; moved.Node = n; return &moved }

// Headers returns the caller's Authorization header and any more, as names and values in turn.
func (w *Caller) Headers(more ...string) []string {
	if w.Seat == "" {
		return append([]string{"Authorization", ""}, more...)
	}
	return append([]string{"Authorization", "Bearer " + w.Seat}, more...)
}

// Expect ends the test unless a call gets a status and some words.
func (w *Caller) Expect(status int, words, line string, body Fields, headers ...string) Answer {
	t := w.Node.Cell.T
	t.Helper()
	a := w.Node.Expect(status, words, line, JSONOf(body), w.Headers(headers...)...)
	if a.Status != status {
		t.Fatalf("that was %s's call", w.Name)
	}
	return a
}

// Do ends the test unless a call succeeds.
func (w *Caller) Do(line string, body Fields) Answer {
	w.Node.Cell.T.Helper()
	return w.Expect(200, "", line, body)
}

// Barred ends the test unless a call gets 403.
func (w *Caller) Barred(line string, body Fields) {
	w.Node.Cell.T.Helper()
	w.Expect(403, "not confirmed", line, body)
}

// Unseated ends the test unless the caller's seat gets 401.
func (w *Caller) Unseated() {
	w.Node.Cell.T.Helper()
	w.Expect(401, "not seated", "GET /v1/cell", nil)
}

// Enrol returns a new person, who has yet to log in. Another master says Yes, if the cell has one.
func (w *Caller) Enrol(name, scope string) *Caller {
	w.Node.Cell.T.Helper()
	enrolment := w.Do("POST /v1/people", Fields{"name": name, "scope": scope})
	w.haveSeconded(enrolment.Text("hold_id"))
	return &Caller{Node: w.Node, Name: name, App: NewAuthenticator(enrolment)}
}

// haveSeconded has the master that a hold waits for say Yes, unless there is no hold.
func (w *Caller) haveSeconded(id string) {
	if id == "" {
		return
	}
	wanted := w.Hold(id).Needs[0].From[0]
	masters := append([]*Caller{w.Node.Cell.Owner()}, w.Node.Cell.masters...)
	masters[slices.IndexFunc(masters, func(m *Caller) bool { return m.Name == wanted })].Yes(id, "", "confirmed")
}

// Login takes a seat, for one of the caller's codes.
func (w *Caller) Login() *Caller {
	w.Node.Cell.T.Helper()
	issued := w.Do("POST /v1/seats", Fields{"person": w.Name, "code": w.App.Code()})
	w.Seat, w.SeatID = issued.Text("token"), issued.Text("id")
	return w
}

// Master returns a second master, for one of the owner's codes.
func (w *Caller) Master(name string) *Caller {
	w.Node.Cell.T.Helper()
	m := w.Enrol(name, "")
	w.Yes(w.Do("POST /v1/people/"+name+":master", nil).Text("hold_id"), w.App.Code(), "confirmed")
	w.Node.Cell.masters = append(w.Node.Cell.masters, m)
	return m.Login()
}

// Script returns a token of the caller's.
func (w *Caller) Script(grants ...string) *Caller {
	w.Node.Cell.T.Helper()
	issued := w.Do("POST /v1/tokens", Fields{"grants": grants})
	return &Caller{Node: w.Node, Name: w.Name + "'s script", Seat: issued.Text("token"), SeatID: issued.Text("id")}
}

// Say files an ask, and ends the test unless it comes to a status with some words in its reply.
func (w *Caller) Say(text, status, words string) *cellwardv1.Ask {
	w.Node.Cell.T.Helper()
	return w.SayAt("", text, status, words)
}

// SayAt is Say at a level.
func (w *Caller) SayAt(scope, text, status, words string) *cellwardv1.Ask {
	t := w.Node.Cell.T
	t.Helper()
	a := Decode[cellwardv1.Ask](w.Do("POST /v1/asks", Fields{"text": text, "scope": scope, "wait": "20s"}))
	if a.Status != status || !strings.Contains(a.Reply, words) {
		t.Fatalf("%s said %q and wanted it %s with %q; it is %s: %s\n%s", w.Name, text, status, words, a.Status,
			a.Reply, Journey(a))
	}
	return a
}

// Held says words that must hold, and returns the hold's id.
func (w *Caller) Held(text string) string {
	w.Node.Cell.T.Helper()
	return w.Say(text, "held", "").HoldId
}

// Enact says words that hold, and gives them the caller's own Yes.
func (w *Caller) Enact(texts ...string) {
	w.Node.Cell.T.Helper()
	for _, text := range texts {
		w.Yes(w.Held(text), "", "confirmed")
	}
}

// Yes ends the test unless a Yes is taken and leaves the hold in a status.
func (w *Caller) Yes(id, code, status string) *cellwardv1.Hold {
	w.Node.Cell.T.Helper()
	return Decode[cellwardv1.Hold](w.Expect(200, `"status":"`+status+`"`, Confirm(id), Fields{"code": code}))
}

// Grave asks for a grave act at a door, and gives it the caller's Yes and code.
func (w *Caller) Grave(line string, body Fields) *cellwardv1.Hold {
	w.Node.Cell.T.Helper()
	id := w.Expect(200, `"class":"grave"`, line, body).Text("id")
	return w.Yes(id, w.App.Code(), "confirmed")
}

// Confirm returns the request line of a Yes to a hold.
func Confirm(id string) string { return "POST /v1/holds/" + id + ":confirm" }

// Hold returns a hold as the caller sees it.
func (w *Caller) Hold(id string) *cellwardv1.Hold {
	w.Node.Cell.T.Helper()
	return Decode[cellwardv1.Hold](w.Do("GET /v1/holds/"+id, nil))
}

// Ask returns an ask as the caller sees it.
func (w *Caller) Ask(id string) *cellwardv1.Ask {
	w.Node.Cell.T.Helper()
	return Decode[cellwardv1.Ask](w.Do("GET /v1/asks/"+id, nil))
}

// Stand says words that must stand as an intention, and returns it.
func (w *Caller) Stand(text string) *cellwardv1.Intention {
	w.Node.Cell.T.Helper()
	return w.Intention(strings.Fields(w.Say(text, "replied", "stands").Reply)[1])
}

// Intention returns an intention as the caller sees it.
func (w *Caller) Intention(id string) *cellwardv1.Intention {
	w.Node.Cell.T.Helper()
	return Decode[cellwardv1.Intention](w.Do("GET /v1/intentions/"+id, nil))
}

// Subjects returns those of the facts of a kind that are about ref, or about anything.
func (c *Cell) Subjects(kind, ref string) (all []Fields) {
	c.T.Helper()
	for _, f := range c.Facts(kind) {
		if subject := (Fields{}); ref == "" || f.Ref == ref {
			Check(c.T, json.Unmarshal([]byte(f.Subject), &subject))
			all = append(all, subject)
		}
	}
	return all
}

// List gathers values, for Want to compare or for a JSON array.
func List(values ...any) []any { return values }

// Link returns the code of a new one-time link to the page.
func (w *Caller) Link() string { return w.Do("POST /v1/links", nil).Text("code") }

// RefusedAtLogin ends the test unless a login with this code is refused.
func (w *Caller) RefusedAtLogin(code string) {
	w.Node.Cell.T.Helper()
	w.Barred("POST /v1/seats", Fields{"person": w.Name, "code": code})
}

// Statuses lists the people as name:status.
func (w *Caller) Statuses() (all []string) {
	for _, p := range Decode[cellwardv1.ListPeopleResponse](w.Do("GET /v1/people", nil)).People {
		all = append(all, p.Name+":"+p.Status)
	}
	return all
}

// Reinstate ends the suspension of some people, or of all, with the caller's own Yes.
func (w *Caller) Reinstate(names ...string) {
	w.Node.Cell.T.Helper()
	w.Yes(w.Do("POST /v1/people:reinstate", Fields{"names": names, "all": len(names) == 0}).Text("id"), "", "confirmed")
}
