package rotation

import (
	"context"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/org/peer"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

type newKey struct {
	Stolen bool `json:"stolen"`
}

// RotateKey implements cellwardv1.RotationServiceServer.
func (s *Service) RotateKey(ctx context.Context, req *cellwardv1.RotateKeyRequest) (*cellwardv1.Hold, error) {
	return s.key.AtDoor(ctx, hold.Given(newKey{req.Stolen}))
}

func (s *Service) keyDeed() *hold.Deed[newKey] {
	return &hold.Deed[newKey]{Kind: "key.rotate", Joins: true, Weigh: weighKey, Impact: keyImpact, Run: s.rotateKey}
}

func weighKey(tx *raftstore.Tx, k newKey) (hold.Terms, error) {
	words := "Give the cell a new key, and so a new DID. The old key signs it, and whoever trusts that can follow."
	if k.Stolen {
		words = "Give the cell a new key, and so a new DID, since the old one may be stolen. " +
			"Every seat and token ends, and whoever trusts the old key must accept the new one by hand."
	}
	return hold.Terms{Class: hold.Grave, AboveLevels: true, Words: words}, checkUpgraded(tx)
}

func keyImpact(tx *raftstore.Tx, k newKey) (touches []*hold.Touch, err error) {
	for _, p := range peer.List(tx) {
		words := "follows by itself"
		switch {
		case !peer.FollowsKeys(tx, p.Name):
			words = "is of the first release or has never been met: it must run `cellward peer accept`, " +
				"and then takes this cell for another"
		case k.Stolen:
			words = "refuses this cell until it runs `cellward peer accept`"
		}
		touches = append(touches, &hold.Touch{Kind: "peer", Name: p.Name, Words: words})
	}
	return touches, nil
}

func (s *Service) rotateKey(tx *raftstore.Tx, on hold.Occasion, k newKey) error {
	sealed, err := identity.Table.Get(tx, "")
	if err != nil {
		return err
	}
	was := sealed.Did
	if err := sealed.RotateKey(s.Identity.Secret(), k.Stolen); err != nil {
		return err
	}
	identity.Table.Put(tx, sealed)
	subject := record.Subject{"did": sealed.Did, "was": was, "stolen": k.Stolen}
	if err := on.Append(tx, "cell.key-rotated", "cell", subject); err != nil {
		return err
	}
	return on.Done(tx, "The cell's DID is now %s.", sealed.Did)
}
