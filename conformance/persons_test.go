package conformance

import (
	"fmt"
	"testing"

	"github.com/cellward/cellward/cell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// statuses lists the people as name:status.
func (w *caller) statuses() (all []string) {
	for _, p := range decode[cellwardv1.ListPeopleResponse](w.do("GET /v1/people", nil)).People {
		all = append(all, p.Name+":"+p.Status)
	}
	return all
}

// reinstate ends the suspension of some people, or of all, with the caller's own Yes.
func (w *caller) reinstate(names ...string) {
	w.node.cell.t.Helper()
	w.yes(w.do("POST /v1/people:reinstate", fields{"names": names, "all": len(names) == 0}).text("id"), "", "confirmed")
}

func TestAnEnrolmentHoldsForAnotherMaster(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	pat := owner.enrol("pat", "").login()
	sam := owner.master("sam")
	owner.yes(owner.do("POST /v1/levels:rule", fields{"scope": "u:one", "approvers": list("pat")}).text("id"), "", "confirmed")
	begin := func(by *caller, name string) (*caller, string) {
		shown := by.do("POST /v1/people", fields{"name": name})
		return &caller{node: by.node, name: name, app: newAuthenticator(shown)}, shown.text("hold_id")
	}

	for name, masters := range map[string][2]*caller{"eve": {owner, sam}, "gil": {sam, owner}} {
		asker, other := masters[0], masters[1]
		superseded, early := begin(asker, name)
		newcomer, id := begin(asker, name)
		h := asker.hold(id)
		c.want("the hold", list(h.Class, h.Needs[0].From, len(h.Needs)), "[consequential ["+other.name+"] 1]")
		asker.barred(confirm(id), nil)
		pat.barred(confirm(id), nil)
		newcomer.refusedAtLogin(newcomer.app.code())
		asker.expect(404, "no person", "POST /v1/people/"+name+":master", nil)
		other.expect(409, "a later enrolment", confirm(early), nil)

		other.yes(id, "", "confirmed")
		superseded.refusedAtLogin(superseded.app.code())
		newcomer.login()
	}

	cancelled, id := begin(owner, "ivy")
	sam.do("POST /v1/holds/"+id+":cancel", nil)
	cancelled.refusedAtLogin(cancelled.app.code())

	// An authenticator that a master saw does not outlive them.
	_, id = begin(sam, "joe")
	sam.do("POST /v1/people:leave", nil)
	owner.expect(409, "no longer a master", confirm(id), nil)
	_, id = begin(owner, "kim")
	c.want("a lone master's hold", id, "")
	c.want("the people", owner.statuses(), "[eve:enrolled gil:enrolled kim:enrolled owner:enrolled pat:enrolled sam:left]")
}

func TestARebuiltCellSuspendsEveryoneButTheOwner(t *testing.T) {
	t.Parallel()
	for how, rebuild := range map[string]func(c *testCell, backup string){
		"restored": (*testCell).restore,
		"recovered": func(c *testCell, _ string) {
			c.stop()
			must(cell.Recover(c.nodes[0].cfg.Dir, c.secretFile))
			c.nodes[0].open()
			c.takeSeat()
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := newCell(t, 1)
			owner := c.enrolledOwner()
			ada, gil := owner.enrol("ada", "").login(), owner.enrol("gil", "")
			sam := owner.master("sam")
			adas, owners := ada.stand("echo, whenever an observation lands, say so"), owner.stand("echo, whenever an observation lands, greet")
			rule := owner.do("POST /v1/levels:rule", fields{"scope": "u:one", "approvers": list("ada"), "four_eyes": true})
			owner.yes(rule.text("id"), "", "confirmed")
			rebuild(c, c.backup())

			owner.login()
			c.want("the people", owner.statuses(), "[ada:suspended gil:suspended owner:enrolled sam:suspended]")
			code := ada.app.code()
			ada.refusedAtLogin(code)
			sam.refusedAtLogin(sam.app.code())
			owner.expect(409, "suspended", "POST /v1/people/ada:master", nil)
			owner.do("POST /v1/markers", fields{"kind": "observation"})
			eventually(t, "the owner's intention runs", func() bool { return owner.intention(owners.Id).Runs == 1 })
			in := owner.intention(adas.Id)
			c.want("ada's intention", list(in.Status, in.Runs), "[standing 0]")
			again := owner.hold(owner.do("POST /v1/people", fields{"name": "gil"}).text("hold_id"))
			c.want("whom a grave act waits for", again.Why, "it waits for the authenticator code of owner, then the click of owner")

			owner.expect(400, "either names or all", "POST /v1/people:reinstate", nil)
			owner.expect(404, "no person", "POST /v1/people:reinstate", fields{"names": list("ada", "adda")})
			owner.expect(409, "not suspended", "POST /v1/people:reinstate", fields{"names": list("owner")})
			owner.reinstate(" Ada")
			ada.do("POST /v1/seats", fields{"person": "ada", "code": code})
			eventually(t, "ada's intention runs", func() bool { return owner.intention(adas.Id).Runs == 1 })

			all := decode[cellwardv1.Hold](owner.do("POST /v1/people:reinstate", fields{"all": true}))
			wantWords(t, all.Class+": "+all.Words, "consequential: Reinstate gil and sam (a master)")
			owner.do("POST /v1/people/gil:revoke", nil)
			owner.yes(all.Id, "", "confirmed")
			gil.refusedAtLogin(gil.app.code())
			c.want("the people", owner.statuses(), "[ada:enrolled gil:revoked owner:enrolled sam:enrolled]")
			owner.expect(409, "nobody to reinstate", "POST /v1/people:reinstate", fields{"all": true})
		})
	}
}

func TestAStrangersGuessesLockOutNoKnownDevice(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	attempt := func(w *caller, status int, code, key string) answer {
		t.Helper()
		return w.expect(status, "", "POST /v1/seats", fields{"person": w.name, "code": code, "device_key": key})
	}
	lock := func(w *caller, key string) {
		for range 5 {
			attempt(w, 403, w.app.wrong(), key)
		}
	}
	// Each case has a person of its own, since an authenticator has few codes at a time.
	people := 0
	known := func() (w *caller, key string) {
		people++
		w = owner.enrol(fmt.Sprint("p", people), "")
		seat := attempt(w, 200, w.app.code(), "")
		w.seat = seat.text("token")
		lock(w, "")
		return w, seat.text("device_key")
	}
	vouch := func(by, w *caller) string {
		return by.do("POST /v1/device-keys", fields{"person": w.name}).text("device_key")
	}

	ada, adas := known()
	lin, lins := known()
	code := ada.app.code()
	for _, notHers := range []string{"", lins, adas[1:], "?"} {
		attempt(ada, 403, code, notHers)
	}
	attempt(ada, 403, ada.app.wrong(), adas)
	attempt(ada, 200, code, adas)

	// A device has a count of its own, and all the keys that seats can get have one between them.
	code = lin.app.code()
	lock(lin, lins)
	attempt(lin, 403, code, lins)
	lock(lin, vouch(lin, lin))
	attempt(lin, 403, code, vouch(lin, lin))
	attempt(lin, 403, code, lin.do("POST /v1/seats:link", fields{"code": lin.link()}).text("device_key"))

	newcomer := owner.enrol("newcomer", "")
	lock(newcomer, "")
	ada.barred("POST /v1/device-keys", fields{"person": newcomer.name})
	attempt(newcomer, 200, newcomer.app.code(), vouch(owner, newcomer))

	// A key ends with the authenticator that it was for.
	again := owner.do("POST /v1/people", fields{"name": ada.name})
	owner.yes(again.text("hold_id"), owner.app.code(), "confirmed")
	ada.app = newAuthenticator(again)
	lock(ada, "")
	attempt(ada, 403, ada.app.code(), adas)
}

func TestGuessesAtManyNamesShareOneBudget(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	for i := range 20 {
		w := owner.enrol(fmt.Sprint("p", i), "")
		for range 5 {
			w.refusedAtLogin(w.app.wrong())
		}
	}
	wantCount(t, "guesses that were judged", len(c.facts("person.wrong-code")), 80)

	ada := owner.enrol("ada", "")
	code := ada.app.code()
	ada.refusedAtLogin(code)
	if p := decode[cellwardv1.ListPeopleResponse](owner.do("GET /v1/people", nil)).People[0]; p.LockedUntil == nil {
		t.Errorf("the lock is not shown: %v", p)
	}
	key := owner.do("POST /v1/device-keys", fields{"person": "ada"}).text("device_key")
	ada.do("POST /v1/seats", fields{"person": "ada", "code": code, "device_key": key})
}
