// Package consent is the cell as an OAuth authorization server for its own toolsets. A person consents on the page,
// and the client is given tokens that act for that person, at that toolset alone.
package consent

import (
	"context"
	"crypto/rand"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/agent/toolset"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/people"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var (
	consents = raftstore.NewTable("consent", func(c *Consent) raftstore.Key { return raftstore.Text(c.Id) })
	byExpiry = consents.Index("consent.expiry", func(c *Consent) raftstore.Key {
		return raftstore.Num(uint64(c.ExpiresAt)).Text(c.Id)
	})
)

var errNotReplayed = rpc.Conflict("this was asked before, and what it gave is never given twice; sign in again")

type service struct {
	cellwardv1.UnimplementedConsentServiceServer
	*kernel.Env
}

// Module returns what consents add to a cell.
func Module(env *kernel.Env) kernel.Module {
	return kernel.Module{
		Name:  "consent",
		Needs: []string{"people", "toolset"},
		Doors: func(r grpc.ServiceRegistrar) { cellwardv1.RegisterConsentServiceServer(r, service{Env: env}) },
	}
}

// RegisterClient implements cellwardv1.ConsentServiceServer.
func (service) RegisterClient(
	_ context.Context, req *cellwardv1.RegisterClientRequest,
) (*cellwardv1.RegisteredClient, error) {
	c := client{Name: req.ClientName, Redirects: req.RedirectUris}
	return &cellwardv1.RegisteredClient{ClientId: c.id()}, c.check()
}

func readFor(call *rpc.Call, query, issuer string) (*request, error) {
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	return readRequest(query, issuer)
}

// ReadConsent implements cellwardv1.ConsentServiceServer.
func (s service) ReadConsent(
	ctx context.Context, req *cellwardv1.ReadConsentRequest,
) (*cellwardv1.ReadConsentResponse, error) {
	r, err := readFor(rpc.From(ctx), req.Query, req.Issuer)
	if err != nil {
		return nil, err
	}
	res := &cellwardv1.ReadConsentResponse{
		ClientName: r.client.Name, RedirectUri: r.redirect, DeclineUrl: r.answer("error", "access_denied"),
	}
	return res, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		set, err := toolset.FindFor(tx, s.Cell(), rpc.From(ctx), r.toolset)
		if err == nil {
			res.Toolset = toolset.Show(set)
		}
		return err
	})
}

// GiveConsent implements cellwardv1.ConsentServiceServer.
func (s service) GiveConsent(
	ctx context.Context, req *cellwardv1.GiveConsentRequest,
) (*cellwardv1.GiveConsentResponse, error) {
	call := rpc.From(ctx)
	r, err := readFor(call, req.Query, req.Issuer)
	if err != nil {
		return nil, err
	}
	terms := &cellwardv1.CreateTokenRequest{Label: r.toolset, Code: strings.TrimSpace(req.Code)}
	if terms.Code != "" {
		terms.Life = durationpb.New(longLife)
	}
	give := func(tx *raftstore.Tx) (*cellwardv1.GiveConsentResponse, error) {
		set, err := toolset.FindFor(tx, s.Cell(), call, r.toolset)
		if err != nil {
			return nil, err
		}
		seat, err := people.Delegate(tx, s.Cell(), call, r.toolset, set.LevelFor(call.Seat.Audience), terms)
		if seat == nil || err != nil {
			return &cellwardv1.GiveConsentResponse{}, err // the count of a wrong code commits
		}
		prune(tx)
		c := &Consent{
			Id: seat.Id, ExpiresAt: seat.ExpiresAt, Client: record.Hash(r.clientID),
			Challenge: r.challenge, RedirectUri: r.redirect, CodeExpiresAt: tx.Now().Add(codeLife).UnixNano(),
		}
		code := c.rotate(tx)
		return &cellwardv1.GiveConsentResponse{Url: r.answer("code", code)}, nil
	}
	res, err := rpc.DoSecret(ctx, s.Store, errNotReplayed, give)
	if err == nil && res.Url == "" {
		return nil, rpc.ErrNotConfirmed
	}
	return res, err
}

// prune forgets some consents that have ended. Each new one does this, so the table stays small with no loop.
func prune(tx *raftstore.Tx) {
	pruned := 0
	for c := range byExpiry.Scan(tx, raftstore.Range{}) {
		if pruned == pruneBatch || c.ExpiresAt > tx.Now().UnixNano() {
			return
		}
		consents.Delete(tx, raftstore.Text(c.Id))
		pruned++
	}
}

// rotate stores the consent with a new secret, which is its code or a refresh token, and returns that.
func (c *Consent) rotate(tx *raftstore.Tx) string {
	secret := c.Id + "~" + rand.Text()
	c.Spent = c.Secret
	c.Secret = record.Hash(secret)
	consents.Put(tx, c)
	return secret
}

// find returns the consent whose latest secret this is, or whose one before. Both are nil unless it stands.
func (s service) find(tx *raftstore.Tx, secret string) (*Consent, *people.Seat) {
	id, _, _ := strings.Cut(secret, "~")
	seat := people.FindDelegation(tx, s.Cell(), id)
	c, err := consents.Get(tx, raftstore.Text(id)) // any fault but a missing row is kept by the transaction
	if hash := record.Hash(secret); seat == nil || err != nil || hash != c.Secret && hash != c.Spent {
		return nil, nil
	}
	return c, seat
}

// admits reports whether a request has all that must come with one of the consent's secrets.
func (c *Consent) admits(req *cellwardv1.RedeemConsentRequest, now int64) bool {
	switch {
	case record.Hash(req.ClientId) != c.Client:
		return false
	case req.Code == "":
		return c.CodeExpiresAt == 0 // or the code would pass for a refresh token, and need no verifier
	case c.CodeExpiresAt == 0 && record.Hash(req.Code) == c.Secret, c.CodeExpiresAt != 0 && now >= c.CodeExpiresAt:
		return false
	}
	return oauth2.S256ChallengeFromVerifier(req.CodeVerifier) == c.Challenge &&
		(req.RedirectUri == "" || req.RedirectUri == c.RedirectUri)
}

// RedeemConsent implements cellwardv1.ConsentServiceServer. A secret that is used twice has two holders, and
// nothing tells which is the thief, so that ends the consent.
func (s service) RedeemConsent(
	ctx context.Context, req *cellwardv1.RedeemConsentRequest,
) (*cellwardv1.ConsentTokens, error) {
	if (req.Code == "") == (req.RefreshToken == "") {
		return nil, rpc.Invalid("give code or refresh_token, and not both")
	}
	secret := req.Code + req.RefreshToken
	redeem := func(tx *raftstore.Tx) (*cellwardv1.ConsentTokens, error) {
		c, seat := s.find(tx, secret)
		switch {
		case c == nil || !c.admits(req, tx.Now().UnixNano()):
			return nil, rpc.ErrNotConfirmed
		case record.Hash(secret) == c.Spent:
			return &cellwardv1.ConsentTokens{}, seat.Revoke(tx, s.Cell(), "its code or a refresh token was used twice")
		}
		access, expires, err := seat.Copy(tx, s.Cell(), accessLife)
		c.CodeExpiresAt = 0
		refresh := c.rotate(tx)
		return &cellwardv1.ConsentTokens{AccessToken: access, ExpiresAt: timestamppb.New(expires), RefreshToken: refresh}, err
	}
	tokens, err := rpc.DoSecret(ctx, s.Store, errNotReplayed, redeem)
	if err == nil && tokens.AccessToken == "" {
		return nil, rpc.ErrNotConfirmed
	}
	return tokens, err
}

// EndConsent implements cellwardv1.ConsentServiceServer. It keeps no receipt, since a repeat finds nothing to end.
func (s service) EndConsent(
	ctx context.Context, req *cellwardv1.EndConsentRequest,
) (*cellwardv1.EndConsentResponse, error) {
	cell := s.Cell()
	access, notAccess := cell.Seats.Verify(req.Token, rpc.From(ctx).Began)
	return &cellwardv1.EndConsentResponse{}, s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, seat := s.find(tx, req.Token)
		if notAccess == nil {
			seat = people.FindDelegation(tx, cell, access.ID)
		}
		if seat == nil {
			return nil
		}
		return seat.Revoke(tx, cell, "its client gave it up")
	})
}
