package law

import (
	"encoding/base32"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// about reports whether a time is so far off, give or take the length of a test.
func about(at time.Time, off time.Duration) bool { return (time.Until(at) - off).Abs() < time.Minute }

func TestACodeWorksOnceAndGuessingLocksOnlyNewLogins(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	ada, lin := owner.Enrol("Ada ", ""), owner.Enrol("lin", "")
	(&harness.Caller{Node: owner.Node, Name: "nobody"}).RefusedAtLogin(ada.App.Wrong())
	code := ada.App.Code()
	seat := harness.Decode[cellwardv1.IssuedSeat](ada.Do("POST /v1/seats",
		harness.Fields{"person": "ADA", "code": code[:3] + "\u00a0" + code[3:] + "\n"}))
	if seat.Role != "person" || !about(seat.ExpiresAt.AsTime(), 24*time.Hour) {
		t.Fatalf("the seat is %v", seat)
	}
	ada.RefusedAtLogin(code)

	ada.Seat = seat.Token
	for range 5 {
		ada.RefusedAtLogin(ada.App.Wrong())
		owner.RefusedAtLogin(owner.App.Wrong())
	}
	ada.RefusedAtLogin(ada.App.Code())
	p := harness.Decode[cellwardv1.ListPeopleResponse](owner.Do("GET /v1/people", nil)).People[0]
	if p.Name != "ada" || !about(p.LockedUntil.AsTime(), 15*time.Minute) {
		t.Fatalf("after five guesses: %v", p)
	}
	ada.Enact("open floor ops")
	lin.Login()
	owner.Master("sam") // a stranger's guesses do not keep a seated person from a grave act
}

func TestReenrollingIsGraveAndEndsTheOldSeats(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	owner.Enact("open floor ops")
	old := owner.Enrol("ada", "").Login()
	script := old.Script()
	first := owner.Do("POST /v1/people", harness.Fields{"name": "ada"})
	second := owner.Do("POST /v1/people", harness.Fields{"name": "ada", "scope": "f:ops"})
	fresh := &harness.Caller{Node: owner.Node, Name: "ada", App: harness.NewAuthenticator(second)}
	fresh.RefusedAtLogin(fresh.App.Code())
	owner.Expect(409, "a later enrolment", harness.Confirm(first.Text("hold_id")), nil)
	owner.Expect(200, script.SeatID, "GET /v1/holds/"+second.Text("hold_id")+"/impact", nil)
	old.Do("GET /v1/cell", nil)

	owner.Yes(second.Text("hold_id"), owner.App.Code(), "confirmed")
	old.Unseated()
	script.Unseated()
	old.RefusedAtLogin(old.App.Code())
	c.Want("her level", fresh.Login().Say("echo, hello", "replied", "").Scope, "u:one/f:ops")

	// The cell's secret replaces a lost authenticator of those who govern, and nobody else's.
	proof := harness.Must(token.ProveSecret(c.Secret, time.Now()))
	owner.Barred("POST /v1/people", harness.Fields{"name": "ada", "proof": proof})
	found := &harness.Caller{
		Node: owner.Node, Name: "owner",
		App: harness.NewAuthenticator(owner.Do("POST /v1/people", harness.Fields{"name": "owner", "proof": proof})),
	}
	found.Login().Do("GET /v1/nodes", nil)
	owner.Expect(409, "", "POST /v1/people", harness.Fields{"name": "owner", "proof": proof})
}

func TestWhoLeavesOrIsRevokedLosesSeatsTokensAndIntentions(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	for name, goes := range map[string]func(*harness.Caller){
		"ada": func(w *harness.Caller) { w.Expect(200, `"status":"left"`, "POST /v1/people:leave", nil) },
		"lin": func(*harness.Caller) { owner.Expect(200, `"status":"revoked"`, "POST /v1/people/lin:revoke", nil) },
	} {
		w := owner.Enrol(name, "").Login()
		script, in, id := w.Script(), w.Stand("echo, hourly, greet "+name), w.Held("open floor "+name)
		goes(w)
		w.Unseated()
		script.Unseated()
		w.RefusedAtLogin(w.App.Code())
		c.Want("the intention", owner.Intention(in.Id).Status, "rested")
		owner.Say("restart intention "+in.Id, "refused", "no longer of the cell")
		owner.Yes(id, "", "confirmed")
		c.Want("enrolling the name again",
			owner.Hold(owner.Do("POST /v1/people", harness.Fields{"name": name}).Text("hold_id")).Class, "grave")
	}
	owner.Expect(409, "the owner", "POST /v1/people:leave", nil)
	owner.Expect(400, "kernel's own", "POST /v1/people", harness.Fields{"name": "planner"})

	sam := owner.Master("sam")
	sam.Expect(409, "the owner", "POST /v1/people/owner:revoke", nil)
	id := owner.Do("POST /v1/people/sam:revoke", nil).Text("hold_id")
	owner.Yes(id, owner.App.Code(), "open")
	sam.Yes(id, "", "confirmed")
	sam.Unseated()
}

func TestATokenIsNarrowAndEnds(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("open floor ops", "open floor two")
	ada := owner.Enrol("ada", "f:ops").Login()
	mint := func(asked harness.Fields) *harness.Caller {
		return &harness.Caller{Node: ada.Node, Name: "a script", Seat: ada.Do("POST /v1/tokens", asked).Text("token")}
	}
	ada.Barred("POST /v1/tokens", harness.Fields{"scope": "f:two"})
	ada.Barred("POST /v1/tokens", harness.Fields{"scope": "u:one"})
	ada.Barred("POST /v1/tokens", harness.Fields{"grants": []string{"govern"}})
	ada.Barred("POST /v1/tokens", harness.Fields{"life": "172800s"})
	reader, brief, lasting := ada.Script("retrieve"), mint(harness.Fields{"life": "1s"}),
		mint(harness.Fields{"life": "172800s", "code": ada.App.Code()})
	reader.Do("GET /v1/asks", nil)
	reader.Barred("POST /v1/asks", harness.Fields{"text": "echo, hello"})
	harness.Eventually(t, "the brief one expires", func() bool {
		return ada.Node.Rest("GET /v1/cell", "", brief.Headers()...).Status == 401
	})
	ada.Do("POST /v1/seats/"+ada.SeatID+":revoke", nil)
	reader.Unseated()
	lasting.Say("echo, hello", "replied", "hello")
}

func TestNoAuthenticatorOrTokenIsKeptInClear(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	log := harness.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	c.Nodes[0].Config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.Nodes[0].Door.Logger = c.Nodes[0].Config.Logger
	owner := c.Found().EnrolledOwner()
	ada := owner.Master("ada")
	script, waiting := ada.Script(), harness.NewAuthenticator(owner.Do("POST /v1/people", harness.Fields{"name": "ada"}))
	ada.RefusedAtLogin(ada.App.Wrong())
	kept := owner.Expect(200, "person.reenrol", "GET /v1/backup", nil).Body + owner.Do("GET /v1/record", nil).Body
	c.Stop()
	kept += string(harness.Must(os.ReadFile(log.Name())))
	kept += string(harness.Must(os.ReadFile(filepath.Join(c.Nodes[0].Config.Dir, "raft.db"))))
	secrets := []string{ada.Seat, script.Seat}
	for _, app := range []*harness.Authenticator{owner.App, ada.App, waiting} {
		secrets = append(secrets, app.Secret, string(harness.Must(base32.StdEncoding.DecodeString(app.Secret))))
	}
	for i, secret := range secrets {
		if strings.Contains(kept, secret) {
			t.Errorf("secret %d is kept in clear", i)
		}
	}
}

func TestTheSecretFreesACellOneOfWhoseTwoMastersHasLostTheirAuthenticator(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	lin := owner.Master("lin")
	proof := harness.Must(token.ProveSecret(c.Secret, time.Now()))
	found := &harness.Caller{
		Node: owner.Node, Name: "lin",
		App: harness.NewAuthenticator(owner.Do("POST /v1/people", harness.Fields{"name": "lin", "proof": proof})),
	}
	lin.Unseated()
	found.Login().Do("GET /v1/nodes", nil)
	enrolled := c.Facts("person.enrolled")
	c.Want("who did it", enrolled[len(enrolled)-1].Chain[1:], "[owner the cell's secret]")
}
