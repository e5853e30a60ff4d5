package harness

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// ServeGuarded serves an issuer, and on another port a server that wants its tokens.
func ServeGuarded(t testing.TB, server http.Handler) (issuer *scripted.Issuer, issuerURL, serverURL string) {
	issuer = scripted.NewIssuer()
	issuerURL = Serve(t, issuer)
	return issuer, issuerURL, Serve(t, issuer.Guard(issuerURL, server))
}

// BackToLoopback begins a login whose browser is never really sent back.
var BackToLoopback = Fields{"redirect_url": "http://127.0.0.1/callback"}

// VisitIssuer begins a login to a server, and returns what the browser would come back with.
func (w *Caller) VisitIssuer(server string) Fields {
	page := w.Do("POST /v1/servers/"+server+":login", BackToLoopback).Text("url")
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.Get(page)
	Check(w.Node.Cell.T, err)
	defer resp.Body.Close()
	back := Must(url.Parse(resp.Header.Get("Location"))).Query()
	return Fields{"state": back.Get("state"), "code": back.Get("code")}
}
