package law

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
)

const finishSignIn = "POST /v1/seats:provider"

// A signInCell has a provider, two floors, and a clerk whose payments need two of finance.
type signInCell struct {
	*harness.Cell
	*harness.Node
	provider *scripted.Provider
	owner    *harness.Caller
}

func newSignInCell(t *testing.T, size int) signInCell {
	provider, issuer := harness.ServeProvider(t)
	c := harness.NewAgentCell(t, size, harness.Obey, `
levels: [{scope: f:a}, {scope: f:b}]
policies: [{name: two, tools: [bank/pay], approvers: ["group:finance", "group:audit"], quorum: 2, four_eyes: true}]
sign_in:
  issuer: `+issuer+`
  client_id: cell
  recheck: 1s
  groups:
    - {name: a, scope: f:a}
    - {name: b, scope: f:b}
    - {name: staff, scope: universe}
    - {name: finance, value: Accounts Payable}
    - {name: audit}
`).Cell
	return signInCell{c, c.Nodes[0], provider, c.EnrolledOwner()}
}

// arrive signs in someone whose account has their name.
func (c signInCell) arrive(name string, groups ...string) *harness.Caller {
	c.T.Helper()
	c.provider.Put(name, name, groups...)
	return c.SignIn(name)
}

func (c signInCell) awaitStatus(status string) {
	c.T.Helper()
	harness.Eventually(c.T, status, func() bool { return slices.Contains(c.owner.Statuses(), status) })
}

func TestAGroupApprovesAsItIsNow(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	id := c.owner.Held("clerk, " + harness.Pay("acme"))
	c.Want("with nobody in it", c.owner.Hold(id).Why,
		"it waits for a Yes from group:finance or group:audit, where nobody may give one yet")
	c.owner.Barred(harness.Confirm(id), nil)

	const finance = "Accounts Payable"
	ada, lin := c.arrive("ada", "staff", finance, "audit"), c.arrive("lin", "staff", finance)
	mia, sam := c.arrive("mia", "staff", finance), c.arrive("sam", "staff", "finance")
	c.Want("with three", c.owner.Hold(id).Why, "it waits for a Yes from 2 of ada, lin and mia")
	sam.Barred(harness.Confirm(id), nil)
	ada.Yes(id, "", "open") // she is in both groups, and counts once

	c.provider.Put("ada", "ada", "staff")
	harness.Eventually(t, "ada's Yes no longer counts", func() bool { return c.owner.Hold(id).Needs[0].Count == 2 })
	lin.Yes(id, "", "open")
	mia.Yes(id, "", "confirmed")

	own := lin.Held("clerk, " + harness.Pay("birch"))
	lin.Barred(harness.Confirm(own), nil)
	rule := fields{"scope": "f:a", "approvers": []string{"Group:Finance"}, "quorum": 2}
	c.owner.Yes(c.owner.Do("POST /v1/levels:rule", rule).Text("id"), "", "confirmed")
	c.Want("under a level's rule", c.owner.Hold(c.owner.Held("open room x on floor a")).Why,
		"it waits for a Yes from 2 of lin and mia")
	c.owner.Expect(400, "did you mean", "POST /v1/levels:rule",
		fields{"scope": "f:a", "approvers": []string{"group:financ"}})
	c.owner.Expect(400, "not among the groups", "POST /v1/policies",
		fields{"name": "x", "tools": []string{"bank/pay"}, "approvers": []string{"group:legal"}})
}

func TestGroupsGiveOneLevelAndLosingItEndsItsSeats(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	c.provider.Behave(scripted.Quirks{Bare: true})
	levelOf := func(w *harness.Caller) string { return w.Do("GET /v1/seat", nil).Text("scope") }
	c.Want("two floors", levelOf(c.arrive("lin", "b", "a")), "u:one/f:a")
	ada := c.arrive("ada", "a", "staff")
	c.Want("a floor and the universe", levelOf(ada), "u:one")
	standing := ada.Stand("echo, every hour, hello").Id
	c.provider.Put("ada", "ada", "a")
	harness.Eventually(t, "her intention rests", func() bool { return c.owner.Intention(standing).Status == "rested" })
	ada.Unseated()
	c.Want("the floor alone", levelOf(c.SignIn("ada")), "u:one/f:a")

	c.provider.Put("eve", "eve", "audit", "unknown")
	refused(c.Stranger(), finishSignIn, c.VisitProvider("eve"), "in no group that has a level")
}

func TestSomeoneRemovedAtTheProviderIsShutOutByANewLeaderToo(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 3)
	ada, lin := c.arrive("ada", "staff"), c.arrive("lin", "staff")
	add, key := ada.NewKey()
	ada.Do("POST /v1/passkeys", add)
	ada.Key = key
	long := c.Seated(ada.Do("POST /v1/tokens", fields{"life": "900000s", "passkey": ada.Proof()}))
	late := c.VisitProvider("lin")
	c.provider.Behave(scripted.Quirks{Down: true}) // so that no refresh token is in flight as the leader changes
	harness.Eventually(t, "it is seen to fail", func() bool {
		return c.owner.Do("GET /v1/sign-in", nil).Text("error") != ""
	})
	c.Stranger().Expect(409, "cannot get an answer", finishSignIn, late)
	ada.Do("GET /v1/cell", nil)
	c.owner.Do("POST /v1/nodes:transfer", nil)
	c.provider.Remove("ada")
	c.provider.Behave(scripted.Quirks{})

	c.awaitStatus("ada:lapsed")
	for _, n := range c.Nodes {
		ada.At(n).Unseated()
		long.At(n).Unseated()
		lin.At(n).Do("GET /v1/cell", nil)
	}
	ada.Seat = ""
	refused(ada, passkeyLogin, fields{"passkey": ada.Proof()}, "the person is lapsed")
	refused(ada, finishSignIn, c.VisitProvider("ada"), "the provider refused")

	c.arrive("ada", "staff").Do("GET /v1/cell", nil)
	ada.Do(passkeyLogin, fields{"passkey": ada.Proof()})
	long.Unseated()

	c.owner.Do("POST /v1/people/ada:revoke", nil)
	refused(ada, finishSignIn, c.VisitProvider("ada"), "the person is revoked")
	c.owner.Yes(c.owner.Do("POST /v1/sign-in:remove", nil).Text("id"), c.owner.App.Code(), "confirmed")
	c.awaitStatus("lin:lapsed")
	lin.Unseated()
	export := c.owner.Do("GET /v1/record", nil).Body
	for _, token := range c.provider.Issued() {
		c.Want("a token is in the record", strings.Contains(export, token), "false")
	}
}

func TestTheProviderNeverMakesAMasterNorTakesAName(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	stranger := c.Stranger()
	for i, pair := range [][2]string{
		{"owner", "owner-"}, {"Operator", "operator-"}, {"Zoë O'Neil@example.com", "zoe-o-neil"},
		{"zoe.o.neil", "zoe-o-neil-"}, {"李", "person-"}, {strings.Repeat("x", 300), "xxx"},
	} {
		c.provider.Put(fmt.Sprint(i), pair[0], "staff")
		seat := stranger.Do(finishSignIn, c.VisitProvider(fmt.Sprint(i)))
		if !strings.HasPrefix(seat.Text("person"), pair[1]) || seat.Text("role") != "person" {
			t.Errorf("%s is the %s %s", pair[0], seat.Text("role"), seat.Text("person"))
		}
	}

	// Someone who was enrolled here keeps their name, until they join the account themselves.
	lin := c.owner.Enrol("lin", "").Login()
	c.provider.Put("lin", "Lin", "staff")
	stranger.Expect(409, "enrolled in this cell before", finishSignIn, c.VisitProvider("lin"))
	c.provider.Put("eve", "eve", "staff")
	lin.Expect(409, "calls you", "POST /v1/sign-in:join", fields{"sign_in": c.VisitProvider("eve")})
	lin.Do("POST /v1/sign-in:join", fields{"sign_in": c.VisitProvider("lin")})
	c.Want("who that account is", c.SignIn("lin").Name, "lin")

	ada := c.arrive("ada", "staff")
	c.owner.Expect(409, "add a passkey first", "POST /v1/people/ada:master", nil)
	linked := c.Seated(stranger.Do("POST /v1/seats:link", fields{"code": ada.Link()}))
	linked.Expect(409, "sign in again", "POST /v1/passkeys:begin", nil)
	add, key := ada.NewKey()
	ada.Do("POST /v1/passkeys", add)
	c.owner.Yes(c.owner.Do("POST /v1/people/ada:master", nil).Text("hold_id"), c.owner.App.Code(), "confirmed")
	ada.Unseated()
	stranger.Expect(409, "never seats a master", finishSignIn, c.VisitProvider("ada"))
	stranger.Key = key
	ada = c.Seated(stranger.Do(passkeyLogin, fields{"passkey": stranger.Proof()}))
	ada.Do("GET /v1/sign-in", nil)

	c.provider.Remove("ada")
	c.awaitStatus("ada:lapsed")
	ada.Unseated()
	c.Want("a hold waits for no master who has lapsed",
		c.owner.Do("POST /v1/people", fields{"name": "joe"}).Text("hold_id"), "")
}

func TestASignInThatIsNotRightGetsTheOneRefusalAndAFact(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	stranger := c.Stranger()
	c.provider.Put("ada", "ada", "staff")
	for _, lie := range []struct {
		why    string
		quirks scripted.Quirks
	}{
		{"wrong issuer", scripted.Quirks{Lies: fields{"iss": "https://other.example"}}},
		{"wrong audience", scripted.Quirks{Lies: fields{"aud": "another"}}},
		{"wrong audience", scripted.Quirks{Lies: fields{"aud": []string{"cell", "another"}, "azp": "another"}}},
		{"wrong nonce", scripted.Quirks{Lies: fields{"nonce": "another"}}},
		{"wrong nonce", scripted.Quirks{Lies: fields{"nonce": ""}}},
		{"wrong subject", scripted.Quirks{Lies: fields{"sub": "lin"}, Bare: true}},
		{"ID token has expired", scripted.Quirks{Lies: fields{"exp": 1}}},
		{"ID token does not verify", scripted.Quirks{ForeignKey: true}},
	} {
		c.provider.Behave(lie.quirks)
		refused(stranger, finishSignIn, c.VisitProvider("ada"), lie.why)
	}
	c.provider.Behave(scripted.Quirks{NoRefresh: true})
	stranger.Expect(409, "sign-in show", finishSignIn, c.VisitProvider("ada"))
	c.owner.Expect(200, "no refresh token", "GET /v1/sign-in", nil)

	c.provider.Behave(scripted.Quirks{})
	refused(stranger, "POST /v1/sign-in:begin", fields{"redirect_uri": "https://other.example/"}, "wrong origin")
	for field, why := range map[string]string{
		"iss": "wrong issuer", "state": "wrong state", "ticket": "wrong state", "code": "the provider refused",
	} {
		mixed, other := c.VisitProvider("ada"), c.VisitProvider("ada")
		other["iss"] = "https://other.example"
		mixed[field] = other[field]
		refused(stranger, finishSignIn, mixed, why)
	}
	c.Want("who is enrolled", c.owner.Statuses(), "[owner:enrolled]")
	right := c.VisitProvider("ada")
	stranger.Do(finishSignIn, right)
	refused(stranger, finishSignIn, right, "replayed")
}

func TestARestoreKeepsOutThoseWhoCameByTheProvider(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	c.arrive("ada", "staff", "audit")
	c.Restore(c.TakeBackup())
	refused(c.Stranger(), finishSignIn, c.VisitProvider("ada"), "the person is suspended")
	c.Owner().Reinstate("ada")
	c.SignIn("ada").Do("GET /v1/cell", nil)
}
