// Package oauth gets and renews the token for one MCP server, as MCP's authorization specification says.
// It reaches only that server, and the issuer that was configured.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/cellward/cellward/cell/internal/client/web"
)

const exchangeTimeout = 30 * time.Second

// A Config says who signs in, and where.
type Config struct {
	Server string // the MCP server's URL
	Issuer string // empty if the server is its own

	// With no ClientID, one is registered at each login. One that is an https URL names a metadata document.
	ClientID, ClientSecret string
	Scopes                 []string // by default, those that the server asks for
	// Unattended uses the client's own credentials, in place of a person's login.
	Unattended bool
}

// A Grant is what a login gave. All of it is secret.
type Grant struct {
	ClientID, ClientSecret string
	Endpoint               oauth2.Endpoint
	Resource               string
	Scopes                 []string
	Token                  *oauth2.Token
}

// ErrLoginNeeded means that only a person's login can get a token that the server takes.
var ErrLoginNeeded = errors.New("it wants a login")

// A Session has the token for one server. Its methods may be called concurrently.
type Session struct {
	cfg  Config
	keep func(*Grant) error

	mu         sync.Mutex
	grant      *Grant
	unattended *extauth.ClientCredentialsHandler
	challenges []string // with which the server last refused a request
}

// NewSession goes on from an earlier grant, or from nil. keep is given each new one before that is used.
func NewSession(cfg Config, earlier *Grant, keep func(*Grant) error) *Session {
	return &Session{cfg: cfg, grant: earlier, keep: keep}
}

// Token returns the token to send, or "" if there is none yet.
func (s *Session) Token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token(ctx)
}

func (s *Session) token(ctx context.Context) (string, error) {
	switch {
	case s.unattended != nil:
		source, err := s.unattended.TokenSource(ctx)
		if err != nil {
			return "", err
		}
		token, err := source.Token()
		if err != nil {
			return "", explain(err)
		}
		return token.AccessToken, nil
	case s.grant == nil:
		return "", nil
	case !s.grant.Token.Valid() && s.grant.Token.RefreshToken != "":
		if err := s.refresh(ctx); err != nil {
			return "", err
		}
	}
	return s.grant.Token.AccessToken, nil
}

// Refused is told of a 401 or a 403 to a request that had a token, or "". It reports
// whether there is a better one to send.
func (s *Session) Refused(ctx context.Context, sent string, resp *http.Response) (renewed bool, err error) {
	challenges := resp.Header.Values("WWW-Authenticate")
	challenge := strings.ToLower(strings.Join(challenges, ", "))
	lacksScope := strings.Contains(challenge, "insufficient_scope")
	if resp.StatusCode == http.StatusForbidden && !lacksScope {
		return false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.challenges = challenges
	if now, err := s.token(ctx); err == nil && now != sent { // another request has renewed it
		return true, nil
	}
	switch {
	case s.cfg.Unattended:
		err = s.authorizeUnattended(ctx)
	case s.grant != nil && s.grant.Token.RefreshToken != "" && !lacksScope:
		err = s.refresh(ctx)
	case lacksScope:
		err = fmt.Errorf("%w with more scope", ErrLoginNeeded)
	default:
		err = ErrLoginNeeded
	}
	return err == nil, err
}

func (s *Session) authorizeUnattended(ctx context.Context) error {
	guard := s.cfg.newGuard()
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: s.cfg.credentials(), HTTPClient: guard.client(),
	})
	if err != nil {
		return err
	}
	challenges := s.challenges
	if len(s.cfg.Scopes) > 0 { // The handler asks for those of the first challenge, and has no other setting.
		challenges = append([]string{fmt.Sprintf("Bearer scope=%q", strings.Join(s.cfg.Scopes, " "))}, challenges...)
	}
	if err := s.cfg.authorize(ctx, handler, guard, challenges); err != nil {
		return err
	}
	s.unattended = handler
	return nil
}

// refresh is not cut short by its caller, since the issuer may already have spent the old token.
func (s *Session) refresh(ctx context.Context) error {
	grant := *s.grant
	// This is the one form of request in the library that takes the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: grant.ClientID, ClientSecret: grant.ClientSecret,
		TokenURL: grant.Endpoint.TokenURL, AuthStyle: grant.Endpoint.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {grant.Token.RefreshToken}, "resource": {grant.Resource},
		},
	}
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, web.Client(web.Fresh, exchangeTimeout))
	token, err := request.Token(ctx)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused && (refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "invalid_client"):
		return fmt.Errorf("%w, since the last one has ended", ErrLoginNeeded)
	case err != nil:
		return explain(err)
	}
	grant.Token = token
	s.grant = &grant
	return s.keep(s.grant)
}

func (cfg Config) credentials() *oauthex.ClientCredentials {
	credentials := &oauthex.ClientCredentials{ClientID: cfg.ClientID}
	if cfg.ClientSecret != "" {
		credentials.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: cfg.ClientSecret}
	}
	return credentials
}

// A handler is one of the SDK's flows.
type handler interface {
	Authorize(context.Context, *http.Request, *http.Response) error
}

// authorize runs a flow as if the server had just refused a request with these challenges.
func (cfg Config) authorize(ctx context.Context, h handler, g *guard, challenges []string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cfg.Server, nil)
	if err != nil {
		return errors.New("the server's URL cannot be read")
	}
	req.URL.RawQuery = ""
	err = h.Authorize(ctx, req, &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenges}, Body: http.NoBody,
	})
	if foreign := g.foreign.Load(); err != nil && foreign != nil {
		return foreign
	}
	return explain(err)
}

// explain leaves out the body of an issuer's refusal, which may quote a secret.
func explain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the issuer gave no token: HTTP %d %.60s", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	return err
}
