package signin

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cellward/cellward/cell/internal/client/provider"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/people"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the doors by which people sign in. Package apply serves them, with those that change the entry.
type Service struct {
	cellwardv1.UnimplementedSignInServiceServer
	*kernel.Env
	people   *people.Service
	finishes *semaphore.Weighted

	mu      sync.Mutex
	known   provider.Config
	client  *provider.Client
	knownAt time.Time
	failure string // of the latest request
}

// New returns the sign-in of a cell's people.
func New(env *kernel.Env, p *people.Service) *Service {
	return &Service{Env: env, people: p, finishes: semaphore.NewWeighted(finishesAtOnce)}
}

// Module returns what sign-in adds to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{Name: "signin", Needs: []string{"people"}, LeaderLoops: kernel.Loops{"recheck": s.loopRecheck}}
}

var (
	// ErrNone is the 404 of a cell that has no provider.
	ErrNone = rpc.Missing("this cell has no provider to sign in with; a master names one with `cellward sign-in set`")

	errFailing = rpc.Conflict("the cell cannot get an answer from the provider; try again, " +
		"or have a master look at `cellward sign-in show`")
)

// clientOf returns the client of an entry.
func (s *Service) clientOf(ctx context.Context, spec *manifest.SignIn) (*provider.Client, error) {
	cfg, err := configOf(spec)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	client, fresh := s.client, reflect.DeepEqual(cfg, s.known) && time.Since(s.knownAt) < descriptionLife
	s.mu.Unlock()
	if fresh {
		return client, nil
	}
	client, err = provider.Discover(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client, s.known, s.knownAt, s.failure = client, cfg, time.Now(), ""
	return client, nil
}

// note keeps how a request to the provider went. A refusal is an answer.
func (s *Service) note(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	failure := ""
	if _, refused := errors.AsType[provider.Refusal](err); err != nil && !refused {
		failure = rpc.Brief(err.Error(), 400)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure != "" && failure != s.failure {
		s.Log.Warn("sign-in is failing", "error", failure)
	}
	s.failure = failure
}

func (s *Service) entry(ctx context.Context) (spec *manifest.SignIn, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		spec = Current(tx)
		return nil
	})
	return spec, err
}

// redirects lists where a browser may come back to: the page, wherever a code would not cross a network in clear.
func (s *Service) redirects() (uris []string, err error) {
	origins, err := s.people.Site.Origins()
	for _, origin := range origins {
		if provider.IsSecure(origin) {
			uris = append(uris, origin+"/")
		}
	}
	return uris, err
}

// GetSignIn implements cellwardv1.SignInServiceServer.
func (s *Service) GetSignIn(
	ctx context.Context, _ *cellwardv1.GetSignInRequest,
) (*cellwardv1.GetSignInResponse, error) {
	uris, err := s.redirects()
	if err != nil {
		return nil, err
	}
	res := &cellwardv1.GetSignInResponse{RedirectUris: uris}
	spec, err := s.entry(ctx)
	if spec == nil {
		return res, err
	}
	res.Words = Describe(spec)
	res.Entry = &cellwardv1.SetSignInRequest{
		Issuer: spec.Issuer, ClientId: spec.ClientID, ClientSecretEnv: spec.ClientSecretEnv, Scopes: spec.Scopes,
		NameClaim: spec.NameClaim, GroupsClaim: spec.GroupsClaim, Prompt: spec.Prompt, Recheck: spec.Recheck.String(),
	}
	for _, g := range spec.Groups {
		res.Entry.Groups = append(res.Entry.Groups, &cellwardv1.SignInGroup{Name: g.Name, Value: g.Value, Scope: g.Scope})
	}
	if _, err := s.clientOf(ctx, spec); err != nil {
		s.note(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	res.Error = s.failure
	return res, nil
}

// GetSignInOffer implements cellwardv1.SignInServiceServer.
func (s *Service) GetSignInOffer(
	ctx context.Context, _ *cellwardv1.GetSignInOfferRequest,
) (*cellwardv1.SignInOffer, error) {
	spec, err := s.entry(ctx)
	if spec == nil {
		return &cellwardv1.SignInOffer{}, err
	}
	issuer, err := url.Parse(spec.Issuer)
	if err != nil {
		return nil, err
	}
	return &cellwardv1.SignInOffer{Provider: issuer.Host}, nil
}

// withProvider lets a door speak to the provider. Strangers call such doors, so only so many do at once, and
// they are not told why it failed.
func (s *Service) withProvider(ctx context.Context, speak func(*manifest.SignIn, *provider.Client) error) error {
	spec, err := s.entry(ctx)
	if err != nil {
		return err
	}
	if spec == nil {
		return ErrNone
	}
	if !s.finishes.TryAcquire(1) {
		return rpc.Full("too many people are signing in at once; try again in a moment")
	}
	defer s.finishes.Release(1)
	client, err := s.clientOf(ctx, spec)
	if err != nil {
		s.note(ctx, err)
		return errFailing
	}
	return speak(spec, client)
}

func purposeOf(spec *manifest.SignIn) string {
	return "sign in with " + spec.Issuer + " as " + spec.ClientID
}

// BeginSignIn implements cellwardv1.SignInServiceServer.
func (s *Service) BeginSignIn(
	ctx context.Context, req *cellwardv1.BeginSignInRequest,
) (*cellwardv1.BeginSignInResponse, error) {
	uris, err := s.redirects()
	if err != nil {
		return nil, err
	}
	res := &cellwardv1.BeginSignInResponse{}
	err = s.withProvider(ctx, func(spec *manifest.SignIn, client *provider.Client) error {
		if !slices.Contains(uris, req.RedirectUri) {
			return people.Refusal{Of: "provider", Why: "wrong origin"}
		}
		attempt, address := client.Begin(req.RedirectUri)
		res.Url, res.Ticket = address, people.NewTicket(s.Cell(), purposeOf(spec), attempt)
		return nil
	})
	return res, s.people.Refusals.Uniform(ctx, err)
}

// An arrival is someone for whom the provider has just vouched.
type arrival struct {
	people.Vouching
	spec         *manifest.SignIn
	ticket       string
	refreshToken string
}

// finish asks the provider who has come back. The ticket is looked at first, since a code that is sent
// twice makes a provider end what it gave for the first.
func (s *Service) finish(ctx context.Context, req *cellwardv1.FinishSignInRequest) (a arrival, err error) {
	err = s.withProvider(ctx, func(spec *manifest.SignIn, client *provider.Client) error {
		a = arrival{spec: spec, ticket: req.GetTicket()}
		var attempt provider.Attempt
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			_, err := s.openTicket(tx, a, &attempt)
			return err
		})
		if err != nil {
			return err
		}
		account, err := client.Finish(ctx, attempt, req.State, req.Code, req.Iss)
		s.note(ctx, err)
		if err == nil {
			a.refreshToken = account.RefreshToken
			a.Vouching, err = vouching(spec, account)
		}
		if why, ok := errors.AsType[provider.Refusal](err); ok {
			return people.Refusal{Of: "provider", Why: string(why)}
		} else if err != nil {
			return errFailing
		}
		return nil
	})
	return a, err
}

func (s *Service) openTicket(tx *raftstore.Tx, a arrival, attempt *provider.Attempt) (*people.SpentTicket, error) {
	ticket, err := people.OpenTicket(tx, s.Cell(), purposeOf(a.spec), a.ticket, attempt)
	if err != nil {
		return nil, people.Refusal{Of: "provider", Why: err.Error()}
	}
	return ticket, nil
}

// admit uses up an arrival's ticket, has enter say who they are, and keeps their refresh token.
func (s *Service) admit(tx *raftstore.Tx, a arrival, enter func() (name string, err error)) error {
	if !reflect.DeepEqual(Current(tx), a.spec) {
		return rpc.Conflict("the cell's sign-in has just changed; sign in again")
	}
	ticket, err := s.openTicket(tx, a, &provider.Attempt{})
	if err != nil {
		return err
	}
	ticket.Spend(tx)
	name, err := enter()
	if err != nil {
		return err
	}
	g := &Grant{Person: name}
	g.SealedToken = s.Cell().Vault.Seal(s.grantLabel(a.spec, a.Subject), []byte(a.refreshToken))
	g.vouched(tx, a.spec)
	return nil
}

// FinishSignIn implements cellwardv1.SignInServiceServer. Its ticket is its idempotency key.
func (s *Service) FinishSignIn(
	ctx context.Context, req *cellwardv1.FinishSignInRequest,
) (seat *cellwardv1.IssuedSeat, _ error) {
	a, err := s.finish(ctx, req)
	if err != nil {
		return nil, s.people.Refusals.Uniform(ctx, err)
	}
	var name string
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		return s.admit(tx, a, func() (_ string, err error) {
			name, seat, err = s.people.SignIn(tx, a.Vouching)
			return name, err
		})
	})
	switch {
	case err != nil:
		return nil, s.people.Refusals.Uniform(ctx, err)
	case seat == nil:
		return nil, rpc.Conflict("the provider vouches for %s, but never seats a master; "+
			"now use your passkey or your code", name)
	}
	return seat, nil
}

// JoinAccount implements cellwardv1.SignInServiceServer.
func (s *Service) JoinAccount(
	ctx context.Context, req *cellwardv1.JoinAccountRequest,
) (shown *cellwardv1.Person, _ error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	a, err := s.finish(ctx, req.SignIn)
	if err != nil {
		return nil, s.people.Refusals.Uniform(ctx, err)
	}
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if err := people.CheckSeat(tx, s.Cell(), call.Seat); err != nil { // it may have ended while the provider was asked
			return err
		}
		err := s.admit(tx, a, func() (string, error) { return call.Caller(), s.people.Join(tx, call.Caller(), a.Vouching) })
		shown = people.Show(tx, call.Caller())
		return err
	})
	return shown, s.people.Refusals.Uniform(ctx, err)
}
