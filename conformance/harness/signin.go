package harness

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// ServeProvider returns an OpenID Connect provider, and its issuer.
func ServeProvider(t testing.TB) (*scripted.Provider, string) {
	p := scripted.NewProvider()
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return p, server.URL
}

// VisitProvider begins a sign-in as a browser would, and returns the request that finishes it.
func (n *Node) VisitProvider(subject string) Fields {
	t := n.Cell.T
	t.Helper()
	begun := n.Stranger().Do("POST /v1/sign-in:begin", Fields{"redirect_uri": n.Origin() + "/"})
	req := Must(http.NewRequestWithContext(t.Context(), http.MethodGet, begun.Text("url")+"&as="+subject, nil))
	res, err := http.DefaultTransport.RoundTrip(req)
	Check(t, err)
	defer res.Body.Close()
	back := Must(url.Parse(res.Header.Get("Location"))).Query()
	return Fields{
		"ticket": begun.Text("ticket"), "state": back.Get("state"), "code": back.Get("code"), "iss": back.Get("iss"),
	}
}

// SignIn returns whoever the provider's account is, seated.
func (n *Node) SignIn(subject string) *Caller {
	n.Cell.T.Helper()
	return n.Seated(n.Stranger().Do("POST /v1/seats:provider", n.VisitProvider(subject)))
}
