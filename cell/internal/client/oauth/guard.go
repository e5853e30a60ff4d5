package oauth

import (
	"cmp"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/client/web"
)

// A ForeignError means that a server sends its clients to an issuer that nobody has configured.
type ForeignError struct{ Origin string }

func (e *ForeignError) Error() string { return "it takes its tokens from " + e.Origin }

// A guard keeps one flow to the hosts that were configured. A server's metadata could
// otherwise aim it at any address, with the client's secret.
type guard struct {
	server, issuer string // origins
	named          bool   // the issuer is not the server
	described      atomic.Bool
	foreign        atomic.Pointer[ForeignError]
}

func (cfg Config) newGuard() *guard {
	g := &guard{server: originOf(cfg.Server), issuer: originOf(cmp.Or(cfg.Issuer, cfg.Server))}
	g.named = g.issuer != g.server
	return g
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return web.Origin(u)
}

func (g *guard) client() *http.Client { return web.Client(g, exchangeTimeout) }

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	origin, reads := web.Origin(req.URL), req.Method == http.MethodGet
	switch {
	case origin == g.issuer:
	case origin == g.server && reads:
	case !reads && g.named && g.described.Load(): // The issuer's own metadata may put its endpoints elsewhere.
	default:
		foreign := &ForeignError{origin}
		g.foreign.Store(foreign)
		return nil, foreign
	}
	resp, err := web.Fresh.RoundTrip(req)
	if err == nil && reads && resp.StatusCode == http.StatusOK {
		g.described.Store(origin == g.issuer)
	}
	return resp, err
}
