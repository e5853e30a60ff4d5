package peer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// service is the doors to peers.
type service struct {
	cellwardv1.UnimplementedPeerServiceServer
	Router *Router

	add, remove, accept *hold.Deed[Given]
	drill               *hold.Deed[drill]
}

// ListPeers implements cellwardv1.PeerServiceServer.
func (s *service) ListPeers(
	ctx context.Context, req *cellwardv1.ListPeersRequest,
) (*cellwardv1.ListPeersResponse, error) {
	page := &cellwardv1.ListPeersResponse{}
	return page, s.Router.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Peers, page.NextPageToken, err = rpc.PageByName(req, List(tx), (*cellwardv1.Peer).GetName)
		return err
	})
}

// AddPeer implements cellwardv1.PeerServiceServer.
func (s *service) AddPeer(ctx context.Context, req *cellwardv1.AddPeerRequest) (*cellwardv1.Hold, error) {
	return s.add.AtDoor(ctx, hold.Given(Given{req.Name, req.Did, req.Addresses}))
}

// RemovePeer implements cellwardv1.PeerServiceServer.
func (s *service) RemovePeer(ctx context.Context, req *cellwardv1.RemovePeerRequest) (*cellwardv1.Hold, error) {
	return s.remove.AtDoor(ctx, hold.Given(Given{Name: req.Name}))
}

// AcceptPeer implements cellwardv1.PeerServiceServer.
func (s *service) AcceptPeer(ctx context.Context, req *cellwardv1.AcceptPeerRequest) (*cellwardv1.Hold, error) {
	return s.accept.AtDoor(ctx, hold.Given(Given{Name: req.Name, DID: req.Did}))
}

// CutPeer implements cellwardv1.PeerServiceServer.
func (s *service) CutPeer(ctx context.Context, req *cellwardv1.CutPeerRequest) (*cellwardv1.Peer, error) {
	length := defaultCut
	if req.Duration != nil {
		length = req.Duration.AsDuration()
	}
	if length <= 0 || length > longestCut {
		return nil, rpc.Invalid("duration must be above zero and at most 24 hours")
	}
	return s.act(ctx, req.Name, "peer.cut", func(tx *raftstore.Tx, p *Peer) record.Subject {
		return p.cut(tx, length)
	})
}

// cut closes the seam to the peer for a time, and returns the subject of that fact.
func (p *Peer) cut(tx *raftstore.Tx, length time.Duration) record.Subject {
	until := tx.Now().Add(length)
	p.CutUntil, p.State, p.Why = until.UnixNano(), down, "the seam was cut here on purpose"
	p.revise(tx)
	return record.Subject{"until": until.UTC().Format(time.RFC3339)}
}

// HealPeer implements cellwardv1.PeerServiceServer.
func (s *service) HealPeer(ctx context.Context, req *cellwardv1.HealPeerRequest) (*cellwardv1.Peer, error) {
	return s.act(ctx, req.Name, "peer.healed", func(tx *raftstore.Tx, p *Peer) record.Subject {
		if p.CutUntil == 0 {
			return nil
		}
		p.heal(tx)
		return record.Subject{}
	})
}

// act changes a peer for the first call with its key, and records a fact of a
// kind unless change has nothing to say.
func (s *service) act(
	ctx context.Context, name, kind string, change func(*raftstore.Tx, *Peer) record.Subject,
) (*cellwardv1.Peer, error) {
	call := rpc.From(ctx)
	act := func(tx *raftstore.Tx) (string, error) {
		p, err := s.Router.named(tx, name)
		if err != nil {
			return "", err
		}
		subject := change(tx, p)
		if subject == nil {
			return "", nil
		}
		return "", record.AppendBy(tx, s.Router.Cell(), call.Who(), kind, p.ref(), subject)
	}
	return rpc.DoAndShow(ctx, s.Router.Store, act, func(tx *raftstore.Tx, _ string) (*cellwardv1.Peer, error) {
		p, err := s.Router.named(tx, name)
		if err != nil {
			return nil, err
		}
		return p.show(tx), nil
	})
}

// named returns a peer, or a 404 that lists those there are.
func (r *Router) named(tx *raftstore.Tx, name string) (*Peer, error) {
	p, err := find(tx, name)
	if !errors.Is(err, raftstore.ErrNotFound) {
		return p, err
	}
	if names := r.Names(tx); len(names) > 0 {
		return nil, rpc.Missing("there is no peer named %s; the peers are %s", rpc.Quote(name), strings.Join(names, ", "))
	}
	return nil, rpc.Missing("there is no peer named %s; this cell has none", rpc.Quote(name))
}
