package harness

import (
	"net/url"

	"golang.org/x/oauth2"
)

// Callback is where an OAuthFlow's client waits for its code. Nothing listens there.
const Callback = "http://127.0.0.1:1/callback"

// An OAuthFlow is an MCP client that has registered with a cell, and asks for a toolset.
type OAuthFlow struct {
	oauth2.Config
	Verifier string
	Query    url.Values // of its authorization request
	issuer   string
}

// BeginOAuth registers a client, at the addresses that the node describes.
func (n *Node) BeginOAuth(toolset string) *OAuthFlow {
	stranger, issuer := &Caller{Node: n}, "http://"+n.HTTP
	described := stranger.Do("GET /.well-known/oauth-authorization-server", nil)
	registration := Must(url.Parse(described.Text("registration_endpoint"))).Path
	client := stranger.Expect(201, "", "POST "+registration, Fields{"redirect_uris": []string{Callback}})
	f := &OAuthFlow{Verifier: oauth2.GenerateVerifier(), issuer: issuer, Config: oauth2.Config{
		ClientID: client.Text("client_id"), RedirectURL: Callback,
		Endpoint: oauth2.Endpoint{
			AuthURL: described.Text("authorization_endpoint"), TokenURL: described.Text("token_endpoint"),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
	resource := oauth2.SetAuthURLParam("resource", issuer+"/mcp/"+toolset)
	f.Query = Must(url.Parse(f.AuthCodeURL("a state", oauth2.S256ChallengeOption(f.Verifier), resource))).Query()
	return f
}

// Request returns what the page sends the cell.
func (f *OAuthFlow) Request() Fields { return Fields{"query": f.Query.Encode(), "issuer": f.issuer} }

// Consent has a person consent, with their authenticator's code or none, and returns the code that the client is sent.
func (f *OAuthFlow) Consent(person *Caller, code string) string {
	request := f.Request()
	request["code"] = code
	back := Must(url.Parse(person.Do("POST /v1/consents", request).Text("url"))).Query()
	person.Node.Cell.Want("the state and the issuer", back.Get("state")+" "+back.Get("iss"), "a state "+f.issuer)
	return back.Get("code")
}
