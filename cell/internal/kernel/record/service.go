package record

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to the record.
type Service struct {
	cellwardv1.UnimplementedFactServiceServer
	Store    *raftstore.Store
	Identity *identity.Loader

	recent recent
}

// GetFact implements cellwardv1.FactServiceServer.
func (s *Service) GetFact(ctx context.Context, req *cellwardv1.GetFactRequest) (fact *cellwardv1.Fact, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		e, err := entries.Get(tx, raftstore.Num(req.Seq))
		switch call := rpc.From(ctx); {
		case errors.Is(err, raftstore.ErrNotFound) && call.Seat.Audience.Parent() == "" && req.Seq > 0 &&
			mayBePruned(tx, req.Seq):
			return rpc.Missing("fact %d has been pruned for its age", req.Seq)
		case errors.Is(err, raftstore.ErrNotFound) && call.Seat.Audience.Parent() == "":
			return rpc.Missing("there is no fact %d; the record runs from 1 to %d", req.Seq, Size(tx))
		case errors.Is(err, raftstore.ErrNotFound), err == nil && !call.Sees(e.Scope):
			return rpc.Missing("there is no fact %d within this seat's scope", req.Seq)
		case err != nil:
			return err
		}
		fact, err = e.show(tx)
		return err
	})
	return fact, err
}

// ListFacts implements cellwardv1.FactServiceServer.
func (s *Service) ListFacts(
	ctx context.Context, req *cellwardv1.ListFactsRequest,
) (*cellwardv1.ListFactsResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListFactsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var unread error
		page.Facts, page.NextPageToken, err = rpc.Page(req,
			func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Fact) bool) {
				for e := range entries.Scan(tx, raftstore.Range{After: after, Reverse: req.NewestFirst}) {
					if !call.Sees(e.Scope) {
						continue
					}
					var fact *cellwardv1.Fact
					fact, unread = e.show(tx)
					if unread != nil || !add(raftstore.Num(e.Seq), fact) {
						return
					}
				}
			})
		return cmp.Or(err, unread)
	})
}

// GetCheckpoint implements cellwardv1.FactServiceServer.
func (s *Service) GetCheckpoint(
	ctx context.Context, _ *cellwardv1.GetCheckpointRequest,
) (shown *cellwardv1.Checkpoint, err error) {
	cell := s.Identity.Cell()
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		c, err := Sign(tx, cell)
		if err != nil {
			return err
		}
		shown = &cellwardv1.Checkpoint{
			Cell: cell.Name, Did: string(cell.Key.DID()), Epoch: c.Epoch,
			Size: c.Size, Root: hex.EncodeToString(c.Root[:]), Signature: c.Signature,
		}
		shown.Note, shown.Cosigned, err = publish(tx, cell, c)
		if err != nil {
			return err
		}
		shown.VerifierKey, err = audit.VerifierKey(cell.Key.DID(), c.Epoch)
		return err
	})
	return shown, err
}

func (e *Entry) show(tx *raftstore.Tx) (*cellwardv1.Fact, error) {
	attached := make(map[string]*cellwardv1.AttachedText)
	for name, t := range e.factWithTexts(tx).Attached {
		attached[name] = &cellwardv1.AttachedText{Salt: t.Salt, Text: t.Text}
	}
	leaf, err := e.leaf()
	return &cellwardv1.Fact{
		Seq: e.Seq, Kind: e.Kind, At: rpc.Time(e.At), Scope: e.Scope, Chain: e.Chain, Marker: e.Marker, Ref: e.Ref,
		SubjectSha256: Hash(e.Subject), Subject: string(e.Subject), Leaf: string(leaf), Attached: attached,
	}, err
}
