package people

import (
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A delegation is a person's token for one toolset. It is listed and revoked as any other, but its holder is given
// only short-lived copies, which have its id.

// Delegate stores a delegation of the caller's, on the terms of any token. It returns nil for a wrong code.
func Delegate(
	tx *raftstore.Tx, cell *identity.Cell, call *rpc.Call, toolset string, scope token.Scope,
	req *cellwardv1.CreateTokenRequest,
) (*Seat, error) {
	prove := func() (bool, error) { return passes(checkSeatedCode(tx, cell, lookUp(tx, call.Caller()), req.Code)) }
	t, _, err := newToken(tx, cell, call, scope, req, prove)
	if t == nil {
		return nil, err
	}
	t.Toolset = toolset
	_, err = t.issue(tx, cell, []token.Grant{token.Tools}, "consented, with seat "+call.Seat.ID+", for toolset "+toolset)
	return t, err
}

// FindDelegation returns nil unless there is such a delegation, and it stands.
func FindDelegation(tx *raftstore.Tx, cell *identity.Cell, id string) *Seat {
	s, err := seats.Get(tx, raftstore.Text(id)) // any fault but a missing row is kept by the transaction
	if err != nil || s.Toolset == "" {
		return nil
	}
	whole := &token.Seat{
		Claims: token.Claims{Expires: time.Unix(0, s.ExpiresAt)}, Issuer: cell.Key.DID(), Chain: []string{id},
	}
	if CheckSeat(tx, cell, whole) != nil {
		return nil
	}
	return s
}

// Copy signs a token for the delegation, which lasts so long or until that ends.
func (s *Seat) Copy(tx *raftstore.Tx, cell *identity.Cell, life time.Duration) (string, time.Time, error) {
	expires := time.Unix(0, min(s.ExpiresAt, tx.Now().Add(life).Truncate(time.Second).UnixNano()))
	signed, err := token.Issue(cell.Key, token.Claims{
		ID: s.Id, Subject: s.Person, Audience: token.Scope(s.Scope), Expires: expires, Grants: []token.Grant{token.Tools},
	})
	if err != nil {
		return "", expires, fmt.Errorf("issue a token: %w", err)
	}
	return signed, expires, nil
}

// Revoke ends the delegation in its holder's name.
func (s *Seat) Revoke(tx *raftstore.Tx, cell *identity.Cell, why string) error {
	s.end(tx)
	subject := record.Subject{"person": s.Person, "why": why}
	return record.AppendBy(tx, cell, []string{s.Person, "token " + s.Id}, "seat.revoked", "seats/"+s.Id, subject)
}
