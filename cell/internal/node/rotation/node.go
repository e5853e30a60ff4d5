package rotation

import (
	"context"
	"errors"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// This file is each node's own part in a rotation.

// loopFollow keeps this node's keys in step with the cell's, and its secret with its file while that is to change.
func (s *Service) loopFollow(ctx context.Context) error {
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		sealed, err := s.sealed()
		if err != nil {
			return wait.OnChange, err
		}
		if err := s.follow(sealed); err != nil {
			return wait.OnChange, err
		}
		_, _ = s.Identity.Load() // for the loops; whoever needs the error calls it again
		if sealed.Rotating() {
			return wait.Within(lookEvery), nil
		}
		return wait.OnChange, nil
	}, identity.Table.All())
}

// sealed returns an empty one until the cell is founded.
func (s *Service) sealed() (sealed *identity.Sealed, err error) {
	err = s.Store.Peek(func(tx *raftstore.Tx) (err error) {
		sealed, err = identity.Table.Get(tx, "")
		return err
	})
	if errors.Is(err, raftstore.ErrNotFound) {
		return &identity.Sealed{}, nil
	}
	return sealed, err
}

func (s *Service) follow(sealed *identity.Sealed) error {
	if sealed.Generation == 0 {
		return nil
	}
	s.keeping.Lock()
	defer s.keeping.Unlock()
	secret := s.Identity.Secret()
	// A file that cannot be read may be half written, and is read again.
	if kept, err := s.keeper.Read(); err == nil && kept.Fingerprint() == sealed.Wanted() {
		secret = kept
	}
	if err := s.Store.SetKeys(secret.ClusterKey(), sealed.NodeKeys()); err != nil {
		return err
	}
	s.Identity.SetSecret(secret)
	return nil
}

// node answers the leader.
type node struct {
	UnimplementedSecretServiceServer
	s *Service
}

// Offer implements SecretServiceServer.
func (n node) Offer(_ context.Context, req *OfferRequest) (*OfferResponse, error) {
	response := &OfferResponse{}
	if req.Secret != "" {
		if err := n.s.take(req.Secret); err != nil {
			response.Fault = err.Error()
		}
	}
	response.Fingerprint = n.s.Identity.Secret().Fingerprint()
	response.Generation = n.s.Store.KeyGeneration()
	return response, nil
}

// take keeps the secret that the cell is changing to, and no other.
func (s *Service) take(text string) error {
	secret, err := did.ParseSecret([]byte(text))
	if err != nil {
		return err
	}
	sealed, err := s.sealed()
	if err != nil {
		return err
	}
	if secret.Fingerprint() != sealed.Wanted() {
		return errors.New("the cell is not changing to that secret")
	}
	if err := s.keeper.Replace(secret); err != nil {
		return err
	}
	return s.follow(sealed)
}
