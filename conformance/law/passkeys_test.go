package law

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

type fields = harness.Fields

// refused ends the test unless a call gets the 403 and no more, and the record one fact that says why.
func refused(w *harness.Caller, line string, body fields, why string) {
	c := w.Node.Cell
	c.T.Helper()
	before := len(c.Facts("person.refused"))
	c.Want("the refusal", w.Expect(403, "", line, body).Text("error"), "not confirmed")
	var whys []any
	for _, subject := range c.Subjects("person.refused", "")[before:] {
		whys = append(whys, subject["why"])
	}
	c.Want("its fact", whys, "["+why+"]")
}

const (
	accept       = "POST /v1/invitations:accept"
	passkeyLogin = "POST /v1/seats:passkey"
)

func TestAnInvitationWorksOnceAndShowsItsMakerNoSecret(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner, n := c.EnrolledOwner(), c.Nodes[0]
	stranger := n.Stranger()
	code := owner.Invite("ada")
	elsewhere := n.NewPasskey()
	elsewhere.Origin = "http://localhost:1"
	refused(stranger, accept, n.Acceptance(code, elsewhere), "wrong origin")
	second := n.Acceptance(code, n.NewPasskey())
	n.Seated(stranger.Do(accept, n.Acceptance(" "+strings.ToLower(code)+"\n", n.NewPasskey()))).Do("GET /v1/cell", nil)
	refused(stranger, accept, second, "it was used")
	refused(stranger, "POST /v1/invitations:read", fields{"invitation": code}, "it was used")
	refused(stranger, "POST /v1/invitations:read", fields{"invitation": "none"}, "unknown invitation")
	stranger.Barred("POST /v1/seats", fields{"person": "ada", "code": "123456"})

	// One who takes an authenticator is offered a secret that no other reader of the invitation was.
	code = owner.Invite("lin")
	seen := harness.NewAuthenticator(stranger.Do("POST /v1/invitations:read", fields{"invitation": code}))
	read := stranger.Do("POST /v1/invitations:read", fields{"invitation": code})
	lin := &harness.Caller{Node: n, Name: "lin", App: harness.NewAuthenticator(read)}
	acceptance := fields{"invitation": code, "otpauth_ticket": read.Text("otpauth_ticket"), "code": lin.App.Wrong()}
	stranger.Expect(400, "not the code", accept, acceptance)
	acceptance["code"] = lin.App.Code()
	stranger.Do(accept, acceptance)
	lin.Login()
	c.Want("the secrets differ", seen.Secret != lin.App.Secret, "true")

	// It waits for another master, and ends with its maker, or once its name is another's.
	mia := owner.Master("mia")
	held := mia.Do("POST /v1/invitations", fields{"name": "eve"})
	refused(stranger, "POST /v1/invitations:read", fields{"invitation": held.Text("code")}, "its hold is not confirmed")
	owner.Yes(held.Text("hold_id"), "", "confirmed")
	early := n.Acceptance(held.Text("code"), n.NewPasskey())
	overtaken := n.Acceptance(owner.Invite("joe"), n.NewPasskey())
	owner.Enrol("joe", "")
	refused(stranger, accept, overtaken, "its person has changed since it was made")
	mia.Do("POST /v1/people:leave", nil)
	refused(stranger, accept, early, "whoever made it is no longer a master")
}

func TestAPasskeyLogsInAtAnyNodeAndEachAnswerWorksOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	owner := c.EnrolledOwner()
	ada, stranger := owner.Invited("ada"), c.Nodes[0].Stranger()
	var login fields
	for _, n := range c.Nodes {
		ada.Key.Origin = n.Origin()
		login = fields{"passkey": ada.Proof()}
		c.Want("who is seated", n.Stranger().Do(passkeyLogin, login).Text("person"), "ada")
	}
	refused(stranger, passkeyLogin, login, "replayed")
	respelt := login["passkey"].(fields)
	respelt["ticket"] = respelt["ticket"].(string) + "\n"
	refused(stranger, passkeyLogin, login, "replayed")

	for why, spoil := range map[string]func(*harness.Passkey){
		"wrong origin":                               func(k *harness.Passkey) { k.Origin = "https://cell.example" },
		"answer does not verify":                     func(k *harness.Passkey) { k.Unverified = true },
		"counter went back, as a copied key's would": func(k *harness.Passkey) { k.Count = 0 },
		"unknown passkey":                            func(k *harness.Passkey) { *k = *c.Nodes[0].NewPasskey() },
	} {
		copied := *ada.Key
		spoil(&copied)
		refused(stranger, passkeyLogin, fields{"passkey": copied.Sign(ada.Do("POST /v1/passkeys:challenge", nil).JSON)}, why)
	}
	swapped := ada.Proof()
	swapped["ticket"] = ada.Proof()["ticket"]
	refused(stranger, passkeyLogin, fields{"passkey": swapped}, "wrong challenge")
	refused(stranger, passkeyLogin, nil, "malformed answer")

	// A flood of one kind is bounded, and hides no other.
	before := len(c.Facts("person.refused"))
	for range 30 {
		stranger.Barred(passkeyLogin, nil)
	}
	c.Want("the facts of a flood", len(c.Facts("person.refused"))-before, "19")
	owner.Do("POST /v1/people/ada:revoke", nil)
	ada.Seat = ""
	refused(stranger, passkeyLogin, fields{"passkey": ada.Proof()}, "unknown passkey")
}

func TestASeatAloneAddsNoPasskeyAndMakesNothingLast(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	ada, lin := owner.Invited("ada"), owner.Invited("lin")
	first := ada.Do("GET /v1/passkeys", nil).JSON["passkeys"].([]any)[0].(fields)["id"].(string)
	ada.Expect(409, "only passkey", "POST /v1/passkeys/"+first+":remove", nil)
	lin.Expect(404, "", "POST /v1/passkeys/"+first+":remove", nil)

	add, second := ada.NewKey()
	ada.Barred("POST /v1/passkeys", add)
	add["passkey"] = lin.Proof()
	refused(ada, "POST /v1/passkeys", add, "unknown passkey")
	add["passkey"] = ada.Proof()
	ada.Do("POST /v1/passkeys", add)

	ada.Barred("POST /v1/tokens", fields{"life": "900000s"})
	ada.Do("POST /v1/tokens", fields{"life": "900000s", "passkey": ada.Proof()})

	lost := *ada
	ada.Key = second
	ada.Seat = ada.Do(passkeyLogin, fields{"passkey": ada.Proof()}).Text("token")
	ada.Do("POST /v1/passkeys/"+first+":remove", nil)
	lost.Unseated()

	add, _ = owner.NewKey()
	add["code"] = owner.App.Wrong()
	owner.Barred("POST /v1/passkeys", add)
	c.Want("the wrong codes counted", len(c.Facts("person.wrong-code")), "1")
	add["code"] = owner.App.Code()
	owner.Do("POST /v1/passkeys", add)
}

func TestAPasskeysYesIsForThoseHoldsAloneAndTheExportProvesIt(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner().Invited("owner")
	graveHold := func(name string) string {
		owner.Invited(name)
		return owner.Do("POST /v1/people/"+name+":master", nil).Text("hold_id")
	}
	one, two, three := graveHold("ada"), graveHold("lin"), graveHold("mia")
	owner.Barred(harness.Confirm(one), nil)
	owner.Barred(harness.Confirm(one), fields{"code": "123456"})
	refused(owner, harness.Confirm(one), fields{"passkey": owner.SignYes(two)}, "wrong challenge")
	refused(owner, harness.Confirm(one), fields{"passkey": owner.Proof()}, "unknown ticket")
	refused(owner, passkeyLogin, fields{"passkey": owner.SignYes(one)}, "unknown ticket")
	c.Want("the hold", owner.Hold(one).Status, "open")

	yes := fields{"passkey": owner.SignYes(one)}
	owner.Expect(200, `"status":"confirmed"`, harness.Confirm(one), yes)
	refused(owner, harness.Confirm(one), yes, "replayed")

	both := fields{"holds": owner.Seen(two, three), "passkey": owner.SignYes(two, three)}
	owner.Expect(200, `"refused":[]`, "POST /v1/holds:confirm", both)
	refused(owner, "POST /v1/holds:confirm", both, "replayed")
	c.Want("what they now wait for", owner.Hold(three).Why, "it waits for the click of ada")

	key := owner.Hold(one).Yeses[0].Passkey
	report := harness.Must(audit.Verify(strings.NewReader(owner.Do("GET /v1/record", nil).Body), ""))
	c.Want("the signed Yeses", report.Signed, fmt.Sprintf("map[{owner %s}:3]", key))
	added := func(subject fields) bool { return subject["id"] == key }
	c.Want("that key is the owner's", slices.ContainsFunc(c.Subjects("passkey.added", "people/owner"), added), "true")
}

func TestALinkForATerminalWorksOnlyWithItsVerifier(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner, verifier := c.Owner(), oauth2.GenerateVerifier()
	code := owner.Do("POST /v1/links", fields{"challenge": oauth2.S256ChallengeFromVerifier(verifier)}).Text("code")
	owner.Barred("POST /v1/seats:link", fields{"code": code})
	owner.Barred("POST /v1/seats:link", fields{"code": code, "verifier": oauth2.GenerateVerifier()})
	owner.Do("POST /v1/seats:link", fields{"code": code, "verifier": verifier})
	// Nor can a terminal be handed someone else's plain link, and so be seated as them.
	owner.Barred("POST /v1/seats:link", fields{"code": owner.Link(), "verifier": verifier})
}

func TestANewSecretEndsTheOwnersPasskeysAndInvitationsAndNobodyElses(t *testing.T) {
	t.Parallel()
	c := newSignInCell(t, 1)
	owner, stranger, next := c.owner, c.Stranger(), did.NewSecret()
	add, key := owner.NewKey()
	add["code"] = owner.App.Code()
	owner.Do("POST /v1/passkeys", add)
	owner.Key = key
	ada, lin, kept := owner.Invited("ada"), c.arrive("lin", "staff"), owner.Invite("eve")
	rotation := fields{"fingerprint": next.Fingerprint(), "recipient": next.Recipient()}
	id := owner.Do("POST /v1/secret:rotate", rotation).Text("id")
	owner.Do(harness.Confirm(id), fields{"passkey": owner.SignYes(id)})
	harness.Eventually(t, "the node has heard of it", func() bool {
		return harness.Must(c.GetRotation(t.Context(), &cellwardv1.GetRotationRequest{})).Nodes[0].Knows
	})
	owner.Do("POST /v1/secret:deliver", fields{"secret": string(next.Text())})
	harness.Eventually(t, "it is over", func() bool {
		return c.Rest("GET /v1/cell", "", owner.Headers()...).Status == 401
	})

	stranger.Key = key
	stranger.Barred(passkeyLogin, fields{"passkey": stranger.Proof()})
	stranger.Barred("POST /v1/invitations:read", fields{"invitation": kept})
	stranger.Do(passkeyLogin, fields{"passkey": ada.Proof()})
	c.provider.Put("lin", "lin", "staff", "audit")
	harness.Eventually(t, "lin is still asked after", func() bool {
		return strings.Contains(lin.Do("GET /v1/people", nil).Body, "audit")
	})
}
