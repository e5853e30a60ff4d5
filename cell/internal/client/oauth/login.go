package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

const loginTimeout = 10 * time.Minute

// A Login is a person's visit to the issuer, which has yet to bring them back.
type Login struct {
	URL   string // to open in a browser
	State string // with which the browser comes back

	cancel   context.CancelFunc
	returned chan auth.AuthorizationResult
	done     chan struct{}
	grant    *Grant // these are set before done is closed
	err      error
}

// BeginLogin finds the issuer, and registers there if need be. The login lasts for ten minutes, or until life ends.
func (s *Session) BeginLogin(life context.Context, redirectURL string) (*Login, error) {
	if s.cfg.Unattended {
		return nil, errors.New("it uses the client's own credentials, and needs no login")
	}
	s.mu.Lock()
	challenges, earlier := s.challenges, s.grant
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(life, loginTimeout)
	l := &Login{cancel: cancel, returned: make(chan auth.AuthorizationResult, 1), done: make(chan struct{})}
	guard, visit := s.cfg.newGuard(), make(chan *url.URL, 1)
	flow := s.cfg.codeFlow(redirectURL, earlier)
	flow.Client = guard.client()
	var resource string
	flow.AuthorizationCodeFetcher = func(
		ctx context.Context, args *auth.AuthorizationArgs,
	) (*auth.AuthorizationResult, error) {
		u, err := url.Parse(args.URL)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" {
			return nil, errors.New("the issuer's page for logins is not a web address")
		}
		resource = u.Query().Get("resource")
		visit <- u
		select {
		case result := <-l.returned:
			return &result, nil
		case <-ctx.Done():
			return nil, errors.New("that login has lapsed; begin another")
		}
	}
	flow.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		l.grant = &Grant{c.ClientID, c.ClientSecret, c.Endpoint, resource, c.Scopes, token}
		return oauth2.StaticTokenSource(token), nil
	}
	go func() {
		defer close(l.done)
		defer cancel()
		handler, err := auth.NewAuthorizationCodeHandler(flow)
		if err == nil {
			err = s.cfg.authorize(ctx, handler, guard, challenges)
		}
		l.err = err
	}()
	select {
	case u := <-visit:
		l.URL, l.State = withConsent(u), u.Query().Get("state")
		return l, nil
	case <-l.done:
		return nil, l.err
	}
}

func (cfg Config) codeFlow(redirectURL string, earlier *Grant) *auth.AuthorizationCodeHandlerConfig {
	flow := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirectURL, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(asked []string) []string {
			if len(cfg.Scopes) > 0 {
				return cfg.Scopes
			}
			if earlier != nil { // A server that wants more scope names only what is lacking.
				asked = slices.Concat(earlier.Scopes, asked)
			}
			return asked
		},
	}
	switch {
	case strings.HasPrefix(cfg.ClientID, "https://"):
		flow.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: cfg.ClientID}
	case cfg.ClientID != "":
		flow.PreregisteredClient = cfg.credentials()
	default:
		flow.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Cellward", RedirectURIs: []string{redirectURL},
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		}
	}
	return flow
}

// withConsent asks for the prompt without which OpenID Connect gives no refresh token.
func withConsent(u *url.URL) string {
	if query := u.Query(); strings.Contains(query.Get("scope"), "offline_access") {
		query.Set("prompt", "consent")
		u.RawQuery = query.Encode()
	}
	return u.String()
}

// Finish exchanges the code with which the browser came back. It may be called once.
func (l *Login) Finish(code, issuer string) (*Grant, error) {
	l.returned <- auth.AuthorizationResult{Code: code, State: l.State, Iss: issuer}
	<-l.done
	return l.grant, l.err
}

// Cancel gives the login up.
func (l *Login) Cancel() { l.cancel() }

// Use replaces the session's grant with one that the caller has kept.
func (s *Session) Use(grant *Grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grant = grant
}
