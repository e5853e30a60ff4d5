package gateway

import (
	"net/http"
	"strings"

	"github.com/cellward/cellward/gateway/glass"
)

// An access is what an HTTP route asks of a caller, before any method checks a grant.
type access int

const (
	needsSeat access = iota // the zero value, so that a route is closed unless it says otherwise
	needsNone               // counted against the rate limit of the caller's address
	uncounted               // costs the cell nothing
	probe                   // uncounted, under any Host, since load balancers set that as they like
)

// A mount is what serves one route.
type mount struct {
	access access
	serve  http.HandlerFunc
}

// A route is an HTTP method and a whole path. An empty method is any.
type route struct{ method, path string }

// mounts is all that the door serves over HTTP.
type mounts struct {
	declared map[route]mount
	toolset  mount            // at any toolset's path
	resource mount            // at that of its description
	rest     http.HandlerFunc // the doors of gRPC's methods, and the 404 of all else
}

func (s *Server) newMounts() (*mounts, error) {
	rest, err := s.newREST()
	if err != nil {
		return nil, err
	}
	serveDescription := s.descriptionServer()
	declared := map[route]mount{
		{"", "/healthz"}:                           {probe, serveHealthy},
		{"", "/readyz"}:                            {probe, s.serveReady},
		{http.MethodGet, "/openapi.json"}:          {needsNone, serveDescription},
		{http.MethodHead, "/openapi.json"}:         {needsNone, serveDescription},
		{http.MethodGet, "/.well-known/jwks.json"}: {needsNone, rest},
		{http.MethodGet, "/v1/sign-in/offer"}:      {needsNone, rest},
		{http.MethodGet, issuerPath}:               {needsNone, s.serveIssuer},
		{http.MethodGet, authorizePath}:            {needsNone, serveAuthorize},
		{http.MethodPost, registerPath}:            {needsNone, s.serveOAuth(register, "invalid_client_metadata")},
		{http.MethodPost, tokenPath}:               {needsNone, s.serveOAuth(redeem, "invalid_request")},
		{http.MethodPost, revokePath}:              {needsNone, s.serveOAuth(revoke, "invalid_request")},
		{http.MethodGet, "/v1/feed"}:               {needsSeat, s.serveFeed},
		{http.MethodGet, "/v1/backup"}:             {needsSeat, s.serveBackup},
		{http.MethodGet, "/v1/record"}:             {needsSeat, s.serveRecord},
	}
	for _, m := range s.methods.byName {
		if m.open() && m.post != "" {
			declared[route{http.MethodPost, m.post}] = mount{needsNone, rest}
		}
	}
	return &mounts{declared, mount{needsSeat, s.serveToolset}, mount{needsNone, s.serveResource}, rest}, nil
}

// find returns what serves a request. A route that nobody declared needs a seat.
func (ms *mounts) find(r *http.Request) mount {
	for _, method := range []string{r.Method, ""} {
		if m, ok := ms.declared[route{method, r.URL.Path}]; ok {
			return m
		}
	}
	if path, described := strings.CutPrefix(r.URL.Path, resourcePath); toolsetAt(path) != "" {
		if !described {
			return ms.toolset
		} else if r.Method == http.MethodGet {
			return ms.resource
		}
	}
	if file := glass.File(r.URL.Path); file != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		return mount{uncounted, file.ServeHTTP}
	}
	return mount{needsSeat, ms.rest}
}
