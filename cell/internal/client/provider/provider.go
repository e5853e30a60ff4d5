// Package provider is a cell's side of OpenID Connect: the code flow with PKCE, and asking again with a refresh token.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/cellward/cellward/cell/internal/client/web"
)

const (
	requestTimeout = 10 * time.Second
	answerBytes    = 1 << 20
)

// A Refusal is the provider's No, or an answer that is not to be believed. It is one of a few phrases.
// Any other error says nothing of the person.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrUnreachable is in an error when no answer came at all.
var ErrUnreachable = errors.New("the provider cannot be reached")

// Config is a client that is registered at a provider.
type Config struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string // nil for the usual ones
	NameClaim, GroupsClaim, Prompt string
}

// A Client is safe for concurrent use.
type Client struct {
	cfg      Config
	http     *http.Client
	provider *oidc.Provider
	oauth    oauth2.Config
}

// IsSecure reports whether what is sent to a URL stays off the network, or goes under TLS.
func IsSecure(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}

// bounded is a transport whose answers have a limit.
type bounded struct{}

func (bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := web.Fresh.RoundTrip(req) // a code or a refresh token that is sent twice ends its grant
	if err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, answerBytes)
	}
	return res, err
}

// Discover reads a provider's description of itself.
func Discover(ctx context.Context, cfg Config) (*Client, error) {
	c := &Client{cfg: cfg, http: web.Client(bounded{}, requestTimeout)}
	var err error
	c.provider, err = oidc.NewProvider(oidc.ClientContext(ctx, c.http), cfg.Issuer)
	if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, fmt.Errorf("the provider calls itself %.200q; give exactly that as the issuer", other.Discovered)
	} else if err != nil {
		return nil, failure("its description", err)
	}
	var says struct {
		Keys    string   `json:"jwks_uri"`
		Scopes  []string `json:"scopes_supported"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := c.provider.Claims(&says); err != nil {
		return nil, failure("its description", err)
	}
	at := c.provider.Endpoint()
	info := c.provider.UserInfoEndpoint()
	if !IsSecure(at.AuthURL) || !IsSecure(at.TokenURL) || !IsSecure(says.Keys) || info != "" && !IsSecure(info) {
		return nil, errors.New("the provider's description lacks an endpoint, or has one that is not https")
	}
	at.AuthStyle = oauth2.AuthStyleInParams
	if cfg.ClientSecret != "" && (says.Methods == nil || slices.Contains(says.Methods, "client_secret_basic")) {
		at.AuthStyle = oauth2.AuthStyleInHeader
	}
	c.oauth = oauth2.Config{ClientID: cfg.ClientID, ClientSecret: cfg.ClientSecret, Endpoint: at, Scopes: cfg.Scopes}
	if cfg.Scopes == nil {
		c.oauth.Scopes = []string{oidc.ScopeOpenID, "profile", "email", oidc.ScopeOfflineAccess}
		if slices.Contains(says.Scopes, "groups") {
			c.oauth.Scopes = append(c.oauth.Scopes, "groups")
		}
	}
	return c, nil
}

// failure describes an error without the provider's own words, which may repeat a secret.
func failure(of string, err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refused.ErrorCode == "invalid_grant" {
			return Refusal("the provider refused")
		}
		said := cmp.Or(refused.ErrorCode, http.StatusText(refused.Response.StatusCode))
		return fmt.Errorf("the provider answered %d %.40q when asked for %s", refused.Response.StatusCode, said, of)
	}
	if silent, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w for %s: %w", ErrUnreachable, of, silent.Err)
	}
	return fmt.Errorf("the provider did not give %s", of)
}

// An Attempt is the secrets of one sign-in, from when the browser leaves until it is back.
type Attempt struct{ State, Nonce, Verifier, Redirect string }

// Begin returns a new attempt, and where its browser goes.
func (c *Client) Begin(redirect string) (Attempt, string) {
	a := Attempt{oauth2.GenerateVerifier(), oauth2.GenerateVerifier(), oauth2.GenerateVerifier(), redirect}
	return a, c.oauth.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier),
		oauth2.SetAuthURLParam("redirect_uri", redirect), oauth2.SetAuthURLParam("prompt", c.cfg.Prompt))
}

// Finish returns who came back with a code.
func (c *Client) Finish(ctx context.Context, a Attempt, state, code, issuer string) (Account, error) {
	switch {
	case state != a.State:
		return Account{}, Refusal("wrong state")
	case issuer != "" && issuer != c.cfg.Issuer:
		return Account{}, errIssuer
	}
	ctx = oidc.ClientContext(ctx, c.http)
	tokens, err := c.oauth.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier),
		oauth2.SetAuthURLParam("redirect_uri", a.Redirect))
	if err != nil {
		return Account{}, failure("tokens", err)
	}
	said, err := c.idClaims(ctx, tokens)
	switch {
	case err != nil:
		return Account{}, err
	case said.text("sub") == "":
		return Account{}, errToken
	case said.text("nonce") != a.Nonce:
		return Account{}, Refusal("wrong nonce")
	case tokens.RefreshToken == "":
		return Account{}, errors.New("the provider gave no refresh token, so the cell could not learn of a removal; " +
			"allow its client the refresh_token grant and the scope offline_access")
	}
	return c.account(ctx, tokens, said.text("sub"), said, c.cfg.GroupsClaim, c.cfg.NameClaim)
}

// Refresh asks after someone again. Even with an error, the account has the refresh token to use next.
func (c *Client) Refresh(ctx context.Context, subject, refreshToken string) (Account, error) {
	ctx = oidc.ClientContext(ctx, c.http)
	tokens, err := c.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if err != nil {
		return Account{RefreshToken: refreshToken}, failure("tokens", err)
	}
	said, err := c.idClaims(ctx, tokens)
	if err != nil {
		return Account{RefreshToken: tokens.RefreshToken}, err
	}
	return c.account(ctx, tokens, subject, said, c.cfg.GroupsClaim)
}
