package peer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to peers.
type Service struct {
	cellwardv1.UnimplementedPeerServiceServer
	Router *Router
}

// ListPeers implements cellwardv1.PeerServiceServer.
func (s *Service) ListPeers(ctx context.Context, req *cellwardv1.ListPeersRequest) (*cellwardv1.ListPeersResponse, error) {
	page := &cellwardv1.ListPeersResponse{}
	return page, s.Router.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Peers, page.NextPageToken, err = door.PageByName(req, List(tx), (*cellwardv1.Peer).GetName)
		return err
	})
}

// AddPeer implements cellwardv1.PeerServiceServer.
func (s *Service) AddPeer(ctx context.Context, req *cellwardv1.AddPeerRequest) (*cellwardv1.Peer, error) {
	cell := s.Router.Self.Cell()
	if err := CheckConfig(cell.Name, req.Name, req.Did, req.Addresses); err != nil {
		return nil, door.Invalid("%v", err)
	}
	return s.once(ctx, req.Name, func(tx *raftstore.Tx, by string) error {
		if p, err := find(tx, req.Name); err == nil && p.Did != "" && req.Did != "" && p.Did != req.Did {
			return door.Conflict("peer %s is pinned to %s; to trust another key, accept it", p.Name, p.Did)
		}
		return Configure(tx, cell, by, req.Name, req.Did, req.Addresses)
	})
}

// RemovePeer implements cellwardv1.PeerServiceServer.
func (s *Service) RemovePeer(ctx context.Context, req *cellwardv1.RemovePeerRequest) (*cellwardv1.Peer, error) {
	return s.act(ctx, req.Name, "peer.removed", func(tx *raftstore.Tx, p *Peer) record.Subject {
		p.Removed, p.State, p.Why = true, down, "it was removed"
		p.revise(tx)
		return record.Subject{"did": p.Did}
	})
}

// AcceptPeer implements cellwardv1.PeerServiceServer.
func (s *Service) AcceptPeer(ctx context.Context, req *cellwardv1.AcceptPeerRequest) (*cellwardv1.Peer, error) {
	if _, err := did.Parse(req.Did); err != nil {
		return nil, door.Invalid("did must be the key to trust, as that cell's own status shows it: %v", err)
	}
	return s.act(ctx, req.Name, "peer.accepted", func(tx *raftstore.Tx, p *Peer) record.Subject {
		subject := record.Subject{"did": req.Did, "was": p.Did, "alarm": p.Alarm}
		if p.Did != req.Did {
			p.repin(req.Did)
		} else if p.Alarm != "" {
			p.Checkpoint = nil
			p.Era++ // it may have lost asks along with its record
		}
		p.Alarm = ""
		p.revise(tx)
		return subject
	})
}

// CutPeer implements cellwardv1.PeerServiceServer.
func (s *Service) CutPeer(ctx context.Context, req *cellwardv1.CutPeerRequest) (*cellwardv1.Peer, error) {
	length := defaultCut
	if req.Duration != nil {
		length = req.Duration.AsDuration()
	}
	if length <= 0 || length > longestCut {
		return nil, door.Invalid("duration must be above zero and at most 24 hours")
	}
	return s.act(ctx, req.Name, "peer.cut", func(tx *raftstore.Tx, p *Peer) record.Subject {
		until := tx.Now().Add(length)
		p.CutUntil, p.State, p.Why = until.UnixNano(), down, "the seam was cut here on purpose"
		p.revise(tx)
		return record.Subject{"until": until.UTC().Format(time.RFC3339)}
	})
}

// HealPeer implements cellwardv1.PeerServiceServer.
func (s *Service) HealPeer(ctx context.Context, req *cellwardv1.HealPeerRequest) (*cellwardv1.Peer, error) {
	return s.act(ctx, req.Name, "peer.healed", func(tx *raftstore.Tx, p *Peer) record.Subject {
		if p.CutUntil == 0 {
			return nil
		}
		p.heal(tx)
		return record.Subject{}
	})
}

// act changes a peer, and records a fact of a kind unless change has nothing to say.
func (s *Service) act(ctx context.Context, name, kind string, change func(*raftstore.Tx, *Peer) record.Subject) (*cellwardv1.Peer, error) {
	return s.once(ctx, name, func(tx *raftstore.Tx, by string) error {
		p, err := find(tx, name)
		if errors.Is(err, raftstore.ErrNotFound) {
			if names := s.Router.Names(tx); len(names) > 0 {
				return door.Missing("there is no peer named %s; the peers are %s", door.Quote(name), strings.Join(names, ", "))
			}
			return door.Missing("there is no peer named %s; this cell has none", door.Quote(name))
		} else if err != nil {
			return err
		}
		subject := change(tx, p)
		if subject == nil {
			return nil
		}
		return record.Act(tx, s.Router.Self.Cell(), by, kind, p.ref(), subject)
	})
}

// once runs effect for the first call with its key, and returns the peer.
func (s *Service) once(ctx context.Context, name string, effect func(tx *raftstore.Tx, by string) error) (*cellwardv1.Peer, error) {
	call := door.From(ctx)
	shown := &cellwardv1.Peer{Name: name, State: down, Why: "it was removed"}
	err := s.Router.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if _, err := call.Once(tx, func() (string, error) { return "", effect(tx, call.Caller()) }); err != nil {
			return err
		}
		if p, err := peers.Get(tx, raftstore.Text(name)); err == nil {
			shown = p.show(tx)
		}
		return nil
	})
	return shown, err
}
