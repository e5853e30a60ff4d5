package peer

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/did/token"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

// This file is how a principal crosses the seam. Each cell seals its initiators and
// their level in a trail, which other cells pass along and cannot read. So work that
// goes out and comes back is still its initiators', and still confined to their level.

const (
	trailLabel = "seam trail"
	trailBytes = 8 << 10
	didBytes   = 128
	maxTrails  = 16
)

// trailsOf returns the trails that go with a principal's ask to a peer.
func trailsOf(cell *identity.Cell, p principal.Principal) ([]*seamv1.Trail, error) {
	var trails []*seamv1.Trail
	for _, t := range p.Trails {
		trails = append(trails, &seamv1.Trail{Did: t.Did, Sealed: t.Sealed})
	}
	if len(p.Initiators) == 0 {
		return trails, nil
	}
	plain, err := proto.Marshal(&Departure{Initiators: p.Initiators, Level: string(p.Level)})
	if err != nil {
		return nil, err
	}
	own := &seamv1.Trail{Did: string(cell.Key.DID()), Sealed: cell.Vault.Seal(trailLabel, plain)}
	return append(trails, own), nil
}

// followTrails gives the principal of a peer's ask what our own trail says, if the ask
// has one, and the others to pass along. It reports whether all of them are sound.
func followTrails(cell *identity.Cell, p *principal.Principal, trails []*seamv1.Trail) bool {
	oversized := func(t *seamv1.Trail) bool { return len(t.Did) > didBytes || len(t.Sealed) > trailBytes }
	if len(trails) > maxTrails || slices.ContainsFunc(trails, oversized) {
		return false
	}
	for _, t := range trails {
		if !cell.HasBeen(t.Did) {
			p.Trails = append(p.Trails, &principal.Trail{Did: t.Did, Sealed: t.Sealed})
			continue
		}
		plain, err := cell.Vault.Open(trailLabel, t.Sealed)
		var left Departure
		if err != nil || proto.Unmarshal(plain, &left) != nil {
			return false
		}
		p.Initiators = principal.Union(p.Initiators, left.Initiators)
		p.Level = token.Scope(left.Level)
	}
	return true
}
