package conformance

import (
	"encoding/base32"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (w *caller) refusedAtLogin(code string) {
	w.node.cell.t.Helper()
	w.barred("POST /v1/seats", fields{"person": w.name, "code": code})
}

// about reports whether a time is so far off, give or take the length of a test.
func about(at time.Time, off time.Duration) bool { return (time.Until(at) - off).Abs() < time.Minute }

func TestACodeWorksOnceAndGuessingLocksOnlyNewLogins(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	ada, lin := owner.enrol("Ada ", ""), owner.enrol("lin", "")
	(&caller{node: owner.node, name: "nobody"}).refusedAtLogin(ada.app.wrong())
	code := ada.app.code()
	seat := decode[cellwardv1.IssuedSeat](ada.do("POST /v1/seats", fields{"person": "ADA", "code": code[:3] + "\u00a0" + code[3:] + "\n"}))
	if seat.Role != "person" || !about(seat.ExpiresAt.AsTime(), 24*time.Hour) {
		t.Fatalf("the seat is %v", seat)
	}
	ada.refusedAtLogin(code)

	ada.seat = seat.Token
	for range 5 {
		ada.refusedAtLogin(ada.app.wrong())
		owner.refusedAtLogin(owner.app.wrong())
	}
	ada.refusedAtLogin(ada.app.code())
	if p := decode[cellwardv1.ListPeopleResponse](owner.do("GET /v1/people", nil)).People[0]; p.Name != "ada" || !about(p.LockedUntil.AsTime(), 15*time.Minute) {
		t.Fatalf("after five guesses: %v", p)
	}
	ada.enact("open floor ops")
	lin.login()
	owner.master("sam") // a stranger's guesses do not keep a seated person from a grave act
}

func TestReenrollingIsGraveAndEndsTheOldSeats(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	owner.enact("open floor ops")
	old := owner.enrol("ada", "").login()
	script := old.script()
	first := owner.do("POST /v1/people", fields{"name": "ada"})
	second := owner.do("POST /v1/people", fields{"name": "ada", "scope": "f:ops"})
	fresh := &caller{node: owner.node, name: "ada", app: newAuthenticator(second)}
	fresh.refusedAtLogin(fresh.app.code())
	owner.expect(409, "a later enrolment", confirm(first.text("hold_id")), nil)
	owner.expect(200, script.seatID, "GET /v1/holds/"+second.text("hold_id")+"/impact", nil)
	old.do("GET /v1/cell", nil)

	owner.yes(second.text("hold_id"), owner.app.code(), "confirmed")
	old.unseated()
	script.unseated()
	old.refusedAtLogin(old.app.code())
	c.want("her level", fresh.login().say("echo, hello", "replied", "").Scope, "u:one/f:ops")

	// The cell's secret replaces a lost authenticator of those who govern, and nobody else's.
	proof := must(token.ProveSecret(c.secret, time.Now()))
	owner.barred("POST /v1/people", fields{"name": "ada", "proof": proof})
	found := &caller{node: owner.node, name: "owner", app: newAuthenticator(owner.do("POST /v1/people", fields{"name": "owner", "proof": proof}))}
	found.login().do("GET /v1/nodes", nil)
	owner.expect(409, "", "POST /v1/people", fields{"name": "owner", "proof": proof})
}

func TestWhoLeavesOrIsRevokedLosesSeatsTokensAndIntentions(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	for name, goes := range map[string]func(*caller){
		"ada": func(w *caller) { w.expect(200, `"status":"left"`, "POST /v1/people:leave", nil) },
		"lin": func(*caller) { owner.expect(200, `"status":"revoked"`, "POST /v1/people/lin:revoke", nil) },
	} {
		w := owner.enrol(name, "").login()
		script, in, id := w.script(), w.stand("echo, hourly, greet "+name), w.held("open floor "+name)
		goes(w)
		w.unseated()
		script.unseated()
		w.refusedAtLogin(w.app.code())
		c.want("the intention", owner.intention(in.Id).Status, "rested")
		owner.say("restart intention "+in.Id, "refused", "no longer of the cell")
		owner.yes(id, "", "confirmed")
		c.want("enrolling the name again", owner.hold(owner.do("POST /v1/people", fields{"name": name}).text("hold_id")).Class, "grave")
	}
	owner.expect(409, "the owner", "POST /v1/people:leave", nil)
	owner.expect(400, "kernel's own", "POST /v1/people", fields{"name": "planner"})

	sam := owner.master("sam")
	sam.expect(409, "the owner", "POST /v1/people/owner:revoke", nil)
	id := owner.do("POST /v1/people/sam:revoke", nil).text("hold_id")
	owner.yes(id, owner.app.code(), "open")
	sam.yes(id, "", "confirmed")
	sam.unseated()
}

func TestATokenIsNarrowAndEnds(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.enact("open floor ops", "open floor two")
	ada := owner.enrol("ada", "f:ops").login()
	mint := func(asked fields) *caller {
		return &caller{node: ada.node, name: "a script", seat: ada.do("POST /v1/tokens", asked).text("token")}
	}
	ada.barred("POST /v1/tokens", fields{"scope": "f:two"})
	ada.barred("POST /v1/tokens", fields{"scope": "u:one"})
	ada.barred("POST /v1/tokens", fields{"grants": []string{"govern"}})
	ada.barred("POST /v1/tokens", fields{"life": "172800s"})
	reader, brief, lasting := ada.script("retrieve"), mint(fields{"life": "1s"}), mint(fields{"life": "172800s", "code": ada.app.code()})
	reader.do("GET /v1/asks", nil)
	reader.barred("POST /v1/asks", fields{"text": "echo, hello"})
	eventually(t, "the brief one expires", func() bool { return ada.node.rest("GET /v1/cell", "", brief.headers()...).status == 401 })
	ada.do("POST /v1/seats/"+ada.seatID+":revoke", nil)
	reader.unseated()
	lasting.say("echo, hello", "replied", "hello")
}

func TestNoAuthenticatorOrTokenIsKeptInClear(t *testing.T) {
	t.Parallel()
	c := layCell(t, "one", 1)
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	c.nodes[0].cfg.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.nodes[0].door.Logger = c.nodes[0].cfg.Logger
	owner := c.found().enrolledOwner()
	ada := owner.master("ada")
	script, waiting := ada.script(), newAuthenticator(owner.do("POST /v1/people", fields{"name": "ada"}))
	ada.refusedAtLogin(ada.app.wrong())
	kept := owner.expect(200, "person.reenrol", "GET /v1/backup", nil).body + owner.do("GET /v1/record", nil).body
	c.stop()
	kept += string(must(os.ReadFile(log.Name())))
	kept += string(must(os.ReadFile(filepath.Join(c.nodes[0].cfg.Dir, "raft.db"))))
	secrets := []string{ada.seat, script.seat}
	for _, app := range []*authenticator{owner.app, ada.app, waiting} {
		secrets = append(secrets, app.secret, string(must(base32.StdEncoding.DecodeString(app.secret))))
	}
	for i, secret := range secrets {
		if strings.Contains(kept, secret) {
			t.Errorf("secret %d is kept in clear", i)
		}
	}
}

func TestTheSecretFreesACellOneOfWhoseTwoMastersHasLostTheirAuthenticator(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	lin := owner.master("lin")
	proof := must(token.ProveSecret(c.secret, time.Now()))
	found := &caller{node: owner.node, name: "lin", app: newAuthenticator(owner.do("POST /v1/people", fields{"name": "lin", "proof": proof}))}
	lin.unseated()
	found.login().do("GET /v1/nodes", nil)
	enrolled := c.facts("person.enrolled")
	c.want("who did it", enrolled[len(enrolled)-1].Chain[1:], "[owner the cell's secret]")
}
