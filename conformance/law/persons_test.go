package law

import (
	"fmt"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAnEnrolmentHoldsForAnotherMaster(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	pat := owner.Enrol("pat", "").Login()
	sam := owner.Master("sam")
	owner.Yes(owner.Do("POST /v1/levels:rule", harness.Fields{
		"scope": "u:one", "approvers": harness.List("pat"),
	}).Text("id"), "", "confirmed")
	begin := func(by *harness.Caller, name string) (*harness.Caller, string) {
		shown := by.Do("POST /v1/people", harness.Fields{"name": name})
		return &harness.Caller{Node: by.Node, Name: name, App: harness.NewAuthenticator(shown)}, shown.Text("hold_id")
	}

	for name, masters := range map[string][2]*harness.Caller{"eve": {owner, sam}, "gil": {sam, owner}} {
		asker, other := masters[0], masters[1]
		superseded, early := begin(asker, name)
		newcomer, id := begin(asker, name)
		h := asker.Hold(id)
		c.Want("the hold", harness.List(h.Class, h.Needs[0].From, len(h.Needs)), "[consequential ["+other.Name+"] 1]")
		asker.Barred(harness.Confirm(id), nil)
		pat.Barred(harness.Confirm(id), nil)
		newcomer.RefusedAtLogin(newcomer.App.Code())
		asker.Expect(404, "no person", "POST /v1/people/"+name+":master", nil)
		other.Expect(409, "a later enrolment", harness.Confirm(early), nil)

		other.Yes(id, "", "confirmed")
		superseded.RefusedAtLogin(superseded.App.Code())
		newcomer.Login()
	}

	cancelled, id := begin(owner, "ivy")
	sam.Do("POST /v1/holds/"+id+":cancel", nil)
	cancelled.RefusedAtLogin(cancelled.App.Code())

	// An authenticator that a master saw does not outlive them.
	_, id = begin(sam, "joe")
	sam.Do("POST /v1/people:leave", nil)
	owner.Expect(409, "no longer a master", harness.Confirm(id), nil)
	_, id = begin(owner, "kim")
	c.Want("a lone master's hold", id, "")
	c.Want("the people", owner.Statuses(), "[eve:enrolled gil:enrolled kim:enrolled owner:enrolled pat:enrolled sam:left]")
}

func TestARebuiltCellSuspendsEveryoneButTheOwner(t *testing.T) {
	t.Parallel()
	for how, rebuild := range map[string]func(c *harness.Cell, backup string){
		"restored": (*harness.Cell).Restore,
		"recovered": func(c *harness.Cell, _ string) {
			c.Stop()
			harness.Must(cell.Recover(c.Nodes[0].Config.Dir, c.SecretFile))
			c.Nodes[0].Open()
			c.TakeSeat()
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := harness.NewCell(t, 1)
			owner := c.EnrolledOwner()
			ada, gil := owner.Enrol("ada", "").Login(), owner.Enrol("gil", "")
			sam := owner.Master("sam")
			adas, owners := ada.Stand("echo, whenever an observation lands, say so"),
				owner.Stand("echo, whenever an observation lands, greet")
			rule := owner.Do("POST /v1/levels:rule", harness.Fields{
				"scope": "u:one", "approvers": harness.List("ada"), "four_eyes": true,
			})
			owner.Yes(rule.Text("id"), "", "confirmed")
			rebuild(c, c.TakeBackup())

			owner.Login()
			c.Want("the people", owner.Statuses(), "[ada:suspended gil:suspended owner:enrolled sam:suspended]")
			code := ada.App.Code()
			ada.RefusedAtLogin(code)
			sam.RefusedAtLogin(sam.App.Code())
			owner.Expect(409, "suspended", "POST /v1/people/ada:master", nil)
			owner.Do("POST /v1/markers", harness.Fields{"kind": "observation"})
			harness.Eventually(t, "the owner's intention runs", func() bool { return owner.Intention(owners.Id).Runs == 1 })
			in := owner.Intention(adas.Id)
			c.Want("ada's intention", harness.List(in.Status, in.Runs), "[standing 0]")
			again := owner.Hold(owner.Do("POST /v1/people", harness.Fields{"name": "gil"}).Text("hold_id"))
			c.Want("whom a grave act waits for", again.Why,
				"it waits for the authenticator code of owner, then the click of owner")

			owner.Expect(400, "either names or all", "POST /v1/people:reinstate", nil)
			owner.Expect(404, "no person", "POST /v1/people:reinstate", harness.Fields{"names": harness.List("ada", "adda")})
			owner.Expect(409, "not suspended", "POST /v1/people:reinstate", harness.Fields{"names": harness.List("owner")})
			owner.Reinstate(" Ada")
			ada.Do("POST /v1/seats", harness.Fields{"person": "ada", "code": code})
			harness.Eventually(t, "ada's intention runs", func() bool { return owner.Intention(adas.Id).Runs == 1 })

			all := harness.Decode[cellwardv1.Hold](owner.Do("POST /v1/people:reinstate", harness.Fields{"all": true}))
			harness.WantWords(t, all.Class+": "+all.Words, "consequential: Reinstate gil and sam (a master)")
			owner.Do("POST /v1/people/gil:revoke", nil)
			owner.Yes(all.Id, "", "confirmed")
			gil.RefusedAtLogin(gil.App.Code())
			c.Want("the people", owner.Statuses(), "[ada:enrolled gil:revoked owner:enrolled sam:enrolled]")
			owner.Expect(409, "nobody to reinstate", "POST /v1/people:reinstate", harness.Fields{"all": true})
		})
	}
}

func TestAStrangersGuessesLockOutNoKnownDevice(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	attempt := func(w *harness.Caller, status int, code, key string) harness.Answer {
		t.Helper()
		return w.Expect(status, "", "POST /v1/seats", harness.Fields{"person": w.Name, "code": code, "device_key": key})
	}
	lock := func(w *harness.Caller, key string) {
		for range 5 {
			attempt(w, 403, w.App.Wrong(), key)
		}
	}
	// Each case has a person of its own, since an authenticator has few codes at a time.
	people := 0
	known := func() (w *harness.Caller, key string) {
		people++
		w = owner.Enrol(fmt.Sprint("p", people), "")
		seat := attempt(w, 200, w.App.Code(), "")
		w.Seat = seat.Text("token")
		lock(w, "")
		return w, seat.Text("device_key")
	}
	vouch := func(by, w *harness.Caller) string {
		return by.Do("POST /v1/device-keys", harness.Fields{"person": w.Name}).Text("device_key")
	}

	ada, adas := known()
	lin, lins := known()
	code := ada.App.Code()
	for _, notHers := range []string{"", lins, adas[1:], "?"} {
		attempt(ada, 403, code, notHers)
	}
	attempt(ada, 403, ada.App.Wrong(), adas)
	attempt(ada, 200, code, adas)

	// A device has a count of its own, and all the keys that seats can get have one between them.
	code = lin.App.Code()
	lock(lin, lins)
	attempt(lin, 403, code, lins)
	lock(lin, vouch(lin, lin))
	attempt(lin, 403, code, vouch(lin, lin))
	attempt(lin, 403, code, lin.Do("POST /v1/seats:link", harness.Fields{"code": lin.Link()}).Text("device_key"))

	newcomer := owner.Enrol("newcomer", "")
	lock(newcomer, "")
	ada.Barred("POST /v1/device-keys", harness.Fields{"person": newcomer.Name})
	attempt(newcomer, 200, newcomer.App.Code(), vouch(owner, newcomer))

	// A key ends with the authenticator that it was for.
	again := owner.Do("POST /v1/people", harness.Fields{"name": ada.Name})
	owner.Yes(again.Text("hold_id"), owner.App.Code(), "confirmed")
	ada.App = harness.NewAuthenticator(again)
	lock(ada, "")
	attempt(ada, 403, ada.App.Code(), adas)
}

func TestGuessesAtManyNamesShareOneBudget(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	for i := range 20 {
		w := owner.Enrol(fmt.Sprint("p", i), "")
		for range 5 {
			w.RefusedAtLogin(w.App.Wrong())
		}
	}
	harness.WantCount(t, "guesses that were judged", len(c.Facts("person.wrong-code")), 80)

	ada := owner.Enrol("ada", "")
	code := ada.App.Code()
	ada.RefusedAtLogin(code)
	p := harness.Decode[cellwardv1.ListPeopleResponse](owner.Do("GET /v1/people", nil)).People[0]
	if p.LockedUntil == nil {
		t.Errorf("the lock is not shown: %v", p)
	}
	key := owner.Do("POST /v1/device-keys", harness.Fields{"person": "ada"}).Text("device_key")
	ada.Do("POST /v1/seats", harness.Fields{"person": "ada", "code": code, "device_key": key})
}
