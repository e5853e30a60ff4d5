package scripted

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// An Issuer is an OAuth server that lets everyone in. It wants PKCE and a resource, and each refresh token works once.
type Issuer struct {
	mux http.ServeMux

	mu      sync.Mutex
	codes   map[string]string // to the challenge of each
	refresh map[string]bool
	access  map[string]bool
	issued  []string
}

// The one client that an Issuer knows without registering it.
const (
	ClientID     = "cell"
	ClientSecret = "the-clients-own-secret"
)

// NewIssuer returns an Issuer, which is an http.Handler for the root of a host.
func NewIssuer() *Issuer {
	i := &Issuer{codes: map[string]string{}, refresh: map[string]bool{}, access: map[string]bool{}}
	i.mux.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		sendJSON(w, http.StatusOK, object{
			"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token",
			"registration_endpoint": self + "/register", "response_types_supported": []string{"code"},
			"code_challenge_methods_supported":      []string{"S256"},
			"token_endpoint_auth_methods_supported": []string{"client_secret_post"},
		})
	})
	i.mux.HandleFunc("POST /register", func(w http.ResponseWriter, _ *http.Request) {
		sendJSON(w, http.StatusCreated, object{"client_id": "registered", "token_endpoint_auth_method": "none"})
	})
	i.mux.HandleFunc("GET /authorize", i.authorize)
	i.mux.HandleFunc("POST /token", i.token)
	return i
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.mux.ServeHTTP(w, r)
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	code := rand.Text()
	i.codes[code] = r.FormValue("code_challenge")
	back := url.Values{"code": {code}, "state": {r.FormValue("state")}}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	code, refresh := r.FormValue("code"), r.FormValue("refresh_token")
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	granted := map[string]bool{
		"authorization_code": i.codes[code] == base64.RawURLEncoding.EncodeToString(proof[:]),
		"refresh_token":      i.refresh[refresh],
		"client_credentials": r.FormValue("client_id") == ClientID && r.FormValue("client_secret") == ClientSecret,
	}
	delete(i.codes, code)
	delete(i.refresh, refresh)
	if !granted[r.FormValue("grant_type")] || r.FormValue("resource") == "" {
		sendJSON(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, next := rand.Text(), rand.Text()
	i.access[access], i.refresh[next] = true, true
	i.issued = append(i.issued, access, next)
	sendJSON(w, http.StatusOK,
		object{"access_token": access, "refresh_token": next, "token_type": "Bearer", "expires_in": 3600})
}

// Issued returns every token so far.
func (i *Issuer) Issued() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.issued
}

// Expire ends every access token and, if all, every refresh token.
func (i *Issuer) Expire(all bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.access)
	if all {
		clear(i.refresh)
	}
}

// Guard returns a server, for the root of a host, that takes only the tokens of this Issuer, which is at a URL.
func (i *Issuer) Guard(issuerURL string, server http.Handler) http.Handler {
	const metadata = "/.well-known/oauth-protected-resource"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		known := i.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		i.mu.Unlock()
		switch {
		case r.URL.Path == metadata:
			sendJSON(w, http.StatusOK, object{"resource": "http://" + r.Host, "authorization_servers": []string{issuerURL}})
		case known:
			server.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", "http://"+r.Host+metadata))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}
