package consent

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
)

// A client is what an MCP client said of itself. Anyone may say anything, so its id is just that, encoded.
type client struct {
	Name      string   `json:"name"`
	Redirects []string `json:"redirects"`
}

func (c client) id() string {
	text, _ := json.Marshal(c) // it has only strings
	return base64.RawURLEncoding.EncodeToString(text)
}

func readClient(id string) (c client, err error) {
	text, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil || json.Unmarshal(text, &c) != nil {
		return c, rpc.Invalid("client_id is not one that a cell gave; have the client register again")
	}
	return c, c.check()
}

func (c client) check() error {
	switch {
	case len(c.Redirects) == 0 || len(c.Redirects) > maxRedirects:
		return rpc.Invalid("give 1 to %d redirect_uris", maxRedirects)
	case len(c.Name) > nameBytes:
		return rpc.Invalid("client_name takes at most %d bytes", nameBytes)
	case len(c.id()) > clientIDBytes:
		return rpc.Invalid("the redirect_uris are too long together")
	}
	for _, redirect := range c.Redirects {
		if !safeRedirect(redirect) {
			return rpc.Invalid("%s cannot be a redirect URI: use https, http on loopback or an application's own scheme, "+
				"with no login and no fragment", rpc.Quote(redirect))
		}
	}
	return nil
}

// browsersOwn are the schemes that a browser acts on itself, some of them as the page that sent it there.
var browsersOwn = []string{
	"", "javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ws", "wss", "ftp",
}

func safeRedirect(text string) bool {
	u, err := url.Parse(text)
	switch {
	case err != nil, u.User != nil, strings.ContainsAny(text, `#\ `):
		return false
	case u.Scheme == "http":
		return onLoopback(u)
	case u.Scheme == "https":
		return u.Hostname() != ""
	}
	return !slices.Contains(browsersOwn, u.Scheme)
}

func onLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

// registered lets a client on loopback choose its port each time, as RFC 8252 requires.
func (c client) registered(redirect string) bool {
	portless := func(text string) string {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" {
			return text
		}
		u.Host = u.Hostname()
		return u.String()
	}
	return safeRedirect(redirect) &&
		slices.ContainsFunc(c.Redirects, func(own string) bool { return portless(own) == portless(redirect) })
}

// A request is OAuth's authorization request, once it has been checked.
type request struct {
	client                     client
	clientID, redirect, state  string
	issuer, toolset, challenge string
}

var s256Challenge = regexp.MustCompile(`^[\w-]{43}$`)

func readRequest(query, issuer string) (*request, error) {
	if len(query)+len(issuer) > queryBytes {
		return nil, rpc.Invalid("the request is past the limit of %d KiB", queryBytes>>10)
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, rpc.Invalid("the request is malformed: %v", err)
	}
	for name, given := range values {
		if len(given) > 1 {
			return nil, rpc.Invalid("the request gives %s twice", rpc.Quote(name))
		}
	}
	r := &request{
		clientID: values.Get("client_id"), state: values.Get("state"), challenge: values.Get("code_challenge"),
		issuer: issuer,
	}
	r.client, err = readClient(r.clientID)
	if err != nil {
		return nil, err
	}
	r.redirect = cmp.Or(values.Get("redirect_uri"), r.client.Redirects[0])
	// A server elsewhere could name this cell as its issuer, and so be handed a token that is good here.
	toolset, ours := strings.CutPrefix(strings.TrimSuffix(values.Get("resource"), "/"), issuer+"/mcp/")
	r.toolset = toolset
	switch {
	case !r.client.registered(r.redirect):
		return nil, rpc.Invalid("redirect_uri is not one that the client registered")
	case values.Get("response_type") != "code":
		return nil, rpc.Invalid("response_type must be code")
	case values.Get("code_challenge_method") != "S256" || !s256Challenge.MatchString(r.challenge):
		return nil, rpc.Invalid("the client must use PKCE, with a code_challenge by the method S256")
	case !ours:
		return nil, rpc.Invalid("the client asks for the resource %s, which is not a toolset at %s",
			rpc.Quote(values.Get("resource")), rpc.Quote(issuer+"/mcp/NAME"))
	}
	return r, nil
}

// answer returns the URL that takes one value back to the client.
func (r *request) answer(name, value string) string {
	values := url.Values{name: {value}, "iss": {r.issuer}}
	if r.state != "" {
		values.Set("state", r.state)
	}
	if strings.Contains(r.redirect, "?") {
		return r.redirect + "&" + values.Encode()
	}
	return r.redirect + "?" + values.Encode()
}
