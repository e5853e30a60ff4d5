package scripted

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// A Provider is an OpenID Connect provider with one client, ClientID. It wants PKCE, and each code and refresh token
// works once. A browser says who it is in the parameter "as".
type Provider struct {
	mux http.ServeMux
	key ed25519.PrivateKey

	mu       sync.Mutex
	accounts map[string]object     // claims, by subject
	codes    map[string]url.Values // the request of each
	tokens   map[string]string     // the subject of each refresh or access token that works
	issued   []string
	quirks   Quirks
}

// Quirks are the ways in which a Provider departs from the usual.
type Quirks struct {
	Lies       map[string]any // claims of each ID token, in place of the true ones
	Bare       bool           // ID tokens lack the account's claims, and a refresh gives none
	NoRefresh  bool
	ForeignKey bool // signs ID tokens
	Down       bool
}

// NewProvider returns a Provider, which is an http.Handler for the root of a host.
func NewProvider() *Provider {
	p := &Provider{accounts: map[string]object{}, codes: map[string]url.Values{}, tokens: map[string]string{}}
	public, key, _ := ed25519.GenerateKey(nil)
	p.key = key
	p.mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		sendJSON(w, http.StatusOK, object{
			"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token",
			"jwks_uri": self + "/keys", "userinfo_endpoint": self + "/me",
			"id_token_signing_alg_values_supported": []string{"EdDSA"},
		})
	})
	p.mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		x := base64.RawURLEncoding.EncodeToString(public)
		sendJSON(w, http.StatusOK, object{"keys": []object{{"kty": "OKP", "crv": "Ed25519", "x": x}}})
	})
	p.mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		code := rand.Text()
		p.codes[code] = r.URL.Query()
		back := url.Values{"code": {code}, "state": {r.FormValue("state")}, "iss": {"http://" + r.Host}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	p.mux.HandleFunc("POST /token", p.token)
	p.mux.HandleFunc("GET /me", func(w http.ResponseWriter, r *http.Request) {
		sendJSON(w, http.StatusOK, p.accounts[p.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]])
	})
	return p
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.quirks.Down {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	p.mux.ServeHTTP(w, r)
}

// redeem returns whose code or refresh token a request has, and the nonce of a code.
func (p *Provider) redeem(r *http.Request) (subject, nonce string) {
	if refresh := r.FormValue("refresh_token"); refresh != "" {
		defer delete(p.tokens, refresh)
		return p.tokens[refresh], ""
	}
	asked := p.codes[r.FormValue("code")]
	delete(p.codes, r.FormValue("code"))
	if asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) ||
		asked.Get("redirect_uri") != r.FormValue("redirect_uri") {
		return "", ""
	}
	return asked.Get("as"), asked.Get("nonce")
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); (id != ClientID || secret != ClientSecret) && r.FormValue("client_id") != ClientID {
		sendJSON(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	}
	subject, nonce := p.redeem(r)
	if p.accounts[subject] == nil {
		sendJSON(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := rand.Text(), rand.Text()
	p.tokens[access], p.tokens[refresh] = subject, subject
	p.issued = append(p.issued, access, refresh)
	answer := object{"access_token": access, "token_type": "Bearer"}
	if !p.quirks.NoRefresh {
		answer["refresh_token"] = refresh
	}
	if !p.quirks.Bare || nonce != "" {
		answer["id_token"] = p.idToken("http://"+r.Host, subject, nonce)
	}
	sendJSON(w, http.StatusOK, answer)
}

func (p *Provider) idToken(issuer, subject, nonce string) string {
	claims := jwt.MapClaims{
		"iss": issuer, "sub": subject, "aud": ClientID, "nonce": nonce, "exp": time.Now().Add(time.Hour).Unix(),
	}
	if !p.quirks.Bare {
		maps.Copy(claims, p.accounts[subject])
	}
	maps.Copy(claims, p.quirks.Lies)
	key := p.key
	if p.quirks.ForeignKey {
		_, key, _ = ed25519.GenerateKey(nil)
	}
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(key)
	return signed
}

// Put adds or replaces an account.
func (p *Provider) Put(subject, name string, groups ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accounts[subject] = object{"sub": subject, "preferred_username": name, "groups": groups}
}

// Remove takes an account away.
func (p *Provider) Remove(subject string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.accounts, subject)
}

// Behave sets the provider's quirks.
func (p *Provider) Behave(q Quirks) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.quirks = q
}

// Issued returns every token so far.
func (p *Provider) Issued() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.issued
}
