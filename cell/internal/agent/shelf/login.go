package shelf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/client/oauth"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is OAuth to a server: its sealed tokens, and a person's login.

// grants are sealed under the server's DID, so no other address can ever be sent them.
var grants = raftstore.NewTable("server.grant", func(g *Grant) raftstore.Key { return raftstore.Text(g.Server) })

func (s *Server) grantLabel() string { return "tokens of " + s.Did }

func (l *Links) putGrant(tx *raftstore.Tx, of *Server, grant *oauth.Grant) error {
	s, err := FindServer(tx, of.Name)
	if err != nil {
		return err
	}
	if s.Did != of.Did || s.Rung == Retired {
		return rpc.Conflict("server %s has been replaced or retired", s.Name)
	}
	text, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	grants.Put(tx, &Grant{Server: s.Name, Sealed: l.Cell().Vault.Seal(s.grantLabel(), text)})
	return nil
}

// storedGrant returns nil if the server has none.
func (l *Links) storedGrant(s *Server) (grant *oauth.Grant, err error) {
	err = l.Store.Peek(func(tx *raftstore.Tx) error {
		stored, err := grants.Get(tx, raftstore.Text(s.Name))
		if errors.Is(err, raftstore.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		text, err := l.Cell().Vault.Open(s.grantLabel(), stored.Sealed)
		if err != nil {
			return nil //nolint:nilerr // it was for an earlier server of that name
		}
		return json.Unmarshal(text, &grant)
	})
	return grant, err
}

// A signIn is the leader's OAuth with one server, for as long as it keeps that open.
type signIn struct {
	*oauth.Session
	life   context.Context
	server *Server
	tried  atomic.Bool // a login goes by the words with which the server refused a request

	mu    sync.Mutex
	login *oauth.Login // the one under way
}

// signInTo returns the signIn of a server, which lasts until life ends.
func (l *Links) signInTo(life context.Context, s *Server, cfg oauth.Config) (*signIn, error) {
	if known, ok := l.signIns.Load(s.Did); ok && known.(*signIn).life == life {
		return known.(*signIn), nil
	}
	grant, err := l.storedGrant(s)
	if err != nil {
		return nil, err
	}
	keep := func(renewed *oauth.Grant) error {
		return l.Store.Update(life, func(tx *raftstore.Tx) error { return l.putGrant(tx, s, renewed) })
	}
	in := &signIn{Session: oauth.NewSession(cfg, grant, keep), life: life, server: s}
	l.signIns.Store(s.Did, in)
	context.AfterFunc(life, func() { l.signIns.CompareAndDelete(s.Did, in) })
	return in, nil
}

// noteTried lets the logins to a server begin.
func (l *Links) noteTried(s *Server) {
	known, ok := l.signIns.Load(s.Did)
	if !ok || known.(*signIn).tried.Swap(true) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.announce()
}

// triedSignIn returns the signIn of a server, or nil until this leader has tried the server.
func (l *Links) triedSignIn(s *Server) *signIn {
	known, _ := l.signIns.Load(s.Did)
	if in, ok := known.(*signIn); ok && in.tried.Load() && in.life.Err() == nil {
		return in
	}
	return nil
}

// begin makes a login the one under way.
func (in *signIn) begin(login *oauth.Login) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.login != nil {
		in.login.Cancel()
	}
	in.login = login
}

// take ends the login under way and returns it, if it has that state.
func (in *signIn) take(state string) *oauth.Login {
	in.mu.Lock()
	defer in.mu.Unlock()
	login := in.login
	if login == nil || login.State != state {
		return nil
	}
	in.login = nil
	return login
}

// withAdvice adds what to do about a failure of OAuth.
func withAdvice(server string, err error) error {
	if foreign, ok := errors.AsType[*oauth.ForeignError](err); ok {
		return fmt.Errorf("%w; if you trust that, run `cellward server set %s --oauth-issuer %s`", err, server, foreign.Origin)
	}
	if errors.Is(err, oauth.ErrLoginNeeded) {
		return fmt.Errorf("%w; run `cellward server login %s`", err, server)
	}
	return err
}

// WhyNotSent says, for a model and an asker, what kept a call from a server.
func WhyNotSent(server string, err error) string {
	if errors.Is(err, oauth.ErrLoginNeeded) {
		return withAdvice(server, fmt.Errorf("server %s refused it, since %w", server, oauth.ErrLoginNeeded)).Error()
	}
	return "server " + server + " cannot be reached"
}

// LoginServer implements cellwardv1.ShelfServiceServer.
func (s *Service) LoginServer(
	ctx context.Context, req *cellwardv1.LoginServerRequest,
) (*cellwardv1.LoginServerResponse, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	var server *Server
	err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		server, err = FindServer(tx, req.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !canComeBack(req.RedirectUrl) {
		return nil, rpc.Invalid("redirect_url is where the browser comes back to: an https URL, or an http one on loopback")
	}
	if why := whyNoLogin(server); why != "" {
		return nil, rpc.Conflict("server %s takes no login: %s", server.Name, why)
	}
	in, err := await(ctx, s.Links, server, s.Links.triedSignIn)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), rpc.Conflict("%v", err))
	}
	login, err := in.BeginLogin(in.life, req.RedirectUrl)
	if err != nil {
		return nil, rpc.Conflict("server %s: %s", server.Name, rpc.Brief(withAdvice(server.Name, err).Error(), whyBytes))
	}
	in.begin(login)
	return &cellwardv1.LoginServerResponse{Url: login.URL}, nil
}

// whyNoLogin returns "" if the leader will sign in to a server.
func whyNoLogin(s *Server) string {
	spec := s.Spec()
	switch {
	case s.Rung == Retired:
		return "it is retired"
	case len(spec.Command) > 0:
		return "it is a command"
	case hasAuthorization(spec):
		return "it is given an Authorization header"
	}
	if _, err := resolve(spec); err != nil {
		return strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	return ""
}

func canComeBack(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}

// FinishServerLogin implements cellwardv1.ShelfServiceServer.
func (s *Service) FinishServerLogin(
	ctx context.Context, req *cellwardv1.FinishServerLoginRequest,
) (*cellwardv1.FinishServerLoginResponse, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	var in *signIn
	var login *oauth.Login
	for _, known := range s.Links.signIns.Range {
		in = known.(*signIn)
		login = in.take(req.State)
		if login != nil {
			break
		}
	}
	if login == nil {
		return nil, rpc.Conflict("that login has lapsed or was used, or the leader has changed; begin another")
	}
	grant, err := login.Finish(req.Code, req.Iss)
	if err != nil {
		return nil, rpc.Conflict("server %s: %s", in.server.Name, rpc.Brief(err.Error(), whyBytes))
	}
	who := rpc.From(ctx).Who()
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if err := s.Links.putGrant(tx, in.server, grant); err != nil {
			return err
		}
		cause := record.DirectCause(tx, s.Cell(), who, in.server.ref(), "log in to server "+in.server.Name)
		return cause.Append(tx, "server.logged-in", in.server.ref(), record.Subject{"did": in.server.Did})
	})
	if err != nil {
		return nil, err
	}
	in.Use(grant)
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		server, err := FindServer(tx, in.server.Name)
		if err == nil && server.Unhealthy() {
			server.Reopen(tx)
		}
		return err
	})
	return &cellwardv1.FinishServerLoginResponse{Server: in.server.Name}, err
}
