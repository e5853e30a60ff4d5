package rotation

import (
	"context"
	"encoding/hex"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A secret is replaced in three steps, and the cell can stay after any of them for as long as need be. The Yes
// makes both serve. Then each node gets the new one. Once all have it, the leader drops the old.

const (
	publicKeyBytes = 32
	// mostSecrets is how many may serve at once, when rotations are begun and not finished.
	mostSecrets = 4

	lookEvery   = 250 * time.Millisecond
	nodeTimeout = 2 * time.Second
)

type newSecret struct {
	Fingerprint string `json:"fingerprint"`
	Recipient   []byte `json:"recipient"`
}

// RotateSecret implements cellwardv1.RotationServiceServer. Whoever chooses the secret is the owner afterwards, so
// nobody else may ask.
func (s *Service) RotateSecret(ctx context.Context, req *cellwardv1.RotateSecretRequest) (*cellwardv1.Hold, error) {
	if call := rpc.From(ctx); call.Caller() != people.Owner || !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	key, err := hex.DecodeString(req.Fingerprint)
	if err != nil || len(key) != publicKeyBytes || len(req.Recipient) != publicKeyBytes {
		return nil, rpc.Invalid("fingerprint and recipient must be those of a secret, as `cellward secret rotate` gives")
	}
	return s.secret.AtDoor(ctx, hold.Given(newSecret{hex.EncodeToString(key), req.Recipient}))
}

func (s *Service) secretDeed() *hold.Deed[newSecret] {
	return &hold.Deed[newSecret]{
		Kind: "secret.rotate", Joins: true, Weigh: s.weighSecret, Run: s.beginSecret,
		Impact: func(tx *raftstore.Tx, _ newSecret) ([]*hold.Touch, error) { return people.OwnersSeats(tx), nil },
	}
}

func (s *Service) weighSecret(tx *raftstore.Tx, next newSecret) (hold.Terms, error) {
	sealed, err := identity.Table.Get(tx, "")
	switch {
	case err != nil:
		return hold.Terms{}, err
	case !sealed.Rotating() && next.Fingerprint == s.Identity.Secret().Fingerprint():
		return hold.Terms{}, rpc.Conflict("that is the cell's secret already")
	case len(sealed.Secrets) == mostSecrets && !slices.Contains(sealed.NodeKeys().Accepted, next.Fingerprint):
		return hold.Terms{}, rpc.Conflict("%d secrets serve already; finish the rotation to one of them", mostSecrets)
	}
	words := "Change the cell's secret to the one whose fingerprint begins " + next.Fingerprint[:8] + ". " +
		"Once every node has it, the old one opens nothing, and the owner's seats, tokens and authenticator end."
	return hold.Terms{Class: hold.Grave, AboveLevels: true, Words: words}, checkUpgraded(tx)
}

func (s *Service) beginSecret(tx *raftstore.Tx, on hold.Occasion, next newSecret) error {
	sealed, err := identity.Table.Get(tx, "")
	if err != nil {
		return err
	}
	if err := sealed.Want(s.Identity.Secret(), next.Fingerprint, next.Recipient); err != nil {
		return rpc.Invalid("the recipient is no key: %v", err)
	}
	identity.Table.Put(tx, sealed)
	if err := on.Append(tx, "cell.secret-announced", "cell", record.Subject{"fingerprint": next.Fingerprint}); err != nil {
		return err
	}
	return on.Done(tx, "Either secret serves until every node has the new one.")
}

// GetRotation implements cellwardv1.RotationServiceServer.
func (s *Service) GetRotation(ctx context.Context, _ *cellwardv1.GetRotationRequest) (*cellwardv1.Rotation, error) {
	return s.offerAll(ctx, "")
}

// DeliverSecret implements cellwardv1.RotationServiceServer. A node that has not heard of the new secret would
// refuse the others once they had it, so none is given it until all have heard.
func (s *Service) DeliverSecret(
	ctx context.Context, req *cellwardv1.DeliverSecretRequest,
) (*cellwardv1.Rotation, error) {
	secret, err := did.ParseSecret([]byte(req.Secret))
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	r, err := s.offerAll(ctx, "")
	switch {
	case err != nil:
		return nil, err
	case r.Fingerprint != secret.Fingerprint():
		return nil, rpc.Conflict("the cell is not changing to that secret; begin with `cellward secret rotate`")
	case !r.UnderWay, slices.ContainsFunc(r.Nodes, func(n *cellwardv1.NodeSecret) bool { return !n.Knows }):
		return r, nil
	}
	return s.offerAll(ctx, req.Secret)
}

// offerAll offers each node a secret, unless that is empty, and returns which each then has.
func (s *Service) offerAll(ctx context.Context, secret string) (*cellwardv1.Rotation, error) {
	var sealed *identity.Sealed
	err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		sealed, err = identity.Table.Get(tx, "")
		return err
	})
	if err != nil {
		return nil, err
	}
	members, err := s.Store.Members()
	r := &cellwardv1.Rotation{Fingerprint: sealed.Wanted(), UnderWay: sealed.Rotating()}
	if r.Fingerprint == "" {
		r.Fingerprint = s.Identity.Secret().Fingerprint()
	}
	var asking sync.WaitGroup
	for _, m := range members {
		shown := &cellwardv1.NodeSecret{Node: m.Name}
		r.Nodes = append(r.Nodes, shown)
		asking.Go(func() {
			if has, err := s.offer(ctx, m, &OfferRequest{Secret: secret}); err == nil {
				shown.Fingerprint, shown.Fault = has.Fingerprint, has.Fault
				shown.Knows = has.Generation >= sealed.Generation
			}
		})
	}
	asking.Wait()
	return r, err
}

func (s *Service) offer(ctx context.Context, to raftstore.Member, req *OfferRequest) (*OfferResponse, error) {
	if to.ID == s.Store.ID() {
		return node{s: s}.Offer(ctx, req)
	}
	offer := func(ctx context.Context, conn grpc.ClientConnInterface) (*OfferResponse, error) {
		return NewSecretServiceClient(conn).Offer(ctx, req)
	}
	return cluster.AtNode(ctx, s.Cluster, to.ID, nodeTimeout, offer)
}

// loopSettle ends a rotation once every node has the new secret. It runs on the leader.
func (s *Service) loopSettle(ctx context.Context) error {
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		sealed, err := s.sealed()
		if err != nil || !sealed.Rotating() {
			return wait.OnChange, err
		}
		r, err := s.offerAll(ctx, "")
		behind := func(n *cellwardv1.NodeSecret) bool { return n.Fingerprint != r.Fingerprint }
		if err != nil || slices.ContainsFunc(r.Nodes, behind) {
			return wait.Within(lookEvery), err
		}
		return wait.Now, s.Store.Update(ctx, func(tx *raftstore.Tx) error { return s.settle(tx, sealed.Generation) })
	}, identity.Table.All())
}

func (s *Service) settle(tx *raftstore.Tx, generation uint64) error {
	sealed, err := identity.Table.Get(tx, "")
	if err != nil || sealed.Generation != generation {
		return err
	}
	if err := sealed.Settle(s.Identity.Secret()); err != nil {
		return err
	}
	identity.Table.Put(tx, sealed)
	people.ResetOwner(tx)
	return record.AppendOwn(tx, s.Cell(), "cell.secret-rotated", "cell", record.Subject{"fingerprint": sealed.Wanted()})
}
