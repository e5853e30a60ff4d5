package agents

import (
	"fmt"
	"maps"
	"net/url"
	"testing"

	"golang.org/x/oauth2"

	"github.com/cellward/cellward/conformance/harness"
)

const twoDesks = "toolsets: [{name: desk, tools: [bank/*], wait: 50ms}, {name: other, tools: [bank/*]}]"

// A signIn is a client that a person has consented to.
type signIn struct {
	*harness.OAuthFlow
	t      *testing.T
	node   *harness.Node
	code   string
	tokens *oauth2.Token
}

func signInAs(t *testing.T, person *harness.Caller, code string) *signIn {
	s := &signIn{OAuthFlow: person.Node.BeginOAuth("desk"), t: t, node: person.Node}
	s.code = s.Consent(person, code)
	s.tokens = harness.Must(s.Exchange(t.Context(), s.code, oauth2.VerifierOption(s.Verifier)))
	return s
}

func (s *signIn) refresh(with string) (*oauth2.Token, error) {
	return s.TokenSource(s.t.Context(), &oauth2.Token{RefreshToken: with}).Token()
}

func (s *signIn) caller() *harness.Caller {
	return &harness.Caller{Node: s.node, Seat: s.tokens.AccessToken}
}

func (s *signIn) wantEnded() {
	s.t.Helper()
	s.caller().Expect(401, "not seated", "GET /v1/toolsets/desk", nil)
	_, err := s.refresh(s.tokens.RefreshToken)
	harness.WantWords(s.t, fmt.Sprint(err), "invalid_grant")
}

func TestAConsentActsForItsPersonAtOneToolsetAndOpensNoOtherDoor(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, twoDesks)
	_, followers := c.Roles()
	s := signInAs(t, c.Owner().Enrol("ada", "").Login().At(followers[0]), "")
	held := s.caller().Agent("desk", nil).Fails(waitsForApproval, "bank__pay", to("bob"))
	c.Want("who asked", c.Owner().Ask(held.AskID).AskedBy, "ada")
	s.caller().Expect(401, "not seated", "POST /mcp/other", nil)
	s.caller().Barred(harness.Confirm(held.HoldID), nil)
	s.caller().Barred("POST /v1/asks", harness.Fields{"text": "echo, hello"})
	s.caller().Barred("GET /v1/holds", nil)
	s.caller().Barred("POST /v1/consents", s.Request())

	s.tokens = harness.Must(s.refresh(s.tokens.RefreshToken))
	agent := s.caller().Agent("desk", nil)
	c.Want("the hold after a refresh", agent.Fails(waitsForApproval, "bank__pay", to("bob")).HoldID, held.HoldID)
	c.Owner().Yes(held.HoldID, "", "confirmed")
	c.Want("the result", agent.Collect(held.HoldID).Text, "paid")
}

func TestAConsentEnds(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, twoDesks)
	revoke := func(token string) {
		c.Nodes[0].Expect(200, "", "POST /oauth/revoke", url.Values{"token": {token}}.Encode(),
			"Authorization", "", "Content-Type", "application/x-www-form-urlencoded")
	}
	for name, end := range map[string]func(s *signIn, person *harness.Caller){
		"given-up":   func(s *signIn, _ *harness.Caller) { revoke(s.tokens.RefreshToken) },
		"access":     func(s *signIn, _ *harness.Caller) { revoke(s.tokens.AccessToken) },
		"logged-out": func(_ *signIn, person *harness.Caller) { person.Do("POST /v1/seats/"+person.SeatID+":revoke", nil) },
		"code-twice": func(s *signIn, _ *harness.Caller) {
			_, _ = s.Exchange(t.Context(), s.code, oauth2.VerifierOption(s.Verifier))
		},
		"refreshed-twice": func(s *signIn, _ *harness.Caller) {
			spent := s.tokens.RefreshToken
			s.tokens = harness.Must(s.refresh(spent))
			_, _ = s.refresh(spent)
		},
	} {
		t.Log(name)
		person := c.Owner().Enrol(name, "").Login()
		s := signInAs(t, person, "")
		revoke("nonsense")
		s.caller().Do("GET /v1/toolsets/desk", nil)
		end(s, person)
		s.wantEnded()
	}
}

func TestAConsentWithACodeOutlastsTheSeatButNotThePerson(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, twoDesks)
	owner := c.Owner()
	ada := owner.Enrol("ada", "").Login()
	wrong := ada.Node.BeginOAuth("desk").Request()
	wrong["code"] = "00000a"
	ada.Barred("POST /v1/consents", wrong)

	s := signInAs(t, ada, ada.App.Code())
	ada.Do("POST /v1/seats/"+ada.SeatID+":revoke", nil)
	s.tokens = harness.Must(s.refresh(s.tokens.RefreshToken))
	s.caller().Do("GET /v1/toolsets/desk", nil)
	owner.Do("POST /v1/people/ada:revoke", nil)
	s.wantEnded()
}

func TestACodeIsGoodOnlyToTheClientThatAskedForIt(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, twoDesks)
	flow, stranger := c.Nodes[0].BeginOAuth("desk"), &harness.Caller{Node: c.Nodes[0]}
	code := flow.Consent(c.Owner(), "")
	right := harness.Fields{"client_id": flow.ClientID, "code": code, "code_verifier": flow.Verifier}
	for _, change := range []harness.Fields{
		{"code_verifier": ""}, {"code_verifier": oauth2.GenerateVerifier()}, {"client_id": "other"},
		{"redirect_uri": "http://127.0.0.1:2/callback"}, {"code": code + "x"}, {"code": "", "refresh_token": code},
	} {
		wrong := maps.Clone(right)
		maps.Copy(wrong, change)
		stranger.Barred("POST /v1/consents:redeem", wrong)
	}
	stranger.Do("POST /v1/consents:redeem", right)
}

func TestAnAuthorizationRequestThatCouldLeakATokenIsRefused(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, twoDesks)
	for _, k := range [][3]string{
		{"resource", "http://127.0.0.1:1/mcp/desk", "which is not a toolset at"},
		{"resource", "", "which is not a toolset at"},
		{"redirect_uri", "https://example.com/callback", "not one that the client registered"},
		{"redirect_uri", "http://127.0.0.1:1/other", "not one that the client registered"},
		{"code_challenge_method", "plain", "must use PKCE"},
		{"response_type", "token", "must be code"},
		{"client_id", "e30", "redirect_uris"},
		{"client_id", "?", "register again"},
	} {
		flow := c.Nodes[0].BeginOAuth("desk")
		flow.Query.Set(k[0], k[1])
		c.Owner().Expect(400, k[2], "POST /v1/consents", flow.Request())
	}
	flow := c.Nodes[0].BeginOAuth("desk")
	flow.Query.Set("redirect_uri", "http://127.0.0.1:9/callback")
	c.Owner().Expect(200, "127.0.0.1:9/callback?error=access_denied", "POST /v1/consents:read", flow.Request())
}
